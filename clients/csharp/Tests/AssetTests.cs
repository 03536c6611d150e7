using System;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    internal static class AssetTests
    {
        public static void FilesAndScenesLoadTogether(Route route)
        {
            using var world = route.World();
            var load = world.Session.Start(WhenAll(LoadAsset("big.bin", 10).Named("big"), LoadAsset("empty"), LoadScene("lighthouse.vox")));
            var pieces = world.Await(load.Assets().ToListAsync());
            Assert.Equal(("big", "big.bin", 10), (pieces[0].Name, pieces[0].Path, pieces[0].Offset));
            Assert.SameBytes(Servers.BigAsset.Skip(10), pieces.SelectMany(piece => piece.Bytes.ToArray()));
            Assert.Equal(1, load.Result!.Results[2].Revision);
        }

        public static void AFileLargerThanTheWindowIsRead(Route route)
        {
            using var session = route.Connect(new SessionOptions { WindowBytes = 1000, BacklogBytes = 1000 });
            var reports = new Recorder();
            Assert.SameBytes(Servers.BigAsset, session.PumpUntil(session.ReadAssetAsync("big.bin", reports)));
            Assert.Equal(1f, reports[^1].Fraction);
            Assert.Fails(Reason.NotFound, () => session.PumpUntil(session.ReadAssetAsync("missing")));
        }

        public static async Task AStreamNeedsNoPumpAndHoldsNothingUp(Route route)
        {
            using var session = route.Connect(new SessionOptions { WindowBytes = 1000 });
            using Stream unread = await session.OpenAssetAsync("big.bin"), resumed = await session.OpenAssetAsync("big.bin", 5), empty = await session.OpenAssetAsync("empty");
            var copy = new MemoryStream();
            resumed.CopyTo(copy, 1000);
            Assert.SameBytes(Servers.BigAsset.Skip(5), copy.ToArray());
            Assert.Equal((3_000_000, 3_000_000, -1, -1), (resumed.Length, resumed.Position, resumed.ReadByte(), empty.ReadByte()));
            Assert.Equal(27, session.Run(LoadChunks(default, 1)).Value.Number);
            Assert.Equal(1, session.Run(Inspect()).Report!.LiveTasks);
            Assert.Equal(Reason.NotFound, Assert.Throws<FrameTaskFailedException>(session.OpenAssetAsync("missing")).Reason);

            session.Dispose();
            Assert.Ends(EndReason.Closed, unread.CopyToAsync(Stream.Null));
            Assert.Ends(EndReason.Closed, session.OpenAssetAsync("empty"));
        }

        public static void InAManualWorldAStreamFollowsTheSteps(Route route)
        {
            using var world = route.World();
            async Task<byte[]> Read()
            {
                using var stream = await world.Session.OpenAssetAsync("big.bin");
                var (all, count) = (new byte[stream.Length], 0);
                for (int read; (read = await stream.ReadAsync(all.AsMemory(count))) > 0;) count += read;
                return all;
            }
            Assert.SameBytes(Servers.BigAsset, world.Await(Read(), 10));
            var closed = world.Await(world.Session.OpenAssetAsync("big.bin"));
            closed.Dispose();
            Assert.Throws<ObjectDisposedException>(() => closed.ReadByte());
        }

        public static void AStreamIsReadUnderAnEnginesContext(Route route)
        {
            // Like Unity's, it runs nothing while the test blocks its thread.
            SynchronizationContext.SetSynchronizationContext(new BlockedContext());
            using var world = route.World();
            async Task<byte[]> Read()
            {
                using var stream = await world.Session.OpenAssetAsync("big.bin", 5);
                Assert.Equal(Servers.BigAsset.Length, stream.Length);
                var copy = new MemoryStream();
                await stream.CopyToAsync(copy);
                return copy.ToArray();
            }
            Assert.SameBytes(Servers.BigAsset.Skip(5), world.Await(Read(), 10));
        }

        private sealed class BlockedContext : SynchronizationContext
        {
            public override void Post(SendOrPostCallback d, object? state) { }
        }
    }
}
