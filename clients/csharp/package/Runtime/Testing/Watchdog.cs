using System;
using System.Threading;

namespace Frametide.Testing
{
    /// <summary>Warns of a test that waits for frames while nobody steps. It only warns, since the test may be paused in a debugger.</summary>
    internal sealed class Watchdog : IDisposable
    {
        private readonly Timer _timer;
        private int _steps, _stepsSeen = -1;
        private volatile bool _stepping;

        /// <param name="period">It warns once, after between one and two of these without a step.</param>
        /// <param name="isWaiting">Whether a task is running that only a step can end.</param>
        /// <param name="warn">Is called on the thread pool.</param>
        public Watchdog(TimeSpan period, Func<bool> isWaiting, Action<string> warn)
        {
            int stepsWarned = -1;
            _timer = new Timer(_ =>
            {
                int steps = Volatile.Read(ref _steps);
                bool idle = !_stepping && steps == _stepsSeen;
                _stepsSeen = steps;
                if (!idle || steps == stepsWarned || !isWaiting()) return;
                stepsWarned = steps;
                warn($"frametide: tasks are waiting in a TestWorld that nobody has stepped for {period.TotalSeconds} s. "
                    + "If the test awaits or blocks on one, it will hang: use the world's Await, Run or Play");
            }, null, period, period);
        }

        public void During(Action step)
        {
            _stepping = true;
            try
            {
                step();
            }
            finally
            {
                Interlocked.Increment(ref _steps);
                _stepping = false;
            }
        }

        public void Dispose() => _timer.Dispose();
    }
}
