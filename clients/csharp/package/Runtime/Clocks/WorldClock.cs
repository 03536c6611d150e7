using System;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>The moment at which the server takes a request.</summary>
    internal sealed class Arrival
    {
        /// <summary>When the request was sent, and what was known then. It is null while the request waits for a resume.</summary>
        public ((Now Now, double At) Anchor, double At)? Sent { get; set; }

        /// <summary>Set once a pong has made it certain enough to keep.</summary>
        public ClockReading? Reading { get; set; }
    }

    /// <summary>A session's estimate of its world's time. It pings only while the estimate is being read. The session's gate guards it.</summary>
    internal sealed class WorldClock
    {
        // Until this many pongs agree, each is followed by another ping; but only so many times in a row.
        private const int SettledSamples = 4, MaxQuickPings = 8;
        private const double SettledPingSeconds = 10;

        private readonly TimeEstimator _estimator;
        private readonly Func<double> _localTime;
        private readonly Action _ping;
        private double _nextPingAt = double.NegativeInfinity;
        private int _quickPingsLeft;

        // Shared by the requests that wait for a resume.
        private Arrival? _afterResume;

        public WorldClock(WorldConfig config, Now? now, Func<double> localTime, Action ping) =>
            (_estimator, _localTime, _ping) = (new TimeEstimator(config.Manual, config.FrameRate, now ?? new Now(), localTime()), localTime, ping);

        public TimeSpan? ReadRoundTrip()
        {
            BeginReading();
            return _estimator.Samples.RoundTrip is { } seconds ? Duration.SpanOf(seconds) : null;
        }

        public WorldTime ReadTime() => _estimator.ReadTime(BeginReading());

        public ClockReading Read() => _estimator.Read(BeginReading());

        public void Observe(Now? now)
        {
            if (now != null) _estimator.Observe(now, _localTime());
        }

        public void Sample(SessionResponse pong, double sentAt)
        {
            if (pong.Now != null) _estimator.Sample(pong.Now, Duration.SecondsOf(pong.FrameAge), sentAt, _localTime());
            if (_quickPingsLeft == 0 || _estimator.Samples.Count >= SettledSamples) return;
            _quickPingsLeft--;
            _ping();
        }

        public void OnLost() => _afterResume = new Arrival();

        public void OnResumed()
        {
            if (_afterResume != null) _afterResume.Sent = (_estimator.Anchor, _localTime());
            _afterResume = null;
        }

        /// <summary>Returns the arrival of a request that is being sent.</summary>
        public Arrival NextArrival() => _afterResume ?? new Arrival { Sent = (_estimator.Anchor, _localTime()) };

        /// <summary>Estimates the clocks at an arrival, unless its request has yet to be sent.</summary>
        public ClockReading? ReadAt(Arrival arrival)
        {
            if (arrival.Reading != null || arrival.Sent is not { } sent) return arrival.Reading;
            double? roundTrip = _estimator.Samples.RoundTrip;
            var reading = _estimator.Project(sent.Anchor, sent.At + (roundTrip ?? 0) / 2);
            if (roundTrip != null) arrival.Reading = reading;
            return reading;
        }

        /// <summary>Pings if that is due, and returns the local time.</summary>
        private double BeginReading()
        {
            double at = _localTime();
            if (at < _nextPingAt) return at;
            (_nextPingAt, _quickPingsLeft) = (at + SettledPingSeconds, MaxQuickPings);
            _ping();
            return at;
        }
    }
}
