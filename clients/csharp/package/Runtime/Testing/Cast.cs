using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Frametide.Testing
{
    /// <summary>The participants that a test has started in its lockstep world.</summary>
#if NET8_0_OR_GREATER
    [StackTraceHidden]
#endif
    internal sealed class Cast : IDisposable
    {
        private static readonly TimeSpan JoinTimeout = TimeSpan.FromSeconds(60), JoinPoll = TimeSpan.FromMilliseconds(5);

        private readonly string _address;
        private readonly ConcurrentQueue<Bot> _bots = new();
        private readonly List<BotProcess> _processes = new();
        private readonly HashSet<string> _referees = new();

        public Cast(string address) => _address = address;

        /// <summary>Whether a bot of this process has a task running. Any thread may ask.</summary>
        public bool IsPlaying => _bots.Any(static bot => bot.Session.Running().Any(static handle => handle.Dispatcher == null));

        public Bot<T> Start<T>(SessionOptions shared, string name, Func<Session, Task<T>> code)
        {
            var options = shared.Copy();
            (options.ClientName, options.AutoPump, options.TakesTurns) = (Require.NotNull(name, nameof(name)), true, true);
            var bot = Bot.Start(_address, options, code);
            _bots.Enqueue(bot);
            return bot;
        }

        /// <summary>Starts a participant that stays for as long as its serve. Each serve needs its own, whose first turn is open.</summary>
        public Task<ServedMethod> StartReferee(SessionOptions shared, Func<Session, Task<ServedMethod>> serve)
        {
            string name = _referees.Count == 0 ? "referee" : $"referee {_referees.Count + 1}";
            _referees.Add(name);
            var serving = new TaskCompletionSource<Task<ServedMethod>>();
            var referee = Start(shared, name, async session =>
            {
                var served = serve(session);
                try
                {
                    await served.ConfigureAwait(false);
                }
                finally
                {
                    serving.SetResult(served);
                }
                return await served.Result.Handle.Settled();
            });
            referee.WasAwaited = true;
            return serving.Task.Unwrap();
        }

        public BotProcess Spawn(string world, string name, string program, string[] arguments)
        {
            var server = TestServer.Find(_address);
            var environment = new Dictionary<string, string>
            {
                ["FRAMETIDE_ADDR"] = server == null ? _address : new Uri(server.GrpcAddress).Authority,
                ["FRAMETIDE_WORLD"] = world,
                ["FRAMETIDE_CLIENT_NAME"] = Require.NotNull(name, nameof(name)),
            };
            if (server?.AdminToken is { } token) environment["FRAMETIDE_TOKEN"] = token;
            var webSocket = Addresses.Parse(server?.WebSocketAddress ?? _address);
            if (Addresses.IsWebSocket(webSocket)) environment["FRAMETIDE_HTTP"] = webSocket.Authority;
            _processes.Add(new BotProcess(name, program, arguments, environment));
            return _processes[^1];
        }

        /// <summary>Waits until every process has joined. A step could do that too, but would wait out a process that has exited.</summary>
        public void AwaitJoins(Session observer)
        {
            var waited = Stopwatch.StartNew();
            while (_processes.Find(static process => !process.HasJoined && !process.IsAccountedFor) is { } late)
            {
                // One that has joined is listed until a round lets it leave.
                bool exited = late.HasExited;
                late.HasJoined = Leaks.Inspect(observer).Owners.Any(owner => owner.ClientName == late.Name);
                if (late.HasJoined) continue;
                if (exited) throw late.Failure();
                if (waited.Elapsed > JoinTimeout)
                {
                    late.Kill();
                    throw new TestWorldException($"the bot \"{late.Name}\" has not joined under that client name within {JoinTimeout.TotalSeconds} s");
                }
                Thread.Sleep(JoinPoll);
            }
        }

        /// <summary>Throws for a bot that has failed without the test's knowing.</summary>
        public void CheckFailures()
        {
            if (_processes.Find(static process => !process.IsAccountedFor && process.HasFailed) is { } failed) throw failed.Failure();
            if (_bots.FirstOrDefault(static bot => !bot.WasAwaited && bot.Task.IsFaulted) is not { } faulted) return;
            faulted.WasAwaited = true;
            var cause = faulted.Task.Exception!.InnerException!;
            throw new TestWorldException($"the bot \"{faulted.Name}\" failed: {cause.Message}", cause);
        }

        public void CheckTurns(Report report)
        {
            // The test's own thread may dispose a referee's serve.
            string names = string.Join(", ", report.OutOfTurn.Except(_referees).Select(static name => $"\"{name}\""));
            if (names.Length == 0) return;
            throw new TestWorldException($"{names} sent requests out of turn, so their frames were a matter of timing; "
                + $"put long outside work in Session.Busy, or set {nameof(TestWorld.AllowOutOfTurn)}");
        }

        public void Dispose()
        {
            _processes.ForEach(static process => process.Close());
            _processes.Clear();
            foreach (var bot in _bots) bot.Session.Dispose();
        }
    }
}
