using System;
using System.Collections.Generic;
using System.Linq;

namespace Frametide
{
    /// <summary>A reading of a world's clocks.</summary>
    public readonly struct WorldTime
    {
        internal WorldTime(Wire.Now? now)
        {
            Frame = (long)(now?.Frame ?? 0);
            Scaled = now?.Scaled?.ToTimeSpan() ?? default;
            Unscaled = now?.Unscaled?.ToTimeSpan() ?? default;
            TimeScale = now?.TimeScale ?? 0;
        }

        internal WorldTime(long frame, TimeSpan scaled, TimeSpan unscaled, double timeScale) => (Frame, Scaled, Unscaled, TimeScale) = (frame, scaled, unscaled, timeScale);

        /// <summary>The last frame that ran. The first is 1.</summary>
        public long Frame { get; }

        /// <summary>Game time.</summary>
        public TimeSpan Scaled { get; }

        /// <summary>Frame time, whatever the time scale.</summary>
        public TimeSpan Unscaled { get; }

        /// <summary>The speed of game time.</summary>
        public double TimeScale { get; }
    }

    /// <summary>A world's state, and what is still running in it.</summary>
    public sealed class Report
    {
        private readonly Wire.Report _report;

        internal Report(Wire.Report? report)
        {
            _report = report ?? new Wire.Report();
            Config = WorldConfig.Decode(_report.Config);
            Owners = _report.Owners.Select(owner => new OwnerReport(owner)).ToArray();
            Variables = _report.Variables.ToDictionary(variable => variable.Name, variable => new Value(variable.Value));
        }

        /// <summary>The world's name.</summary>
        public string World => _report.World;

        /// <summary>With every default filled in.</summary>
        public WorldConfig Config { get; }

        /// <summary>When the report was made.</summary>
        public WorldTime Time => new(_report.Now);

        /// <summary>How many sessions the world has.</summary>
        public int OwnerCount => (int)_report.OwnerCount;

        /// <summary>Running tasks of all sessions, at every level of their trees.</summary>
        public long LiveTasks => (long)_report.LiveTasks;

        /// <summary>Promises that wait in the kernel's pool to be used again.</summary>
        public long PooledTasks => (long)_report.PooledTasks;

        /// <summary>Chunks in the server's memory.</summary>
        public long ResidentChunks => (long)_report.ResidentChunks;

        /// <summary>Chunks that work in flight or an unsaved edit keeps from being evicted.</summary>
        public long PinnedChunks => (long)_report.PinnedChunks;

        /// <summary>The memory charged to its sessions, and that of edits that are only in memory.</summary>
        public long HeldBytes => (long)_report.HeldBytes;

        /// <summary>What workers have spent for it since it opened.</summary>
        public TimeSpan WorkerTime => _report.WorkerTime?.ToTimeSpan() ?? default;

        /// <summary>The memory of its cached chunks, which the server can take back.</summary>
        public long CacheBytes => (long)_report.CacheBytes;

        /// <summary>For an <see cref="Admin"/>: the size of a persistent world's records in its store.</summary>
        public long StoredBytes => (long)_report.StoredBytes;

        /// <summary>The session that asked; for an admin, all of them, and the world itself as owner 0 while it has spawned tasks.</summary>
        public IReadOnlyList<OwnerReport> Owners { get; }

        /// <summary>Those that were asked for.</summary>
        public IReadOnlyDictionary<string, Value> Variables { get; }

        /// <summary>In a lockstep world: up to 32 participants, here or gone, that have sent a request when nothing had woken them.</summary>
        public IReadOnlyList<string> OutOfTurn => _report.OutOfTurn;

        /// <summary>Some tasks or variables were left out to fit the size limit.</summary>
        public bool Truncated => _report.Truncated;

        /// <summary>For an <see cref="Admin"/> of a cluster, the gRPC HOST:PORT of the world's server; otherwise "".</summary>
        public string Address => _report.Address;

        /// <summary>Like <see cref="Address"/>, for WebSocket.</summary>
        public string HttpAddress => _report.HttpAddress;
    }

    /// <summary>One session in a <see cref="Report"/>.</summary>
    public sealed class OwnerReport
    {
        private readonly Wire.OwnerReport _owner;

        internal OwnerReport(Wire.OwnerReport owner) => (_owner, Tasks) = (owner, TaskReport.Decode(owner.Tasks));

        /// <summary>Its <see cref="Session.OwnerId"/>.</summary>
        public long OwnerId => (long)_owner.OwnerId;

        /// <summary>Its <see cref="SessionOptions.ClientName"/>.</summary>
        public string ClientName => _owner.ClientName;

        /// <summary>Its <see cref="Session.Player"/>.</summary>
        public string Player => _owner.Player;

        /// <summary>Whether it has lost its connection, and is within its grace.</summary>
        public bool Away => _owner.Away;

        /// <summary>Its running tasks, at every level.</summary>
        public long LiveTasks => (long)_owner.LiveTasks;

        /// <summary>The memory charged to it: its tasks, their reservations and its unsent events.</summary>
        public long HeldBytes => (long)_owner.HeldBytes;

        /// <summary>What workers have spent for it.</summary>
        public TimeSpan WorkerTime => _owner.WorkerTime?.ToTimeSpan() ?? default;

        /// <summary>Why the server is putting off its work, or "".</summary>
        public string WaitingFor => _owner.WaitingFor;

        /// <summary>In a lockstep world: how many of its requests came when nothing had woken it.</summary>
        public long OutOfTurn => (long)_owner.OutOfTurn;

        /// <summary>Its roots, oldest first.</summary>
        public IReadOnlyList<TaskReport> Tasks { get; }
    }

    /// <summary>One running task in a <see cref="Report"/>.</summary>
    public sealed class TaskReport
    {
        private readonly Wire.TaskReport _task;

        private TaskReport(Wire.TaskReport task) => (_task, Children) = (task, Decode(task.Children));

        /// <summary>From <see cref="FrameTask.Named"/>.</summary>
        public string Name => _task.Name;

        /// <summary>Of its root.</summary>
        public string Scope => _task.Scope;

        /// <summary>Of a root: its key, or that of its <see cref="FrameTask.Spawn"/>.</summary>
        public string Key => _task.Key;

        /// <summary>Whether it was spawned to go on after a restart.</summary>
        public bool Saved => _task.Saved;

        /// <summary>As the contract names it, such as "when_all".</summary>
        public string Kind => _task.Kind;

        /// <summary>Where in the frame it waits.</summary>
        public Timing Timing => _task.Timing;

        /// <summary>The frame during or after which it started.</summary>
        public long StartedFrame => (long)_task.StartedFrame;

        /// <summary>Why it is still running, such as "0.4s of scaled time; the scale is 0".</summary>
        public string WaitingFor => _task.WaitingFor;

        /// <summary>Those that are running.</summary>
        public IReadOnlyList<TaskReport> Children { get; }

        internal static TaskReport[] Decode(IEnumerable<Wire.TaskReport> tasks) => tasks.Select(task => new TaskReport(task)).ToArray();
    }
}
