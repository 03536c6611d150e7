using System;
using System.Diagnostics;

namespace Frametide
{
    /// <summary>
    /// The code that one event woke, followed from thread to thread until all of it waits on the kernel or has finished. Code that
    /// goes where it cannot be followed stays awake, so doubt costs time and never ends a turn early.
    /// </summary>
    internal sealed class Waking
    {
        [ThreadStatic] private static Waking? _current;

        // No other lock is taken under it, since woken code may hold the gate of any session.
        private readonly object _gate = new();
        private readonly Action _onRest;
        private readonly Stopwatch _sinceRun = Stopwatch.StartNew();

        // Flows of control that have not been seen to wait or finish; calls under way; and calls that are still to come.
        private int _awake, _running, _expected;

        public Waking(Action onRest) => _onRest = onRest;

        /// <summary>The waking whose code this thread is running, if any.</summary>
        public static Waking? Current => _current;

        public bool IsAtRest
        {
            get { lock (_gate) return _awake == 0 && _running == 0 && _expected == 0; }
        }

        /// <summary>For how long none of its code has been seen at work.</summary>
        public TimeSpan Silence
        {
            get { lock (_gate) return _running > 0 && _awake > 0 ? TimeSpan.Zero : _sinceRun.Elapsed; }
        }

        public void Wake()
        {
            lock (_gate) _awake = Math.Max(_awake, 1);
        }

        /// <summary>Notes that a flow waits, or has finished.</summary>
        public void Rest()
        {
            lock (_gate) _awake = Math.Max(_awake - 1, 0);
        }

        /// <summary>Announces a call of <see cref="Enter"/>.</summary>
        public void Expect()
        {
            lock (_gate) _expected++;
        }

        /// <summary>Follows this thread until <see cref="Exit"/>, and returns what to pass to that.</summary>
        public Waking? Enter(bool wakes)
        {
            lock (_gate)
            {
                _expected--;
                _running++;
                if (wakes) _awake++;
            }
            var outer = _current;
            _current = this;
            return outer;
        }

        public void Exit(Waking? outer)
        {
            _current = outer;
            lock (_gate)
            {
                _running--;
                _sinceRun.Restart();
            }
            if (IsAtRest) _onRest();
        }

        /// <summary>Makes a call that <see cref="Expect"/> announced.</summary>
        public void Run(Action code, bool wakes)
        {
            var outer = Enter(wakes);
            try
            {
                code();
            }
            finally
            {
                Exit(outer);
            }
        }
    }
}
