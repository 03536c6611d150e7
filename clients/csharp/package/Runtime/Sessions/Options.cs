using System;
using System.Threading;
using System.Threading.Tasks;

namespace Frametide
{
    /// <summary>How to reach a server.</summary>
    public class ConnectionOptions
    {
        /// <summary>A bearer token. Beyond loopback it needs an https or wss address, or <see cref="AllowPlaintextToken"/>.</summary>
        public string? Token { get; set; }

        /// <summary>
        /// In place of <see cref="Token"/>, for one that expires. It is asked at every connect and resume and for each call of an
        /// <see cref="Admin"/>, on any thread. If it throws during a resume, it is asked again.
        /// </summary>
        public Func<CancellationToken, Task<string>>? GetToken { get; set; }

        /// <summary>Lets the token go beyond loopback without TLS, for a network that is trusted or encrypted by other means.</summary>
        public bool AllowPlaintextToken { get; set; }

        /// <summary>By default a <see cref="WebSocketTransport"/> for a ws or wss address, and otherwise a <see cref="GrpcTransport"/>.</summary>
        public ITransport? Transport { get; set; }

        internal ConnectionOptions Clone() => (ConnectionOptions)MemberwiseClone();

        /// <summary>Returns the token that may be sent to an address, or null if there is none.</summary>
        internal async Task<string?> TokenForAsync(Uri address, CancellationToken cancellationToken) =>
            Checked(GetToken == null ? Token : await GetToken(cancellationToken).OrCancelled(cancellationToken).Unwrap().ConfigureAwait(false), address);

        /// <summary>Returns a token as it is sent, or null for an empty one. It throws if the token may not go to the address.</summary>
        internal string? Checked(string? text, Uri address)
        {
            // A token read from a file may have a byte order mark and a line ending.
            string token = (text ?? "").Trim().TrimStart('\uFEFF');
            if (token.Length == 0) return null;
            foreach (char c in token)
            {
                if (c is <= ' ' or > '~') throw new ArgumentException("a token has only printable ASCII characters, and no spaces");
            }
            return AllowPlaintextToken || Addresses.IsSecure(address) || Addresses.IsLoopback(address)
                ? token
                : throw new ArgumentException($"a token goes to {address.Host} only over https or wss, or with {nameof(AllowPlaintextToken)}");
        }
    }

    /// <summary>Which world to join, and how. Changing them has no effect on a session that has begun to connect.</summary>
    public sealed class SessionOptions : ConnectionOptions
    {
        /// <summary>The world's name. By default "default" or, with <see cref="Create"/>, a generated one.</summary>
        public string? World { get; set; }

        /// <summary>Creates the world if it is missing. If it exists with another config, that is <see cref="EndReason.OtherConfig"/>.</summary>
        public WorldConfig? Create { get; set; }

        /// <summary>With <see cref="Create"/>: the new world starts as a copy of the world of this name. Only an admin may copy.</summary>
        public string? From { get; set; }

        /// <summary>As <see cref="From"/>, with a frame of a recording as the source.</summary>
        public RecordedFrame? FromRecording { get; set; }

        /// <summary>Names the session in reports and in the server's log. Each participant of a lockstep world needs a name of its own.</summary>
        public string? ClientName { get; set; }

        /// <summary>In a lockstep world, makes the session a participant, for whose code frames wait. Turn it off for a session that steps.</summary>
        public bool TakesTurns { get; set; } = true;

        /// <summary>For a program without a game loop: the thread pool pumps the session, and awaits resume there.</summary>
        public bool AutoPump { get; set; }

        /// <summary>How many bytes of chunks and assets a real-time world may send ahead of the pump and of the loops that read them.</summary>
        public int WindowBytes { get; set; } = 1 << 20;

        /// <summary>Roughly the most that each queue holds: tasks not yet sent, events not yet pumped, and a handle's unread deliveries.</summary>
        public int BacklogBytes { get; set; } = 64 << 20;

        /// <summary>
        /// How long the session's tasks go on after its connection is lost. Meanwhile it tries to resume, and if it does, nothing is lost or
        /// repeated. By default there is none, and a lost connection ends the session.
        /// </summary>
        public TimeSpan Grace { get; set; }

        /// <summary>How long connecting may take, redirects included.</summary>
        public TimeSpan ConnectTimeout { get; set; } = TimeSpan.FromSeconds(15);

        /// <summary>
        /// Gets what nobody else could catch: the failures of forgotten tasks, and exceptions from callbacks. It is called in the pump.
        /// By default it writes to standard error; in Unity, set it to <c>Debug.LogException</c>.
        /// </summary>
        public Action<Exception>? OnError { get; set; }

        /// <summary>Gets the warnings of a <see cref="Watchdog"/>, which cannot go through the pump.</summary>
        internal Action<string> Warn { get; set; } = static warning => Console.Error.WriteLine("frametide: " + warning);

        /// <summary>A test world pumps the session between its steps.</summary>
        internal bool IsStepped { get; set; }

        internal SessionOptions Copy() => (SessionOptions)Clone();
    }
}
