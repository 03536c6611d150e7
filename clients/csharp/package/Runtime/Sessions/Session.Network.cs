using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Wire;

namespace Frametide
{
    // The session's side of its link, which runs on the thread pool. It never waits for the game, so keepalive goes on through a long frame.
    public sealed partial class Session : ILinkUser
    {
        private readonly Link _link;
        private readonly Outbox _outbox;
        private readonly Queue<(SessionResponse Response, int Bytes)> _inbox = new();
        private readonly CancellationTokenSource _stopped = new();
        private readonly SemaphoreSlim _readerSignal = new(0);

        // Ends when the link has.
        private readonly Task _reading;
        private bool _readerAsleep;
        private volatile SessionStatus _state;

        // What the inbox and the waiting chunks take.
        private long _unpumpedBytes;

        // Set once a leave has been queued: the cause to give, whatever then becomes of the link.
        private SessionException? _leaveCause;

        // The root whose end shows that a server that ignores a leave has all that came before it.
        private ulong? _farewellId;

        // Why the connection ended. It becomes the session's Error once all that came before it is pumped.
        private SessionException? _cause;

        /// <summary>Raised in the pump for each change of <see cref="State"/>, in order.</summary>
        public event Action<SessionStatus>? StateChanged;

        /// <summary>Whether it can reach its world at this moment. It is closed once <see cref="Error"/> is set.</summary>
        public SessionStatus State => _state;

        /// <summary>The <see cref="SessionOptions.Grace"/> that the server granted, which may be less, or zero.</summary>
        public TimeSpan Grace => _link.Grace;

        private bool HasLeft => _leaveCause != null;

        /// <summary>
        /// Sends what was started and ends the session, which cancels its tasks. It blocks until the server has done so: a round trip,
        /// and at most 5 seconds. What is pending fails with <see cref="EndReason.Closed"/> within this call, or within the pump that is
        /// under way, so no later pump is needed.
        /// </summary>
        public void Dispose()
        {
            Leave(SessionException.Disposed());
            bool ended = _reading.Wait(Link.LeaveTimeout);
            if (!ended) _link.HangUp();
            FailPending();
        }

        /// <summary>Like <see cref="Dispose"/>, but it does not block. The task needs no pump, and never fails.</summary>
        public Task CloseAsync()
        {
            Leave(SessionException.Disposed());
            FailPending();
            return _reading;
        }

        /// <summary>Drops the connection as a network would, and makes no attempt to resume until a task has ended.</summary>
        internal void Cut(Task networkRestored) => _link.Cut(networkRestored);

        /// <summary>Like <see cref="Dispose"/>, for a session whose server is gone.</summary>
        internal void HangUp()
        {
            _link.HangUp();
            Dispose();
        }

        private async Task ReadAsync()
        {
            SessionException? failure = null;
            try
            {
                while (true)
                {
                    var (response, bytes) = await _link.ReceiveAsync().ConfigureAwait(false);
                    bool full;
                    lock (Gate)
                    {
                        if (_farewellId != null && HasFarewell(response)) break;
                        if (HasLeft) continue;
                        if (!IsManual) _clock.Observe(response.Now);
                        bytes += Feed.ItemBytes * (1 + response.Events.Count);
                        _inbox.Enqueue((response, bytes));
                        _unpumpedBytes += bytes;
                        full = _readerAsleep = _unpumpedBytes > BacklogBytes;
                        WakePump();
                    }
                    if (full) await _readerSignal.WaitAsync().ConfigureAwait(false);
                }
            }
            catch (Exception error)
            {
                failure = SessionException.Of(error, _link.Address);
            }
            Stop(failure ?? SessionException.Ended());
            _link.Dispose();
        }

        private bool HasFarewell(SessionResponse response) => response.Events.Any(e => e.Completion?.Id == _farewellId);

        /// <summary>Has the server take all that was started and then end the session, grace or not. Nothing more is handed out.</summary>
        private void Leave(SessionException cause)
        {
            lock (Gate)
            {
                if (_cause != null || HasLeft) return;
                if (_link.IsOldServer)
                {
                    _farewellId = NextId();
                    _outbox.Add(new TaskSpec { Id = _farewellId.Value, Done = new Wire.Value() });
                }
                _outbox.EndRequest(new SessionRequest { Leave = true });
                _leaveCause = cause;
                DiscardEvents();
                _link.Leave();
                WakeReader();
            }
        }

        private void FailPending()
        {
            Stop(SessionException.Disposed());
            lock (Gate)
            {
                _disposed = true;
                DiscardEvents();
                if (!TryBeginPump(Budget.Unlimited)) return;
            }
            Drain();
        }

        /// <summary>Has the pump end the session, unless it has a cause already. The link must have ended, or be leaving.</summary>
        private void Stop(SessionException cause)
        {
            lock (Gate)
            {
                if (_cause != null) return;
                _cause = _leaveCause ?? cause;
                WakePump();
            }
            _stopped.Cancel();
            Turns?.Dispose();
            _watchdog?.Dispose();
        }

        // What follows needs the gate.

        ProtoWriter? ILinkUser.TakeRequest() => _outbox.Take();

        ulong ILinkUser.TakeAck() => TakeAck();

        void ILinkUser.OnStateChanged(SessionStatus state)
        {
            if (HasLeft) return;
            if (state == SessionStatus.Connected) _clock.OnResumed();
            else _clock.OnLost();
            SetState(state);
        }

        private void SetState(SessionStatus state)
        {
            _state = state;
            if (StateChanged != null) Post(changed => StateChanged?.Invoke((SessionStatus)changed), state);
        }

        private void WakeWriter() => _link.Writer.Wake();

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
