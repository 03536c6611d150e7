using System;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>The session above a <see cref="Link"/>. Each method is called under its gate.</summary>
    internal interface ILinkUser
    {
        /// <summary>Returns the next request, or null. It has tasks, a turn or a leave, so the server counts it.</summary>
        ProtoWriter? TakeRequest();

        /// <summary>Returns a new ack, or 0.</summary>
        ulong TakeAck();

        /// <summary>Gets a pong, and the local time of its ping if that is known.</summary>
        void OnPong(SessionResponse pong, double? sentAt);

        /// <summary>Hears that the connection was lost, or that the session has resumed.</summary>
        void OnStateChanged(SessionStatus state);
    }

    /// <summary>
    /// Carries one session's requests and responses. With a grace it replaces a connection that is lost, so that the server takes each
    /// request once and the session gets each response once.
    /// </summary>
    internal sealed class Link : IDisposable
    {
        /// <summary>How long an orderly close may take, a resume included.</summary>
        public static readonly TimeSpan LeaveTimeout = TimeSpan.FromSeconds(5);

        private const int MissedHeartbeats = 3;
        private static readonly TimeSpan Tick = TimeSpan.FromSeconds(1), ProbeAfter = TimeSpan.FromSeconds(3), Patience = TimeSpan.FromSeconds(8);
        private static readonly TimeSpan StatusTimeout = TimeSpan.FromSeconds(5);

        private readonly object _gate;
        private readonly ILinkUser _user;
        private readonly Resumer? _resumer;
        private readonly CancellationTokenSource _closed = new();

        // Only the reader replaces these, under the gate.
        private Accepted _current;
        private SilenceTimer? _silence;

        // Why this side dropped the current connection, which says more than the error that the reader then gets.
        private SessionException? _dropCause;
        private Task _networkRestored = Task.CompletedTask;
        private bool _leaving;

        public Link(object gate, ILinkUser user, Uri given, ConnectionOptions options, Accepted joined)
        {
            (_gate, _user, _current) = (gate, user, joined);
            Grace = joined.Welcome.ResumeToken.Length == 0 ? default : joined.Welcome.Grace?.ToTimeSpan() ?? default;
            IsOldServer = !joined.Welcome.Limits.ContainsKey("max-grace-seconds");
            if (Grace > TimeSpan.Zero) _resumer = new Resumer(given, options, joined, Grace);
            Writer = new RequestWriter(gate, user, joined.Connection, hasGrace: _resumer != null);
        }

        public TimeSpan Grace { get; }

        /// <summary>The server predates ping and leave, and ignores both.</summary>
        public bool IsOldServer { get; }

        /// <summary>Of the server that runs the world.</summary>
        public Uri Address => _current.Address;

        public RequestWriter Writer { get; }

        /// <summary>Begins to send. The user must then call <see cref="ReceiveAsync"/> until that throws, and dispose the link.</summary>
        public void Start()
        {
            _closed.Token.Register(() => Drop(null, SessionException.Disposed()));
            lock (_gate)
            {
                Writer.NoteResponse(_current.First.Sequence, 0);
                _silence = Watch(_current);
            }
            _ = Task.Run(() => Writer.RunAsync(OnSendFailed));
        }

        /// <summary>Returns the next numbered response and its size, after a resume if need be; or throws why there are no more.</summary>
        public async Task<(SessionResponse Response, int Bytes)> ReceiveAsync()
        {
            while (true)
            {
                ReadOnlyMemory<byte>? message = null;
                SessionException? failure = null;
                _silence?.BeginWait();
                try
                {
                    message = await _current.Connection.ReceiveAsync().ConfigureAwait(false);
                }
                catch (Exception error)
                {
                    failure = SessionException.Of(error, Address);
                }
                _silence?.EndWait();
                if (message is not { } bytes)
                {
                    await ResumeAsync(failure ?? SessionException.Ended(), isOk: failure == null && !Addresses.IsWebSocket(Address)).ConfigureAwait(false);
                    continue;
                }
                var response = ProtoReader.Decode(bytes, new SessionResponse());
                if (response.End is { } end)
                {
                    await ResumeAsync(SessionException.Of(end), isOk: end.Code == 0).ConfigureAwait(false);
                    continue;
                }
                if (_resumer != null || response.Pong != 0) Note(response, bytes.Length);
                if (response.Sequence != 0) return (response, bytes.Length);
            }
        }

        /// <summary>Notes that the last request is a leave, and bounds the wait for the stream's end. It needs the gate.</summary>
        public void Leave()
        {
            _leaving = true;
            _closed.CancelAfter(LeaveTimeout);
            Writer.Wake();
        }

        /// <summary>Drops the connection as a network would, and makes no attempt to resume until a task has ended.</summary>
        public void Cut(Task networkRestored)
        {
            lock (_gate) _networkRestored = networkRestored;
            Drop(null, new SessionException(EndReason.Disconnected, "the test cut the connection"));
        }

        /// <summary>Hangs up for good, which makes <see cref="ReceiveAsync"/> throw. Call it without the gate.</summary>
        public void HangUp() => _closed.Cancel();

        public void Dispose()
        {
            HangUp();
            lock (_gate) Writer.Dispose();
            _silence?.Dispose();
            _current.Connection.Dispose();
        }

        private void Note(SessionResponse response, int bytes)
        {
            _resumer?.ResetBackoff();
            lock (_gate)
            {
                if (response.Sequence != 0) Writer.NoteResponse(response.Sequence, bytes);
                else if (response.Pong != 0) _user.OnPong(response, Writer.NotePong(response));
            }
        }

        /// <summary>Replaces a connection that has ended, or throws if the session ended with it.</summary>
        private async Task ResumeAsync(SessionException cause, bool isOk)
        {
            Task networkRestored;
            lock (_gate)
            {
                if (cause.Reason == EndReason.Disconnected) cause = _dropCause ?? cause;
                if (_resumer == null || cause.Reason != EndReason.Disconnected || (isOk && _leaving)) throw cause;
                Writer.Detach();
                _user.OnStateChanged(SessionStatus.Reconnecting);
                networkRestored = _networkRestored;
            }
            _silence?.Dispose();
            _current.Connection.Dispose();
            await networkRestored.OrCancelled(_closed.Token).ConfigureAwait(false);
            var resumed = await _resumer.ResumeAsync(Writer.Received, _closed.Token).ConfigureAwait(false);
            lock (_gate)
            {
                (_current, _dropCause, _silence) = (resumed, null, Watch(resumed));
                // A hang-up just before this point dropped only the old connection.
                _closed.Token.ThrowIfCancellationRequested();
                Writer.Attach(resumed.Connection, resumed.Welcome.Requests);
                _user.OnStateChanged(SessionStatus.Connected);
            }
        }

        /// <summary>Sends a connection's heartbeats, and drops it if it goes silent. With neither those nor a grace, that is the transport's job.</summary>
        private SilenceTimer? Watch(Accepted accepted)
        {
            var heartbeat = accepted.Welcome.Heartbeat?.ToTimeSpan() ?? default;
            bool beats = heartbeat > TimeSpan.Zero;
            if (!beats && _resumer == null) return null;
            var period = beats && heartbeat / 2 < Tick ? heartbeat / 2 : Tick;
            var limit = beats && (_resumer == null || MissedHeartbeats * heartbeat < Patience) ? MissedHeartbeats * heartbeat : Patience;
            return new SilenceTimer(period, silence =>
            {
                lock (_gate)
                {
                    if (beats) Writer.Beat();
                    if (Writer.IsFull || (_resumer != null && silence >= ProbeAfter && silence < ProbeAfter + period)) Writer.Ping();
                }
                if (silence >= limit) Drop(accepted.Connection, SessionException.Silent(limit));
            });
        }

        // The reader is likely to get the server's status, which says more.
        private void OnSendFailed(IConnection connection, Exception error) => Task.Delay(StatusTimeout, _closed.Token).ContinueWith(
            _ => Drop(connection, SessionException.Of(error, Address)), CancellationToken.None, TaskContinuationOptions.NotOnCanceled, TaskScheduler.Default);

        /// <summary>Ends the current connection; or, if one is given, only if that is still the current one.</summary>
        private void Drop(IConnection? connection, SessionException cause)
        {
            lock (_gate)
            {
                connection ??= _current.Connection;
                if (connection != _current.Connection) return;
                _dropCause ??= cause;
            }
            connection.Dispose();
        }
    }
}
