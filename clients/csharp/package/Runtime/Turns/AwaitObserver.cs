#if NET8_0_OR_GREATER
using System;
using System.Collections.Generic;
using System.Diagnostics.Tracing;

namespace Frametide
{
    /// <summary>
    /// Follows woken code through its awaits of standard tasks, such as a Task.Delay, by the events that .NET raises for profilers.
    /// It listens only while the process has a participant. Mono raises no such events.
    /// </summary>
    internal sealed class AwaitObserver : EventListener
    {
        // Tasks, AsyncCausalityOperation and TaskStops.
        private const EventKeywords Keywords = (EventKeywords)(2 | 8 | 64);

        private static readonly object SharedGate = new();
        private static AwaitObserver? _shared;
        private static int _users;

        // The continuations that this thread is in, innermost on top.
        [ThreadStatic] private static Stack<(int Task, Waking Waking, Waking? Outer)>? _entered;

        private readonly object _gate = new();

        // The unfinished async methods, WhenAlls and WhenAnys, by task. Awaiting one is no work in itself: what it awaits counts.
        private readonly Dictionary<int, (bool IsMethod, int Awaiters)> _composites = new();

        // For each task, a waking for each of its continuations that is to be followed.
        private readonly Dictionary<int, Queue<Waking>> _followed = new();

        public static void Acquire()
        {
            lock (SharedGate)
            {
                _users++;
                _shared ??= new AwaitObserver();
            }
        }

        public static void Release()
        {
            lock (SharedGate)
            {
                _users--;
                if (_users > 0) return;
                _shared!.Dispose();
                _shared = null;
            }
        }

        protected override void OnEventSourceCreated(EventSource eventSource)
        {
            if (eventSource.Name == "System.Threading.Tasks.TplEventSource") EnableEvents(eventSource, EventLevel.Verbose, Keywords);
        }

        protected override void OnEventWritten(EventWrittenEventArgs eventData)
        {
            var fields = eventData.Payload!;
            switch (eventData.EventName)
            {
                case "TraceOperationBegin": OnTaskBegun((int)fields[0]!, (string)fields[1]!); break;
                case "TraceOperationEnd": OnTaskEnded((int)fields[0]!); break;
                case "TaskWaitBegin": OnAwait((int)fields[2]!); break;
                case "TaskWaitEnd": OnContinuationBegun((int)fields[2]!); break;
                case "TaskWaitContinuationComplete": OnContinuationEnded((int)fields[0]!); break;
            }
        }

        private static void OnContinuationEnded(int task)
        {
            if (_entered is not { Count: > 0 } || _entered.Peek().Task != task) return;
            var (_, waking, outer) = _entered.Pop();
            waking.Exit(outer);
        }

        private void OnTaskBegun(int task, string name)
        {
            bool isMethod = name.StartsWith("Async: ", StringComparison.Ordinal);
            if (!isMethod && name is not ("Task.WhenAll" or "Task.WhenAny")) return;
            lock (_gate) _composites[task] = (isMethod, 0);
        }

        private void OnTaskEnded(int task)
        {
            (bool IsMethod, int Awaiters) ended;
            lock (_gate) _composites.Remove(task, out ended);
            if (Waking.Current is not { } waking) return;
            for (int i = 0; i < ended.Awaiters; i++) Follow(task, waking);
            if (ended.IsMethod) waking.Rest();
        }

        private void OnAwait(int task)
        {
            bool isComposite;
            lock (_gate)
            {
                isComposite = _composites.TryGetValue(task, out var composite);
                if (isComposite) _composites[task] = (composite.IsMethod, composite.Awaiters + 1);
            }
            if (Waking.Current is not { } waking) return;
            if (!isComposite) Follow(task, waking);
            waking.Rest();
        }

        private void OnContinuationBegun(int task)
        {
            Waking waking;
            lock (_gate)
            {
                if (!_followed.TryGetValue(task, out var wakings)) return;
                waking = wakings.Dequeue();
                if (wakings.Count == 0) _followed.Remove(task);
            }
            _entered ??= new();
            _entered.Push((task, waking, waking.Enter(wakes: true)));
        }

        private void Follow(int task, Waking waking)
        {
            waking.Expect();
            lock (_gate)
            {
                if (!_followed.TryGetValue(task, out var wakings)) _followed[task] = wakings = new Queue<Waking>();
                wakings.Enqueue(waking);
            }
        }
    }
}
#endif
