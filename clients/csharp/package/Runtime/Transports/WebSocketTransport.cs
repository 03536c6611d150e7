using System;
using System.IO;
using System.Net.WebSockets;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

namespace Frametide
{
    /// <summary>Carries sessions over <see cref="ClientWebSocket"/>, to the server's HTTP port. Unity can use it with nothing else installed.</summary>
    public sealed class WebSocketTransport : ITransport
    {
        private readonly Action<ClientWebSocketOptions>? _configure;

        /// <param name="configure">
        /// Sets up each socket, such as with a client certificate or a check of the server's. Mono, and so Unity, would never call that
        /// check, so there connecting with one throws <see cref="PlatformNotSupportedException"/>.
        /// </param>
        public WebSocketTransport(Action<ClientWebSocketOptions>? configure = null) => _configure = configure;

        /// <summary>How long the server may send nothing before it counts as dead. A live one sends a heartbeat every 5 seconds.</summary>
        public TimeSpan SilenceTimeout { get; set; } = TimeSpan.FromSeconds(15);

        // Only .NET Core and its successors do. Unity's runtimes have Mono's class library, whatever they call themselves.
        private static bool CallsCertificateCallbacks =>
            RuntimeInformation.FrameworkDescription.Split(' ') is var words && words.Length > 1 && words[0] == ".NET" && words[1] != "Framework";

        /// <inheritdoc/>
        public async Task<IConnection> ConnectAsync(Uri address, string? token, CancellationToken cancellationToken)
        {
            if (!Addresses.IsWebSocket(Require.NotNull(address, nameof(address)))) throw new ArgumentException("a WebSocket's address begins with ws:// or wss://", nameof(address));
            var socket = new ClientWebSocket();
            try
            {
                socket.Options.AddSubProtocol("frametide.v1.proto");
                if (token != null) socket.Options.SetRequestHeader("Authorization", "Bearer " + token);
                // The system's proxy would take a token off this machine in plaintext.
                if (Addresses.IsLoopback(address)) socket.Options.Proxy = null;
                _configure?.Invoke(socket.Options);
                if (Addresses.IsSecure(address) && socket.Options.RemoteCertificateValidationCallback != null && !CallsCertificateCallbacks)
                {
                    throw new PlatformNotSupportedException("this runtime's ClientWebSocket never calls a RemoteCertificateValidationCallback, so it would "
                        + "accept a certificate that yours rejects; remove it and use a certificate that the system trusts, or give an ITransport of your own");
                }
                // Mono does not heed the token while it waits for the handshake.
                var connecting = socket.ConnectAsync(address.AbsolutePath == "/" ? new Uri(address, "/v1/session") : address, cancellationToken);
                await connecting.OrCancelled(cancellationToken).Unwrap().ConfigureAwait(false);
                return new Connection(socket, SilenceTimeout);
            }
            catch
            {
                socket.Dispose();
                throw;
            }
        }

        private sealed class Connection : IConnection
        {
            private const int TicksOfSilence = 15;

            private readonly ClientWebSocket _socket;
            private readonly TimeSpan _silence;
            private readonly SilenceTimer? _watchdog;
            private byte[] _buffer = new byte[16 << 10];
            private volatile bool _silent;
            private int _disposed;

            public Connection(ClientWebSocket socket, TimeSpan silence)
            {
                (_socket, _silence) = (socket, silence);
                if (silence == Timeout.InfiniteTimeSpan) return;
                _watchdog = new SilenceTimer(silence / TicksOfSilence, lasted =>
                {
                    if (lasted < silence) return;
                    _silent = true;
                    Dispose();
                });
            }

            public Task SendAsync(ReadOnlyMemory<byte> message) => _socket.SendAsync(message, WebSocketMessageType.Binary, true, CancellationToken.None).AsTask();

            public async Task<ReadOnlyMemory<byte>?> ReceiveAsync()
            {
                try
                {
                    for (int length = 0; ;)
                    {
                        if (length == Addresses.MaxMessageBytes) throw new InvalidDataException($"the server sent a message of over {length} bytes");
                        if (length == _buffer.Length) Array.Resize(ref _buffer, 2 * length);
                        // Only time spent reading counts, and any part of a message is a sign of life.
                        _watchdog?.BeginWait();
                        var part = await _socket.ReceiveAsync(new ArraySegment<byte>(_buffer, length, _buffer.Length - length), CancellationToken.None).ConfigureAwait(false);
                        _watchdog?.EndWait();
                        if (part.MessageType == WebSocketMessageType.Close) return null;
                        length += part.Count;
                        if (part.EndOfMessage) return new ReadOnlyMemory<byte>(_buffer, 0, length);
                    }
                }
                catch (Exception error) when (_silent)
                {
                    throw SessionException.Silent(_silence, error);
                }
            }

            public void Dispose()
            {
                if (Interlocked.Exchange(ref _disposed, 1) != 0) return;
                _watchdog?.Dispose();
                _socket.Abort();
                _socket.Dispose();
            }
        }
    }
}
