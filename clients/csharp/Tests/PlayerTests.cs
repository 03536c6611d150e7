using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading.Tasks;
using Frametide.Testing;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    internal static class PlayerTests
    {
        public static void RulesHoldAPlayerWhoIsKnownById(Route route)
        {
            var rules = new PlayerRules
            {
                Allowed = { "ann", "bob" }, MaxPlayers = 1, Read = { "pos/" }, Write = { "pos/{player}" }, Listen = { "chat/" }, Emit = { "chat/{player}" },
                Call = { "who" }, Edit = true, PresencePrefix = "online/",
            };
            using var world = new TestWorld(route.To(Servers.Secured), new SessionOptions { Create = new WorldConfig { Players = rules } });
            Assert.SameBytes(Wire.ProtoWriter.Encode(rules.Encode()).ToArray(), Wire.ProtoWriter.Encode(world.Session.Config.Players!.Encode()).ToArray());
            var ann = world.JoinPlayer("ann");
            world.Serve("who", (_, sender) => sender.Player);
            Assert.Equal(("ann", "ann", ""), (ann.Player, world.Await(ann.Start(Call("who"))).Value.Text, world.Session.Player));
            world.Await(ann.Start(Set("pos/ann", 1)));
            Assert.Fails(Reason.Denied, () => world.Await(ann.Start(Set("pos/bob", 1))));
            Assert.Equal(EndReason.WorldFull, Assert.Throws<SessionException>(() => world.JoinPlayer("bob")).Reason);
            Assert.Equal(EndReason.Denied, Assert.Throws<SessionException>(() => world.JoinPlayer("eve")).Reason);
            world.JoinPlayer("ann");
            world.Step(0);
            Assert.Equal(EndReason.Replaced, ann.Error!.Reason);
        }

        public static void ABotCanBeASignedPlayer(Route route)
        {
            var config = new WorldConfig { Players = new PlayerRules { Write = { "pos/{player}" } }, Lockstep = new LockstepConfig() };
            using var world = new TestWorld(route.To(Servers.Secured), new SessionOptions { Create = config });
            static async Task PushBob(Session session) => await session.RunAsync(Set("pos/bob", 1));
            Assert.Fails(Reason.Denied, () => world.Await(world.StartPlayerBot("ann", PushBob)));
            world.Await(world.StartPlayerBot("bob", PushBob));
            world.Play("admin", PushBob);
        }

        public static void TheKitCutsAPlayerOff(Route route)
        {
            var rules = new PlayerRules { PresencePrefix = "online/" };
            using var world = new TestWorld(route.To(Servers.Secured), new SessionOptions { Create = new WorldConfig { Players = rules } });
            var ann = world.JoinPlayer("ann");
            var smelting = ann.Start(WaitForSeconds(20));
            world.Cut(ann, whileAway: () =>
            {
                world.StepFor(TimeSpan.FromSeconds(30));
                Assert.Equal(("away", SessionStatus.Reconnecting, false), (world.Run(Get("online/ann")).Value.Text, ann.State, smelting.IsCompleted));
                Assert.True(world.Run(Inspect()).Report!.Owners.Single(owner => owner.Player == "ann").Away, "the report has it away");
            });
            Assert.Equal((1200, "here"), (smelting.Result!.Frame, world.Run(Get("online/ann")).Value.Text));
            Assert.Throws<ArgumentException>(() => world.Cut(world.Session));
        }

        public static void AnAssetStreamDoesNotReplaceItsPlayer(Route route)
        {
            var server = Servers.Secured;
            using var admin = route.Connect(new SessionOptions { Token = server.AdminToken, Create = new WorldConfig { Players = new PlayerRules() } }, server);
            using var ann = route.Connect(new SessionOptions { Token = server.SignToken("ann"), World = admin.World }, server);
            using var stream = ann.PumpUntil(ann.OpenAssetAsync("big.bin"));
            using var copy = new MemoryStream();
            stream.CopyTo(copy);
            Assert.SameBytes(Servers.BigAsset, copy.ToArray());
            ann.Run(Done());
        }

        public static void SpawnsOutliveTheirSession()
        {
            using var world = Route.WebSocket.World();
            var frames = new List<long>();
            world.Serve("bell", (_, _) =>
            {
                frames.Add(world.Frame);
                return default;
            });
            using (var guest = world.Join("guest"))
            {
                guest.Forget(Spawn(Sequence(Repeat(Forever, Sequence(DelayFrames(10), Add("ore", 1))).Named("mine")), key: "mine"));
            }
            world.Step(25);
            Assert.Equal(2, world.Run(Get("ore")).Value.Number);
            Assert.Fails(Reason.Duplicate, () => world.Run(Spawn(NextFrame(), key: "mine")));
            Assert.Fails(Reason.Invalid, () => world.Run(Spawn(Sequence(Watch("")))));
            world.Run(Spawn(DelayFrames(99), key: "mine", replace: true));
            Assert.Items("1 0", world.Run(Transaction(CancelSpawned("mine"), CancelSpawned("none"))).Results.Select(result => result.Value.Number));

            world.Run(Spawn(Sequence(DelayFrames(5), Call("bell"))));
            world.Step(20);
            Assert.Items("30", frames);
        }

        public static void SavedStateSurvivesARestartAndACrash()
        {
            Servers.NameProgram();
            using var world = new TestWorld(options: new SessionOptions { Create = new WorldConfig { Persistent = true, Saved = new SavedState { Variables = { "bag/" } } } });
            world.Run(Set("scratch", 1));
            world.Run(Transaction(Set("bag/ore", 3), Spawn(Sequence(WaitForSeconds(2), Add("bag/ingots", 1)), key: "smelt", saved: true)));
            world.Restart(crash: true);
            world.Step(60);
            world.Restart();
            var report = world.Run(Inspect("")).Report!;
            var smelt = report.Owners.Single(owner => owner.OwnerId == 0).Tasks.Single();
            Assert.Equal(("smelt", true, "bag/ore", "bag/"), (smelt.Key, smelt.Saved, report.Variables.Keys.Single(), report.Config.Saved!.Variables.Single()));
            world.Step(59);
            Assert.True(world.Run(Get("bag/ingots")).Value.IsNone, "it is not early");
            world.Step();
            Assert.Equal((120, 1), (world.Frame, world.Run(Get("bag/ingots")).Value.Number));
        }

#if NET
        public static async Task AnAdminChangesTheRulesAndDisconnectsAPlayer()
        {
            var server = Servers.Secured;
            var admin = new Admin(server.GrpcAddress, new ConnectionOptions { GetToken = _ => Task.FromResult(server.AdminToken!) });
            await admin.CreateWorldAsync("match", new WorldConfig { Persistent = true, Players = new PlayerRules() });
            using var ann = Route.Grpc.Connect(new SessionOptions { World = "match", Token = server.SignToken("ann"), Grace = TimeSpan.FromMinutes(1), AutoPump = true }, server);
            Assert.Equal(Reason.Denied, (await ann.Start(Set("a", 1)).Settled()).Reason);
            var report = await admin.UpdateWorldAsync("match", new PlayerRules { Write = { "a" } }, new SavedState { Variables = { "a" } });
            Assert.Equal(("a", "a"), (report.Config.Players!.Write.Single(), report.Config.Saved!.Variables.Single()));
            await ann.RunAsync(Transaction(Set("a", 1)));
            Assert.True((await admin.InspectWorldAsync("match")).StoredBytes > 0, "the world takes room");
            await admin.DisconnectPlayerAsync("match", "ann");
            Assert.Ends(EndReason.Kicked, ann.RunAsync(Promise()));
        }
#endif
    }
}
