using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Testing;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    internal static class ConnectionTests
    {
        public static void RefusalsHaveReasons(Route route)
        {
            using var session = route.Connect();
            Assert.Equal((true, 60, 1 << 20), (session.CreatedWorld, session.Config.FrameRate, session.ServerLimits["max-request-bytes"]));
            Task Join(string world, WorldConfig? create) => Session.ConnectAsync(route.Address, new SessionOptions { World = world, Create = create });
            var error = Assert.Ends(EndReason.UnknownWorld, Join("où", null));
            Assert.Equal(5, error.StatusCode);
            Assert.Contains("où", error.Message);
            Assert.Ends(EndReason.OtherConfig, Join(session.World, new WorldConfig { FrameRate = 30 }));
            Assert.Ends(EndReason.BadRequest, Join("fast", new WorldConfig { FrameRate = 5000 }));
            using var again = route.Connect(new SessionOptions { World = session.World, Create = session.Config });
            Assert.True(!again.CreatedWorld, "a world's own config matches it");
        }

        public static void EveryEndingOfTheServerHasAName()
        {
            string source = File.ReadAllText(Path.Combine(Servers.Repository, "server/internal/ending/ending.go"));
            string[] reasons = Regex.Matches(source, @"define\(codes\.\w+, ""(\w+)""").Select(match => match.Groups[1].Value).ToArray();
            Assert.True(reasons.Length > 15, "the list is found");
            foreach (string reason in reasons)
            {
                var named = SessionException.Of(new Wire.SessionEnd { Code = 2, Reason = reason }).Reason;
                Assert.Equal(reason.Replace("_", "", StringComparison.Ordinal), named.ToString().ToUpperInvariant());
            }
        }

        public static void DisposingFailsWhatIsPendingWithNoPump(Route route)
        {
            using var world = route.World();
            var guest = world.Join("guest");
            var pending = Pending(guest);
            var ends = new List<EndReason>();
            guest.Ended += error => ends.Add(error.Reason);
            world.Step(0);
            guest.Dispose();
            guest.Dispose();
            Assert.True(pending.All(task => task.IsCompleted), "all have ended");
            foreach (var task in pending.Append(guest.RunAsync(Done()))) Assert.Ends(EndReason.Closed, task);
            Assert.Items("Closed", ends);
            world.Step(0);
            Assert.Equal(0, world.Run(Inspect()).Report!.LiveTasks);
        }

        public static void WhenTheServerGoesEverythingFailsWithTheCause(Route route)
        {
            foreach (var (signal, reason) in new[] { ("TERM", EndReason.Shutdown), ("KILL", EndReason.Disconnected) })
            {
                using var server = Servers.Start();
                using var session = route.Connect(server: server);
                var pending = Pending(session);
                var view = session.Start(Sequence(OpenView(default, 0))).View;
                session.PumpUntil(view.WaitAsync());
                Signal(server, signal);
                session.PumpUntil(Task.WhenAny(Task.WhenAll(pending)));
                foreach (var task in pending) Assert.Ends(reason, task);
                Assert.Equal((reason, reason), (session.Error!.Reason, ((SessionException)view.Error!).Reason));
                Assert.Equal(pending.Length, pending.Select(task => task.Exception!.InnerException).Distinct().Count());
            }
        }

        [Waits]
        public static void ASilentServerIsNoticedAndAQuietOneIsKept(Route route)
        {
            using var unpumped = route.Connect();
            using var server = Servers.Start();
            using var session = route.Connect(server: server);
            Signal(server, "STOP");
            var waited = Stopwatch.StartNew();
            var pending = session.RunAsync(Promise());
            session.PumpUntil(Task.WhenAny(pending));
            Assert.Ends(EndReason.Disconnected, pending);
            Assert.True(waited.Elapsed.TotalSeconds > 3, "a short stall is borne");
            unpumped.Run(AtTime(TimeSpan.FromSeconds(16)));
        }

        public static void ConnectingNeverHangs(Route route)
        {
            var mute = new TcpListener(IPAddress.Loopback, 0);
            mute.Start();
            string address = $"{new Uri(route.Address).Scheme}://{mute.LocalEndpoint}";
            var timeout = Session.ConnectAsync(address, new SessionOptions { ConnectTimeout = TimeSpan.FromMilliseconds(200) });
            Assert.Contains("did not answer", Assert.Ends(EndReason.Disconnected, timeout).Message);
            using var source = new CancellationTokenSource(100);
            Assert.Throws<OperationCanceledException>(Session.ConnectAsync(address, null, source.Token));
            mute.Stop();

            // Each transport, at the other's port.
            var crossed = new UriBuilder(route.Address) { Port = new Uri((route == Route.Grpc ? Route.WebSocket : Route.Grpc).Address).Port };
            Assert.Contains(route == Route.Grpc ? "--listen port" : "--http port", Assert.Ends(EndReason.Disconnected, Session.ConnectAsync(crossed.ToString())).Message);
        }

        public static void AddressesAreReadAsPeopleTypeThem()
        {
            string[] good = { " 127.0.0.1:7700\n", "[::1]:7700", "LocalHost:80", "WSS://game.invalid/play" };
            Assert.Items("http://127.0.0.1:7700/ http://[::1]:7700/ http://localhost/ wss://game.invalid/play", good.Select(Addresses.Parse));
            foreach (string bad in new[] { "", "localhost", ":7700", "host:99999", "::1:7700", "ftp://host:1", "ws://user:secret@host:1", "host:1/path" })
            {
                Assert.Throws<ArgumentException>(() => Addresses.Parse(bad));
            }
#if !NET
            Assert.Contains("ws://", Assert.Throws<PlatformNotSupportedException>(Session.ConnectAsync(Servers.Shared.GrpcAddress)).Message);
#endif
        }

        private static void Signal(TestServer server, string signal) => Servers.Run("sh", "-c", $"kill -{signal} {server.Process.Id}");

        private static Task[] Pending(Session session) => new[]
        {
            session.RunAsync(Promise()),
            session.Start(Hold("here", true)).AsTask(),
            session.Start(Watch("")).Changes().ToListAsync(),
            session.Start(Sequence(Promise(), OpenView(default, 0))).View.WaitAsync(),
        };
    }
}
