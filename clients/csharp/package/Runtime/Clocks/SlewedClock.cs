using System;

namespace Frametide
{
    /// <summary>Follows a clock whose estimate is corrected from time to time. Its readings never go back, and it spreads each jump.</summary>
    internal sealed class SlewedClock
    {
        // A correction shrinks to about a third in this time.
        private const double SlewSeconds = 0.15;

        // A reading that is further behind, as after a laptop's sleep, jumps forward.
        private const double MaxSlewedSeconds = 1;

        private double _lastReading = double.NegativeInfinity, _correction, _correctedAt = double.NegativeInfinity;

        /// <summary>Takes the estimates for one moment from before and after a correction.</summary>
        public void Correct(double before, double after, double at)
        {
            double correction = Smooth(before, at) - after;
            (_correction, _correctedAt) = (correction < -MaxSlewedSeconds ? 0 : correction, at);
        }

        public double Read(double estimate, double at) => _lastReading = Smooth(estimate, at);

        private double Smooth(double estimate, double at) => Math.Max(_lastReading, estimate + _correction * Math.Exp((_correctedAt - at) / SlewSeconds));
    }
}
