using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>
    /// Sends a session's requests, pings, acks and receipts on its current connection, one at a time and from the thread pool. With a
    /// grace it keeps each request until the server confirms it. All but <see cref="RunAsync"/> needs the session's gate.
    /// </summary>
    internal sealed class RequestWriter : IDisposable
    {
        // A ping follows this much, since its pong releases the requests that are kept.
        private const int PingBytes = 256 << 10, PingRequests = 256;
        private const int MaxTimedPings = 16;

        private readonly object _gate;
        private readonly ILinkUser _user;
        private readonly UnconfirmedRequests? _unconfirmed;
        private readonly Receipts? _receipts;
        private readonly SemaphoreSlim _signal = new(0);
        private readonly ProtoWriter _scratch = new();
        private readonly SessionRequest _stamp = new();
        private readonly Queue<(ulong Id, double SentAt)> _timedPings = new();
        private IConnection? _connection;
        private TaskCompletionSource<Exception?> _detached = new(TaskCreationOptions.RunContinuationsAsynchronously);
        private ulong _ack, _sentAck, _lastPing;
        private int _unpingedBytes, _unpingedRequests;
        private bool _asleep, _disposed, _owesPing, _owesRequest, _hasSent;

        public RequestWriter(object gate, ILinkUser user, IConnection connection, bool hasGrace)
        {
            (_gate, _user, _connection) = (gate, user, connection);
            if (hasGrace) (_unconfirmed, _receipts) = (new UnconfirmedRequests(), new Receipts(gate, SendAnything));
        }

        /// <summary>With a grace, the sequence of the latest response.</summary>
        public ulong Received => _receipts?.Received ?? 0;

        /// <summary>Whether new requests wait in the outbox until a pong confirms older ones.</summary>
        public bool IsFull => _unconfirmed is { IsFull: true };

        /// <summary>Sends until it is disposed. After a send has failed, it waits for another connection.</summary>
        public async Task RunAsync(Action<IConnection, Exception> failed)
        {
            while (true)
            {
                IConnection? connection;
                Task<Exception?> detached;
                ProtoWriter? request;
                lock (_gate)
                {
                    if (_disposed) return;
                    (connection, detached) = (_connection, _detached.Task);
                    request = connection == null ? null : TakeRequest();
                    _asleep = request == null;
                }
                if (request == null)
                {
                    await _signal.WaitAsync().ConfigureAwait(false);
                    continue;
                }
                var sending = Dialer.TrySendAsync(connection!, request.Written);
                // A send that never ends on a lost connection must not hold up the next one.
                if (!sending.IsCompleted && _unconfirmed != null) sending = await Task.WhenAny(sending, detached).ConfigureAwait(false);
                var error = await sending.ConfigureAwait(false);
                if (error == null) continue;
                lock (_gate)
                {
                    if (_connection == connection) Detach();
                }
                failed(connection!, error);
            }
        }

        public void Wake()
        {
            if (_asleep) _signal.Release();
            _asleep = false;
        }

        /// <summary>Has a ping sent, and returns its id. Several that wait become one.</summary>
        public ulong Ping()
        {
            _owesPing = true;
            Wake();
            return _lastPing + 1;
        }

        /// <summary>Sends an empty request, unless something was sent since the last call.</summary>
        public void Beat()
        {
            if (!_hasSent) SendAnything();
            _hasSent = false;
        }

        public void NoteResponse(ulong sequence, int bytes) => _receipts?.Add(sequence, bytes);

        /// <summary>Takes a pong, and returns when its ping was sent, if that was timed.</summary>
        public double? NotePong(SessionResponse pong)
        {
            bool wasFull = IsFull;
            _unconfirmed?.Confirm(pong.Requests);
            if (wasFull) Wake();
            // The server may skip all but the latest of the pings that wait.
            while (_timedPings.TryPeek(out var oldest) && oldest.Id <= pong.Pong)
            {
                _timedPings.Dequeue();
                if (oldest.Id == pong.Pong) return oldest.SentAt;
            }
            return null;
        }

        public void Detach()
        {
            _connection = null;
            _detached.TrySetResult(null);
        }

        /// <summary>Goes on over a resumed connection, with what the server lacks.</summary>
        public void Attach(IConnection connection, ulong confirmedRequests)
        {
            (_connection, _sentAck) = (connection, 0);
            _detached = new TaskCompletionSource<Exception?>(TaskCreationOptions.RunContinuationsAsynchronously);
            _timedPings.Clear();
            _unconfirmed!.Confirm(confirmedRequests);
            _unconfirmed.Rewind();
            _receipts!.Rewind();
            // The ping carries the ack and the receipt, spends the old token, and answers those who waited for a lost pong.
            Ping();
        }

        public void Dispose()
        {
            _disposed = true;
            _receipts?.Dispose();
            Wake();
        }

        private void SendAnything()
        {
            _owesRequest = true;
            Wake();
        }

        /// <summary>Returns the next request, which is valid until the next call, or null if there is nothing to say.</summary>
        private ProtoWriter? TakeRequest()
        {
            _ack = Math.Max(_ack, _user.TakeAck());
            _scratch.Clear();
            // A ping goes alone, since a request with tasks may have to wait for a step or a turn.
            _stamp.Ping = _owesPing ? BeginPing() : 0;
            var counted = _stamp.Ping == 0 ? TakeCounted() : null;
            if (counted == null && _stamp.Ping == 0 && _ack == _sentAck && !_owesRequest) return null;
            if (counted != null && _unconfirmed != null)
            {
                _unpingedBytes += counted.Length;
                _unpingedRequests++;
                _owesPing = _unpingedBytes >= PingBytes || _unpingedRequests >= PingRequests;
            }
            (_stamp.Ack, _stamp.Received) = (_ack == _sentAck ? 0 : _ack, _receipts?.Take() ?? 0);
            (_sentAck, _owesRequest, _hasSent) = (_ack, false, true);
            _stamp.WriteTo(counted ?? _scratch);
            return counted ?? _scratch;
        }

        private ProtoWriter? TakeCounted()
        {
            if (_unconfirmed?.TakeUnsent() is { } again)
            {
                _scratch.Append(again);
                return _scratch;
            }
            var request = IsFull ? null : _user.TakeRequest();
            if (request != null) _unconfirmed?.Add(request.Written);
            return request;
        }

        private ulong BeginPing()
        {
            (_owesPing, _unpingedBytes, _unpingedRequests) = (false, 0, 0);
            _lastPing++;
            if (_timedPings.Count < MaxTimedPings) _timedPings.Enqueue((_lastPing, LocalTime.Seconds));
            return _lastPing;
        }
    }
}
