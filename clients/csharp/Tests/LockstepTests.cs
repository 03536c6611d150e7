using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Testing;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    internal static class LockstepTests
    {
        public static void ThreeRoundsEndInExactFrames(Route route)
        {
            using var world = TestWorld.Lockstep(route.Address);
            Assert.Items("6 12 18", world.Play("ann", ThreeRounds));
            var bot = world.StartBot("ann", ThreeRounds);
            for (int i = 0; i < 18; i++) world.Step();
            Assert.Items("24 30 36", world.Await(bot));
            Assert.Equal(36, world.Frame);
        }

        [Waits]
        public static void FlowsThatThinkGiveOneTimeline(Route route)
        {
            using var world = Patient(route);
            world.Serve("claim", (value, _) => value);
            var bots = new[] { "bob", "ann" }.Select(name => world.StartBot(name, async session =>
            {
                var seen = new List<string>();
                bool started = false;
                var begun = new TaskCompletionSource<bool>(TaskCreationOptions.RunContinuationsAsynchronously);
                async Task Flow(string flow, int thinkMs, params FrameTask[] tasks)
                {
                    // If A's delay were over before it is awaited, Mono would take A's wait on the kernel for the bot's, before B has begun.
                    await begun.Task;
                    foreach (var task in tasks)
                    {
                        // B thinks until A has started, since two timers may fire in either order on a busy machine.
                        do await Task.Delay(thinkMs);
                        while (flow == "B" && !Volatile.Read(ref started));
                        var running = session.RunAsync(task);
                        Volatile.Write(ref started, true);
                        var result = await running;
                        seen.Add($"{flow}{result.Frame}:{result.Value}");
                    }
                }
                _ = session.Start(Watch("score"));
                _ = session.RunAsync(WaitForSeconds(3600));
                await session.RunAsync(NextFrame());
                var flows = Task.WhenAll(Flow("A", 1, DelayFrames(2), Add("score", 1)), Flow("B", 30, DelayFrames(2), Call("claim", name)));
                begun.SetResult(true);
                await flows;
                return seen;
            })).ToArray();
            Assert.Items("A3:none B3:none A3:2 B3:bob", world.Await(bots[0]));
            Assert.Items("A3:none B3:none A3:1 B3:ann", world.Await(bots[1]));
        }

        public static void LoopsAndHandlersAreWokenInTurn(Route route)
        {
            using var world = Patient(route);
            world.StartBot("judge", async session =>
            {
                using var serve = await session.ServeAsync("roll", async (_, _, token) =>
                {
                    await Task.Delay(3, token);
                    return (await session.RunAsync(Sequence(DelayFrames(2), Add("rolls", 1)), token)).Frame;
                });
                await foreach (var changes in session.Start(Watch("rolls")).Changes())
                {
                    Thread.Sleep(3);
                    session.Forget(Set("seen", changes.Frame));
                }
            });
            world.Step();
            Assert.Equal(3, world.Play("ann", session => session.RunAsync(Call("roll"))).Value.Number);
            world.Step();
            Assert.Equal(3, world.Run(Get("seen")).Value.Number);
        }

        [Waits]
        public static void BusyOutlastsPatience(Route route)
        {
            using var world = World(route, TimeSpan.FromMilliseconds(250));
            Assert.Equal(2, world.Play("ann", async session =>
            {
                using var busy = session.Busy();
                await Task.Delay(1000);
                await session.RunAsync(NextFrame());
                await Task.Delay(1000);
                return await session.RunAsync(NextFrame());
            }).Frame);
            Assert.Items("", world.Run(Inspect()).Report!.OutOfTurn);
        }

        public static void ARequestOutOfTurnFailsTheTestUnlessItIsAllowed(Route route)
        {
            void Test(bool allowed)
            {
                using var world = World(route, TimeSpan.FromMilliseconds(20));
                world.AllowOutOfTurn = allowed;
                var late = new TaskCompletionSource<bool>();
                var bot = world.StartBot("bob", async session =>
                {
                    await late.Task;
                    await session.RunAsync(NextFrame());
                });
                world.Step();
                late.SetResult(true);
                while (world.Run(Inspect()).Report!.OutOfTurn.Count == 0) Thread.Sleep(5);
                world.Await(bot);
            }
            Test(allowed: true);
            Assert.Contains("\"bob\" sent requests out of turn", Assert.Throws<TestWorldException>(() => Test(allowed: false)).Message);
        }

#if NET // Mono cannot follow these.
        public static void WorkThatCanBeFollowedNeedsNoPatience(Route route)
        {
            // To run out of this patience would fail the step.
            using var world = World(route, TimeSpan.FromHours(1));
            Assert.Equal(3, world.Play("ann", async session =>
            {
                async Task Flow(int frames)
                {
                    await Task.Run(() => Thread.Sleep(2));
                    await session.RunAsync(DelayFrames(frames));
                }
                await Task.WhenAll(Flow(1), Flow(2), session.RunAsync(NextFrame()));
                return await session.RunAsync(NextFrame());
            }).Frame);
        }
#endif

        public static void APumpedParticipantTakesTurnsAndCannotStep(Route route)
        {
            using var world = TestWorld.Lockstep(route.Address);
            var playing = Task.Factory.StartNew(() =>
            {
                using var session = route.Connect(new SessionOptions { World = world.Session.World, ClientName = "ann" });
                Assert.Contains("TakesTurns", Assert.Fails(Reason.Invalid, () => session.Run(Step())).Message);
                long[] frames = Enumerable.Range(0, 3).Select(_ => session.Run(WaitForSeconds(0.1)).Frame).ToArray();
                session.Forget(Set("left", true));
                return frames;
            }, CancellationToken.None, TaskCreationOptions.LongRunning, TaskScheduler.Default);
            world.Session.Run(StepUntilDone("ann").Participants("ann"));
            Assert.Items("6 12 18", playing.Result);
            Assert.True(world.Run(Get("left")).Value.Flag, "leaving applies the open turn");
            var absent = Assert.Fails(Reason.Timeout, () => world.Session.Run(Step().Participants("bob").MaxWait(TimeSpan.FromMilliseconds(1))));
            Assert.Contains("bob", absent.Message);
        }

        public static void SeedsFindADoubleSpend(Route route)
        {
            using var prepared = route.World();
            prepared.Run(Set("gold", 1));
            void Test(TestWorld world)
            {
                var ann = world.StartBot("ann", session => session.RunAsync(Add("gold", -1)));
                var bob = world.StartBot("bob", async session =>
                {
                    if ((await session.RunAsync(Get("gold"))).Value.Number > 0) await session.RunAsync(Add("gold", -1));
                });
                world.Await(ann);
                world.Await(bob);
                Assert.Equal(0, world.Run(Get("gold")).Value.Number);
            }
            TestWorld.ForEachSeed(1, Test, seed => prepared.Copy(seed));
            string failure = Assert.Throws<TestWorldException>(() => TestWorld.ForEachSeed(50, Test, seed => prepared.Copy(seed))).Message;
            Assert.Contains("repeat it with FRAMETIDE_SEED=", failure);
            Assert.Contains("variables:\n  gold = -1", failure);
            Assert.Equal(1, prepared.Run(Get("gold")).Value.Number);
        }

        public static void ABotsFailureReachesTheTest(Route route)
        {
            using var world = TestWorld.Lockstep(route.Address);
            Assert.Contains("boom", Assert.Fails(Reason.Raised, () => world.Play("ann", session => session.RunAsync(Fail("boom")))).Message);
            var stuck = Assert.Throws<TestWorldException>(() => world.Play("bob", session => session.RunAsync(WaitUntil(Var("door"))), maxFrames: 9));
            Assert.Contains("after frame 9:\n  session \"bob\"\n    wait_until", stuck.Message);
#if NET
            Assert.True(!stuck.StackTrace!.Contains("Testing.TestWorld.StepUntilDone"), "the kit's frames are hidden");
#endif
        }

        public static void AFaultIsInjected(Route route)
        {
            using var world = route.World();
            var fault = world.Session.Start(Inject("load_asset", "emp", delayFrames: 5, fail: "disk on fire", count: 1));
            Assert.Contains("disk on fire", Assert.Throws<FrameTaskFailedException>(() => world.Run(LoadAsset("empty"))).Message);
            Assert.True(world.Frame >= 5 && fault.IsCompleted, "it was late, and the only one");
            world.Run(LoadAsset("empty"));
        }

        private static TestWorld World(Route route, TimeSpan patience) =>
            new(route.Address, new SessionOptions { Create = new WorldConfig { Lockstep = new LockstepConfig { Patience = patience } } });

        // The other tests can hold the thread pool up for longer than the default.
        private static TestWorld Patient(Route route) => World(route, TimeSpan.FromSeconds(2));

        private static async Task<List<long>> ThreeRounds(Session session)
        {
            var frames = new List<long>();
            for (int round = 0; round < 3; round++)
            {
                await session.RunAsync(WaitForSeconds(0.1));
                await session.RunAsync(Add("score", 1));
                var score = await session.RunAsync(Get("score"));
                frames.Add((await session.RunAsync(Set("copy", score.Value))).Frame);
            }
            return frames;
        }
    }
}
