using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>
    /// Owns tasks in one world. When it ends, for any reason, the kernel cancels them all, and what is pending fails with a
    /// <see cref="SessionException"/>. With a <see cref="SessionOptions.Grace"/> it outlasts a lost connection, and resumes by itself.
    /// </summary>
    /// <remarks>Nothing reaches your code but in <see cref="Pump"/>: call that every frame, or set <see cref="SessionOptions.AutoPump"/>.</remarks>
    public sealed partial class Session : TaskRunner, IDisposable
    {
        private readonly Welcome _welcome;
        private readonly SessionOptions _options;
        private readonly Dictionary<ulong, TaskHandle> _roots = new();
        private readonly Dictionary<ulong, Part> _parts = new();
        private Now? _now;
        private long _lastId, _lastScope;
        private volatile bool _disposed;

        private Session(Uri address, SessionOptions options, Accepted joined)
        {
            var (welcome, first) = (joined.Welcome, joined.First);
            (_options, _welcome, _now) = (options, welcome, first.Now);
            Config = WorldConfig.Decode(welcome.Config);
            ServerLimits = welcome.Limits.ToDictionary(limit => limit.Key, limit => (long)Math.Min(limit.Value, long.MaxValue));
            Limits = new RequestLimits(welcome);
            _outbox = new Outbox(Limits);
            _handled = first.Sequence;
            if (options.TakesTurns && Config.Lockstep is { } lockstep) Turns = new Turns(Gate, lockstep.Patience ?? LockstepConfig.DefaultPatience, WakePump, out _firstWaking);
            _clock = new WorldClock(Config, first.Now, static () => LocalTime.Seconds, PingForClock);
            _scopeScales = new ScopeScales(RescaleCountdowns);
            if (!PumpsItself && !IsStepped) _watchdog = new Watchdog(PumpWarning, HasUnpumpedResult, () => options.Warn(NotPumped));
            _link = new Link(Gate, this, address, options, joined);
            _link.Start();
            _reading = Task.Run(ReadAsync);
        }

        /// <summary>Raised once, in the pump, when the session has ended for any reason.</summary>
        public event Action<SessionException>? Ended;

        /// <summary>The name of its world.</summary>
        public string World => _welcome.World;

        /// <summary>Of its world, with every default filled in.</summary>
        public WorldConfig Config { get; }

        /// <summary>Whether this session made the world.</summary>
        public bool CreatedWorld => _welcome.Created;

        /// <summary>Identifies the session in reports and to an <see cref="Admin"/>.</summary>
        public long OwnerId => (long)_welcome.OwnerId;

        /// <summary>The subject of its signed token, or "".</summary>
        public string Player => _welcome.Player;

        /// <summary>As the server gives it.</summary>
        public string ServerVersion => _welcome.ServerVersion;

        /// <summary>By the names of the server's flags.</summary>
        public IReadOnlyDictionary<string, long> ServerLimits { get; }

        /// <summary>The world's time as of the latest response that was pumped, so it stands still on an idle session. See <see cref="EstimatedNow"/>.</summary>
        public WorldTime Now => new(_now);

        /// <summary>Why the session ended, or null while it lasts.</summary>
        public SessionException? Error { get; private set; }

        /// <summary>Guards the mutable state of the session and all that belongs to it. No user's code runs under it.</summary>
        internal object Gate { get; } = new();

        internal RequestLimits Limits { get; }

        internal bool IsManual => _welcome.Config?.Manual ?? false;

        internal bool IsDisposed => _disposed;

        internal bool PumpsItself => _options.AutoPump;

        /// <summary>
        /// For ConfigureAwait, on a Task that the pump ends. Leaving an engine's context would take the caller out of the pump. With
        /// AutoPump, returning to it would hang a caller that blocks the engine's thread.
        /// </summary>
        internal bool KeepsContext => !PumpsItself;

        internal bool IsStepped => _options.IsStepped && !PumpsItself;

        internal int BacklogBytes => _options.BacklogBytes;

        /// <summary>How many roots have been sent, cancellations included.</summary>
        internal long Sent { get; private set; }

        /// <summary>Whether it has forgotten or spawned a task with a call, which may come in any later frame.</summary>
        internal bool ForgotACall { get; private set; }

        /// <summary>Returns a scope, whose tasks are cancelled when it is disposed. The name is for reports.</summary>
        public Scope CreateScope(string name = "scope") => new(this, $"{Require.NotNull(name, nameof(name))}#{Interlocked.Increment(ref _lastScope)}");

        /// <summary>Waits until the kernel has all that was started and cancelled so far, and all that it had for the session by then is pumped.</summary>
        public Task SyncAsync(CancellationToken cancellationToken = default) => RunAsync(FrameTask.Barrier, cancellationToken);

        /// <inheritdoc/>
        public override void Forget(FrameTask task) => Forget(task, null);

        internal ulong NextId() => (ulong)Interlocked.Increment(ref _lastId);

        internal TaskHandle[] Running()
        {
            lock (Gate) return _roots.Values.ToArray();
        }

        internal TaskHandle Submit(FrameTask task, Scope? scope, bool keep, IProgress<TaskProgress>? progress, CancellationToken cancellationToken)
        {
            var handle = new TaskHandle(this, Checked(task, scope), keep, progress);
            handle.CancelWith(cancellationToken);
            lock (Gate)
            {
                if (handle.IsCompleted) return handle;
                var refusal = scope is { IsDisposed: true } ? Result.Abandoned(handle.Name, CancellationToken.None)
                    : _cause != null ? Result.Of(handle.Name, _cause.Copy())
                    : Send(task, handle.Spec, scope);
                if (refusal != null)
                {
                    handle.Finish(refusal);
                    return handle;
                }
                _roots.Add(handle.Id, handle);
                ForgotACall |= task.Traits.SpawnsCall;
                if (keep) handle.Countdown = Countdown.Of(handle.Spec, _clock, _scopeScales);
                foreach (var part in handle.Parts) _parts.Add(part.Spec.Id, part);
                handle.InScope = scope?.Running.AddLast(handle);
            }
            return handle;
        }

        internal void Forget(FrameTask task, Scope? scope)
        {
            var root = Checked(task, scope).Traits.Marked ? new TaskHandle(this, task, keep: false, null).Spec : task.Spec.Copy();
            // Its failure is known by having no id.
            (root.Id, root.Forget) = (0, true);
            lock (Gate)
            {
                ForgotACall |= task.Traits.HasCall;
                if (_cause == null && scope is not { IsDisposed: true } && Send(task, root, scope) is { } refusal) PostError(refusal.Error!);
            }
        }

        private protected override TaskHandle Submit(FrameTask task, bool keep, IProgress<TaskProgress>? progress, CancellationToken cancellationToken) =>
            Submit(task, null, keep, progress, cancellationToken);

        private FrameTask Checked(FrameTask task, Scope? scope)
        {
            if ((Require.NotNull(task, nameof(task)).Traits.Session ?? this) != this) throw new ArgumentException(Traits.ForeignHandle, nameof(task));
            if (scope != null && task.Spec.Scope.Length != 0) throw new ArgumentException("a task that has InScope cannot be started in a Scope", nameof(task));
            return task;
        }

        // What follows needs the gate.

        internal bool IsRunning(TaskHandle handle) => _roots.ContainsKey(handle.Id);

        internal void Remove(TaskHandle handle)
        {
            _roots.Remove(handle.Id);
            _scopeScales.OnEnded(handle.Spec);
            foreach (var part in handle.Parts) _parts.Remove(part.Spec.Id);
        }

        /// <summary>Sends a cancellation or a call's error however full the outbox is: there is at most one for each task or call.</summary>
        internal void SendCleanup(TaskSpec root)
        {
            root.Forget = true;
            if (_cause == null) Enqueue(root);
        }

        /// <summary>Queues a root of the client's own, or returns why it cannot be sent.</summary>
        internal Result? SendForgotten(TaskSpec root)
        {
            root.Forget = true;
            return _cause == null ? EnqueueIfRoom(root) : null;
        }

        /// <summary>Queues a root, or returns why it cannot be sent.</summary>
        private Result? Send(FrameTask task, TaskSpec root, Scope? scope)
        {
            if (Limits.ShapeProblem(task) is { } problem) return Result.Refused(root.Name, Reason.Limit, problem);
            if (Turns != null && root.Step != null) return Result.Refused(root.Name, Reason.Invalid, ParticipantStep);
            if (scope != null) root.Scope = scope.Name;
            return EnqueueIfRoom(root);
        }

        // Waiting for room would freeze the game.
        private Result? EnqueueIfRoom(TaskSpec root) => _outbox.Bytes <= BacklogBytes ? Enqueue(root)
            : Result.Refused(root.Name, Reason.Limit, "too many tasks are waiting to be sent (SessionOptions.BacklogBytes)");

        private Result? Enqueue(TaskSpec root)
        {
            if (HasLeft) return null;
            var refusal = _outbox.Add(root, outOfTurn: Turns is { IsOpen: false });
            if (refusal == null) _scopeScales.OnSent(root);
            Sent++;
            WakeWriter();
            return refusal;
        }
    }
}
