using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Security.Cryptography;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>
    /// Manages the worlds of a server, over gRPC only. It needs no pump. A call that is refused or cannot reach the server throws a
    /// <see cref="SessionException"/>.
    /// </summary>
    public sealed class Admin
    {
        private const int PieceBytes = 32 << 10;

        private readonly Uri _address;
        private readonly ConnectionOptions _options;
        private readonly GrpcTransport _transport;

        /// <summary>Makes one for an address such as "127.0.0.1:7700". Each call connects, unless the transport has a handler to share.</summary>
        public Admin(string address, ConnectionOptions? options = null)
        {
            _address = Addresses.Parse(address);
            _options = options?.Clone() ?? new ConnectionOptions();
            _options.Checked(_options.Token, _address);
            _transport = (options?.Transport ?? new GrpcTransport()) as GrpcTransport ?? throw new ArgumentException("an Admin needs a GrpcTransport", nameof(options));
        }

        /// <summary>Makes a world that stays when it has no sessions.</summary>
        public Task<Report> CreateWorldAsync(string world, WorldConfig? config = null, CancellationToken cancellationToken = default) =>
            CreateWorldFromAsync(world, "", config, cancellationToken);

        /// <summary>Like <see cref="CreateWorldAsync"/>, but it starts as a copy of another world's clocks, variables and cubes.</summary>
        public async Task<Report> CreateWorldFromAsync(string world, string from, WorldConfig? config = null, CancellationToken cancellationToken = default)
        {
            var request = new CreateWorldRequest { World = Name(world), From = Require.NotNull(from, nameof(from)), Config = config?.Encode() };
            return new Report((await CallAsync("CreateWorld", request, new CreateWorldResponse(), cancellationToken).ConfigureAwait(false)).Report);
        }

        /// <summary>Reports on every world, without its owners.</summary>
        public async Task<WorldList> ListWorldsAsync(CancellationToken cancellationToken = default) =>
            new(await CallAsync("ListWorlds", new ListWorldsRequest(), new ListWorldsResponse(), cancellationToken).ConfigureAwait(false));

        /// <summary>Reports on a world and on all that is running in it.</summary>
        public async Task<Report> InspectWorldAsync(string world, CancellationToken cancellationToken = default) =>
            new((await CallAsync("InspectWorld", new InspectWorldRequest { World = Name(world) }, new InspectWorldResponse(), cancellationToken).ConfigureAwait(false)).Report);

        /// <summary>Ends a world's sessions and removes it. A persistent one needs <paramref name="erase"/>, and loses all that it has saved.</summary>
        public Task DeleteWorldAsync(string world, bool erase = false, CancellationToken cancellationToken = default) =>
            CallAsync("DeleteWorld", new DeleteWorldRequest { World = Name(world), Erase = erase }, new DeleteWorldResponse(), cancellationToken);

        /// <summary>Ends one session, and returns once its tasks are cancelled.</summary>
        public Task DisconnectOwnerAsync(string world, long ownerId, CancellationToken cancellationToken = default) =>
            CallAsync("DisconnectOwner", new DisconnectOwnerRequest { World = Name(world), OwnerId = (ulong)ownerId }, new DisconnectOwnerResponse(), cancellationToken);

        /// <summary>Like <see cref="DisconnectOwnerAsync"/>, by a signed player's id. To keep the player out, change <see cref="PlayerRules.Allowed"/>.</summary>
        public Task DisconnectPlayerAsync(string world, string player, CancellationToken cancellationToken = default) => CallAsync(
            "DisconnectOwner", new DisconnectOwnerRequest { World = Name(world), Player = Require.NotNull(player, nameof(player)) }, new DisconnectOwnerResponse(), cancellationToken);

        /// <summary>Replaces a running world's rules, or what it saves, or both. New rules apply to running sessions.</summary>
        public async Task<Report> UpdateWorldAsync(string world, PlayerRules? players = null, SavedState? saved = null, CancellationToken cancellationToken = default)
        {
            var request = new UpdateWorldRequest { World = Name(world), Players = players?.Encode(), Saved = saved?.Encode() };
            return new Report((await CallAsync("UpdateWorld", request, new UpdateWorldResponse(), cancellationToken).ConfigureAwait(false)).Report);
        }

        /// <summary>
        /// Copies a persistent world as of one moment, and checks the copy's checksum. Saved as worlds.db in an empty folder, it is a data
        /// folder. If this throws, discard what was written.
        /// </summary>
        public async Task BackupWorldAsync(string world, Stream destination, CancellationToken cancellationToken = default)
        {
            Require.NotNull(destination, nameof(destination));
            using var hash = IncrementalHash.CreateHash(HashAlgorithmName.SHA256);
            using var call = await BeginAsync("BackupWorld", cancellationToken).ConfigureAwait(false);
            await call.SendAsync(new BackupWorldRequest { World = Name(world) }, last: true).ConfigureAwait(false);
            byte[] expected = Array.Empty<byte>();
            while (await call.ReceiveAsync(new BackupWorldResponse()).ConfigureAwait(false) is { } piece)
            {
                hash.AppendData(piece.Data);
                await destination.WriteAsync(piece.Data, cancellationToken).ConfigureAwait(false);
                expected = piece.Sha256;
            }
            if (!hash.GetHashAndReset().SequenceEqual(expected)) throw new InvalidDataException("the backup does not match the server's checksum");
        }

        /// <summary>
        /// Sends a MagicaVoxel file, which the server places as one edit with the scene's origin on the given cube. Progress and the result's
        /// value count cubes. However the call ends, the world has all of the scene or none.
        /// </summary>
        /// <exception cref="FrameTaskFailedException">The server refused the scene.</exception>
        public async Task<Result> ImportSceneAsync(
            string world, Stream file, Int3 origin = default, IProgress<TaskProgress>? progress = null, CancellationToken cancellationToken = default)
        {
            Require.NotNull(file, nameof(file));
            using var call = await BeginAsync("ImportScene", cancellationToken).ConfigureAwait(false);
            var request = new ImportSceneRequest { World = Name(world), Origin = origin.Encode() };
            var buffer = new byte[PieceBytes];
            // Only the whole file is followed by a half-close, so the server never takes a part for all.
            for (bool last = false; await call.SendAsync(request, last).ConfigureAwait(false) && !last;)
            {
                int count = await file.ReadAsync(buffer, cancellationToken).ConfigureAwait(false);
                (request, last) = (new ImportSceneRequest { Data = buffer.AsSpan(0, count).ToArray() }, count == 0);
            }
            ImportSceneResponse? end = null;
            while (await call.ReceiveAsync(new ImportSceneResponse()).ConfigureAwait(false) is { } response)
            {
                end = response;
                if (response.Total != 0) progress?.Report(new TaskProgress("", 0, response.Done, response.Total));
            }
            if (end == null) throw SessionException.Ended();
            return new Result(new Completion { Outcome = Outcome.Succeeded, Value = new Wire.Value { Number = end.Cells }, Revision = end.Revision });
        }

        private static string Name(string world) => Require.NotNull(world, nameof(world));

        private async Task<T> CallAsync<T>(string method, IMessage request, T response, CancellationToken cancellationToken) where T : class, IMessage
        {
            using var call = await BeginAsync(method, cancellationToken).ConfigureAwait(false);
            await call.SendAsync(request, last: true).ConfigureAwait(false);
            if (await call.ReceiveAsync(response).ConfigureAwait(false) == null) throw SessionException.Ended();
            await call.ReceiveAsync(new Empty()).ConfigureAwait(false); // The status.
            return response;
        }

        private async Task<Call> BeginAsync(string method, CancellationToken cancellationToken)
        {
            cancellationToken.ThrowIfCancellationRequested();
            string? token = await _options.TokenForAsync(_address, cancellationToken).ConfigureAwait(false);
            return new Call(_transport.Call(_address, "WorldService/" + method, token), _address, cancellationToken);
        }

        private sealed class Call : IDisposable
        {
            private readonly GrpcCall _call;
            private readonly Uri _address;
            private readonly CancellationToken _token;
            private readonly CancellationTokenRegistration _registration;

            public Call(GrpcCall call, Uri address, CancellationToken token) => (_call, _address, _token, _registration) = (call, address, token, token.Register(call.Dispose));

            /// <summary>Returns false if the call has ended, and then receiving says why.</summary>
            public async Task<bool> SendAsync(IMessage message, bool last)
            {
                bool sent = await Dialer.TrySendAsync(_call, ProtoWriter.Encode(message)).ConfigureAwait(false) == null;
                if (sent && last) _call.HalfClose();
                return sent;
            }

            public async Task<T?> ReceiveAsync<T>(T message) where T : class, IMessage
            {
                try
                {
                    return await _call.ReceiveAsync().ConfigureAwait(false) is { } bytes ? ProtoReader.Decode(bytes, message) : null;
                }
                catch (Exception error) when (error is not (FrametideException or FrameTaskCanceledException))
                {
                    _token.ThrowIfCancellationRequested();
                    throw SessionException.Of(error, _address, Addresses.PortHint(_address));
                }
            }

            public void Dispose()
            {
                _registration.Dispose();
                _call.Dispose();
            }
        }
    }

    /// <summary>The worlds of a server or a cluster.</summary>
    public sealed class WorldList
    {
        internal WorldList(ListWorldsResponse list) => (Worlds, Warnings) = (list.Worlds.Select(world => new Report(world)).ToArray(), list.Warnings);

        /// <summary>By name.</summary>
        public IReadOnlyList<Report> Worlds { get; }

        /// <summary>What could not be listed, such as the worlds of a server that is down.</summary>
        public IReadOnlyList<string> Warnings { get; }
    }
}
