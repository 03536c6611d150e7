using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Frametide
{
    // Where the user's code runs: one callback at a time, without the gate, and before the next event is looked at.
    public sealed partial class Session
    {
        private const string NotPumped = "a result has arrived for code that waits, but nobody pumps its session. Call Pump every frame, and never block "
            + "that thread with .Result or .Wait(); without a game loop, use PumpUntil or SessionOptions.AutoPump";

        private static readonly TimeSpan PumpWarning = TimeSpan.FromSeconds(2);

        // Null if the session pumps itself, or a test world does, which has its own.
        private readonly Watchdog? _watchdog;
        private readonly Queue<(Action<object> Callback, object State)> _callbacks = new();
        private bool _pumping, _hasNews;
        private Budget _budget;

        // So that a pump ends however fast the server sends.
        private int _responsesLeft;

        /// <summary>
        /// Hands out what has arrived, on the calling thread: awaits resume, progress is reported and views change. Call it every
        /// frame. It does not wait, and with nothing to do it allocates nothing.
        /// </summary>
        /// <param name="chunksMade">The most chunks to deliver or replace. Those whose mesh is empty are free.</param>
        /// <param name="chunksDestroyed">The most chunks to drop from views.</param>
        /// <remarks>
        /// Chunks past the budget wait for a later pump, and so do the tasks that wait for chunks, but no others. Chunks that must be
        /// shown together are never split: if they are more than the budget, they get a pump to themselves.
        /// </remarks>
        public void Pump(int chunksMade = int.MaxValue, int chunksDestroyed = int.MaxValue)
        {
            var budget = new Budget((int)Require.NotNegative(chunksMade, nameof(chunksMade)), (int)Require.NotNegative(chunksDestroyed, nameof(chunksDestroyed)));
            if (PumpsItself) throw new InvalidOperationException("the session has AutoPump, and so pumps itself");
            _watchdog?.Beat();
            lock (Gate)
            {
                if (!TryBeginPump(budget))
                {
                    // Dispose may be pumping on another thread.
                    if (_disposed) return;
                    throw new InvalidOperationException("Pump is already running: call it from one thread, and not from code that it resumes");
                }
            }
            Drain();
        }

        /// <summary>Blocks this thread and pumps on it until a task has ended, and throws if that did: the main loop of a console program.</summary>
        public void PumpUntil(Task task)
        {
            Require.NotNull(task, nameof(task)).ContinueWith(_ =>
            {
                lock (Gate)
                {
                    Turns?.Unblock();
                    WakePump();
                }
            }, CancellationToken.None, TaskContinuationOptions.ExecuteSynchronously, TaskScheduler.Default);
            lock (Gate) Turns?.Block(task);
            for (Pump(); !task.IsCompleted; Pump())
            {
                lock (Gate)
                {
                    while (!_hasNews && !task.IsCompleted) Monitor.Wait(Gate);
                }
            }
            task.GetAwaiter().GetResult();
        }

        /// <summary>Like <see cref="PumpUntil(Task)"/>, and returns the task's result.</summary>
        public T PumpUntil<T>(Task<T> task)
        {
            PumpUntil((Task)task);
            return task.Result;
        }

        /// <summary>Whether a response waits for the pump, with the end of a task that code awaits or blocks on.</summary>
        private bool HasUnpumpedResult()
        {
            lock (Gate)
            {
                return _inbox.SelectMany(static entry => entry.Response.Events)
                    .Any(e => e.Completion is { } end && _roots.TryGetValue(end.Id, out var root) && root.IsAwaited);
            }
        }

        private void Drain()
        {
            while (TryTakeCallback(out var next, out var waking))
            {
                try
                {
                    if (waking == null) next.Callback(next.State);
                    else Follow(waking, next.Callback, next.State);
                }
                catch (Exception error)
                {
                    HandleError(error);
                }
            }
        }

        // Apart from Drain, which would otherwise allocate the closure on every pump.
        private static void Follow(Waking waking, Action<object> callback, object state) => waking.Run(() => callback(state), wakes: false);

        private bool TryTakeCallback(out (Action<object> Callback, object State) next, out Waking? waking)
        {
            lock (Gate)
            {
                (next, waking) = (default, null);
                if (AwaitsWokenCode())
                {
                    _pumping = _hasNews = false;
                    return false;
                }
                while (_callbacks.Count == 0 && TryAdvance()) { }
                if (_callbacks.TryDequeue(out next))
                {
                    waking = Turns?.BeginWaking();
                    return true;
                }
                OfferAck();
                OfferTurn();
                _pumping = _hasNews = false;
                if (_inbox.Count != 0) WakePump();
                return false;
            }
        }

        private void HandleError(Exception error)
        {
            try
            {
                if (_options.OnError != null) _options.OnError(error);
                else Console.Error.WriteLine($"frametide: {error}");
            }
            catch (Exception second)
            {
                Console.Error.WriteLine($"frametide: OnError threw {second}");
            }
        }

        // What follows needs the gate.

        /// <summary>Has the pump call something.</summary>
        internal void Post(Action<object> callback, object state)
        {
            if (Error != null && !_pumping)
            {
                // Nobody need pump a session that has ended.
                ThreadPool.QueueUserWorkItem(callback, state, preferLocal: false);
                return;
            }
            _callbacks.Enqueue((callback, state));
            WakePump();
        }

        /// <summary>Resumes an await. With AutoPump that is off the pump's thread, so the code that follows is free to block.</summary>
        internal void Resume(Action continuation)
        {
            if (Turns != null) ResumeInTurn(continuation);
            else if (PumpsItself) ThreadPool.QueueUserWorkItem(static action => action(), continuation, preferLocal: false);
            else Post(static action => ((Action)action)(), continuation);
        }

        private void PostError(Exception error) => Post(state => HandleError((Exception)state), error);

        private bool TryBeginPump(Budget budget)
        {
            if (_pumping) return false;
            (_pumping, _budget, _responsesLeft) = (true, budget, _inbox.Count);
            return true;
        }

        private void WakePump()
        {
            if (PumpsItself)
            {
                if (TryBeginPump(Budget.Unlimited)) ThreadPool.QueueUserWorkItem(static session => session.Drain(), this, preferLocal: false);
            }
            else if (!_hasNews)
            {
                _hasNews = true;
                Monitor.PulseAll(Gate);
            }
        }
    }
}
