using System;
using System.Linq;
using static Frametide.FrameTask;
#if NET
using System.Text.Json;
#endif

namespace Frametide.Tests
{
    internal static class PlainValueTests
    {
        private const long Id = 76561198000000001;

        public static void AFloatEndsInTheFrameThatWasMeant()
        {
            foreach (int rate in new[] { 30, 60, 144 })
            {
                for (int frames = 1; frames < 3600 * rate; frames += 1 + frames / 500)
                {
                    // A clock has reached a deadline once it is within a microsecond.
                    double seconds = Wire.Duration.SecondsOf(WaitForSeconds(frames / (float)rate).Spec.Delay);
                    Assert.Equal((rate, frames), (rate, (int)Math.Ceiling((seconds - 1e-6) * rate)));
                }
            }
            Assert.Equal((WaitForSeconds(33.4), WaitForSeconds(1234567.0)), (WaitForSeconds(33.4f), WaitForSeconds(1234567f)));
            Assert.Equal((SetTimeScale(0.7), HoldTimeScale(0.1, "s")), (SetTimeScale(0.7f), HoldTimeScale(0.1f, "s")));
            Assert.True(Numbers.Scale(5 / 6f) >= 5 / 6.0, "a computed scale is not slower than was meant");
            Assert.Throws<ArgumentOutOfRangeException>(() => WaitForSeconds(float.NaN));
        }

        public static void ASecondTestIsRefused()
        {
            Assert.Contains("Check(Var(\"hp\").AtMost(high))", Assert.Throws<InvalidOperationException>(() => Var("hp").AtLeast(20).AtMost(30)).Message);
            Assert.Throws<InvalidOperationException>(() => Var("hp").EqualTo(Value.None).Not().EqualTo(2));
            Assert.Throws<InvalidOperationException>(() => Var("hp").AtLeast(2).AtLeast(1));
            Assert.Equal(Var("hp").AtLeast(2), Var("hp").AtLeast(1).AtLeast(2));
            Assert.Throws<InvalidOperationException>(() => Fill.At(default, Cube.Air).Expect(Cube.Of(1)).Expect(Cube.Of(2)));
        }

        public static void ALargeIntegerIsNeverRounded()
        {
            var uses = new Action[] { () => Add("n", Id), () => Add("n", (ulong)Id), () => Var("n").AtLeast(-Id), () => Var("n").AtMost((ulong)Id), () => Done(new JsonList { Id }) };
            foreach (var use in uses) Assert.Contains("as text", Assert.Throws<ArgumentOutOfRangeException>(use).Message);
            Assert.Equal((Add("n", 1e18), Var("n").AtMost((double)long.MaxValue)), (Add("n", 1_000_000_000_000_000_000), Var("n").AtMost(long.MaxValue)));
        }

        public static void ARefusalSaysHowMuchFits()
        {
            using var world = Route.WebSocket.World();
            string Refusal(FrameTask task) => world.Session.Start(task).Result!.Error!.Message;
            var fills = Enumerable.Repeat(Fill.Box(new Int3(1, 0, 0), new Int3(2, 0, 0), Cube.Of(1)), 22_000).ToArray();
            Assert.Contains("; the first 21844 of its 22000 fills fit", Refusal(Edit(fills)));
            var writes = Enumerable.Repeat(Set("x", new byte[50_000]), 30).ToArray();
            Assert.Contains("; the first 20 of its 30 tasks fit", Refusal(IfElse(Var("x"), Sequence(writes), Done())));
            world.Run(Sequence(writes[..20]));
            Assert.True(!Refusal(Sequence(Done(new byte[2 << 20]), Done())).Contains("the first"), "no shorter list fits");
        }

        public static void TasksCompareAndPrint()
        {
            static FrameTask Make(double seconds) => Sequence(WaitForSeconds(seconds).At(Timing.LastUpdate), Promise(), Check(Var("hp").AtMost(0))).Named("fuse");
            Assert.Equal(2, new[] { Make(1.5), Make(1.5), Make(2) }.Distinct().Count());
            Assert.Equal("{'name':'fuse','sequence':{'tasks':[{'timing':'TIMING_LAST_UPDATE','delay':'1.5s'},{'promise':{}},{'check':{'variable':'hp','at_most':0}}]}}",
                Make(1.5).ToString().Replace('"', '\''));
            var huge = Enumerable.Range(0, 100).Aggregate(Done(), (below, _) => WhenAll(below, below));
            Assert.Contains("too large", new[] { huge, huge }.Distinct().Single().ToString());
        }

        public static void ResultsCompareAndPrint(Route route)
        {
            using var world = route.World();
            Result Run(Value value) => world.Run(WhenEach(Done(value), Fail("no").Named("b")));
            Assert.Equal(2, new[] { Run(1), Run(1), Run(2) }.Distinct().Count());
            Assert.Equal("task succeeded: [task succeeded: 1, task \"b\" failed (Raised): no]", Run(1).ToString());
#if NET
            var task = WhenAllSettled(Done(new JsonMap { ["a"] = 1 }), Fail("no"), GetMaterials(), Inspect(""));
            Assert.Equal($"[{task}]", JsonSerializer.Serialize(new[] { task }));
            string json = JsonSerializer.Serialize(world.Run(task));
            Assert.Contains("\"Value\":{\"a\":1}", json);
            Assert.Contains("\"Error\":\"task failed (Raised): no\"", json);
            var values = new Value[] { Value.None, true, 1.5, "a", new JsonList { 1 } };
            Assert.Equal("[null,true,1.5,\"a\",[1]]", JsonSerializer.Serialize(values));
            Assert.True(JsonSerializer.Deserialize<Value[]>(JsonSerializer.Serialize(values))!.SequenceEqual(values), "the same values");
#endif
        }
    }
}
