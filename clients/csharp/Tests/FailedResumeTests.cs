using System;
using System.Threading.Tasks;
using Frametide.Testing;
using Frametide.Wire;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    internal static class FailedResumeTests
    {
        public static void AWrongOrSpentTokenIsRefused(Route route)
        {
            using var proxy = new Proxy(route);
            byte[]? firstToken = null;
            using var spent = proxy.Connect(new SessionOptions { Transport = Changing(route, resume => resume.Token = firstToken ??= resume.Token) });
            using var wrong = proxy.Connect(new SessionOptions { Transport = Changing(route, resume => resume.Token[^1] ^= 1) });
            proxy.Do("cut");
            Ends(wrong, EndReason.ResumeFailed, "token");
            spent.Run(Done());
            proxy.Do("cut");
            Ends(spent, EndReason.ResumeFailed, "spent");
        }

        public static void AnotherPlayerIsDenied(Route route)
        {
            var server = Servers.Secured;
            using var world = new TestWorld(route.To(server), new SessionOptions { Create = new WorldConfig { Players = new PlayerRules() } });
            using var proxy = new Proxy(route, server);
            int asked = 0;
            using var session = proxy.Connect(new SessionOptions { World = world.Session.World, GetToken = _ => Task.FromResult(server.SignToken(asked++ == 0 ? "ann" : "bob")) });
            proxy.Do("cut");
            Ends(session, EndReason.Denied, "another");
        }

        [Waits]
        public static void AGraceRunsOutOnEitherSide(Route route)
        {
            using var proxy = new Proxy(route);
            using var home = route.Connect();
            var grace = TimeSpan.FromMilliseconds(300);
            using var unheard = proxy.Connect(new SessionOptions { Grace = grace });
            Assert.Equal(grace, unheard.Grace);
            proxy.GoDown();
            Ends(unheard, EndReason.ResumeFailed, "grace of 0.3 s ran out");

            using var late = route.Connect(new SessionOptions { World = home.World, Grace = grace });
            late.Forget(Hold("late", true));
            late.Run(Done());
            late.Cut(home.RunAsync(WaitWhile(Var("late"))));
            home.PumpWhile(() => home.Run(Get("late")).Value.Flag);
            home.Run(NextFrame());
            Ends(late, EndReason.ResumeFailed, "grace");
        }

        [Waits]
        public static void AFullOutboxAndARestartAreNamed(Route route)
        {
            using var server = Servers.Start("--max-outbox-bytes=262144", "--max-stall-seconds=1");
            using var proxy = new Proxy(route, server);
            using var home = route.Connect(server: server);
            using var flooded = proxy.Connect(new SessionOptions { World = home.World });
            flooded.Forget(Hold("flooded", true));
            for (int i = 0; i < 20; i++) flooded.Start(Sequence(WaitUntil(Var("go")), Done(new byte[60_000])));
            flooded.Run(Done());
            proxy.GoDown();
            home.Run(Sequence(Set("go", true), WaitWhile(Var("flooded"))));
            proxy.Do("accept");
            Ends(flooded, EndReason.ResumeFailed, "outbox");

            using var orphan = proxy.Connect(new SessionOptions { World = "default" });
            proxy.Do("target " + new Uri(route.Address).Authority);
            server.Dispose();
            Ends(orphan, EndReason.ResumeFailed, "restarted");
        }

        public static void ATokenThatNeverComesEndsTheConnecting(Route route)
        {
            var options = new SessionOptions { GetToken = _ => new TaskCompletionSource<string>().Task, ConnectTimeout = TimeSpan.FromMilliseconds(50) };
            Assert.Contains("GetToken did not answer", Assert.Ends(EndReason.Disconnected, Session.ConnectAsync(route.Address, options)).Message);
            Assert.Throws<ArgumentOutOfRangeException>(Session.ConnectAsync(route.Address, new SessionOptions { Grace = TimeSpan.FromSeconds(-1) }));
        }

        private static void Ends(Session session, EndReason reason, string cause)
        {
            var error = Assert.Throws<SessionException>(() => session.Run(Promise()));
            Assert.Contains(cause, error.Message);
            Assert.Equal((reason, SessionStatus.Closed), (error.Reason, session.State));
        }

        private static Meddler Changing(Route route, Action<Resume> change) => new(route, request =>
        {
            if (request.Hello?.Resume is { } resume) change(resume);
        });
    }
}
