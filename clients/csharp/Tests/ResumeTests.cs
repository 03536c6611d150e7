using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    internal static class ResumeTests
    {
        public static void ThroughRandomCutsEverythingHappensOnceAndInOrder(Route route)
        {
            const int Rounds = 30, Batch = 10;
            string padding = new('x', 500);
            for (int seed = 1; seed <= 3; seed++)
            {
                using var proxy = new Proxy(route, flags: $"-seed {seed} -min-bytes 3000 -max-bytes 60000");
                using var session = proxy.Connect(new SessionOptions { WindowBytes = 8 << 10, OnError = error => throw error });
                var view = session.Start(OpenView(default, radius: 1)).View;
                var sent = new List<(Place, long)>();
                view.ChunkChanged += chunk => sent.Add((chunk.Place, chunk.Revision));
                var heard = new List<ReceivedSignal>();
                _ = session.Start(Listen("n")).Signals().ToListAsync(heard);
                for (int round = 0; round < Rounds; round++)
                {
                    for (int i = 0; i < Batch; i++) session.Forget(Sequence(Add("sum", 1), Emit("n", new JsonList { round * Batch + i, padding })));
                    session.Forget(Edit(Fill.At(new Int3(round - 15, 3, 3), Cube.Of(round + 1))));
                    Assert.Equal((round + 1) * Batch, session.Run(Get("sum")).Value.Number);
                    // A frame's signals come in one response, which must be small enough to pass between two cuts.
                    session.Run(NextFrame());
                }
                session.Run(GetCube(default));
                session.Run(NextFrame());
                session.PumpUntil(view.WaitAsync());

                Assert.True(proxy.Do("calm")["Cuts"].Number >= 3, "the proxy has cut");
                Assert.Items(string.Join(" ", Enumerable.Range(0, Rounds * Batch)), heard.Select(signal => signal.Value[0].Number));
                Assert.Equal(sent.Count, sent.Distinct().Count());
                var fresh = session.Start(OpenView(default, radius: 1)).View;
                session.PumpUntil(fresh.WaitAsync());
                Assert.Equal(27, view.GetChunks().Length);
                foreach (var chunk in fresh.GetChunks()) Assert.True(CubesOf(chunk).SequenceEqual(CubesOf(view.GetChunk(chunk.Place)!)), $"{chunk.Place} is exact");
            }
        }

        public static void WhatIsStartedWhileReconnectingWaitsWithinABound(Route route)
        {
            using var proxy = new Proxy(route);
            int tokens = 0;
            Task<string> GetToken(CancellationToken _) => ++tokens == 2 ? throw new IOException("the login service is down too") : Task.FromResult("");
            using var session = proxy.Connect(new SessionOptions { BacklogBytes = 100_000, GetToken = GetToken });
            var states = new List<SessionStatus>();
            session.StateChanged += states.Add;
            proxy.GoDown();
            session.PumpWhile(() => session.State == SessionStatus.Connected);
            var ping = session.PingAsync();
            var handles = Enumerable.Range(0, 200).Select(_ => session.Start(Done(new byte[1000]))).ToArray();
            var waiting = handles.Where(handle => !handle.IsCompleted).ToArray();
            Assert.True(waiting.Length is > 90 and <= 100, $"a backlog waits, and not {waiting.Length}");
            proxy.Do("accept");
            session.PumpUntil(Task.WhenAll(waiting.Select(handle => (Task)handle.AsTask()).Append(ping)));
            Assert.True(tokens >= 3, "the token is asked for at each attempt");
            session.Dispose();
            Assert.Items("Reconnecting Connected Closed", states);
        }

        public static void ASessionThatOnlyListensConfirmsMoreThanItsOutboxHolds(Route route)
        {
            using var server = Servers.Start("--max-outbox-bytes=262144");
            using var session = route.Connect(new SessionOptions { Grace = TimeSpan.FromMinutes(1) }, server);
            var heard = new List<ReceivedSignal>();
            _ = session.Start(Listen("news")).Signals().ToListAsync(heard);
            session.Run(Repeat(20, Sequence(Emit("news", new byte[60_000]), NextFrame())));
            session.PumpWhile(() => heard.Count < 20 && session.Error == null);
            Assert.Equal(20, heard.Count);
        }

        public static void ASendThatNeverEndsDoesNotHoldUpAResume(Route route)
        {
            var hung = new TaskCompletionSource<bool>();
            var transport = new Meddler(route, _ => { }) { Hangs = request => request.Tasks.Count != 0 && hung.TrySetResult(true) };
            using var session = route.Connect(new SessionOptions { Grace = TimeSpan.FromMinutes(1), Transport = transport });
            var adding = session.RunAsync(Add("sum", 1));
            session.PumpUntil(hung.Task);
            session.Cut(Task.CompletedTask);
            Assert.Equal(1, session.PumpUntil(adding).Value.Number);
        }

        public static void MoreThanIsKeptFlowsAsPongsConfirmIt(Route route)
        {
            using var session = route.Connect(new SessionOptions { Grace = TimeSpan.FromMinutes(1) });
            var write = Sequence(Set("big", new byte[60_000]), Add("sum", 1));
            for (int i = 0; i < 400; i++) session.Forget(write);
            Assert.Equal(400, session.Run(Get("sum")).Value.Number);
        }

        [Waits]
        public static void ASilentConnectionIsReplacedAndAQuietOneIsKept(Route route)
        {
            using var quiet = route.Connect(new SessionOptions { Grace = TimeSpan.FromMinutes(1) });
            var states = new List<SessionStatus>();
            quiet.StateChanged += states.Add;
            using var proxy = new Proxy(route);
            using var session = proxy.Connect();
            proxy.Do("swallow");
            Assert.Equal(1, session.Run(Add("sum", 1)).Value.Number);
            quiet.Run(AtTime(TimeSpan.FromSeconds(10)));
            Assert.Items("", states);
        }

        public static void AResumeFollowsARedirectFromTheFirstAddress(Route route)
        {
            using Proxy first = new(route), second = new(route);
            using var home = route.Connect();
            using var cluster = new MockTests.Mock(route, new Uri(first.Address).Authority, home.World);
            using var session = cluster.Connect(new SessionOptions { Grace = TimeSpan.FromMinutes(1) }).Result;
            var hold = session.Start(Hold("here", true));
            session.Run(Done());
            cluster.RedirectTo(new Uri(second.Address).Authority);
            first.GoDown();
            Assert.True(session.Run(Get("here")).Value.Flag && !hold.IsCompleted, "its tasks have gone on");
            Assert.Equal(1, second.Do("stats")["Connections"].Number);
        }

        public static void AnAssetStreamResumesToo(Route route)
        {
            using var proxy = new Proxy(route, flags: "-seed 1 -min-bytes 400000 -max-bytes 900000");
            using var session = proxy.Connect();
            using var stream = session.PumpUntil(session.OpenAssetAsync("big.bin"));
            using var copy = new MemoryStream();
            stream.CopyTo(copy);
            Assert.SameBytes(Servers.BigAsset, copy.ToArray());
            Assert.True(proxy.Do("calm")["Cuts"].Number >= 3, "the proxy has cut");
        }

        public static void ALockstepBotPlaysTheSameFramesThroughCutsAndPings(Route route)
        {
            // It must be below the step's max_wait: a connect that ends before it is awaited cannot be followed, and takes the patience.
            var config = new WorldConfig { Manual = true, Lockstep = new LockstepConfig { Patience = TimeSpan.FromSeconds(5) } };
            using var stepper = route.Connect(new SessionOptions { Create = config, TakesTurns = false });
            // The first cut must come after the Welcome, since only then can a session resume.
            using var proxy = new Proxy(route, flags: "-seed 1 -min-bytes 700 -max-bytes 1200 -only-up");
            var options = new SessionOptions { World = stepper.World, ClientName = "ann", AutoPump = true, Grace = TimeSpan.FromMinutes(1) };
            var playing = Task.Run(async () =>
            {
                using var bot = await Session.ConnectAsync(proxy.Address, options).ConfigureAwait(false);
                var frames = new List<long>();
                for (int i = 0; i < 60; i++)
                {
                    _ = bot.PingAsync();
                    frames.Add((await bot.Start(DelayFrames(2))).Frame);
                }
                return frames;
            });
            stepper.Run(StepUntilDone("ann").Participants("ann"));
            Assert.Items(string.Join(" ", Enumerable.Range(1, 60).Select(i => 2 * i)), playing.Result);
            Assert.True(proxy.Do("calm")["Cuts"].Number >= 1, "the proxy has cut");
        }

        public static void AnOrderlyCloseDeliversWhatWasStarted(Route route)
        {
            using var home = route.Connect();
            for (int i = 1; i <= 20; i++)
            {
                var guest = route.Connect(new SessionOptions { World = home.World, Grace = TimeSpan.FromMinutes(i % 2) });
                guest.Forget(Hold("guest", true));
                guest.Forget(Add("sum", 1));
                if (i % 4 < 2) guest.Dispose();
                else guest.CloseAsync().Wait();
                Assert.Equal((SessionStatus.Closed, EndReason.Closed), (guest.State, guest.Error!.Reason));
                Assert.Equal(i, home.Run(Get("sum")).Value.Number);
                home.Run(WaitWhile(Var("guest")).Timeout(TimeSpan.FromSeconds(30)));
            }
        }

        [Waits]
        public static void ACloseWhileReconnectingDeliversOrGivesUp(Route route)
        {
            using var home = route.Connect();
            using var proxy = new Proxy(route);
            var unlucky = proxy.Connect(new SessionOptions { World = home.World });
            proxy.GoDown();
            var pending = unlucky.RunAsync(Add("sum", 10));
            var waited = Stopwatch.StartNew();
            unlucky.Dispose();
            Assert.True(waited.Elapsed.TotalSeconds < 30, "it does not wait out the grace");
            Assert.Ends(EndReason.Closed, pending);

            // It loses its connection only now, so that no long backoff uses up the time that its close has.
            proxy.Do("accept");
            var lucky = proxy.Connect(new SessionOptions { World = home.World });
            proxy.GoDown();
            lucky.Forget(Add("sum", 1));
            var closing = lucky.CloseAsync();
            proxy.Do("accept");
            closing.Wait();
            Assert.Equal(1, home.Run(Get("sum")).Value.Number);
        }

#if NET
        [Waits]
        public static void HeartbeatsKeepAnIdleSessionAndExposeADeadOne()
        {
            // A stall of two intervals ends any session, so they are long, and the two halves wait together.
            using var server = Servers.Start("--heartbeat=3s");
            using var proxy = new Proxy(Route.Grpc, server);
            using var idle = Route.Grpc.Connect(new SessionOptions(), server);
            using var session = Session.ConnectAsync(proxy.Address).Result;
            proxy.Do("swallow");
            idle.Run(WaitForSeconds(11));
            Assert.Contains("silent for 9 s", Assert.Throws<SessionException>(() => session.Run(Promise())).Message);
        }
#endif

        private static IEnumerable<Cube> CubesOf(Chunk chunk) => Enumerable.Range(0, 4096).Select(i => chunk[i & 15, i >> 8, (i >> 4) & 15]);
    }
}
