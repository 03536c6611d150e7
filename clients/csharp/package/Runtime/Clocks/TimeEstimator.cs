using Frametide.Wire;

namespace Frametide
{
    /// <summary>A world's clocks as numbers. Times are in seconds, and the frame has a fraction.</summary>
    internal readonly struct ClockReading
    {
        public ClockReading(double frame, double scaled, double unscaled) => (Frame, Scaled, Unscaled) = (frame, scaled, unscaled);

        public double Frame { get; }

        public double Scaled { get; }

        public double Unscaled { get; }
    }

    /// <summary>Estimates a world's time from responses and pongs. It reads no clock: each "at" is local time, in seconds.</summary>
    internal sealed class TimeEstimator
    {
        // Rounding must not take a frame back when the anchor moves under a reading that stands still.
        private const double FrameTolerance = 1e-3;

        private readonly bool _manual;
        private readonly double _frameRate;
        private readonly SlewedClock _scaled = new(), _unscaled = new();
        private bool _hasBeenRead;

        public TimeEstimator(bool manual, double frameRate, Now now, double at) => (_manual, _frameRate, Anchor) = (manual, frameRate, (now, at));

        public PongSamples Samples { get; } = new();

        /// <summary>The latest time that the server reported, and when that arrived.</summary>
        public (Now Now, double At) Anchor { get; private set; }

        /// <summary>Takes the time of a numbered response.</summary>
        public void Observe(Now now, double at)
        {
            var before = _hasBeenRead ? Project(Anchor, at) : default;
            MoveAnchor(now, at);
            SlewFrom(before, at);
        }

        /// <summary>Takes a pong, whose frame was due <paramref name="frameAge"/> before the server sent it.</summary>
        public void Sample(Now now, double frameAge, double sentAt, double at)
        {
            var before = Project(Anchor, at);
            Samples.Add(sentAt, at, Duration.SecondsOf(now.Unscaled) + frameAge);
            // A manual world's estimate keeps step with the events, which a pong overtakes.
            // Within one frame, a pong may have the time scale from before the last response's.
            if (!_manual && now.Frame > Anchor.Now.Frame) MoveAnchor(now, at);
            SlewFrom(before, at);
        }

        /// <summary>Returns the best guess at a moment, which unlike <see cref="Read"/> may jump.</summary>
        public ClockReading Project((Now Now, double At) anchor, double at)
        {
            double unscaled = Duration.SecondsOf(anchor.Now.Unscaled);
            double passed = _manual ? 0 : at + (Samples.Offset ?? unscaled - anchor.At) - unscaled;
            return new ClockReading(anchor.Now.Frame + passed * _frameRate, Duration.SecondsOf(anchor.Now.Scaled) + passed * anchor.Now.TimeScale, unscaled + passed);
        }

        /// <summary>Returns the smooth estimate.</summary>
        public ClockReading Read(double at)
        {
            var guess = Project(Anchor, at);
            if (_manual) return guess;
            _hasBeenRead = true;
            double unscaled = _unscaled.Read(guess.Unscaled, at);
            return new ClockReading(guess.Frame + (unscaled - guess.Unscaled) * _frameRate, _scaled.Read(guess.Scaled, at), unscaled);
        }

        public WorldTime ReadTime(double at)
        {
            if (_manual) return new WorldTime(Anchor.Now);
            var reading = Read(at);
            return new WorldTime((long)(reading.Frame + FrameTolerance), Duration.SpanOf(reading.Scaled), Duration.SpanOf(reading.Unscaled), Anchor.Now.TimeScale);
        }

        private void MoveAnchor(Now now, double at)
        {
            // A response that a pong has overtaken is old news.
            if (now.Frame >= Anchor.Now.Frame) Anchor = (now, at);
        }

        private void SlewFrom(ClockReading before, double at)
        {
            // Nobody can see a jump before the first reading.
            if (!_hasBeenRead) return;
            var after = Project(Anchor, at);
            _scaled.Correct(before.Scaled, after.Scaled, at);
            _unscaled.Correct(before.Unscaled, after.Unscaled, at);
        }
    }
}
