using System;
using Frametide.Wire;
using Kind = Frametide.Wire.TaskSpec.KindOneof;

namespace Frametide
{
    /// <summary>Estimates how far one running wait has got. The session's gate guards it.</summary>
    internal sealed class Countdown
    {
        // The largest float below 1. Only the kernel can say that a wait has ended.
        private const float AlmostOne = 0.99999994f;

        private readonly WorldClock _clock;
        private readonly TaskSpec _wait;

        // When the wait started, or its scope's scale last changed.
        private Arrival _since;
        private double _passedBefore, _scopeScale;
        private float _progress;

        private Countdown(TaskSpec wait, WorldClock clock, double scopeScale)
        {
            (_wait, _clock, _since) = (wait, clock, clock.NextArrival());
            _scopeScale = FollowsScope ? scopeScale : 1;
        }

        private bool IsScaled => _wait.Clock is Clock.Unspecified or Clock.Scaled;

        private bool FollowsScope => _wait.KindCase == Kind.Delay && IsScaled;

        /// <summary>Returns null unless the root, which is being sent, is a wait for a time or a frame.</summary>
        public static Countdown? Of(TaskSpec root, WorldClock clock, ScopeScales scales) =>
            root.KindCase is Kind.Delay or Kind.DelayFrames or Kind.AtTime or Kind.AtFrame ? new Countdown(root, clock, scales.Of(root.Scope)) : null;

        public float Read()
        {
            double now = Select(_clock.Read());
            double since = _clock.ReadAt(_since) is { } start ? Select(start) : now;
            double length = _wait.KindCase switch
            {
                Kind.Delay => Duration.SecondsOf(_wait.Delay),
                Kind.DelayFrames => (double?)_wait.DelayFrames ?? 0,
                Kind.AtTime => Duration.SecondsOf(_wait.AtTime) - since,
                _ => ((double?)_wait.AtFrame ?? 0) - since,
            };
            double passed = _passedBefore + Math.Max(0, now - since) * _scopeScale;
            _progress = Math.Max(_progress, (float)Math.Min(AlmostOne, length > 0 ? passed / length : 1));
            return _progress;
        }

        /// <summary>Takes a scale of its scope that is being sent.</summary>
        public void Rescale(double scopeScale)
        {
            if (!FollowsScope) return;
            var change = _clock.NextArrival();
            if (_clock.ReadAt(_since) is { } from && _clock.ReadAt(change) is { } to) _passedBefore += Math.Max(0, to.Scaled - from.Scaled) * _scopeScale;
            (_since, _scopeScale) = (change, scopeScale);
        }

        // The real clock keeps pace with the unscaled one, unless the world is overloaded.
        private double Select(ClockReading reading) => _wait.KindCase is Kind.DelayFrames or Kind.AtFrame ? reading.Frame : IsScaled ? reading.Scaled : reading.Unscaled;
    }
}
