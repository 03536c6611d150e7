using System;
using System.Collections.Generic;
using System.Linq;
using Frametide.Wire;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    internal static class ClockTests
    {
        private const double Frame = 1.0 / 60;

        public static void AtATenthOfASecondTheEstimateIsSmoothAndWithinAFrame()
        {
            for (int seed = 0; seed < 20; seed++)
            {
                var world = new FakeWorld(seed);
                var last = world.Clock.ReadTime();
                while (world.Tick() < 40)
                {
                    var time = world.Clock.ReadTime();
                    double moved = (time.Unscaled - last.Unscaled).TotalSeconds;
                    Assert.True(moved is >= 0 and < 2 * FakeWorld.TickSeconds && time.Frame >= last.Frame, $"it moves smoothly, and not by {moved}");
                    double error = Math.Abs(time.Scaled.TotalSeconds - world.Scaled);
                    Assert.True(world.Time < 1 || (error < Frame && Math.Abs(time.Frame - (long)(world.Time / Frame)) <= 1), $"seed {seed} is close, and not {error} off");
                    last = time;
                }
                Assert.True(world.Pings is >= 5 and <= 10, $"pings are rare, and not {world.Pings}");
                Assert.True(Math.Abs(world.Clock.ReadRoundTrip()!.Value.TotalSeconds - 0.11) < 0.01, "the round trip is measured");
            }
        }

        public static void TheEstimateFollowsTheScaleAndNeverGoesBack()
        {
            var world = new FakeWorld(1);
            var last = TimeSpan.Zero;
            foreach (double scale in new[] { 1, 0, 3, 0.5 })
            {
                world.SetScale(scale);
                for (double end = world.Time + 2; world.Tick() < end; last = world.Clock.ReadTime().Scaled) Assert.True(world.Clock.ReadTime().Scaled >= last, "it never goes back");
                // News of a pause comes half a round trip late, and the estimate waits where it had got to.
                double allowed = scale == 0 ? 0.07 + Frame : Frame * Math.Max(1, scale);
                Assert.True(Math.Abs(last.TotalSeconds - world.Scaled) < allowed, $"at scale {scale}, {last} is near {world.Scaled}");
            }
        }

        public static void ACountdownStartsWhenItsRequestArrives()
        {
            var world = new FakeWorld(2);
            var scales = new ScopeScales((_, _) => { });
            while (world.Tick() < 1) world.Clock.Read();
            var direct = Countdown.Of(WaitForSeconds(2).Spec, world.Clock, scales)!;
            world.Clock.OnLost();
            var queued = Countdown.Of(WaitForSeconds(2).Spec, world.Clock, scales)!;
            while (world.Tick() < 2) Assert.Equal(0, queued.Read());
            world.Clock.OnResumed();
            while (world.Tick() < 2.555) direct.Read();
            Assert.True(Math.Abs(direct.Read() - 0.75) < 0.01 && Math.Abs(queued.Read() - 0.25) < 0.01, $"{direct.Read()} and {queued.Read()} are 0.75 and 0.25");
            while (world.Tick() < 5) Assert.True(direct.Read() < 1, "only the kernel ends a wait");
        }

        public static void ProgressFollowsEachClockAndScale()
        {
            using var world = Route.WebSocket.World();
            using var slow = world.Session.CreateScope();
            world.Step(60);
            var session = world.Session;
            var handles = new[]
            {
                session.Start(WaitForSeconds(2)), session.Start(WaitForSeconds(2).On(Clock.Unscaled)), session.Start(DelayFrames(120)),
                session.Start(AtFrame(180)), session.Start(AtTime(TimeSpan.FromSeconds(3))), slow.Start(WaitForSeconds(2)), slow.Start(Promise()),
            };
            IEnumerable<double> Percents() => handles.Select(handle => Math.Round(100 * handle.EstimatedProgress));
            world.Step(30);
            Assert.Items("25 25 25 25 25 25 0", Percents());
            var pause = session.Start(HoldTimeScale(0, slow.Name));
            world.Step(12);
            Assert.Items("35 35 35 35 35 25 0", Percents());
            pause.Cancel();
            slow.SetTimeScale(0.5);
            world.Run(SetTimeScale(2));
            world.Step(12);
            Assert.Items("55 45 45 45 55 35 0", Percents());
            Assert.Equal(session.Now, session.EstimatedNow);
            world.Step(77);
            Assert.True(!handles[5].IsCompleted && handles[5].EstimatedProgress is > 0.99f and < 1, "it is nearly over");
            world.Step();
            Assert.Items("1 1 1 1 1 1 0", handles.Select(handle => handle.EstimatedProgress));
        }

        public static void AnIdleSessionKnowsTheTimeAndItsRoundTrip(Route route)
        {
            using var proxy = new Proxy(route, flags: "-latency 50ms");
            using var session = proxy.Connect();
            long joined = session.Now.Frame;
            Assert.True(session.PumpUntil(session.PingAsync()).TotalMilliseconds >= 100, "a ping takes a round trip");
            Assert.True(session.RoundTrip!.Value.TotalMilliseconds >= 100, "it is remembered");
            session.PumpWhile(() => session.EstimatedNow.Frame < joined + 30);
            Assert.Equal(joined, session.Now.Frame);
            var pending = session.PingAsync();
            session.CloseAsync();
            Assert.Ends(EndReason.Closed, pending);
        }

        /// <summary>A 60 Hz world behind 50 to 60 ms each way, on a clock that the test moves.</summary>
        private sealed class FakeWorld
        {
            public const double TickSeconds = 0.001;

            private readonly Random _random;
            private readonly List<(double At, Action Happen)> _inFlight = new();
            private double _scale = 1;

            public FakeWorld(int seed)
            {
                _random = new Random(seed);
                // The Welcome, of frame 0, has taken this long.
                Time = Scaled = Latency();
                Clock = new WorldClock(new WorldConfig { FrameRate = 60 }, new Now { TimeScale = 1 }, () => LocalTime, Ping);
            }

            public WorldClock Clock { get; }

            public double Time { get; private set; }

            public double Scaled { get; private set; }

            public int Pings { get; private set; }

            // Another epoch, and a crystal that is 100 parts in a million fast.
            private double LocalTime => 5000 + Time * 1.0001;

            private double FrameAge => Time % Frame;

            public double Tick()
            {
                (Time, Scaled) = (Time + TickSeconds, Scaled + TickSeconds * _scale);
                var due = _inFlight.FindAll(message => message.At <= Time);
                _inFlight.RemoveAll(message => message.At <= Time);
                due.ForEach(message => message.Happen());
                return Time;
            }

            public void SetScale(double scale)
            {
                _scale = scale;
                var now = Now();
                Send(() => Clock.Observe(now));
            }

            private static Duration Of(double seconds) => Duration.Of(Duration.SpanOf(seconds));

            private Now Now() => new() { Frame = (ulong)Math.Round((Time - FrameAge) / Frame), Unscaled = Of(Time - FrameAge), Scaled = Of(Scaled - FrameAge * _scale), TimeScale = _scale };

            private double Latency() => 0.05 + 0.01 * _random.NextDouble();

            private void Send(Action arrive) => _inFlight.Add((Time + Latency(), arrive));

            private void Ping()
            {
                Pings++;
                double sentAt = LocalTime;
                Send(() =>
                {
                    var pong = new SessionResponse { Now = Now(), FrameAge = Of(FrameAge) };
                    Send(() => Clock.Sample(pong, sentAt));
                });
            }
        }
    }
}
