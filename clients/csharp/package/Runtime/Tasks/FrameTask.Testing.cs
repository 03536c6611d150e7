using System;
using System.Linq;
using Frametide.Wire;

namespace Frametide
{
    public sealed partial class FrameTask
    {
        /// <summary>
        /// Like <see cref="Step"/>, until the participant of a lockstep world with this client name has joined and left, or is done.
        /// It fails with <see cref="Reason.Limit"/> after the given frames.
        /// </summary>
        public static FrameTask StepUntilDone(string participant, int maxFrames = 216_000) =>
            Stepping(new Step { UntilDone = Require.NotNull(participant, nameof(participant)), MaxFrames = (ulong)Require.Positive(maxFrames, nameof(maxFrames)) });

        /// <summary>Delays or fails the loads, edits or calls that start while it runs. Only an admin may.</summary>
        /// <param name="kind">As the contract names it, such as "load_asset", "edit" or "call".</param>
        /// <param name="prefix">Only those whose path or method begins with this.</param>
        /// <param name="delayFrames">They start this many frames late.</param>
        /// <param name="fail">They then fail with this message, as they would by a real fault.</param>
        /// <param name="count">It succeeds after it has hit this many. With 0 it runs until it is cancelled.</param>
        public static FrameTask Inject(string kind, string prefix = "", int delayFrames = 0, string? fail = null, int count = 0) => new(new TaskSpec
        {
            Inject = new Inject
            {
                Kind = Require.NotNull(kind, nameof(kind)),
                Prefix = Require.NotNull(prefix, nameof(prefix)),
                DelayFrames = Require.NotNegative(delayFrames, nameof(delayFrames)),
                Fail = fail ?? "",
                Count = Require.NotNegative(count, nameof(count)),
            },
        });

        /// <summary>Makes a step of a lockstep world wait, before it begins, until clients of these names have joined.</summary>
        public FrameTask Participants(params string[] clientNames) => WithStep(step => step.Participants = Require.NotNull(clientNames, nameof(clientNames)).ToArray());

        /// <summary>Fails a step with <see cref="Reason.Timeout"/> if a participant keeps it waiting for this much wall time. By default 30 seconds.</summary>
        public FrameTask MaxWait(TimeSpan wait) => WithStep(step => step.MaxWait = Duration.Of(wait));

        private FrameTask WithStep(Action<Step> change)
        {
            var step = Spec.Step?.Copy() ?? throw new InvalidOperationException("the task is not a step");
            change(step);
            return With(spec => spec.Step = step);
        }
    }
}
