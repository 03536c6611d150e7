using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Frametide.Testing;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    internal static class RecordingTests
    {
        private static readonly Lazy<string> Small = new(() => RecordMatch(1, 1)), Large = new(() => RecordMatch(40_000, 1)), LargeFrame = new(() => RecordMatch(40_000, 40));

        public static void AWorldStartsFromASmallOrALargeRecording(Route route)
        {
            Assert.True(new FileInfo(Large.Value).Length > 1 << 20, "a file that no request can hold");
            foreach (string path in new[] { Small.Value, Large.Value })
            {
                using var world = TestWorld.FromRecording(path, address: route.Address);
                using var copy = world.Copy();
                Assert.Equal((30, 3), WaveOf(world));
                Assert.Equal((30, 3), WaveOf(copy));
                var seeds = new List<ulong>();
                TestWorld.ForEachSeed(2, seeded =>
                {
                    seeds.Add(seeded.Session.Config.Lockstep!.Seed);
                    Assert.Equal((19, 1), WaveOf(seeded));
                    seeded.Play("ann", async session => await session.RunAsync(NextFrame()));
                    Assert.Equal((20, 2), WaveOf(seeded));
                }, seed => TestWorld.FromRecording(path, 19, seed, route.Address));
                Assert.Items("0 1", seeds);
            }
        }

        public static void ItsOwnServerMakesRoomForALargeFrame()
        {
            using var world = TestWorld.FromRecording(LargeFrame.Value, 10);
            Assert.Equal((10, 1), WaveOf(world));
            Assert.Contains("max-request-bytes", Refusal(LargeFrame.Value, 10));
        }

        public static void AFileThatCannotStartAWorldSaysWhy()
        {
            foreach (string original in new[] { Small.Value, Large.Value })
            {
                Assert.Contains("ends in frame 30, before frame 31", Refusal(original, 31));
                byte[] content = File.ReadAllBytes(original);
                string path = Servers.NewFile("");
                File.WriteAllBytes(path, content.Skip(1).ToArray());
                Assert.Contains("not a Frametide recording", Refusal(path));
                content[content.Length / 2] ^= 1;
                File.WriteAllBytes(path, content);
                Assert.Contains("damaged", Refusal(path));
            }
            Assert.Contains("cannot read the recording", Refusal("missing.ftrec"));
            Assert.Throws<ArgumentOutOfRangeException>(() => TestWorld.FromRecording(Large.Value, -1));
            var both = new SessionOptions { From = "default" };
            Assert.Contains("give one of them", Assert.Throws<ArgumentException>(() => TestWorld.FromRecording(Small.Value, address: Route.WebSocket.Address, options: both)).Message);
        }

        public static void OnlyALargeRecordingNeedsTheProgram()
        {
            string missing = Path.Combine(Servers.Scratch, "no-frametide");
            Assert.SameBytes(File.ReadAllBytes(Small.Value), Recordings.Load(Small.Value, 7, missing).Recording.ToArray());
            Assert.Contains("--until 7 --save cut.ftrec`", Assert.Throws<TestWorldException>(() => Recordings.Load(Large.Value, 7, missing)).Message);
        }

        public static void OnlyTheFirstHelloHasTheRecording(Route route)
        {
            var hadRecording = new List<bool>();
            var spy = new Meddler(route, request =>
            {
                if (request.Hello != null) hadRecording.Add(request.Hello.FromRecording != null);
            });
            using var session = route.Connect(new SessionOptions { FromRecording = new RecordedFrame(File.ReadAllBytes(Small.Value)), Transport = spy });
            session.PumpUntil(session.OpenAssetAsync("empty")).Dispose();
            Assert.Items("True False", hadRecording);
        }

        public static void AServerThatIgnoresARecordingIsRefused(Route route)
        {
            var old = new Meddler(route, request => request.Hello!.FromRecording = null, response => response.Welcome?.Limits.Remove("max-record-file-bytes"));
            var options = new SessionOptions { Create = new WorldConfig { Linger = TimeSpan.Zero }, FromRecording = new RecordedFrame(new byte[1]), Transport = old };
            Assert.Contains("too old", Assert.Ends(EndReason.WrongState, Session.ConnectAsync(route.Address, options)).Message);
        }

        private static string Refusal(string path, long? frame = null) =>
            Assert.Throws<FrametideException>(() => TestWorld.FromRecording(path, frame, address: Route.WebSocket.Address).Dispose()).Message;

        private static (long Frame, double Wave) WaveOf(TestWorld world)
        {
            Assert.True(world.Session.Config is { FrameRate: 20, Terrain: TerrainKind.Flat }, "the recorded rate and terrain");
            return (world.Frame, world.Run(Get("wave")).Value.Number);
        }

        /// <summary>
        /// Returns the path of a recording of frames 0 to 30 at 20 Hz, in which a spawned task adds 1 to "wave" in every tenth. It begins
        /// with 40 writes of noise, of this many bytes each, to this many variables.
        /// </summary>
        private static string RecordMatch(int noiseBytes, int variables)
        {
            string folder = Path.Combine(Servers.Scratch, Guid.NewGuid().ToString());
            var server = Servers.Start("--record", folder);
            var config = new WorldConfig { Manual = true, FrameRate = 20, Terrain = TerrainKind.Flat };
            using (var session = Route.WebSocket.Connect(new SessionOptions { World = "match", Create = config }, server))
            {
                var random = new Random(1);
                for (int i = 0; i < 40; i++)
                {
                    byte[] noise = new byte[noiseBytes];
                    random.NextBytes(noise);
                    session.Run(Set($"noise/{i % variables}", noise));
                }
                session.Run(Spawn(Repeat(100, Sequence(DelayFrames(10), Add("wave", 1)))));
                session.Run(Step(30));
            }
            server.Stop(crash: false);
            return Directory.GetFiles(folder, "match-*.ftrec").Single();
        }
    }
}
