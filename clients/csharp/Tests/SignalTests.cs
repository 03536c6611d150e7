using System;
using System.Collections.Generic;
using System.Linq;
using Frametide.Testing;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    internal static class SignalTests
    {
        public static void EachSignalComesOnceAndInOrder(Route route)
        {
            using var world = route.World();
            var guest = world.Join("guest");
            world.Run(Emit("chat/a", "too early"));
            var (chat, heard) = (world.Await(guest.ListenAsync("chat/")), new List<ReceivedSignal>());
            var loop = chat.ToListAsync(heard);
            world.Run(Sequence(Emit("chat/a", 1), Emit("chat/a", 1), Emit("other"), NextFrame(), NextFrame(), Emit("chat/b", new JsonList { 2 })));
            Assert.Items("(1, chat/a, 1) (1, chat/a, 1) (2, chat/b, [2])", heard.Select(signal => (signal.Frame, signal.Topic, signal.Value)));
            Assert.Equal(world.Session.OwnerId, heard[0].Sender.OwnerId);
            chat.Dispose();
            Assert.Throws<OperationCanceledException>(() => world.Await(loop));
            Assert.Fails(Reason.Invalid, () => world.Await(guest.ListenAsync("")));
        }

        public static void ListensAreTasks(Route route)
        {
            using var world = route.World();
            var tree = world.Session.Start(WhenAny(IfElse(Var("muted"), null, Listen("chat").Named("ear")), NextSignal("over")));
            var heard = tree.Signals().ToListAsync();
            world.Run(Sequence(Emit("chat", "hi"), DelayFrames(2), Emit("over", 7)));
            Assert.Equal(7, world.Await(tree).Value.Number);
            Assert.Items("(ear, hi)", world.Await(heard).Select(signal => (signal.Name, signal.Value)));
        }

        public static void AReaderThatFallsBehindFailsWithLimitAndSeesNoGap(Route route)
        {
            using var world = new TestWorld(route.Address, new SessionOptions { BacklogBytes = 10_000 });
            var (chat, heard) = (world.Await(world.Session.ListenAsync("chat")), new List<ReceivedSignal>());
            world.Run(Sequence(Enumerable.Range(0, 100).Select(i => Emit("chat", i)).Append(NextFrame())));
            Assert.Contains("BacklogBytes", Assert.Fails(Reason.Limit, () => world.Await(chat.ToListAsync(heard))).Message);
            Assert.True(heard.Count is > 10 and < 100, $"some came first, and not {heard.Count}");
            Assert.Items(string.Join(" ", Enumerable.Range(0, heard.Count)), heard.Select(signal => signal.Value));
        }
    }
}
