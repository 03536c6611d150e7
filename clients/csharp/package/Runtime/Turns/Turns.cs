using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>
    /// Knows whether a participant's turn is open, and when the code that it woke last has come to rest. docs/lockstep.md has the
    /// rules. Its members need the session's gate, unless they say otherwise.
    /// </summary>
    internal sealed class Turns : IDisposable
    {
        // Code that is seen at work renews the patience, but a polling loop must not do so for ever.
        private const int MaxRenewals = 8;

        private static readonly AsyncLocal<BusyBlock?> EnclosingBlock = new();

        private readonly object _gate;
        private readonly TimeSpan _patience;
        private readonly Action _wakePump;
        private readonly Timer _timer;
        private readonly Stopwatch _waited = new();
        private readonly List<BusyBlock> _blocks = new();
        private Waking? _waking;
        private bool _gaveUp;

        /// <summary>Opens the first turn. Its code, which is whoever connected, is to be passed to the returned waking's Run.</summary>
        public Turns(object gate, TimeSpan patience, Action wakePump, out Waking first)
        {
            (_gate, _patience) = (gate, patience);
            _wakePump = () => { lock (gate) wakePump(); };
            _timer = new Timer(_ => _wakePump());
            first = BeginWaking();
#if NET8_0_OR_GREATER
            AwaitObserver.Acquire();
#endif
        }

        public bool IsOpen { get; set; } = true;

        /// <summary>The latest standard task that stands for a task of the kernel's.</summary>
        public Task? LatestTask { get; set; }

        /// <summary>Begins to follow a callback, which is to be passed to the result's Run.</summary>
        public Waking BeginWaking()
        {
            _waited.Reset();
            _waking = new Waking(_wakePump);
            _waking.Expect();
            return _waking;
        }

        /// <summary>Whether the next event may be handed out. If not, the pump is woken when that may have changed.</summary>
        public bool MayGoOn()
        {
            if (_blocks.Exists(static block => block.KernelWaits == 0)) return false;
            if (_waking is { IsAtRest: false })
            {
                _waited.Start();
                var silence = _waking.Silence < _waited.Elapsed ? _waking.Silence : _waited.Elapsed;
                if (silence < _patience && _waited.Elapsed < MaxRenewals * _patience)
                {
                    _timer.Change((long)Math.Min((_patience - silence).TotalMilliseconds + 1, int.MaxValue), Timeout.Infinite);
                    return false;
                }
                _gaveUp = true;
            }
            _waking = null;
            return true;
        }

        /// <summary>Returns what ends the turn.</summary>
        public SessionRequest End(ulong sequence)
        {
            var turn = new Turn { After = sequence, GaveUp = _gaveUp };
            IsOpen = _gaveUp = false;
            return new SessionRequest { Turn = turn };
        }

        /// <summary>Notes that the calling flow waits on the kernel, and returns what to resume in place of its continuation.</summary>
        public Action Wait(Action continuation)
        {
            Waking.Current?.Rest();
            if (EnclosingBlock.Value is not { } block || !_blocks.Contains(block)) return continuation;
            for (var each = block; each != null; each = each.Outer) each.KernelWaits++;
            _wakePump();
            return () =>
            {
                lock (_gate)
                {
                    for (var each = block; each != null; each = each.Outer) each.KernelWaits--;
                }
                continuation();
            };
        }

        /// <summary>Notes that the thread that pumps is about to block on a task.</summary>
        public void Block(Task task)
        {
            if (task == LatestTask && !task.IsCompleted) _waking?.Rest();
        }

        /// <summary>Notes that the thread that pumps is about to go on with its own code.</summary>
        public void Unblock() => _waking?.Wake();

        public IDisposable Busy()
        {
            var block = new BusyBlock(this, EnclosingBlock.Value);
            _blocks.Add(block);
            EnclosingBlock.Value = block;
            return block;
        }

        /// <summary>Call it once, when nothing calls <see cref="MayGoOn"/>.</summary>
        public void Dispose()
        {
            _timer.Dispose();
#if NET8_0_OR_GREATER
            AwaitObserver.Release();
#endif
        }

        private sealed class BusyBlock : IDisposable
        {
            private readonly Turns _turns;

            public BusyBlock(Turns turns, BusyBlock? outer) => (_turns, Outer) = (turns, outer);

            public BusyBlock? Outer { get; }

            /// <summary>While the block awaits the kernel, it must let the turn end.</summary>
            public int KernelWaits { get; set; }

            public void Dispose()
            {
                if (EnclosingBlock.Value == this) EnclosingBlock.Value = Outer;
                lock (_turns._gate)
                {
                    _turns._blocks.Remove(this);
                    _turns._waited.Reset();
                    _turns._wakePump();
                }
            }
        }
    }
}
