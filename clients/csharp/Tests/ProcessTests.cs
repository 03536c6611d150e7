using System;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Threading;
using Frametide.Testing;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    internal static class ProcessTests
    {
        private static readonly string Runtime = Process.GetCurrentProcess().MainModule!.FileName!, Self = typeof(Runner).Assembly.Location;

        public static void AProcessPlaysAndAnotherIsKilledAtAnExactFrame()
        {
            using var world = TestWorld.Lockstep(Route.WebSocket.Address);
            var (ann, bob) = (Spawn(world, "ann", "60"), Spawn(world, "bob", "600"));
            world.Step(30);
            world.Kill(bob);
            Assert.Equal((30, true, false), (world.Frame, world.Run(Get("here/ann")).Value.Flag, world.Run(Get("here/bob")).Value.Flag));
            Assert.Equal("ann 60\n", world.Await(ann));
        }

        public static void AProcessThatFailsIsReportedWithItsErrors()
        {
            using var world = TestWorld.Lockstep(Route.WebSocket.Address);
            world.SpawnBot("early", "sh", "-c", "echo no luck, $0 >&2; exit 3", "${FRAMETIDE_CLIENT_NAME}");
            Assert.Contains("status 3 before it joined\nno luck, early", Assert.Throws<TestWorldException>(() => world.Step()).Message);
            Assert.Contains("FormatException", Assert.Throws<TestWorldException>(() => world.Await(Spawn(world, "late", "many"))).Message);
            Assert.Contains("cannot run", Assert.Throws<TestWorldException>(() => world.SpawnBot("none", "no-such-program")).Message);
        }

        public static void AKilledTestLeavesNoServer()
        {
            _ = Servers.Shared; // Sets FRAMETIDE_BIN.
            var start = new ProcessStartInfo(Runtime, TestServer.Quote(new[] { Self, Child.Flag, "server" })) { RedirectStandardOutput = true, UseShellExecute = false };
            using var test = Process.Start(start)!;
            using var session = Session.ConnectAsync(test.StandardOutput.ReadLine()!).Result;
            test.Kill();
            Assert.Equal(EndReason.Shutdown, Assert.Throws<SessionException>(() => session.Run(Promise().Timeout(TimeSpan.FromSeconds(60)))).Reason);
        }

        public static void TheEnvironmentChoosesOneSeed()
        {
            _ = Servers.Shared; // Sets FRAMETIDE_BIN.
            Assert.Equal("41\n", Servers.Run("env", "FRAMETIDE_SEED=41", Runtime, Self, Child.Flag, "seeds"));
        }

        [Waits]
        public static void AWaitThatNobodyStepsForIsNamed()
        {
            using var warnings = new BlockingCollection<string>();
            using var world = new TestWorld(Route.WebSocket.Address, new SessionOptions { Warn = warnings.Add });
            var wait = world.Session.RunAsync(NextFrame());
            Assert.Contains("nobody has stepped", warnings.Take());
            world.Await(wait);
        }

        private static BotProcess Spawn(TestWorld world, string name, string frames) => world.SpawnBot(name, Runtime, Self, Child.Flag, frames);
    }

    /// <summary>What this program does when a test starts it: plays for some frames, prints its seeds, or starts a server and waits to be killed.</summary>
    internal static class Child
    {
        public const string Flag = "--child";

        public static int Run(string role)
        {
            if (role == "seeds")
            {
                TestWorld.ForEachSeed(3, world => Console.WriteLine(world.Session.Config.Lockstep!.Seed));
                return 0;
            }
            if (role == "server")
            {
                using var server = new TestServer();
                Console.WriteLine(server.WebSocketAddress);
                Thread.Sleep(TimeSpan.FromMinutes(2));
                return 1;
            }
            var options = new SessionOptions { World = Setting("WORLD"), ClientName = Setting("CLIENT_NAME") };
            using var session = Session.ConnectAsync("ws://" + Setting("HTTP"), options).Result;
            try
            {
                long frame;
                using (session.Busy())
                {
                    session.Forget(Hold("here/" + options.ClientName, true));
                    frame = session.Run(DelayFrames(int.Parse(role, null))).Frame;
                }
                Console.WriteLine($"{options.ClientName} {frame}");
                return 0;
            }
            catch (FormatException error)
            {
                Console.Error.WriteLine(error);
                return 1;
            }
        }

        private static string? Setting(string name) => Environment.GetEnvironmentVariable("FRAMETIDE_" + name);
    }
}
