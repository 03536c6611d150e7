using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Testing;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    internal static class CallTests
    {
        public static void AHandlerReturnsOrThrowsInNoFrames(Route route)
        {
            using var world = route.World();
            var player = world.Join("player");
            Assert.Fails(Reason.Unavailable, () => world.Run(Call("double")));
            using var serve = world.Await(world.Session.ServeAsync("double", (value, sender) =>
                value.IsNone ? throw new ArgumentException("give a number") : new JsonList { 2 * value.Number, sender.OwnerId, sender.Admin }));
            Assert.Contains("(Raised): give a number", Assert.Fails(Reason.Raised, () => world.Await(player.Start(Call("double")))).Message);
            for (int i = 0; i < 50; i++) Assert.Equal($"[{2 * i},{player.OwnerId},true]", world.Await(player.Start(Call("double", i))).Value.Json);
            Assert.Equal(0, world.Frame);
        }

        public static void HandlersStartInOrderInThePumpAndOverlap(Route route)
        {
            using var world = route.World();
            var (log, thread) = (new List<string>(), Environment.CurrentManagedThreadId);
            void Note(string what) => log.Add(Environment.CurrentManagedThreadId == thread ? what : "off the pump");
            world.Serve("wait", async (frames, _, token) =>
            {
                Note($"+{frames}");
                await world.Session.RunAsync(DelayFrames((int)frames.Number), token);
                Note($"-{frames}");
                return frames;
            });
            var all = world.Run(WhenAll(Call("wait", 3), Call("wait", 1), Call("wait", 2)));
            Assert.Items("+3 +1 +2 -1 -2 -3", log);
            Assert.Items("3 1 2", all.Results.Select(result => result.Value));
            Assert.Equal(3, all.Frame);
        }

        public static void AHandlerIsCancelledWhenItsCallerGoes(Route route)
        {
            using var world = route.World();
            var tokens = new List<CancellationToken>();
            world.Serve("hang", Hanging(tokens));
            var guest = world.Join("guest");
            var cancelled = world.Session.Start(Call("hang"));
            world.Session.Start(Call("hang").Timeout(TimeSpan.FromSeconds(0.1)));
            world.Step(0);
            guest.Start(Call("hang"));
            void Expect(string want, int frames)
            {
                world.Step(frames);
                Assert.Items(want, tokens.Select(token => token.IsCancellationRequested));
            }
            Expect("False False False", 0);
            cancelled.Cancel();
            Expect("True False False", 5);
            Expect("True True False", 1);
            guest.Dispose();
            Expect("True True True", 0);
        }

        public static void HoweverAServeEndsItsHandlersAreCancelled(Route route)
        {
            var endings = new Action<Scope, ServedMethod, CancellationTokenSource>[]
            {
                (_, serve, _) => serve.Dispose(),
                (_, serve, _) => serve.Handle.Cancel(),
                (_, _, source) => source.Cancel(),
                (scope, _, _) => scope.Dispose(),
                (scope, _, _) => scope.Session.Dispose(),
            };
            using var world = route.World();
            foreach (var end in endings)
            {
                using var source = new CancellationTokenSource();
                var (scope, tokens) = (world.Join("referee").CreateScope(), new List<CancellationToken>());
                var serve = world.Await(scope.ServeAsync("hang", Hanging(tokens), source.Token));
                var call = world.Session.Start(Call("hang"));
                world.Step(0);
                end(scope, serve, source);
                Assert.Fails(Reason.Unavailable, () => world.Await(call, maxFrames: 0));
                Assert.Equal((true, true), (tokens.Single().IsCancellationRequested, serve.Handle.IsCompleted));
            }
        }

        public static void ALateReplyIsNoError(Route route)
        {
            var errors = new List<Exception>();
            using var world = new TestWorld(route.Address, new SessionOptions { OnError = errors.Add });
            int calls = 0;
            world.Serve("late", (_, _) => ++calls == 1 ? 1 : throw new InvalidOperationException("late"));
            var calling = new[] { world.Session.Start(Call("late")), world.Session.Start(Call("late")) };
            // The referee is not pumped until both calls are delivered and cancelled.
            world.Session.Run(CancelAll());
            world.Step(0);
            Assert.Equal((2, 0), (calls, errors.Count));
            Assert.Items("Requested Requested", calling.Select(call => call.Result!.Reason));
        }

        public static void WhatCannotBeSentStillAnswersTheCaller(Route route)
        {
            using var world = route.World();
            int limit = (int)world.Session.ServerLimits["max-value-bytes"];
            string Failure(CallHandler handler)
            {
                using var serve = world.Serve("odd", handler);
                return Assert.Fails(Reason.Raised, () => world.Run(Call("odd"), maxFrames: 0)).Result.Message;
            }
            string Returning(Value value) => Failure((_, _, _) => Task.FromResult(value));
            Assert.Contains("max-value-bytes", Returning(new byte[limit + 1]));
            Assert.Contains("max-request-bytes", Returning(new byte[2 << 20]));
            Assert.Contains("surrogate", Returning("\ud800"));
            Assert.Contains("could not be sent: reply.value", Returning(double.NaN));
            Assert.Contains("null", Failure((_, _, _) => null!));
            Assert.Contains("cancel", Failure((_, _, _) => Task.FromCanceled<Value>(new CancellationToken(true))));
            Assert.Equal("a\uFFFD", Failure((_, _, _) => throw new InvalidOperationException("a\ud800")));
            Assert.Equal(new string('€', limit / 3), Failure((_, _, _) => throw new InvalidOperationException(new string('€', limit))));
        }

        public static void ARefusedServeThrows(Route route)
        {
            const string AdminToken = "admin-0123456789abcdef", PlayerToken = "player-0123456789abcdef";
            using var server = Servers.Start("--admin-token-file", Servers.NewFile(AdminToken), "--player-token-file", Servers.NewFile(PlayerToken));
            using var admin = route.Connect(new SessionOptions { World = "default", Token = AdminToken, AutoPump = true }, server);
            using var player = route.Connect(new SessionOptions { World = "default", Token = PlayerToken }, server);
            Assert.Fails(Reason.Denied, () => player.PumpUntil(player.ServeAsync("who", (_, _) => 1)));
            Assert.Fails(Reason.Invalid, () => admin.ServeAsync("", (_, _) => 1).GetAwaiter().GetResult());
            Assert.Throws<OperationCanceledException>(admin.ServeAsync("who", (_, _) => 1, new CancellationToken(true)));
            using var serve = admin.ServeAsync("who", (_, sender) => sender.Admin).Result;
            Assert.Equal<Value>(false, player.Run(Call("who")).Value);
        }

        public static void ABurstPastTheServersWindowIsAllAnswered(Route route)
        {
            using var referee = route.Connect(new SessionOptions { AutoPump = true });
            using var player = route.Connect(new SessionOptions { World = referee.World });
            var started = new List<int>();
            using var serve = referee.ServeAsync("echo", async (value, _, _) =>
            {
                started.Add((int)value.Number);
                await Task.Yield();
                return value;
            }).Result;
            var numbers = Enumerable.Range(0, 3000).ToArray();
            var results = player.PumpUntil(Task.WhenAll(numbers.Select(i => player.RunAsync(Call("echo", i)))));
            Assert.True(results.Select(result => (int)result.Value.Number).SequenceEqual(numbers), "each call has its own answer");
            Assert.True(started.SequenceEqual(numbers), "they started in order");
        }

        public static void AStandInAnswersInTheFrameOfTheCall(Route route)
        {
            using var world = route.World();
            using var real = world.Await(world.Session.ServeAsync("dig", (_, _) => "real"));
            var standIn = world.Serve("dig", (_, _) => "stand-in");
            var result = world.Run(Sequence(DelayFrames(5), Call("dig")));
            Assert.Equal(("stand-in", 5), (result.Value.Text, result.Frame));
            Assert.Equal(216_005, world.Run(WaitForSeconds(3600)).Frame);

            world.Session.Forget(Sequence(DelayFrames(2), Call("dig"), Set("dug", true)));
            Assert.Equal(216_008, world.Run(WaitUntil(Var("dug")), maxFrames: 9).Frame);
            standIn.Dispose();
            world.Step(0);
            Assert.Equal("real", world.Run(Call("dig")).Value.Text);
        }

        private static CallHandler Hanging(List<CancellationToken> tokens) => (_, _, token) =>
        {
            tokens.Add(token);
            return new TaskCompletionSource<Value>().Task;
        };
    }
}
