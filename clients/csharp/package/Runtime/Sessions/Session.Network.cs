using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Wire;

namespace Frametide
{
    // The reader and the writer, which run on the thread pool. They never wait for the game, so keepalive goes on through a long frame.
    public sealed partial class Session
    {
        private static readonly TimeSpan StatusGrace = TimeSpan.FromSeconds(5);

        private readonly Uri _address;
        private readonly IConnection _connection;
        private readonly Outbox _outbox;
        private readonly Queue<(SessionResponse Response, int Bytes)> _inbox = new();
        private readonly CancellationTokenSource _stopped = new();
        private readonly SemaphoreSlim _writerSignal = new(0), _readerSignal = new(0);
        private bool _writerAsleep, _readerAsleep;

        // What the inbox and the waiting chunks take.
        private long _unpumpedBytes;

        // Why the connection ended. It becomes the session's Error once all that came before it is pumped.
        private SessionException? _cause;

        private static async Task<(SessionResponse Response, int Bytes)> ReceiveAsync(IConnection connection)
        {
            while (true)
            {
                var message = await connection.ReceiveAsync().ConfigureAwait(false) ?? throw SessionException.Ended();
                var response = ProtoReader.Decode(message, new SessionResponse());
                if (response.End != null) throw SessionException.Of(response.End);
                // Only a heartbeat has no sequence.
                if (response.Sequence != 0) return (response, message.Length + Feed.ItemBytes * (1 + response.Events.Count));
            }
        }

        internal static async Task<Exception?> TrySendAsync(IConnection connection, ReadOnlyMemory<byte> request)
        {
            try
            {
                await connection.SendAsync(request).ConfigureAwait(false);
                return null;
            }
            catch (Exception error)
            {
                return error;
            }
        }

        private async Task ReadAsync()
        {
            try
            {
                while (true)
                {
                    var received = await ReceiveAsync(_connection).ConfigureAwait(false);
                    bool full;
                    lock (Gate)
                    {
                        if (_cause != null) return;
                        if (_left) continue;
                        _inbox.Enqueue(received);
                        _unpumpedBytes += received.Bytes;
                        full = _readerAsleep = _unpumpedBytes > BacklogBytes;
                        WakePump();
                    }
                    if (full) await _readerSignal.WaitAsync().ConfigureAwait(false);
                }
            }
            catch (Exception error)
            {
                Stop(SessionException.Of(error, _address));
            }
        }

        private async Task WriteAsync()
        {
            while (true)
            {
                ProtoWriter? request;
                lock (Gate)
                {
                    if (_cause != null) return;
                    request = _outbox.Take(TakeAck());
                    _writerAsleep = request == null;
                }
                if (request == null)
                {
                    await _writerSignal.WaitAsync().ConfigureAwait(false);
                }
                else if (await TrySendAsync(_connection, request.Written).ConfigureAwait(false) is { } error)
                {
                    // The reader is likely to get the server's status, which says more.
                    await Task.WhenAny(Task.Delay(StatusGrace, _stopped.Token)).ConfigureAwait(false);
                    Stop(SessionException.Of(error, _address));
                }
            }
        }

        /// <summary>Ends the connection, unless it has ended already.</summary>
        private void Stop(SessionException cause)
        {
            lock (Gate)
            {
                if (_cause != null) return;
                _cause = _left ? SessionException.Disposed() : cause;
                WakeWriter();
                WakeReader();
                WakePump();
            }
            _stopped.Cancel();
            _connection.Dispose();
            Turns?.Dispose();
        }

        // What follows needs the gate.

        private void WakeWriter()
        {
            if (_writerAsleep) _writerSignal.Release();
            _writerAsleep = false;
        }

        private void WakeReader()
        {
            if (_readerAsleep) _readerSignal.Release();
            _readerAsleep = false;
        }

        private void Release(int bytes)
        {
            _unpumpedBytes -= bytes;
            if (_unpumpedBytes <= BacklogBytes) WakeReader();
        }
    }
}
