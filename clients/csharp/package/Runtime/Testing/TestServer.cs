using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.ComponentModel;
using System.Diagnostics;
using System.Linq;
using System.Text.RegularExpressions;
using System.Threading.Tasks;

namespace Frametide.Testing
{
    /// <summary>
    /// A real server on free loopback ports, which by default saves nothing and needs no token. The program is the one that FRAMETIDE_BIN names, or else
    /// <c>frametide</c> on the path. One serves any number of tests at once. It ends with this process, however that ends.
    /// </summary>
    public sealed class TestServer : IDisposable
    {
        private const int KeptLines = 20;
        private static readonly TimeSpan StartTimeout = TimeSpan.FromSeconds(60);
        private static readonly string[] Command = { "serve", "--listen=127.0.0.1:0", "--http=127.0.0.1:0", "--data=", "--exit-with-stdin" };
        private static readonly ConcurrentDictionary<TestServer, bool> Running = new();

        private readonly Queue<string> _log = new();
        private readonly string[] _flags;
        private readonly TestSecrets? _secrets;
        private bool _disposed;

        /// <summary>Starts one, and waits until it listens.</summary>
        /// <param name="flags">For <c>frametide serve</c>, such as "--assets" and a folder.</param>
        public TestServer(params string[] flags) : this(flags, null) { }

        private TestServer(string[] flags, TestSecrets? secrets)
        {
            (_flags, _secrets) = (flags, secrets);
            try
            {
                Start();
            }
            catch
            {
                secrets?.Dispose();
                throw;
            }
            Running[this] = true;
        }

        /// <summary>For gRPC, and so for an <see cref="Admin"/>.</summary>
        public string GrpcAddress { get; private set; } = "";

        /// <summary>For WebSocket, which works on every runtime.</summary>
        public string WebSocketAddress { get; private set; } = "";

        /// <summary>That of a <see cref="Secured"/> server, and otherwise null. A <see cref="TestWorld"/> uses it unless it is given a token.</summary>
        public string? AdminToken => _secrets?.AdminToken;

        internal static string Program => Environment.GetEnvironmentVariable("FRAMETIDE_BIN") is { Length: > 0 } named ? named : "frametide";

        internal Process Process { get; private set; } = null!;

        /// <summary>Starts one that takes signed players, has an <see cref="AdminToken"/>, and saves in a folder that goes when it is disposed.</summary>
        public static TestServer Secured(params string[] flags) => new(flags, new TestSecrets());

        /// <summary>Returns a player's token for a <see cref="Secured"/> server, which lasts a day.</summary>
        public string SignToken(string player) => _secrets?.Sign(Require.NotNull(player, nameof(player)))
            ?? throw new InvalidOperationException("the server has no key: start it with TestServer.Secured, or give a TestWorld rules and no address");

        /// <summary>Kills the server.</summary>
        public void Dispose()
        {
            if (_disposed) return;
            _disposed = true;
            Running.TryRemove(this, out _);
            Stop(crash: true);
            Process.Dispose();
            _secrets?.Dispose();
        }

        /// <summary>Ends the process, at once or after it has saved.</summary>
        internal void Stop(bool crash)
        {
            if (!crash)
            {
                Process.StandardInput.Close();
                Process.WaitForExit((int)StartTimeout.TotalMilliseconds);
            }
            try
            {
                if (!Process.HasExited) Process.Kill();
            }
            catch (Exception error) when (error is Win32Exception or InvalidOperationException)
            {
                // It has just exited, which Mono takes for an error.
            }
            Process.WaitForExit();
        }

        /// <summary>Starts a process, on new ports.</summary>
        internal void Start()
        {
            string program = Program;
            var start = new ProcessStartInfo(program, Quote(Command.Concat(_secrets?.Flags ?? Array.Empty<string>()).Concat(_flags)))
            {
                UseShellExecute = false,
                RedirectStandardInput = true,
                RedirectStandardError = true,
                CreateNoWindow = true,
            };
            Process?.Dispose();
            try
            {
                Process = Process.Start(start)!;
            }
            catch (Win32Exception error)
            {
                throw new TestWorldException($"cannot run {program}; put frametide on the path, or name it in FRAMETIDE_BIN: {error.Message}");
            }

            var serving = new TaskCompletionSource<string?>();
            Process.ErrorDataReceived += (_, line) =>
            {
                lock (_log)
                {
                    if (_log.Count == KeptLines) _log.Dequeue();
                    _log.Enqueue(line.Data ?? "");
                }
                if (line.Data?.Contains("msg=serving ", StringComparison.Ordinal) ?? true) serving.TrySetResult(line.Data);
            };
            Process.BeginErrorReadLine();
            if (!serving.Task.Wait(StartTimeout) || serving.Task.Result is not { } announcement)
            {
                Stop(crash: true);
                lock (_log) throw new TestWorldException($"the server did not start:\n{string.Join("\n", _log)}");
            }
            string s = _flags.Any(flag => flag.StartsWith("--tls-cert", StringComparison.Ordinal)) ? "s" : "";
            (GrpcAddress, WebSocketAddress) = ($"http{s}://{Field("grpc=")}", $"ws{s}://{Field("http=")}");

            string Field(string key) => announcement.Split(' ').First(word => word.StartsWith(key, StringComparison.Ordinal)).Substring(key.Length);
        }

        /// <summary>Returns the one that has this address, or null.</summary>
        internal static TestServer? Find(string address) => Running.Keys.FirstOrDefault(server => server.GrpcAddress == address || server.WebSocketAddress == address);

        /// <summary>Joins arguments, since Mono ignores ProcessStartInfo.ArgumentList. Backslashes count only before a quote.</summary>
        internal static string Quote(IEnumerable<string> arguments) =>
            string.Join(" ", arguments.Select(argument => '"' + Regex.Replace(argument, @"(\\+)(?=""|$)", "$1$1").Replace("\"", "\\\"", StringComparison.Ordinal) + '"'));
    }
}
