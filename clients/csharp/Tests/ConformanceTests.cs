using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Wire;

namespace Frametide.Tests
{
    /// <summary>Plays clients/conformance through the generated messages and the transports, since the cases choose their own ids.</summary>
    internal static class ConformanceTests
    {
        public static async Task Cases(Route route)
        {
            var cases = Transcript.Parse(Servers.Fixtures("cases"));
            int written = Directory.GetFiles(Path.Combine(Servers.Repository, "clients/conformance"))
                .Where(path => Path.GetExtension(path) is ".cases" or ".scenario")
                .SelectMany(File.ReadLines).Count(line => line.StartsWith("== ", StringComparison.Ordinal));
            Assert.Equal(written, cases.Count);
            foreach (var transcript in cases) transcript.Compare(await (transcript.IsScenario ? PlayScenario(route, transcript) : PlayCase(route, transcript)));
        }

        private static async Task<Dictionary<string, List<TaskEvent>>> PlayCase(Route route, Transcript transcript)
        {
            var tasks = transcript.Commands.Select(command => command.Task!).ToArray();
            using var owner = await Owner.Join(route, new SessionRequest { Hello = new Hello { Create = transcript.World }, Tasks = tasks, HalfClose = true });
            while (await owner.Receive()) { }
            return new() { [""] = owner.Events };
        }

        private static async Task<Dictionary<string, List<TaskEvent>>> PlayScenario(Route route, Transcript transcript)
        {
            var hello = new Hello { Create = transcript.World };
            var present = new Dictionary<string, Owner>();
            var events = new Dictionary<string, List<TaskEvent>>();
            foreach (var (name, task) in transcript.Commands)
            {
                if (!present.TryGetValue(name, out var actor))
                {
                    actor = present[name] = await Owner.Join(route, new SessionRequest { Hello = hello });
                    hello = new Hello { World = actor.World };
                    if (!events.TryAdd(name, actor.Events)) actor.Events = events[name];
                }
                if (task == null)
                {
                    actor.Dispose();
                    present.Remove(name);
                    // One of those who remain watches it go, since a session of the player's own would take an owner id.
                    while (present.Count != 0 && await present.Values.First().CountOwners() > present.Count) { }
                }
                else
                {
                    await actor.Exchange(task);
                }
                foreach (var owner in present.Values) await owner.Exchange();
            }
            foreach (var owner in present.Values) owner.Dispose();
            return events;
        }

        private sealed class Owner : IDisposable
        {
            private readonly IConnection _connection;

            private Owner(IConnection connection) => _connection = connection;

            public string World { get; private set; } = "";

            public List<TaskEvent> Events { get; set; } = new();

            public static async Task<Owner> Join(Route route, SessionRequest first)
            {
                var owner = new Owner(await route.Transport.ConnectAsync(new Uri(route.Address), null, CancellationToken.None));
                await owner._connection.SendAsync(ProtoWriter.Encode(first));
                while (owner.World.Length == 0) Assert.True(await owner.Receive(), "a welcome");
                return owner;
            }

            public async Task<bool> Receive()
            {
                if (await _connection.ReceiveAsync() is not { } message) return false;
                var response = ProtoReader.Decode(message, new SessionResponse());
                World = response.Welcome?.World ?? World;
                Events.AddRange(response.Events);
                Assert.Equal("", response.End?.Reason ?? "");
                return response.End == null;
            }

            public Task<Completion> Exchange(params TaskSpec[] tasks) => Exchange(tasks, new TaskSpec { Done = new Wire.Value() });

            public async Task<long> CountOwners() => (await Exchange(Array.Empty<TaskSpec>(), new TaskSpec { Inspect = new Inspect() })).Report!.OwnerCount;

            public void Dispose() => _connection.Dispose();

            /// <summary>Sends tasks and then a barrier, whose completion it returns and keeps out of the events.</summary>
            private async Task<Completion> Exchange(TaskSpec[] tasks, TaskSpec barrier)
            {
                barrier.Id = ulong.MaxValue;
                await _connection.SendAsync(ProtoWriter.Encode(new SessionRequest { Tasks = tasks.Append(barrier).ToArray() }));
                TaskEvent? end;
                while ((end = Events.Find(e => e.Completion?.Id == barrier.Id)) == null) Assert.True(await Receive(), "the barrier's completion");
                Events.Remove(end);
                return end.Completion!;
            }
        }
    }
}
