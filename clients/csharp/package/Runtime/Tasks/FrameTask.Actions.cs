using System;
using System.Linq;
using Frametide.Wire;

namespace Frametide
{
    public sealed partial class FrameTask
    {
        /// <summary>Ends after all that the kernel had for the session, chunks included.</summary>
        internal static readonly FrameTask Barrier = new(new TaskSpec { Done = new Wire.Value() }, new Traits { FollowsChunks = true });

        /// <summary>Succeeds at once with a value.</summary>
        public static FrameTask Done(Value value = default) => new(new TaskSpec { Done = value.Encoded ?? new Wire.Value() });

        /// <summary>Fails at once with <see cref="Reason.Raised"/> and this message.</summary>
        public static FrameTask Fail(string message) => new(new TaskSpec { Fail = Require.NotNull(message, nameof(message)) });

        /// <summary>Waits until its session runs <see cref="Resolve"/> or <see cref="Reject"/> on its handle.</summary>
        public static FrameTask Promise() => new(new TaskSpec { Promise = new Promise() });

        /// <summary>
        /// Makes a <see cref="Promise"/> succeed, and fails with <see cref="Reason.NotFound"/> if that is not running. The
        /// promise may be anywhere in the handle's tree, but must be its only one.
        /// </summary>
        public static FrameTask Resolve(TaskHandle handle, Value value = default) => Settle(handle, new Resolve { Value = value.Encoded });

        /// <summary>Like <see cref="Resolve"/>, but fails the promise with <see cref="Reason.Raised"/> and this message.</summary>
        public static FrameTask Reject(TaskHandle handle, string message) => Settle(handle, new Resolve { Error = Require.NotNull(message, nameof(message)) });

        /// <summary>Cancels a started task, as a step of a tree. Its value is 1, or 0 if that task had ended.</summary>
        public static FrameTask Cancel(TaskHandle handle) =>
            Naming(Require.NotNull(handle, nameof(handle)), new TaskSpec { Cancel = new Cancel { Id = handle.Id } });

        /// <summary>Cancels the session's tasks in a scope, but not the tree that it is part of. Its value is how many they were.</summary>
        public static FrameTask CancelScope(string scope) => new(new TaskSpec { Cancel = new Cancel { Scope = Require.NotNull(scope, nameof(scope)) } });

        /// <summary>Like <see cref="CancelScope"/>, for the task that holds a key.</summary>
        public static FrameTask CancelKey(string key) => new(new TaskSpec { Cancel = new Cancel { Key = Require.NotNull(key, nameof(key)) } });

        /// <summary>Like <see cref="CancelScope"/>, for all of the session's tasks.</summary>
        public static FrameTask CancelAll() => new(new TaskSpec { Cancel = new Cancel { All = new Empty() } });

        /// <summary>
        /// Sets the speed of scaled time from the next frame on: from 0, which pauses, to 100. It is the world's, or else that
        /// of one scope of the session, on top of the world's.
        /// </summary>
        public static FrameTask SetTimeScale(double scale, string? scope = null) =>
            new(new TaskSpec { SetTimeScale = new SetTimeScale { Scale = scale, Scope = scope } });

        /// <summary>Takes a float as it was meant: at 0.7f, which is really 0.69999999, a long wait would end a frame late.</summary>
        public static FrameTask SetTimeScale(float scale, string? scope = null) => SetTimeScale(Numbers.Scale(scale), scope);

        /// <summary>Multiplies a time scale until it is cancelled, so a client that pauses and drops out does not leave the world paused.</summary>
        public static FrameTask HoldTimeScale(double scale, string? scope = null) =>
            new(new TaskSpec { SetTimeScale = new SetTimeScale { Scale = scale, Scope = scope, Hold = true } });

        /// <summary>Takes a float as it was meant: at 0.7f, which is really 0.69999999, a long wait would end a frame late.</summary>
        public static FrameTask HoldTimeScale(float scale, string? scope = null) => HoldTimeScale(Numbers.Scale(scale), scope);

        /// <summary>Runs frames of a manual world, and ends after all that they caused. It must be a root.</summary>
        public static FrameTask Step(int frames = 1) => Stepping(new Step { Frames = Require.NotNegative(frames, nameof(frames)) });

        /// <summary>Like <see cref="Step"/>, for as many frames as an unscaled delay of this length takes.</summary>
        public static FrameTask StepFor(TimeSpan duration) => Stepping(new Step { Duration = Duration.Of(duration) });

        /// <summary>Like <see cref="Step"/>, until a task has ended. It fails with <see cref="Reason.Limit"/> after the given frames.</summary>
        public static FrameTask StepUntil(TaskHandle handle, int maxFrames = 216_000)
        {
            var step = new Step { Until = Require.NotNull(handle, nameof(handle)).Id, MaxFrames = (ulong)Require.Positive(maxFrames, nameof(maxFrames)) };
            return Naming(handle, new TaskSpec { Step = step }, followsChunks: true);
        }

        /// <summary>Like <see cref="Step"/>, for a single frame that lasts this long instead of one period.</summary>
        public static FrameTask Stall(TimeSpan duration) => Stepping(new Step { Delta = Duration.Of(duration) });

        /// <summary>
        /// Puts the world's state, and what is still running in it, in <see cref="Result.Report"/>. Given a prefix, it also
        /// lists the variables whose names begin with that.
        /// </summary>
        public static FrameTask Inspect(string? variablePrefix = null) => new(new TaskSpec { Inspect = new Inspect { VariablePrefix = variablePrefix } });

        private static FrameTask Stepping(Step step) => new(new TaskSpec { Step = step }, new Traits { FollowsChunks = true });

        private static FrameTask Settle(TaskHandle handle, Resolve resolve)
        {
            var promises = Require.NotNull(handle, nameof(handle)).Parts.Where(part => part.Spec.Promise != null).ToArray();
            if (promises.Length > 1)
            {
                throw new ArgumentException("the task has several promises; start each on its own and combine them with Ref", nameof(handle));
            }
            resolve.Id = promises.Length == 1 ? promises[0].Spec.Id : handle.Id;
            return Naming(handle, new TaskSpec { Resolve = resolve });
        }
    }
}
