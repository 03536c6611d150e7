using System;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;

namespace Frametide
{
    /// <summary>Carries sessions over gRPC, on <see cref="HttpClient"/> and with none of gRPC's libraries.</summary>
    public sealed class GrpcTransport : ITransport
    {
        private readonly HttpMessageHandler? _handler;

        /// <param name="handler">
        /// Any that streams HTTP/2 both ways and gives trailers. It stays yours to dispose, and keepalive is its job. Unity and Mono have
        /// none of their own. On .NET 8 or later the default is one from <c>CreateHandler</c> for each connection.
        /// </param>
        public GrpcTransport(HttpMessageHandler? handler = null) => _handler = handler;

#if NET8_0_OR_GREATER
        /// <summary>Returns a handler that notices a dead server within 20 seconds and uses no proxy. Set its SslOptions for a private authority.</summary>
        public static SocketsHttpHandler CreateHandler() => new()
        {
            // The server pings after 5 s of silence, and drops a client that pings more often than that.
            KeepAlivePingDelay = TimeSpan.FromSeconds(6),
            // After 8 s of lost packets, TCP may deliver only at 13.5 s, so the two must add up to more.
            KeepAlivePingTimeout = TimeSpan.FromSeconds(9),
            EnableMultipleHttp2Connections = true,
            AllowAutoRedirect = false,
            UseCookies = false,
            UseProxy = false,
        };
#else
        private static HttpMessageHandler CreateHandler() => throw new PlatformNotSupportedException(
            "this runtime has no HTTP/2: use a ws:// address with the server's HTTP port, or give GrpcTransport a handler that has it");
#endif

        /// <inheritdoc/>
        public Task<IConnection> ConnectAsync(Uri address, string? token, CancellationToken cancellationToken) =>
            Task.FromResult<IConnection>(Call(Require.NotNull(address, nameof(address)), "KernelService/Session", token));

        internal GrpcCall Call(Uri address, string method, string? token)
        {
            if (Addresses.IsWebSocket(address)) throw new ArgumentException("gRPC's address is HOST:PORT, or begins with http:// or https://", nameof(address));
            var client = new HttpClient(_handler ?? CreateHandler(), disposeHandler: _handler == null) { Timeout = Timeout.InfiniteTimeSpan };
            return new GrpcCall(client, new Uri($"{address.GetLeftPart(UriPartial.Path).TrimEnd('/')}/frametide.v1.{method}"), token);
        }
    }
}
