using System;
using System.Collections.Generic;
using System.Globalization;
using System.Net;

namespace Frametide
{
    internal static class Addresses
    {
        /// <summary>Far above the server's default, which a flag can raise.</summary>
        public const int MaxMessageBytes = 256 << 20;

        public static Uri Parse(string address)
        {
            string text = Require.NotNull(address, nameof(address)).Trim();
            var uri = text.Contains("://", StringComparison.Ordinal)
                ? Uri.TryCreate(text, UriKind.Absolute, out var url) ? url : null
                : WithAuthority(new Uri("http://localhost"), text);
            return uri is { Scheme: "http" or "https" or "ws" or "wss", UserInfo: "", Fragment: "", Host: { Length: > 0 } }
                ? uri
                : throw new ArgumentException("an address is HOST:PORT, or a URL with http, https, ws or wss and no user name", nameof(address));
        }

        public static bool IsWebSocket(Uri address) => address.Scheme is "ws" or "wss";

        /// <summary>Ends the message of a failure to connect.</summary>
        public static string PortHint(Uri address) =>
            IsWebSocket(address) ? "; WebSocket uses the server's --http port, 7701 by default" : "; gRPC uses the server's --listen port, 7700 by default";

        public static bool IsSecure(Uri address) => address.Scheme is "https" or "wss";

        /// <summary>Looks nothing up, since what a name resolves to can change.</summary>
        public static bool IsLoopback(Uri address) => address.Host == "localhost"
            || (IPAddress.TryParse(address.DnsSafeHost, out var ip) && IPAddress.IsLoopback(ip.IsIPv4MappedToIPv6 ? ip.MapToIPv4() : ip));

        /// <summary>Returns where a refusal says that the world is, with the same scheme, or null.</summary>
        public static Uri? Redirect(Uri from, SessionException refusal) =>
            refusal.Reason == EndReason.WorldElsewhere && refusal.Metadata.GetValueOrDefault(IsWebSocket(from) ? "http_address" : "address") is { } to
                ? WithAuthority(from, to)
                : null;

        /// <summary>Returns null unless the text is HOST:PORT and nothing more.</summary>
        private static Uri? WithAuthority(Uri address, string text)
        {
            int colon = text.LastIndexOf(':');
            if (colon <= 0 || !ushort.TryParse(text.AsSpan(colon + 1), NumberStyles.None, CultureInfo.InvariantCulture, out ushort port)) return null;
            string host = text.Substring(0, colon);
            var kind = Uri.CheckHostName(host);
            bool valid = kind is UriHostNameType.Dns or UriHostNameType.IPv4 || (kind == UriHostNameType.IPv6 && host[0] == '[');
            return valid && port != 0 && Uri.TryCreate($"{address.Scheme}://{text}{address.PathAndQuery}", UriKind.Absolute, out var uri) ? uri : null;
        }
    }
}
