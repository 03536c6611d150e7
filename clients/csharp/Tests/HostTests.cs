using System;
using System.Collections.Concurrent;
using System.Threading;
using System.Threading.Tasks;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    /// <summary>The client under the synchronization contexts of engines and test frameworks, and when it is set up wrongly.</summary>
    internal static class HostTests
    {
        public static void AWorldResumesCodeThatBeganUnderAnotherContext(Route route)
        {
            // A test framework may give a test's setup, and each part of its body, a context of its own.
            SynchronizationContext.SetSynchronizationContext(new StalledContext());
            using var world = route.World();
            async Task Once() => await world.Session.RunAsync(DelayFrames(2));
            async Task Twice()
            {
                await Once();
                await Once();
            }
            foreach (var later in new[] { new StalledContext(), null, new StalledContext() })
            {
                var (start, flow) = (world.Frame, Twice());
                SynchronizationContext.SetSynchronizationContext(later);
                world.Await(flow, maxFrames: 10);
                Assert.Equal((start + 4, later), (world.Frame, SynchronizationContext.Current as StalledContext));
            }
        }

        public static void WithAutoPumpAnEnginesThreadMayBlock(Route route)
        {
            using var world = route.World();
            SynchronizationContext.SetSynchronizationContext(new StalledContext());
            using var session = route.Connect(new SessionOptions { World = world.Session.World, AutoPump = true });
            Assert.True(session.PingAsync().Result > TimeSpan.Zero, "a round trip takes time");
            session.SyncAsync().Wait();
            session.ListenAsync("news").Result.Dispose();
            var (opening, reading) = (session.OpenAssetAsync("empty"), session.ReadAssetAsync("empty"));
            while (!opening.IsCompleted || !reading.IsCompleted) session.RunAsync(Step()).Wait();
            using (var stream = opening.Result) Assert.Equal((0, 0), ((int)stream.Length, reading.Result.Length));
            session.CloseAsync().Wait();
        }

        [Waits]
        public static void AResultThatNobodyPumpsIsNamed()
        {
            using var warnings = new BlockingCollection<string>();
            using var session = Route.WebSocket.Connect(new SessionOptions { Warn = warnings.Add });
            var result = session.RunAsync(Done(1));
            Assert.Contains("PumpUntil", warnings.Take());
            Assert.Equal(1, session.PumpUntil(result).Value.Number);
        }

#if NET
        public static void AnAdminAtTheHttpPortGetsAHint() =>
            Assert.Contains("--listen port", Assert.Ends(EndReason.Disconnected, new Admin(new Uri(Route.WebSocket.Address).Authority).ListWorldsAsync()).Message);
#endif

        /// <summary>Like that of a single thread, which is busy with the test.</summary>
        private sealed class StalledContext : SynchronizationContext
        {
            public override void Post(SendOrPostCallback d, object? state) { }
        }
    }
}
