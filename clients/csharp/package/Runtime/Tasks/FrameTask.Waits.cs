using System;
using Frametide.Wire;

namespace Frametide
{
    public sealed partial class FrameTask
    {
        private const double MaxSeconds = 1e11;
        private static readonly FrameTask NextTurnTask = new(new TaskSpec { NextTurn = new Empty() });
        private static readonly FrameTask NextFrameTask = new(new TaskSpec { NextFrame = new Empty() });

        /// <summary>Waits this long on the task's clock, and at least until the next frame.</summary>
        public static FrameTask Delay(TimeSpan delay) => new(new TaskSpec { Delay = Duration.Of(delay) });

        /// <summary>Waits this many frames. With 0 it may end in the current frame.</summary>
        public static FrameTask DelayFrames(int frames) => new(new TaskSpec { DelayFrames = Require.NotNegative(frames, nameof(frames)) });

        /// <summary>Waits for the next turn of the task's timing, which may be in the current frame.</summary>
        public static FrameTask NextTurn() => NextTurnTask;

        /// <summary>Waits for the turn of the task's timing in a later frame.</summary>
        public static FrameTask NextFrame() => NextFrameTask;

        /// <summary>Waits for the frame with this number, which may be past.</summary>
        public static FrameTask AtFrame(long frame) => new(new TaskSpec { AtFrame = Require.NotNegative(frame, nameof(frame)) });

        /// <summary>Waits until the world's scaled or unscaled clock reads this, so it ends in the same frame for every session.</summary>
        public static FrameTask AtTime(TimeSpan time) => new(new TaskSpec { AtTime = Duration.Of(time) });

        /// <summary>UniTask's name for <see cref="NextTurn"/>.</summary>
        public static FrameTask Yield(Timing timing = Timing.Unspecified) => timing == Timing.Unspecified ? NextTurn() : NextTurn().At(timing);

        /// <summary>Unity's name for <see cref="NextTurn"/> at <see cref="Timing.LastPostLateUpdate"/>.</summary>
        public static FrameTask WaitForEndOfFrame() => Yield(Timing.LastPostLateUpdate);

        /// <summary>Unity's name for <see cref="NextTurn"/> at <see cref="Timing.LastFixedUpdate"/>.</summary>
        public static FrameTask WaitForFixedUpdate() => Yield(Timing.LastFixedUpdate);

        /// <summary>Unity's name for <see cref="Delay"/>.</summary>
        public static FrameTask WaitForSeconds(double seconds)
        {
            if (!(Math.Abs(seconds) <= MaxSeconds)) throw new ArgumentOutOfRangeException(nameof(seconds), seconds, "it does not fit a duration");
            // Mono's TimeSpan.FromSeconds rounds to a millisecond, which would make 1/60 last two frames.
            return Delay(new TimeSpan((long)Math.Round(seconds * TimeSpan.TicksPerSecond)));
        }

        /// <summary>Takes a float as it was meant: 33.4f is really 33.4000015, which would end a frame late.</summary>
        public static FrameTask WaitForSeconds(float seconds) => WaitForSeconds(Numbers.Seconds(seconds));

        /// <summary>Unity's name for <see cref="Delay"/> on <see cref="Clock.Real"/>.</summary>
        public static FrameTask WaitForSecondsRealtime(double seconds) => WaitForSeconds(seconds).On(Clock.Real);

        /// <inheritdoc cref="WaitForSecondsRealtime(double)"/>
        public static FrameTask WaitForSecondsRealtime(float seconds) => WaitForSecondsRealtime(Numbers.Seconds(seconds));
    }
}
