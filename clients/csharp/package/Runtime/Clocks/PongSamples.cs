using System;
using System.Collections.Generic;
using System.Linq;

namespace Frametide
{
    /// <summary>What the latest pongs say of the network and of the world's clock, in seconds.</summary>
    internal sealed class PongSamples
    {
        private const int MaxSamples = 8;
        private const double Tolerance = 0.001;

        // Each offset is right to within half of its round trip.
        private readonly List<(double RoundTrip, double Offset)> _agreeing = new();
        private readonly Queue<double> _roundTrips = new();

        /// <summary>The world's unscaled time less local time, from the quickest round trip, which left the least room for error.</summary>
        public double? Offset { get; private set; }

        /// <summary>The median, so that a pong that waited for a frozen process does not count.</summary>
        public double? RoundTrip { get; private set; }

        /// <summary>How many pongs agree on the offset.</summary>
        public int Count => _agreeing.Count;

        public void Add(double sentAt, double receivedAt, double unscaled)
        {
            double roundTrip = receivedAt - sentAt, offset = unscaled - (sentAt + receivedAt) / 2;
            // Samples that the new one contradicts are from before the world fell behind, or this machine slept.
            _agreeing.RemoveAll(old => Math.Abs(old.Offset - offset) > (old.RoundTrip + roundTrip) / 2 + Tolerance);
            if (_agreeing.Count == MaxSamples) _agreeing.RemoveAt(0);
            _agreeing.Add((roundTrip, offset));
            Offset = _agreeing.Min().Offset;

            if (_roundTrips.Count == MaxSamples) _roundTrips.Dequeue();
            _roundTrips.Enqueue(roundTrip);
            RoundTrip = _roundTrips.OrderBy(static each => each).ElementAt((_roundTrips.Count - 1) / 2);
        }
    }
}
