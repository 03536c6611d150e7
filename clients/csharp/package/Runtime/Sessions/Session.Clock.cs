using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Wire;

namespace Frametide
{
    public sealed partial class Session
    {
        private readonly WorldClock _clock;
        private readonly ScopeScales _scopeScales;
        private readonly Queue<(ulong Id, double AskedAt, TaskCompletionSource<TimeSpan> Source)> _pings = new();

        /// <summary>
        /// An estimate of the world's time at this moment, which moves smoothly, follows the time scale and never goes back. In a manual
        /// world it is <see cref="Now"/>. Reading it costs no round trip: it starts a few pings, and later one every 10 seconds.
        /// </summary>
        public WorldTime EstimatedNow
        {
            get { lock (Gate) return _clock.ReadTime(); }
        }

        /// <summary>The median time of the latest pings, or null until one is answered. Reading it starts pings as <see cref="EstimatedNow"/> does.</summary>
        public TimeSpan? RoundTrip
        {
            get { lock (Gate) return _clock.ReadRoundTrip(); }
        }

        /// <summary>
        /// Waits for one round trip, after a resume if need be, and returns how long it took. The server answers whatever the world is
        /// doing. To a participant of a lockstep world it is outside work, like a Task.Delay.
        /// </summary>
        /// <exception cref="SessionException">The session ended, or the server is too old to answer pings.</exception>
        public async Task<TimeSpan> PingAsync(CancellationToken cancellationToken = default)
        {
            cancellationToken.ThrowIfCancellationRequested();
            var source = new TaskCompletionSource<TimeSpan>();
            lock (Gate)
            {
                if (_cause != null) throw _cause.Copy();
                if (_link.IsOldServer) throw new SessionException(EndReason.WrongState, "this server is too old to answer pings");
                _pings.Enqueue((_link.Writer.Ping(), LocalTime.Seconds, source));
            }
            using var registration = cancellationToken.Register(() =>
            {
                lock (Gate) EndPing(() => source.TrySetCanceled(cancellationToken));
            });
            return await source.Task.ConfigureAwait(KeepsContext);
        }

        // What follows needs the gate.

        void ILinkUser.OnPong(SessionResponse pong, double? sentAt)
        {
            if (sentAt != null) _clock.Sample(pong, sentAt.Value);
            while (_pings.TryPeek(out var ping) && ping.Id <= pong.Pong)
            {
                var source = _pings.Dequeue().Source;
                var roundTrip = Duration.SpanOf(LocalTime.Seconds - (sentAt ?? ping.AskedAt));
                EndPing(() => source.TrySetResult(roundTrip));
            }
        }

        private void FailPings(SessionException cause)
        {
            foreach (var (_, _, source) in _pings) EndPing(() => source.TrySetException(cause.Copy()));
            _pings.Clear();
        }

        private void EndPing(Action end)
        {
            // A participant's pump waits for the very code that awaits the ping.
            if (Turns != null) ThreadPool.QueueUserWorkItem(static action => action(), end, preferLocal: false);
            else Resume(end);
        }

        private void PingForClock()
        {
            if (!_link.IsOldServer) _link.Writer.Ping();
        }

        private void RescaleCountdowns(string scope, double scale)
        {
            foreach (var handle in _roots.Values)
            {
                if (handle.Spec.Scope == scope) handle.Countdown?.Rescale(scale);
            }
        }
    }
}
