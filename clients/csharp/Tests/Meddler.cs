using System;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Wire;

namespace Frametide.Tests
{
    /// <summary>A transport that changes a session's messages on their way.</summary>
    internal sealed class Meddler : ITransport
    {
        private readonly Route _route;
        private readonly Action<SessionRequest> _onRequest;
        private readonly Action<SessionResponse>? _onResponse;

        public Meddler(Route route, Action<SessionRequest> onRequest, Action<SessionResponse>? onResponse = null) =>
            (_route, _onRequest, _onResponse) = (route, onRequest, onResponse);

        /// <summary>Picks the requests whose send never ends.</summary>
        public Func<SessionRequest, bool>? Hangs { get; set; }

        public async Task<IConnection> ConnectAsync(Uri address, string? token, CancellationToken cancellationToken) =>
            new Connection(await _route.Transport.ConnectAsync(address, token, cancellationToken), this);

        private sealed class Connection : IConnection
        {
            private readonly IConnection _inner;
            private readonly Meddler _meddler;

            public Connection(IConnection inner, Meddler meddler) => (_inner, _meddler) = (inner, meddler);

            public Task SendAsync(ReadOnlyMemory<byte> message)
            {
                var request = ProtoReader.Decode(message, new SessionRequest());
                _meddler._onRequest(request);
                if (_meddler.Hangs?.Invoke(request) == true) return new TaskCompletionSource<bool>().Task;
                return _inner.SendAsync(ProtoWriter.Encode(request));
            }

            public async Task<ReadOnlyMemory<byte>?> ReceiveAsync()
            {
                if (await _inner.ReceiveAsync() is not { } message) return null;
                var response = ProtoReader.Decode(message, new SessionResponse());
                _meddler._onResponse?.Invoke(response);
                return ProtoWriter.Encode(response);
            }

            public void Dispose() => _inner.Dispose();
        }
    }
}
