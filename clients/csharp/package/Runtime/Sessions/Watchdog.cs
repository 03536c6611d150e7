using System;
using System.Threading;

namespace Frametide
{
    /// <summary>Warns of code that waits while nobody pumps or steps. It only warns, since the program may be paused, as in a debugger.</summary>
    internal sealed class Watchdog : IDisposable
    {
        private readonly Timer _timer;
        private int _beats, _beatsSeen = -1, _beatsWarned = -1;
        private volatile bool _isBusy;

        /// <param name="period">It warns once, after between one and two of these in which something waited and there was no beat.</param>
        /// <param name="isWaiting">Whether something waits that only a beat can end.</param>
        /// <param name="warn">Is called on the thread pool.</param>
        public Watchdog(TimeSpan period, Func<bool> isWaiting, Action warn) => _timer = new Timer(_ =>
        {
            int beats = Volatile.Read(ref _beats);
            bool wasStuck = beats == _beatsSeen;
            _beatsSeen = !_isBusy && beats != _beatsWarned && isWaiting() ? beats : -1;
            if (!wasStuck || _beatsSeen != beats) return;
            _beatsWarned = beats;
            warn();
        }, null, period, period);

        public void Beat() => Interlocked.Increment(ref _beats);

        /// <summary>Runs a long beat.</summary>
        public void During(Action work)
        {
            _isBusy = true;
            try
            {
                work();
            }
            finally
            {
                Beat();
                _isBusy = false;
            }
        }

        public void Dispose() => _timer.Dispose();
    }
}
