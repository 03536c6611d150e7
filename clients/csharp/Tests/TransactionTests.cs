using System;
using System.Linq;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    internal static class TransactionTests
    {
        public static void AFailedTradeChangesNothing(Route route)
        {
            using var world = route.World();
            Assert.Items("1 none", world.Run(Transaction(Add("mine", 1), Set("yours", "full"))).Results.Select(result => result.Value));
            Assert.Equal(1, Assert.Throws<FrameTaskFailedException>(() => world.Run(Transaction(Add("mine", -1), Add("yours", 1)))).Result.Index);
            Assert.Equal(1, world.Run(Get("mine")).Value.Number);
            Assert.Contains("transaction.tasks[1]", Assert.Fails(Reason.Invalid, () => world.Run(Transaction(Add("mine", 1), Promise()))).Message);
        }

        public static void OneBrickBuildsOneCube(Route route)
        {
            using var world = route.World();
            FrameTask Build(int x) => Transaction(Check(Var("bricks").AtLeast(1)), Edit(Fill.At(new Int3(x, 0, 0), Cube.Of(1))), Add("bricks", -1));
            world.Run(Set("bricks", 1));
            Assert.Items("Unspecified Condition", world.Run(WhenAllSettled(Build(0), Build(1))).Results.Select(result => result.Reason));
            var after = world.Run(WhenAll(Get("bricks"), GetCube(default), GetCube(new Int3(1, 0, 0)))).Results;
            Assert.Equal((0, Cube.Of(1), Cube.Air), (after[0].Value.Number, after[1].Value.Cube, after[2].Value.Cube));
        }

        public static void IfElseHidesNoFailure(Route route)
        {
            using var world = route.World();
            var choice = IfElse(Var("open"), Fail("jammed"), Done("knock"));
            var closed = world.Run(choice);
            Assert.Equal((1, "knock"), (closed.Index, closed.Value.Text));
            world.Run(Set("open", true));
            Assert.Equal(0, Assert.Fails(Reason.Raised, () => world.Run(choice)).Result.Index);

            var waiting = world.Session.Start(IfElse(Var("open"), Promise()));
            world.Run(Resolve(waiting, 7));
            Assert.Equal(7, world.Await(waiting).Value.Number);
        }

        public static void MissedRoundsAreSkippedOrMadeUpAtOnce(Route route)
        {
            using var world = route.World();
            using var scope = world.Session.CreateScope();
            var period = TimeSpan.FromSeconds(2);
            foreach (var missed in new[] { Missed.Unspecified, Missed.Skip, Missed.Burst })
            {
                // A named repeat is numbered, and so copied, as its tree starts.
                scope.Start(Sequence(Every(period, Forever, Add($"{missed}", 1), missed).Named("clock")).On(Clock.Unscaled));
            }
            var ticker = scope.Start(Ticker(period, Forever, Missed.Burst).On(Clock.Unscaled));
            world.Session.Run(Stall(TimeSpan.FromSeconds(20)));
            world.Step(2);
            Assert.Items("3 1 10", world.Run(WhenAll(Get("Unspecified"), Get("Skip"), Get("Burst"))).Results.Select(result => result.Value));
            Assert.Equal(10, ticker.Progress.Done);
        }
    }
}
