using System;
using Frametide.Wire;
using Kind = Frametide.Wire.TaskSpec.KindOneof;

namespace Frametide
{
    /// <summary>
    /// Describes a wait, an action, a load, or a tree of them. It is immutable and does nothing by itself: build it once,
    /// and start it on a <see cref="Session"/> as often as you like. A method that is called again replaces its setting.
    /// </summary>
    public sealed partial class FrameTask
    {
        // Until a tree is started, the id of a task under its root is one of these marks, or 0 if nothing addresses it.
        internal const ulong PartMark = 1, EachMark = 2;

        private FrameTask(TaskSpec spec, Traits traits = default)
        {
            Spec = spec;
            Traits = traits;
        }

        /// <summary>Shared between tasks, so never written.</summary>
        internal TaskSpec Spec { get; }

        internal Traits Traits { get; }

        // An id costs a repeat an event a round, which is of use only if the caller can tell whose it is.
        private bool NeedsId => Spec.KindCase is Kind.Promise or Kind.Watch or Kind.LoadChunks or Kind.View or Kind.LoadAsset or Kind.LoadScene
            || (Spec.KindCase == Kind.Repeat && Spec.Name.Length != 0) || Spec.Listen is { Once: false };

        /// <summary>Labels the task in results, errors, deliveries and reports.</summary>
        public FrameTask Named(string name) => With(spec => spec.Name = Require.NotNull(name, nameof(name)));

        /// <summary>Sets where in the frame its waits end. Tasks below inherit that. The default is <see cref="Timing.Update"/>.</summary>
        public FrameTask At(Timing timing) => With(spec => spec.Timing = timing);

        /// <summary>Sets the clock of its delays and periods. Tasks below inherit that. The default is <see cref="Clock.Scaled"/>.</summary>
        public FrameTask On(Clock clock) => With(spec => spec.Clock = clock);

        /// <summary>Stops the task and fails it with <see cref="Reason.Timeout"/>. By default that fires in a paused world too.</summary>
        public FrameTask Timeout(TimeSpan timeout, Clock clock = Clock.Unscaled) =>
            With(spec => (spec.Timeout, spec.TimeoutClock) = (Duration.Of(timeout), clock));

        /// <summary>Puts a root in a scope by name, for <see cref="CancelScope"/>. A <see cref="Scope"/> does this for you.</summary>
        public FrameTask InScope(string scope) => With(spec => spec.Scope = Require.NotNull(scope, nameof(scope)));

        /// <summary>Makes a root fail with <see cref="Reason.Duplicate"/> if its session is running another with this key.</summary>
        public FrameTask Keyed(string key) => With(spec => (spec.Key, spec.Replace) = (Require.NotNull(key, nameof(key)), false));

        /// <summary>Like <see cref="Keyed"/>, but cancels the other task with <see cref="Reason.Replaced"/> and takes its place.</summary>
        public FrameTask Replacing(string key) => With(spec => (spec.Key, spec.Replace) = (Require.NotNull(key, nameof(key)), true));

        private FrameTask With(Action<TaskSpec> change)
        {
            var spec = Spec.Copy();
            change(spec);
            return new FrameTask(spec, Traits);
        }

        /// <summary>Adds this task to a parent's traits, and returns its spec with the given mark, or the one that it needs.</summary>
        private TaskSpec Join(ref Traits parent, ulong mark = 0)
        {
            if (mark == 0 && NeedsId) mark = PartMark;
            parent.Adopt(Traits, mark != 0);
            if (mark == 0) return Spec;
            var marked = Spec.Copy();
            marked.Id = mark;
            return marked;
        }

        /// <summary>Returns a task that names a handle, which only that handle's session may start.</summary>
        private static FrameTask Naming(TaskHandle handle, TaskSpec spec, bool followsChunks = false) =>
            new(spec, new Traits { Session = handle.Session, FollowsChunks = followsChunks });
    }
}
