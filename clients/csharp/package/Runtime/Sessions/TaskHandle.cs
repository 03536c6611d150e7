using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>
    /// A task that has been started. It can be awaited any number of times, and each await resumes in <see cref="Session.Pump"/>.
    /// </summary>
    /// <remarks>
    /// Its sequences cover the whole tree, and each item has the name of its task. They end with the task, and throw if that did not
    /// succeed. Each takes one loop at a time. Reading is optional, and leaving a loop does not cancel the task.
    /// </remarks>
    public sealed class TaskHandle
    {
        private readonly View? _view;
        private volatile Result? _result;
        private volatile bool _abandoned;
        private Action? _firstWaiter;
        private List<Action>? _otherWaiters;
        private Feeds? _feeds;
        private TaskProgress _progress;
        private CancellationTokenRegistration _registration;
        private bool _cancelSent;

        internal TaskHandle(Session session, FrameTask task, bool keep, IProgress<TaskProgress>? listener)
        {
            (Session, Keeps, Listener, FollowsChunks) = (session, keep, listener, task.Traits.FollowsChunks);
            HasCall = task.Traits.HasCall;
            if (task.Traits.Handler is { } handler) Dispatcher = new Dispatcher(session, handler);
            Spec = task.Spec.Copy();
            Spec.Id = session.NextId();
            if (task.Traits.Marked && session.Limits.ShapeProblem(task) == null) Parts = Part.Number(this);
            if (keep && task.Traits.HasView) _view = new View(this, Parts.FirstOrDefault(part => part.Spec.View != null)?.Spec ?? Spec);
        }

        /// <summary>The session that owns the task.</summary>
        public Session Session { get; }

        /// <summary>From <see cref="FrameTask.Named"/>.</summary>
        public string Name => Spec.Name;

        /// <summary>Whether the task has ended, however it did.</summary>
        public bool IsCompleted => _result != null;

        /// <summary>How it ended, or null while it runs. It neither blocks nor throws.</summary>
        public Result? Result => _result;

        /// <summary>The latest progress of any task in its tree.</summary>
        public TaskProgress Progress
        {
            get { lock (Session.Gate) return _progress; }
        }

        /// <summary>
        /// From 0 to 1, for a cooldown bar: an estimate of how far a root that is a Delay, DelayFrames, AtTime or AtFrame has got, with no
        /// round trip. It never goes back, and is 1 only once the task has ended. Until then it is 0 for any other task.
        /// </summary>
        public float EstimatedProgress
        {
            get { lock (Session.Gate) return IsCompleted ? 1 : Countdown?.Read() ?? 0; }
        }

        /// <summary>The view of the <see cref="FrameTask.OpenView"/> in its tree.</summary>
        public View View => _view ?? throw new InvalidOperationException("the task has no view; build one with FrameTask.OpenView");

        /// <summary>The root as it is sent, with its ids.</summary>
        internal TaskSpec Spec { get; }

        internal ulong Id => Spec.Id;

        internal Part[] Parts { get; } = Array.Empty<Part>();

        internal bool Keeps { get; }

        internal bool FollowsChunks { get; }

        internal bool HasCall { get; }

        /// <summary>Set if the task is a serve.</summary>
        internal Dispatcher? Dispatcher { get; }

        internal IProgress<TaskProgress>? Listener { get; }

        internal Countdown? Countdown { get; set; }

        internal LinkedListNode<TaskHandle>? InScope { get; set; }

        /// <summary>What the kernel said of the task as its session was ending.</summary>
        internal Completion? LastWords { get; set; }

        /// <summary>Whoever listened may be gone, so callbacks that are still queued must not run.</summary>
        internal bool IsMuted => _abandoned || Session.IsDisposed;

        /// <summary>Whether code runs for something other than the task's end.</summary>
        internal bool IsStreaming => Listener != null || _feeds != null;

        internal bool IsAwaited => _firstWaiter != null;

        internal Feeds Feeds
        {
            get { lock (Session.Gate) return _feeds ??= new Feeds(this); }
        }

        /// <summary>Lets <c>await</c> return the result, or throw its <see cref="Result.Error"/>.</summary>
        public HandleAwaiter GetAwaiter() => new(this, throws: true);

        /// <summary>Returns something to await that gives the result however the task ends, and never throws.</summary>
        public HandleAwaiter Settled() => new(this, throws: false);

        /// <summary>Returns the result as a standard task.</summary>
        public Task<Result> AsTask()
        {
            var task = AwaitAsync();
            if (Session.Turns is { } turns)
            {
                lock (Session.Gate) turns.LatestTask = task;
            }
            return task;

            async Task<Result> AwaitAsync() => await this;
        }

        /// <summary>
        /// Returns a coroutine that yields null until the task has ended. Then it calls <paramref name="onEnd"/> with the result,
        /// however the task ended; or without that, throws if it did not succeed.
        /// </summary>
        public IEnumerator ToCoroutine(Action<Result>? onEnd = null)
        {
            // The engine resumes a coroutine after the pump, so the turn must stay open for it.
            if (Session.Turns != null && !IsCompleted) OnCompleted(static () => { });
            while (!IsCompleted) yield return null;
            if (onEnd != null) onEnd(_result!);
            else GetAwaiter().GetResult();
        }

        /// <summary>
        /// Asks the kernel to cancel the task. Unlike a token, it leaves the last word to the kernel: the task may have succeeded
        /// first. Whatever the session starts afterwards sees it gone.
        /// </summary>
        public void Cancel()
        {
            lock (Session.Gate)
            {
                if (IsCompleted || _cancelSent || !Session.IsRunning(this)) return;
                _cancelSent = true;
                Session.SendCleanup(FrameTask.Cancel(this).Spec);
            }
        }

        /// <summary>What the watches in its tree see.</summary>
        public IAsyncEnumerable<Changes> Changes() => Feeds.Changes;

        /// <summary>The results of the tasks of a WhenEach, as they end. A result's index is its task's place in the group.</summary>
        public IAsyncEnumerable<Result> Each() => Feeds.Each;

        /// <summary>
        /// The chunks of the loads in its tree. A real-time world stays at most one window ahead of the loop. The session's loads
        /// and views share that window, so the loop's body may await any task but those.
        /// </summary>
        public IAsyncEnumerable<Chunk> Chunks() => Feeds.Chunks;

        /// <summary>The pieces of the assets in its tree, each file's in order. The server waits for the loop as for <see cref="Chunks"/>.</summary>
        public IAsyncEnumerable<AssetPiece> Assets() => Feeds.Assets;

        /// <summary>
        /// What the listens in its tree hear, each signal once and in order. If the unread ones outgrow <see cref="SessionOptions.BacklogBytes"/>,
        /// the tree is cancelled, and fails with <see cref="Reason.Limit"/> after them.
        /// </summary>
        public IAsyncEnumerable<ReceivedSignal> Signals() => Feeds.Signals;

        /// <summary>Cancels the task in the kernel, and ends the handle without waiting for an answer.</summary>
        internal void Stop(CancellationToken cause)
        {
            lock (Session.Gate)
            {
                if (IsCompleted) return;
                Cancel();
                Abandon(Result.Abandoned(Name, cause));
            }
        }

        /// <summary>Call it before the task is sent, and without the gate.</summary>
        internal void CancelWith(CancellationToken token)
        {
            if (token.CanBeCanceled) Listen(token);
        }

        internal void OnCompleted(Action continuation)
        {
            if (Session.IsStepped) continuation = InCurrentContext(continuation);
            lock (Session.Gate)
            {
                continuation = Session.Turns?.Wait(continuation) ?? continuation;
                if (IsCompleted) Session.Resume(continuation);
                else if (_firstWaiter == null) _firstWaiter = continuation;
                else (_otherWaiters ??= new List<Action>()).Add(continuation);
            }
        }

        // What follows needs the session's gate.

        /// <summary>Returns the view, if it is that of this task and has not ended.</summary>
        internal View? ViewOf(ulong id) => _view != null && _view.Id == id && _view.Error == null ? _view : null;

        internal void Report(ulong id, TaskProgress progress)
        {
            _progress = progress;
            if (ViewOf(id) is { } view) view.Progress = progress;
            if (Listener != null) Session.Post(PassOn, progress);
        }

        /// <summary>Ends the handle without waiting for the kernel, and discards what is unread.</summary>
        internal void Abandon(Result result)
        {
            _abandoned = true;
            _feeds?.Discard();
            Finish(result);
        }

        internal void Finish(Result result)
        {
            if (IsCompleted) return;
            Session.Remove(this);
            InScope?.List?.Remove(InScope);
            _view?.End(result);
            Dispatcher?.CancelAll();
            _result = result;
            // Disposing waits for a callback under way, which may be waiting for the gate.
            if (_registration != default) Session.Post(static handle => ((TaskHandle)handle)._registration.Dispose(), this);
            _feeds?.Wake();
            if (_firstWaiter != null) Session.Resume(_firstWaiter);
            _otherWaiters?.ForEach(Session.Resume);
            (_firstWaiter, _otherWaiters) = (null, null);
        }

        /// <summary>
        /// An await of a Task resumes at once only under the context in which it began, and otherwise after a test world has stepped on.
        /// A test framework may have changed the context meanwhile.
        /// </summary>
        private static Action InCurrentContext(Action continuation)
        {
            var context = SynchronizationContext.Current;
            return () =>
            {
                var outer = SynchronizationContext.Current;
                SynchronizationContext.SetSynchronizationContext(context);
                try
                {
                    continuation();
                }
                finally
                {
                    SynchronizationContext.SetSynchronizationContext(outer);
                }
            };
        }

        private void PassOn(object progress)
        {
            if (!IsMuted) Listener!.Report((TaskProgress)progress);
        }

        private void Listen(CancellationToken token)
        {
            var registration = token.Register(() => Stop(token));
            lock (Session.Gate) _registration = registration;
        }
    }
}
