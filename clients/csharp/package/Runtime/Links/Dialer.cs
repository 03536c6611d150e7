using System;
using System.Collections.Generic;
using System.IO;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>A connection that a server has welcomed.</summary>
    internal sealed class Accepted
    {
        public Accepted(Uri address, IConnection connection, SessionResponse first) =>
            (Address, Connection, First, Welcome) = (address, connection, first, first.Welcome!);

        /// <summary>After any redirects.</summary>
        public Uri Address { get; }

        public IConnection Connection { get; }

        public SessionResponse First { get; }

        public Welcome Welcome { get; }
    }

    /// <summary>Opens a connection, sends a Hello and follows redirects: for a join and for a resume alike.</summary>
    internal static class Dialer
    {
        private const int MaxRedirects = 4;

        public static async Task<Accepted> DialAsync(Uri target, ConnectionOptions options, Hello hello, TimeSpan timeout, CancellationToken cancellationToken)
        {
            using var deadline = CancellationTokenSource.CreateLinkedTokenSource(cancellationToken);
            deadline.CancelAfter(timeout);
            for (int redirects = 0; ; redirects++)
            {
                cancellationToken.ThrowIfCancellationRequested();
                try
                {
                    return await GreetAsync(target, options, hello, deadline.Token).ConfigureAwait(false);
                }
                catch (Exception error) when (deadline.IsCancellationRequested && error is SessionException or OperationCanceledException)
                {
                    cancellationToken.ThrowIfCancellationRequested();
                    string late = error is SessionException ? target.Authority : nameof(options.GetToken);
                    throw new SessionException(EndReason.Disconnected, $"{late} did not answer within {timeout.TotalSeconds} s");
                }
                catch (SessionException refusal) when (redirects < MaxRedirects && Addresses.Redirect(target, refusal) is { } next)
                {
                    target = next;
                    if (refusal.Metadata.GetValueOrDefault("world") is { Length: > 0 } world) hello.World = world;
                }
            }
        }

        public static async Task<Exception?> TrySendAsync(IConnection connection, ReadOnlyMemory<byte> request)
        {
            try
            {
                await connection.SendAsync(request).ConfigureAwait(false);
                return null;
            }
            catch (Exception error)
            {
                return error;
            }
        }

        private static async Task<Accepted> GreetAsync(Uri address, ConnectionOptions options, Hello hello, CancellationToken cancellationToken)
        {
            string? token = await options.TokenForAsync(address, cancellationToken).ConfigureAwait(false);
            var request = ProtoWriter.Encode(new SessionRequest { Hello = hello });
            var transport = options.Transport ?? (Addresses.IsWebSocket(address) ? new WebSocketTransport() : (ITransport)new GrpcTransport());
            IConnection? connection = null;
            try
            {
                connection = await transport.ConnectAsync(address, token, cancellationToken).ConfigureAwait(false);
                SessionResponse first;
                using (cancellationToken.Register(connection.Dispose))
                {
                    // If sending fails, receiving says why.
                    await TrySendAsync(connection, request).ConfigureAwait(false);
                    first = await ReceiveWelcomeAsync(connection).ConfigureAwait(false);
                }
                cancellationToken.ThrowIfCancellationRequested();
                return new Accepted(address, connection, first);
            }
            catch (Exception error) when (connection != null || error is not (ArgumentException or PlatformNotSupportedException))
            {
                connection?.Dispose();
                // A resume goes to a port that has worked.
                throw SessionException.Of(error, address, hello.Resume != null ? "" : Addresses.PortHint(address));
            }
        }

        private static async Task<SessionResponse> ReceiveWelcomeAsync(IConnection connection)
        {
            while (true)
            {
                var message = await connection.ReceiveAsync().ConfigureAwait(false) ?? throw SessionException.Ended();
                var response = ProtoReader.Decode(message, new SessionResponse());
                if (response.End != null) throw SessionException.Of(response.End);
                if (response.Welcome != null) return response;
                // Only a heartbeat may come first.
                if (response.Sequence != 0) throw new InvalidDataException("the server sent no welcome");
            }
        }
    }
}
