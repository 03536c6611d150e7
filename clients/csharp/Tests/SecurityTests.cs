using System;
using System.Net;
using System.Threading.Tasks;
using Frametide.Testing;
using static Frametide.FrameTask;
#if NET
using System.Net.Security;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
#else
using System.Net.Sockets;
#endif

namespace Frametide.Tests
{
    internal static class SecurityTests
    {
        private const string AdminToken = "admin-0123456789abcdef", PlayerToken = "player-0123456789abcdef";

        public static void TokensGiveRoles(Route route)
        {
            using var server = Servers.Start("--admin-token-file", Servers.NewFile(AdminToken), "--player-token-file", Servers.NewFile(PlayerToken));
            Task Join(string? token) => Session.ConnectAsync(route.To(server), new SessionOptions { Token = token });
            Assert.Ends(EndReason.Unauthenticated, Join(null));
            Assert.Ends(EndReason.Unauthenticated, Join("wrong"));
            Assert.Throws<ArgumentException>(Join("two\r\nlines"));
            using var admin = route.Connect(new SessionOptions { World = "default", Token = $"\uFEFF{AdminToken}\r\n" }, server);
            using var player = route.Connect(new SessionOptions { World = "default", Token = PlayerToken }, server);
            admin.Run(SetTimeScale(2));
            Assert.Fails(Reason.Denied, () => player.Run(SetTimeScale(2)));

            var world = new TestWorld(route.To(server), new SessionOptions { Token = PlayerToken });
            world.Await(world.Join("guest").Start(DelayFrames(3)));
            world.Join("leaker").Start(Promise());
            Assert.Contains("leaker", Assert.Throws<TestWorldException>(world.Dispose).Message);
        }

#if NET
        public static void TlsTrustsOnlyWhatItIsTold(Route route)
        {
            using var key = ECDsa.Create(ECCurve.NamedCurves.nistP256);
            var request = new CertificateRequest("CN=test", key, HashAlgorithmName.SHA256);
            var names = new SubjectAlternativeNameBuilder();
            names.AddIpAddress(IPAddress.Loopback);
            request.CertificateExtensions.Add(names.Build());
            using var certificate = request.CreateSelfSigned(DateTimeOffset.UtcNow.AddHours(-1), DateTimeOffset.UtcNow.AddHours(1));
            using var server = Servers.Start("--tls-cert", Servers.NewFile(certificate.ExportCertificatePem()), "--tls-key", Servers.NewFile(key.ExportPkcs8PrivateKeyPem()),
                "--admin-token-file", Servers.NewFile(AdminToken));
            var options = new SessionOptions { Token = AdminToken };
            Assert.Contains("certificate", Assert.Ends(EndReason.Disconnected, Session.ConnectAsync(route.To(server), options)).Message);

            RemoteCertificateValidationCallback pinned = (_, offered, _, _) => certificate.Equals(offered);
            using var handler = GrpcTransport.CreateHandler();
            handler.SslOptions.RemoteCertificateValidationCallback = pinned;
            options.Transport = route == Route.Grpc ? new GrpcTransport(handler) : new WebSocketTransport(socket => socket.RemoteCertificateValidationCallback = pinned);
            using var session = route.Connect(options, server);
            using (var second = route.Connect(new SessionOptions { Token = AdminToken, Transport = options.Transport, World = session.World }, server))
            {
                second.Start(Hold("second", true));
                session.Run(WaitUntil(Var("second")));
            }
            // On a shared handler, disposing must reset the stream, and leave the connection to the other session.
            session.Run(WaitWhile(Var("second")));

            var rejecting = new WebSocketTransport(socket => socket.RemoteCertificateValidationCallback = (_, _, _, _) => false);
            Assert.Contains("rejected", Assert.Ends(EndReason.Disconnected, Session.ConnectAsync(server.WebSocketAddress, new SessionOptions { Transport = rejecting })).Message);
        }
#else
        public static void ACertificateCallbackThatMonoWouldIgnoreStopsTheConnecting()
        {
            var listener = new TcpListener(IPAddress.Loopback, 0);
            listener.Start();
            var rejecting = new WebSocketTransport(socket => socket.RemoteCertificateValidationCallback = (_, _, _, _) => false);
            var connecting = Session.ConnectAsync($"wss://{listener.LocalEndpoint}", new SessionOptions { Transport = rejecting, Token = PlayerToken });
            Assert.Contains("never calls a RemoteCertificateValidationCallback", Assert.Throws<PlatformNotSupportedException>(connecting).Message);
            Assert.True(!listener.Pending(), "nothing was dialled, so no token has left");
            listener.Stop();
            // Without TLS there is no certificate to check.
            Route.WebSocket.Connect(new SessionOptions { Transport = rejecting }).Dispose();
        }
#endif
    }
}
