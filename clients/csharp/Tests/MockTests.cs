using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Wire;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    /// <summary>What one real server cannot show. The mock answers for every host whose name ends in .invalid, and dials none of them.</summary>
    internal static class MockTests
    {
        public static void ARedirectIsFollowedWithItsWorldAndTheToken(Route route)
        {
            using var home = route.Connect();
            using var mock = new Mock(route, new Uri(route.Address).Authority, home.World);
            using var session = mock.Connect(new SessionOptions { Token = "secret", AllowPlaintextToken = true }).Result;
            Assert.Equal(home.World, session.World);
            Assert.Items("secret secret", mock.Tokens);
        }

        public static void ALoopOfRedirectsEnds(Route route)
        {
            using var mock = new Mock(route, "again.invalid:1");
            Assert.Ends(EndReason.WorldElsewhere, mock.Connect(new SessionOptions()));
            Assert.Equal(5, mock.Tokens.Count);
        }

        public static void OnlyAHostAndPortIsFollowed(Route route)
        {
            foreach (string target in new[] { "", "a.invalid", "http://a.invalid:1", "user@a.invalid:1", "a.invalid:1/x", "a.invalid/x:1", "unix:/x.invalid", "a.invalid:0" })
            {
                using var mock = new Mock(route, target);
                Assert.Ends(EndReason.WorldElsewhere, mock.Connect(new SessionOptions()));
                Assert.Equal(1, mock.Tokens.Count);
            }
        }

        public static void NoTokenLeavesLoopbackInPlaintext(Route route)
        {
            using var mock = new Mock(route, "far.invalid:1");
            Assert.Throws<ArgumentException>(mock.Connect(new SessionOptions { Token = "secret" }));
            Assert.Equal(0, mock.Tokens.Count);
            Assert.Contains("far.invalid", Assert.Throws<ArgumentException>(mock.Connect(new SessionOptions { Token = "secret" }, "localhost:1")).Message);
            Assert.Equal(1, mock.Tokens.Count);
        }

        public static void AServerThatIgnoresPingsAndLeavesStillGetsAllThatWasStarted(Route route)
        {
            using var home = route.Connect();
            bool answered = false;
            var old = new Meddler(route, request => (request.Leave, request.Ping) = (false, 0), response =>
            {
                response.Welcome?.Limits.Remove("max-grace-seconds");
                answered |= response.Events.Count != 0;
            });
            using var session = route.Connect(new SessionOptions { World = home.World, Transport = old });
            Assert.Ends(EndReason.WrongState, session.PingAsync());
            session.Forget(Add("sum", 1));
            session.Dispose();
            Assert.True(answered, "the close asks for an answer that such a server gives");
            Assert.Equal(1, home.Run(Get("sum")).Value.Number);
        }

        [Waits]
        public static void AServerThatReadsNothingFillsTheOutboxAndNoMore()
        {
            var server = new Scripted(new SessionResponse(), new SessionResponse { Sequence = 1, Welcome = new Welcome() });
            using var session = Session.ConnectAsync("mock.invalid:1", new SessionOptions { Transport = server, BacklogBytes = 100_000 }).Result;
            var refused = Enumerable.Range(0, 300).Select(_ => session.Start(Done(new byte[1000]))).Where(handle => handle.IsCompleted).ToArray();
            Assert.True(refused.Length is > 90 and <= 202, $"those past the bound fail, and not {refused.Length}");
            Assert.Contains("BacklogBytes", refused[0].Result!.Error!.Message);
        }

        internal sealed class Mock : HttpMessageHandler, ITransport
        {
            private readonly Route _route;
            private readonly ErrorInfo _info = new() { Domain = "frametide", Reason = "WORLD_ELSEWHERE" };

            public Mock(Route route, string target, string world = "")
            {
                _route = route;
                RedirectTo(target);
                _info.Metadata[route == Route.Grpc ? "http_address" : "address"] = "other-port.invalid:1";
                _info.Metadata["world"] = world;
            }

            public List<string?> Tokens { get; } = new();

            public void RedirectTo(string target) => _info.Metadata[_route == Route.Grpc ? "address" : "http_address"] = target;

            public Task<Session> Connect(SessionOptions options, string first = "first.invalid:1")
            {
                options.Transport = this;
                return Session.ConnectAsync($"{new Uri(_route.Address).Scheme}://{first}", options);
            }

            public Task<IConnection> ConnectAsync(Uri address, string? token, CancellationToken cancellationToken)
            {
                Tokens.Add(token);
                if (address.Host == "127.0.0.1") return _route.Transport.ConnectAsync(address, token, cancellationToken);
                if (_route == Route.Grpc) return new GrpcTransport(this).ConnectAsync(address, token, cancellationToken);
                var end = new SessionEnd { Code = 14, Reason = _info.Reason };
                foreach (var entry in _info.Metadata) end.Metadata.Add(entry.Key, entry.Value);
                return Task.FromResult<IConnection>(new Scripted(new SessionResponse { End = end }));
            }

            protected override Task<HttpResponseMessage> SendAsync(HttpRequestMessage request, CancellationToken cancellationToken)
            {
                var detail = new Any { TypeUrl = "type.googleapis.com/google.rpc.ErrorInfo", Value = ProtoWriter.Encode(_info).ToArray() };
                var response = new HttpResponseMessage(HttpStatusCode.OK);
                response.Headers.Add("grpc-status", "14");
                response.Headers.Add("grpc-status-details-bin", Convert.ToBase64String(ProtoWriter.Encode(new Status { Details = new[] { detail } }).Span).TrimEnd('='));
                return Task.FromResult(response);
            }
        }

        /// <summary>Takes one request, gives its responses, and then does nothing until it is disposed.</summary>
        private sealed class Scripted : ITransport, IConnection
        {
            private readonly Queue<SessionResponse> _responses;
            private readonly TaskCompletionSource<ReadOnlyMemory<byte>?> _closed = new();
            private int _requests;

            public Scripted(params SessionResponse[] responses) => _responses = new(responses);

            public Task<IConnection> ConnectAsync(Uri address, string? token, CancellationToken cancellationToken) => Task.FromResult<IConnection>(this);

            public Task SendAsync(ReadOnlyMemory<byte> message) => _requests++ == 0 ? Task.CompletedTask : _closed.Task;

            public Task<ReadOnlyMemory<byte>?> ReceiveAsync() =>
                _responses.TryDequeue(out var next) ? Task.FromResult<ReadOnlyMemory<byte>?>(ProtoWriter.Encode(next)) : _closed.Task;

            public void Dispose() => _closed.TrySetCanceled();
        }
    }
}
