using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Testing;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    internal static class PumpTests
    {
        public static void EverythingResumesInThePump(Route route)
        {
            foreach (var context in new[] { null, new EngineContext() })
            {
                SynchronizationContext.SetSynchronizationContext(context);
                using var session = route.Connect();
                var threads = new List<int>();
                void Note() => threads.Add(Environment.CurrentManagedThreadId);
                async Task Play()
                {
                    await session.RunAsync(NextFrame());
                    Note();
                    await session.Start(NextFrame());
                    Note();
                    await foreach (var chunk in session.Start(LoadChunks(default, 0)).Chunks()) Note();
                    await session.Start(OpenView(default, 0)).View.WaitAsync();
                    Note();
                    using var serve = await session.ServeAsync("wait", async (value, _, token) =>
                    {
                        Note();
                        await session.RunAsync(NextFrame(), token);
                        Note();
                        return value;
                    });
                    await session.RunAsync(Call("wait"));
                    using var chat = await session.ListenAsync("chat");
                    session.Forget(Emit("chat"));
                    await foreach (var signal in chat) break;
                    Note();
                    await session.ReadAssetAsync("empty");
                    Note();
                    using var source = new CancellationTokenSource(1);
                    await session.Start(Promise(), source.Token).Settled();
                    Note();
                }
                session.PumpUntil(Play());
                Assert.Equal((9, 9), (threads.Count, threads.Count(id => id == Environment.CurrentManagedThreadId)));
                Assert.Equal(0, context?.Posts ?? 0);
            }
        }

        public static void NothingResumesWithoutAPump(Route route)
        {
            using var session = route.Connect();
            using var other = route.Connect(new SessionOptions { World = session.World });
            var set = session.Start(Set("x", true));
            other.Run(Sequence(WaitUntil(Var("x")), DelayFrames(3)));
            Assert.True(!set.IsCompleted, "it waits for the pump");
            session.PumpUntil(set.AsTask());
        }

        public static void AWarmIdlePumpAllocatesNothing(Route route)
        {
            using var world = route.World(TerrainKind.Hills);
            using var scope = world.Session.CreateScope();
            scope.Start(Promise());
            world.Await(scope.ServeAsync("echo", (value, _) => value));
            _ = world.Await(scope.ListenAsync("chat")).ToListAsync();
            world.Run(Sequence(Emit("chat"), Call("echo")));
            world.Run(scope.Start(OpenView(default, 1)).View.Ready());
            long AllocatedBy(Action action)
            {
                action();
                long before = GC.GetAllocatedBytesForCurrentThread();
                for (int i = 0; i < 1000; i++) action();
                return GC.GetAllocatedBytesForCurrentThread() - before;
            }
            Assert.Equal(0, AllocatedBy(() => world.Session.Pump(4, 4)));
            Assert.True(AllocatedBy(() => DelayFrames(1)) > 0, "the counter counts");
        }

        public static void ErrorsThatNobodyCanCatchGoToOnError(Route route)
        {
            var errors = new List<Exception>();
            using var world = new TestWorld(route.Address, new SessionOptions { OnError = errors.Add });
            world.Session.Forget(Fail("boom").Named("fuse"));
            var view = world.Session.Start(OpenView(default, 0)).View;
            view.ChunkChanged += _ => world.Session.Pump();
            world.Run(view.Ready());
            view.Follow(new Vec3(double.NaN, 0, 0));
            view.Handle.Cancel();
            view.Follow(default);
            world.Step(0);
            Assert.Equal(3, errors.Count);
            Assert.Contains("\"fuse\" failed (Raised): boom", errors[0].Message);
            Assert.Contains("already running", errors[1].Message);
            Assert.Contains("Invalid", errors[2].Message);
        }

        public static async Task WithAutoPumpResumedCodeMayBlock(Route route)
        {
            using var session = route.Connect(new SessionOptions { AutoPump = true });
            await session.Start(NextFrame());
            Assert.Equal(7, session.RunAsync(Done(7)).Result.Value.Number);
            await foreach (var chunk in session.Start(LoadChunks(default, 0)).Chunks()) session.SyncAsync().Wait();
            Assert.Throws<InvalidOperationException>(() => session.Pump());
        }

        public static void ASmallBacklogSlowsTheServerAndLosesNothing(Route route)
        {
            using var world = new TestWorld(route.Address, new SessionOptions { BacklogBytes = 10_000 });
            var reports = new Recorder();
            var ticker = world.Session.Start(Repeat(20_000, NextFrame()), reports);
            world.Session.Run(StepUntil(ticker));
            Assert.True(reports.Select(report => (int)report.Done).SequenceEqual(Enumerable.Range(1, 20_000)), "every round, in order");
        }

        /// <summary>Stands for Unity's or Godot's, which would run what is posted later in the frame.</summary>
        private sealed class EngineContext : SynchronizationContext
        {
            public int Posts { get; private set; }

            public override void Post(SendOrPostCallback d, object? state)
            {
                Posts++;
                base.Post(d, state);
            }
        }
    }
}
