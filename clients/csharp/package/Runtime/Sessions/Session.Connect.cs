using System;
using System.IO;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Wire;

namespace Frametide
{
    public sealed partial class Session
    {
        /// <summary>Whether a stream of an asset is a task of this session, and not a session of its own.</summary>
        internal bool RunsAssetStreams => IsManual || Player.Length != 0;

        /// <summary>Joins a world. If another server of a cluster runs it, goes there with the same options.</summary>
        /// <param name="address">
        /// For gRPC, "127.0.0.1:7700" or "https://host:7700". For WebSocket, "ws://127.0.0.1:7701" or "wss://host:7701".
        /// </param>
        /// <param name="options">Which world, and how. By default the world "default".</param>
        /// <param name="cancellationToken">Bounds only the connecting.</param>
        /// <exception cref="SessionException">The server cannot be reached, or refuses.</exception>
        public static Task<Session> ConnectAsync(string address, SessionOptions? options = null, CancellationToken cancellationToken = default) =>
            HandOver(FindAndJoinAsync(address, options, cancellationToken));

        /// <summary>Dials only once the result is awaited. A first turn cannot follow code that finds its session ready, and takes the patience.</summary>
        internal static Task<Session> ConnectOnceAwaitedAsync(string address, SessionOptions options, Task awaited) =>
            HandOver(awaited.ContinueWith(_ => FindAndJoinAsync(address, options, CancellationToken.None), TaskScheduler.Default).Unwrap());

        private static Task<Session> HandOver(Task<Session> joining)
        {
            // The caller resumes inside SetResult, where a participant's first turn can follow it.
            var handOver = new TaskCompletionSource<Task<Session>>();
            var connected = handOver.Task.Unwrap();
            joining.ContinueWith(joined =>
            {
                if (joined.IsCompletedSuccessfully) joined.Result.Greet(() => handOver.SetResult(joined));
                else handOver.SetResult(joined);
            }, CancellationToken.None, TaskContinuationOptions.ExecuteSynchronously, TaskScheduler.Default);
            return connected;
        }

        /// <summary>
        /// Opens a file of the server's asset folder, from an offset on. It returns once the file's size is known, which takes a frame.
        /// Dispose the stream. It ends with the session too.
        /// </summary>
        /// <remarks>
        /// In a real-time world the stream is a session of its own. So it needs no pump, any thread may read it, and the server stays one
        /// window ahead of it without holding up anything else. In a manual world, and for a signed player, who may have only one
        /// session, it is a task of this session. It then opens once the whole file has come, so that must fit in <see cref="SessionOptions.BacklogBytes"/>.
        /// </remarks>
        public async Task<Stream> OpenAssetAsync(string path, long offset = 0, CancellationToken cancellationToken = default)
        {
            var load = FrameTask.LoadAsset(path, offset);
            var owner = this;
            if (!RunsAssetStreams && !_stopped.IsCancellationRequested)
            {
                var options = _options.Copy();
                (options.World, options.Create, options.From, options.AutoPump) = (World, null, null, true);
                owner = await ConnectAsync(_link.Address.AbsoluteUri, options, cancellationToken).ConfigureAwait(false);
            }
            var link = owner == this ? default : _stopped.Token.Register(() =>
            {
                owner.Leave(_cause!);
                owner.Stop(_cause!);
            });
            var stream = new AssetStream(owner, load, offset, onClose: () =>
            {
                link.Dispose();
                if (owner != this) _ = owner.CloseAsync();
            });
            return await stream.OpenAsync(cancellationToken).ConfigureAwait(KeepsContext);
        }

        private static async Task<Session> FindAndJoinAsync(string address, SessionOptions? options, CancellationToken cancellationToken)
        {
            var target = Addresses.Parse(address);
            options = options?.Copy() ?? new SessionOptions();
            Require.Positive(options.BacklogBytes, nameof(options.BacklogBytes));
            if (options.FromRecording != null && !string.IsNullOrEmpty(options.From))
            {
                throw new ArgumentException($"{nameof(options.From)} and {nameof(options.FromRecording)} are both set; give one of them", nameof(options));
            }
            var hello = new Hello
            {
                World = options.World ?? "",
                Create = options.Create?.Encode(),
                From = options.From ?? "",
                FromRecording = options.FromRecording?.Encode(),
                TakesTurns = options.TakesTurns,
                ClientName = options.ClientName ?? "",
                WindowBytes = (uint)Require.Positive(options.WindowBytes, nameof(options.WindowBytes)),
                Grace = Require.NotNegative(options.Grace.Ticks, nameof(options.Grace)) == 0 ? null : Duration.Of(options.Grace),
                Heartbeats = true,
            };
            var joined = await Dialer.DialAsync(target, options, hello, options.ConnectTimeout, cancellationToken).ConfigureAwait(false);
            if (options.FromRecording != null && !RecordedFrame.IsKnownTo(joined.Welcome))
            {
                joined.Connection.Dispose();
                throw new SessionException(EndReason.WrongState, "the server is too old to start a world from a recording; upgrade it");
            }
            // The session keeps these options for the sessions of its asset streams.
            options.FromRecording = null;
            return new Session(target, options, joined);
        }
    }
}
