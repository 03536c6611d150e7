#if NET
using System.IO;
using System.Linq;
using System.Threading.Tasks;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    internal static class AdminTests
    {
        public static async Task AWorldsLife(Route route)
        {
            var (admin, world) = (new Admin(Servers.Shared.GrpcAddress), $"arena-{route}");
            Assert.Equal(30, (await admin.CreateWorldAsync(world, new WorldConfig { FrameRate = 30 })).Config.FrameRate);
            Assert.Ends(EndReason.WorldExists, admin.CreateWorldAsync(world));
            Assert.True((await admin.ListWorldsAsync()).Worlds.Any(report => report.World == world), "it is listed");

            using var ann = route.Connect(new SessionOptions { World = world, ClientName = "ann", AutoPump = true });
            using var bob = route.Connect(new SessionOptions { World = world, ClientName = "bob", AutoPump = true });
            Task kicked = ann.RunAsync(Promise()), deleted = bob.RunAsync(Promise());
            await Task.WhenAll(ann.SyncAsync(), bob.SyncAsync());
            Assert.Items("ann:promise bob:promise", (await admin.InspectWorldAsync(world)).Owners.Select(owner => $"{owner.ClientName}:{owner.Tasks[0].Kind}"));
            await admin.DisconnectOwnerAsync(world, ann.OwnerId);
            Assert.Ends(EndReason.Kicked, kicked);
            await admin.DeleteWorldAsync(world);
            Assert.Ends(EndReason.WorldDeleted, deleted);
            Assert.Ends(EndReason.UnknownWorld, admin.InspectWorldAsync(world));
        }

        public static async Task AWorldIsMadeFromAnother()
        {
            using var source = Route.Grpc.World();
            source.Run(Sequence(DelayFrames(7), Set("gold", 3)));
            var copy = await new Admin(Servers.Shared.GrpcAddress).CreateWorldFromAsync("copy", source.Session.World, new WorldConfig { Manual = true });
            using var visitor = Route.Grpc.Connect(new SessionOptions { World = "copy" });
            Assert.Equal((7, 3), (copy.Time.Frame, visitor.Run(Get("gold")).Value.Number));
        }

        public static async Task AnImportedSceneIsInTheBackup()
        {
            var admin = new Admin(Servers.Shared.GrpcAddress);
            await admin.CreateWorldAsync("saved", new WorldConfig { Persistent = true, Terrain = TerrainKind.Empty });
            using var scene = File.OpenRead(Path.Combine(Servers.Repository, "examples/assets/lighthouse.vox"));
            var reports = new Recorder();
            var result = await admin.ImportSceneAsync("saved", scene, progress: reports);
            Assert.Equal((1L, (long)result.Value.Number), (result.Revision, reports[^1].Done));
            Assert.Equal(Reason.Invalid, Assert.Throws<FrameTaskFailedException>(admin.ImportSceneAsync("saved", new MemoryStream(new byte[99]))).Reason);
            Assert.Ends(EndReason.UnknownWorld, admin.ImportSceneAsync("missing", new MemoryStream(Servers.BigAsset)));

            string folder = Directory.CreateDirectory(Path.Combine(Servers.Scratch, "backup")).FullName;
            using (var file = File.Create(Path.Combine(folder, "worlds.db"))) await admin.BackupWorldAsync("saved", file);
            Assert.Ends(EndReason.WrongState, admin.DeleteWorldAsync("saved"));
            await admin.DeleteWorldAsync("saved", erase: true);

            using var restored = Servers.Start("--data", folder);
            using var session = Route.Grpc.Connect(new SessionOptions { World = "saved" }, restored);
            var chunks = session.PumpUntil(session.Start(LoadChunks(default, 1)).Chunks().ToListAsync());
            Assert.True(chunks.Any(chunk => chunk.Revision == 1), "the scene is there");
        }
    }
}
#endif
