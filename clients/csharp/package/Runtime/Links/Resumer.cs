using System;
using System.Diagnostics;
using System.Security.Cryptography;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>Gets a session a new connection, with exponential backoff and jitter. Only the link's reader uses it.</summary>
    internal sealed class Resumer
    {
        private const int FirstWaitMs = 50, LongestWaitMs = 2000;
        private static readonly TimeSpan AttemptTimeout = TimeSpan.FromSeconds(8);

        private readonly Uri _given;
        private readonly ConnectionOptions _options;
        private readonly string _world;
        private readonly TimeSpan _grace;
        private Accepted _last;

        // It outlasts a resume, so that a connection that is accepted and at once lost again causes no busy loop.
        private int _waitMs;

        public Resumer(Uri given, ConnectionOptions options, Accepted joined, TimeSpan grace) =>
            (_given, _options, _last, _world, _grace) = (given, options, joined, joined.Welcome.World, grace);

        /// <summary>Notes that the connection works, so that the first attempt after its loss need not wait.</summary>
        public void ResetBackoff() => _waitMs = 0;

        /// <summary>Tries until a server accepts, or refuses for good, or the grace has run out.</summary>
        public async Task<Accepted> ResumeAsync(ulong received, CancellationToken cancellationToken)
        {
            var away = Stopwatch.StartNew();
            var hello = new Hello { World = _world, Heartbeats = true, Resume = new Resume { Token = _last.Welcome.ResumeToken, Received = received } };
            for (bool atLastServer = true; ; atLastServer = !atLastServer)
            {
                await Task.Delay(NextWait(_grace - away.Elapsed), cancellationToken).ConfigureAwait(false);
                var began = away.Elapsed;
                try
                {
                    // The world's last server may be gone, and then the first address knows what became of the world.
                    _last = await Dialer.DialAsync(atLastServer ? _last.Address : _given, _options, hello, AttemptTimeout, cancellationToken).ConfigureAwait(false);
                    return _last;
                }
                catch (Exception error) when (IsTemporary(error) && !cancellationToken.IsCancellationRequested)
                {
                    // An attempt that timed out because this process was frozen says nothing of the server.
                    bool wasFrozen = away.Elapsed - began > 2 * AttemptTimeout && began < _grace;
                    if (away.Elapsed < _grace || wasFrozen) continue;
                    throw new SessionException(EndReason.ResumeFailed, $"the grace of {_grace.TotalSeconds} s ran out; the last attempt to resume failed with: {error.Message}", error);
                }
            }
        }

        // An error that is no session's comes from GetToken, which may well need the network that is down.
        private static bool IsTemporary(Exception error) => error is not SessionException refusal || refusal.Reason
            is EndReason.Disconnected or EndReason.WorldElsewhere or EndReason.Cluster or EndReason.RateLimited or EndReason.Limit or EndReason.IssuerUnavailable;

        private TimeSpan NextWait(TimeSpan left)
        {
            // Mono seeds Random from the clock, which would give the sessions of one process the same jitter.
            int waitMs = RandomNumberGenerator.GetInt32(_waitMs / 2, _waitMs + 1);
            _waitMs = Math.Clamp(2 * _waitMs, FirstWaitMs, LongestWaitMs);
            return TimeSpan.FromMilliseconds(Math.Clamp(left.TotalMilliseconds, 0, waitMs));
        }
    }
}
