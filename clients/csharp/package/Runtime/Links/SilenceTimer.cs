using System;
using System.Threading;

namespace Frametide
{
    /// <summary>
    /// Measures how long a reader has waited for the server. It counts ticks and reads no clock, so a process that was frozen first
    /// reads what has arrived, and does not blame the server.
    /// </summary>
    internal sealed class SilenceTimer : IDisposable
    {
        private readonly Timer _timer;
        private volatile bool _waiting;
        private int _ticks;

        /// <param name="period">Of the ticks.</param>
        /// <param name="onTick">Gets a time that the silence has at least lasted.</param>
        public SilenceTimer(TimeSpan period, Action<TimeSpan> onTick)
        {
            // A timer counts whole milliseconds, and with none it would not repeat.
            period = TimeSpan.FromMilliseconds(Math.Max(1, Math.Floor(period.TotalMilliseconds)));
            // The silence began at some time within its first tick, which therefore does not count.
            _timer = new Timer(_ => onTick(_waiting ? period * (Interlocked.Increment(ref _ticks) - 1) : TimeSpan.Zero), null, period, period);
        }

        public void BeginWait()
        {
            Volatile.Write(ref _ticks, 0);
            _waiting = true;
        }

        public void EndWait() => _waiting = false;

        public void Dispose() => _timer.Dispose();
    }
}
