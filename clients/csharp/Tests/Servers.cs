using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Testing;

namespace Frametide.Tests
{
    /// <summary>A transport to test over.</summary>
    internal sealed class Route
    {
        public static readonly Route WebSocket = new(), Grpc = new();
#if NET
        public static readonly Route[] All = { WebSocket, Grpc };
#else
        public static readonly Route[] All = { WebSocket };
#endif

        public string Address => To(Servers.Shared);

        public ITransport Transport => this == Grpc ? new GrpcTransport() : new WebSocketTransport();

        public string To(TestServer server) => this == Grpc ? server.GrpcAddress : server.WebSocketAddress;

        public TestWorld World(TerrainKind terrain = TerrainKind.Empty) => new(Address, new SessionOptions { Create = new WorldConfig { Terrain = terrain } });

        /// <summary>Joins a new real-time world.</summary>
        public Session Connect(SessionOptions? options = null, TestServer? server = null)
        {
            options ??= new SessionOptions();
            if (options.World == null) options.Create ??= new WorldConfig { Linger = TimeSpan.Zero };
            return Session.ConnectAsync(To(server ?? Servers.Shared), options).GetAwaiter().GetResult();
        }

        public override string ToString() => this == Grpc ? "gRPC" : "WebSocket";
    }

    /// <summary>The programs and files that the tests share.</summary>
    internal static class Servers
    {
        public static readonly string Repository = FindRepository();
        public static readonly string Scratch = Directory.CreateDirectory(Path.Combine(Path.GetTempPath(), "frametide tests " + Guid.NewGuid())).FullName;
        public static readonly byte[] BigAsset = new byte[3_000_000];
        public static readonly Lazy<string> ProxyProgram = new(() => Environment.GetEnvironmentVariable("CUTPROXY_BIN") ?? Build("internal/cutproxy/cutproxy"));

        private static readonly ConcurrentBag<TestServer> Started = new();
        private static readonly Lazy<string> Server = new(() => Environment.GetEnvironmentVariable("FRAMETIDE_BIN") ?? Build("cmd/frametide"));
        private static readonly Lazy<string> FixturesProgram = new(() => Build("clients/csharp/internal/fixtures"));
        private static readonly Lazy<string> Assets = new(WriteAssets);
        private static readonly Lazy<TestServer> SharedServer = new(StartShared), SecuredServer = new(StartSecured);

        /// <summary>Has the assets big.bin, empty and lighthouse.vox.</summary>
        public static TestServer Shared => SharedServer.Value;

        /// <summary>Takes signed players, and has the same assets.</summary>
        public static TestServer Secured => SecuredServer.Value;

        /// <summary>Tells the test kit where the server's program is.</summary>
        public static void NameProgram() => Environment.SetEnvironmentVariable("FRAMETIDE_BIN", Server.Value);

        public static TestServer Start(params string[] flags) => Track(() => new TestServer(flags));

        public static void StopAll()
        {
            foreach (var server in Started) server.Dispose();
            Directory.Delete(Scratch, recursive: true);
        }

        public static string[] Fixtures(string kind) => Run(FixturesProgram.Value, kind).Split('\n', StringSplitOptions.RemoveEmptyEntries);

        public static string NewFile(string text)
        {
            string path = Path.Combine(Scratch, Guid.NewGuid().ToString());
            File.WriteAllText(path, text);
            return path;
        }

        public static string Run(string program, params string[] arguments)
        {
            var start = new ProcessStartInfo(program, TestServer.Quote(arguments)) { WorkingDirectory = Repository, RedirectStandardOutput = true, UseShellExecute = false };
            using var process = Process.Start(start)!;
            string output = process.StandardOutput.ReadToEnd();
            process.WaitForExit();
            Assert.Equal(0, process.ExitCode);
            return output;
        }

        private static string Build(string package)
        {
            string program = Path.Combine(Scratch, Path.GetFileName(package) + ".exe");
            Run("go", "build", "-o", program, "./" + package);
            return program;
        }

        private static TestServer Track(Func<TestServer> start)
        {
            NameProgram();
            var server = start();
            Started.Add(server);
            return server;
        }

        private static TestServer StartSecured() => Track(() => TestServer.Secured("--assets", Assets.Value));

        private static TestServer StartShared() => Start("--assets", Assets.Value, "--data", Path.Combine(Scratch, "data"));

        private static string WriteAssets()
        {
            string assets = Directory.CreateDirectory(Path.Combine(Scratch, "assets")).FullName;
            new Random(1).NextBytes(BigAsset);
            File.WriteAllBytes(Path.Combine(assets, "big.bin"), BigAsset);
            File.WriteAllText(Path.Combine(assets, "empty"), "");
            File.Copy(Path.Combine(Repository, "examples/assets/lighthouse.vox"), Path.Combine(assets, "lighthouse.vox"));
            return assets;
        }

        private static string FindRepository()
        {
            var folder = new DirectoryInfo(AppContext.BaseDirectory);
            while (!File.Exists(Path.Combine(folder.FullName, "go.mod"))) folder = folder.Parent ?? throw new InvalidOperationException("the tests run inside a clone");
            return folder.FullName;
        }
    }

    internal static class Extensions
    {
        public static Result Run(this Session session, FrameTask task) => session.PumpUntil(session.RunAsync(task));

        /// <summary>Pumps as a game would. The runner's limit bounds it.</summary>
        public static void PumpWhile(this Session session, Func<bool> condition)
        {
            for (session.Pump(); condition(); session.Pump()) Thread.Sleep(5);
        }

        public static async Task<List<T>> ToListAsync<T>(this IAsyncEnumerable<T> items, List<T>? list = null)
        {
            list ??= new List<T>();
            await foreach (var item in items) list.Add(item);
            return list;
        }
    }

    internal sealed class Recorder : List<TaskProgress>, IProgress<TaskProgress>
    {
        public void Report(TaskProgress value) => Add(value);
    }
}
