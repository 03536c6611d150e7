using System;
using System.Collections;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Testing;
using UnityEngine; // Its WaitForSeconds must not get in the way of ours.
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    /// <summary>Runs the code that docs/csharp-client.md quotes, inside a Godot node.</summary>
    internal sealed class ManualTests : Godot.Node
    {
        public static async Task WithoutAGameLoop(Route route)
        {
            string address = route.Address;
            using var session = await Session.ConnectAsync(address, new SessionOptions { AutoPump = true });
            Result result = await session.RunAsync(WhenAny(WaitForSeconds(5), NextFrame()));
            // result.Index is 1, and the delay has been cancelled.
            Assert.Equal(1, result.Index);
        }

        public static void ATunnelAndACooldown(Route route)
        {
            var server = Servers.Secured;
            var rules = new PlayerRules { Read = { "bag/{player}/" }, Call = { "craft" }, PresencePrefix = "online/" };
            using var admin = route.Connect(new SessionOptions { Token = server.AdminToken, Create = new WorldConfig { Players = rules } }, server);
            var (address, match, showBanner) = (route.To(server), admin.World, false);
            Task<string> SignInAsync(CancellationToken _) => Task.FromResult(server.SignToken("ann"));
            async Task<Session> ConnectAsync()
            {
                var session = await Session.ConnectAsync(address, new SessionOptions { World = match, GetToken = SignInAsync, Grace = TimeSpan.FromMinutes(1) });
                session.StateChanged += state => showBanner = state == SessionStatus.Reconnecting;
                return session;
            }
            using var session = ConnectAsync().Result;
            var network = new TaskCompletionSource<bool>();
            session.Cut(network.Task);
            session.PumpWhile(() => !showBanner);
            network.SetResult(true);

            TaskHandle cooldown = session.Start(WaitForSeconds(0.5));
            float fill = 0;
            while (!cooldown.IsCompleted)
            {
                session.Pump();
                Assert.True(cooldown.EstimatedProgress >= fill, "the bar never shrinks");
                fill = cooldown.EstimatedProgress; // In each frame, for the bar.
                Thread.Sleep(16);
            }
            Assert.Equal((1, false), (fill, showBanner));
        }

        public static void APlayerInATest()
        {
            Servers.NameProgram();
            var rules = new PlayerRules { Write = { "pos/{player}" } };
            using var world = new TestWorld(options: new SessionOptions { Create = new WorldConfig { Players = rules } });
            Session ann = world.JoinPlayer("ann");
            TaskHandle walk = ann.Start(Sequence(WaitForSeconds(1), SetVariable("pos/ann", 5)));
            world.Cut(ann, whileAway: () => world.Step(60));
            Assert.Equal(true, walk.Result!.Succeeded);
        }

        public static void Scopes(Route route)
        {
            using var world = route.World();
            var session = world.Session;
            async Task Play(CancellationToken cancellationToken)
            {
                using var door = session.CreateScope("door");
                door.Forget(Hold("door/open", true));
                await door.RunAsync(WaitForSeconds(3), cancellationToken);
            }
            var playing = Play(CancellationToken.None);
            Assert.True(world.Run(GetVariable("door/open")).Value.Flag, "it is open");
            world.Await(playing);
            Assert.Equal((180, true), (world.Frame, world.Run(GetVariable("door/open")).Value.IsNone));
        }

        public static void Coroutines(Route route)
        {
            using var world = route.World();
            var (session, opened) = (world.Session, false);
            IEnumerator Open()
            {
                yield return session.Start(WaitForSeconds(1)).ToCoroutine();
                opened = true;
            }
            var outer = Open();
            outer.MoveNext();
            for (var inner = (IEnumerator)outer.Current; inner.MoveNext();) world.Step();
            Assert.Equal((false, true, 60), (outer.MoveNext(), opened, world.Frame));
        }

        public static void Watches(Route route)
        {
            using var world = route.World();
            using var scope = world.Session.CreateScope();
            var roster = new Dictionary<string, Value>();
            async Task Play()
            {
                await foreach (Changes changes in scope.Start(Watch("players/")).Changes())
                {
                    foreach (var (name, value) in changes.Variables)
                    {
                        if (value.IsNone) roster.Remove(name);
                        else roster[name] = value;
                    }
                }
            }
            _ = Play();
            world.Run(Sequence(SetVariable("players/a", 1), SetVariable("players/b", 2), NextFrame(), SetVariable("players/a", Value.None), NextFrame()));
            Assert.Items("[players/b, 2]", roster);
        }

        public static void Referees(Route route)
        {
            using var world = route.World();
            var (session, player, gold) = (world.Session, world.Join("player"), Cube.Of(7));
            async Task Play()
            {
                using var dig = await session.ServeAsync("dig", async (at, sender, token) =>
                {
                    var cube = new Int3((int)at["x"].Number, (int)at["y"].Number, (int)at["z"].Number);
                    if (cube.Y < 0) throw new InvalidOperationException("that is bedrock");
                    Result dug = await session.RunAsync(Transaction(Edit(Fill.At(cube, Cube.Air).Expect(gold)), Add($"ore/{sender.OwnerId}", 1)), token);
                    return dug.Results[1].Value;
                });

                Result ore = await player.RunAsync(CallMethod("dig", new JsonMap { ["x"] = 3, ["y"] = 0, ["z"] = 5 }));
                Assert.Equal(1, ore.Value.Number);
                var again = await player.Start(CallMethod("dig", new JsonMap { ["x"] = 3, ["z"] = 5 })).Settled();
                Assert.Equal(Reason.Raised, again.Reason);
            }
            world.Run(Edit(Fill.At(new Int3(3, 0, 5), gold)));
            world.Await(Play());
            Assert.Equal(1, world.Run(GetVariable($"ore/{player.OwnerId}")).Value.Number);
        }

        public static void Signals(Route route)
        {
            using var world = route.World();
            using var scope = world.Session.CreateScope();
            var lines = new List<string>();
            async Task Play()
            {
                using var chat = await scope.ListenAsync("chat/");
                await foreach (var signal in chat) lines.Add($"{signal.Sender.OwnerId} in {signal.Topic}: {signal.Value}");
            }
            _ = Play();
            world.Run(Sequence(Emit("chat/all", "hi"), NextFrame()));
            Assert.Items($"{world.Session.OwnerId} in chat/all: hi", lines);
        }

        public static void MapsAndLists()
        {
            Value bag = new JsonMap { ["ore"] = 3, ["tools"] = new JsonList { "pick", "rope" } };
            string tool = bag["tools"][0].Text;
            Value richer = new JsonMap(bag.Fields) { ["ore"] = bag["ore"].Number + 1 };
            Assert.Equal(("pick", "{\"ore\":4,\"tools\":[\"pick\",\"rope\"]}"), (tool, richer.Json));
        }

        public static void Errors(Route route)
        {
            using var world = route.World();
            var (session, ore, gold, beaten) = (world.Session, default(Int3), Cube.Of(7), false);
            async Task Play()
            {
                try
                {
                    await session.RunAsync(Edit(Fill.At(ore, Cube.Air).Expect(gold)));
                }
                catch (FrameTaskFailedException error) when (error.Reason == Reason.Condition)
                {
                    // Another player dug the ore first, and nothing has changed.
                    beaten = true;
                }
            }
            world.Await(Play());
            Assert.True(beaten, "the ore was gone");
        }

        public static void Testing()
        {
            var server = Servers.Shared;
            using var world = new TestWorld(server.WebSocketAddress);
            Task fuse = BurnAsync(world.Session); // Your code, which awaits WaitForSeconds(3).
            world.Step(179);
            Assert.Equal(false, fuse.IsCompleted);
            world.Await(fuse);
            Assert.Equal(180, world.Frame);

            static async Task BurnAsync(Session session) => await session.RunAsync(WaitForSeconds(3));
        }

        public static void Lockstep()
        {
            var server = Servers.Shared;
            using var world = TestWorld.Lockstep(server.WebSocketAddress);
            long frame = world.Play("ann", async session =>
            {
                await Task.Delay(5); // Thinking takes no frames.
                return (await session.RunAsync(WaitForSeconds(0.1))).Frame;
            });
            Assert.Equal(6, frame);
        }
    }
}
