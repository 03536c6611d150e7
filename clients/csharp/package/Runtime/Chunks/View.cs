using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.ExceptionServices;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Collisions;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>
    /// The client's copy of the world around a moving viewer. <see cref="Session.Pump"/> keeps it current. Chunks that belong
    /// together, such as those of one edit, appear in the same pump, so it never shows a seam or covers a place twice. When its
    /// task ends, it keeps what it held.
    /// </summary>
    public sealed class View
    {
        internal const string FollowName = "View.Follow";

        private readonly Dictionary<Place, Chunk> _chunks = new();
        private readonly Action<object> _announce;
        private readonly Wire.Vec3 _followed = new();
        private readonly FrameTask _follow;
        private readonly MaterialCollection _materials;
        private readonly bool _hasCubes;
        private TaskProgress _progress;

        internal View(TaskHandle root, TaskSpec spec)
        {
            (Handle, Id, _materials, _hasCubes) = (root, spec.Id, root.Session.Config.Materials, spec.View?.Content != Content.Meshes);
            _announce = chunk => Announce((Chunk)chunk);
            // Losing the race ends the move's wait, and leaves the view moved.
            _follow = FrameTask.WhenAny(Move(new MoveView { Position = _followed }), FrameTask.Done()).Named(FollowName);
        }

        /// <summary>A chunk is new, or replaces the one at its place.</summary>
        public event Action<Chunk>? ChunkChanged;

        /// <summary>A place has left the view. In a view of meshes alone, so does one whose mesh has become empty.</summary>
        public event Action<Place>? ChunkDropped;

        /// <summary>Of the tree that the view is part of. Cancel it to close the view.</summary>
        public TaskHandle Handle { get; }

        /// <summary>Why the view has ended, or null while it runs.</summary>
        public Exception? Error { get; private set; }

        /// <summary>How many of its places have arrived. The total is 0 until the first report.</summary>
        public TaskProgress Progress
        {
            get { lock (Session.Gate) return _progress; }
            internal set => _progress = value;
        }

        internal ulong Id { get; }

        private Session Session => Handle.Session;

        /// <summary>Returns a copy of the list of all that it holds, in no order.</summary>
        public Chunk[] GetChunks()
        {
            lock (Session.Gate) return _chunks.Values.ToArray();
        }

        /// <summary>Returns the chunk at a place, or null.</summary>
        public Chunk? GetChunk(Place place)
        {
            lock (Session.Gate) return _chunks.GetValueOrDefault(place);
        }

        /// <summary>Returns the cube at a position, or null if the view does not hold it: as in a merged core, or without cubes.</summary>
        public Cube? GetCube(Int3 position)
        {
            const int Mask = Chunk.Side - 1;
            var chunk = GetChunk(new Place(Chunk.Containing(position)));
            return chunk is { HasCubes: true } ? chunk[position.X & Mask, position.Y & Mask, position.Z & Mask] : null;
        }

        /// <summary>
        /// Finds the first prism between two points that cannot be passed through, as <see cref="FrameTask.Raycast"/> does, in the cubes
        /// that the view holds. It takes no round trip, and allocates nothing.
        /// </summary>
        /// <exception cref="ArgumentOutOfRangeException">A point is outside the world, or the ray is over 65,536 cubes long.</exception>
        /// <exception cref="InvalidOperationException">The view has only meshes.</exception>
        public RayResult Raycast(Vec3 from, Vec3 to)
        {
            lock (Session.Gate) return RayWalk.Cast(ReadCubes(), from, to);
        }

        /// <summary>
        /// Moves a box through the cubes that the view holds. It slides along walls, climbs slopes, and stops at a chunk that the view
        /// lacks. It takes no round trip, and allocates nothing.
        /// </summary>
        /// <param name="min">The box's lowest corner.</param>
        /// <param name="size">Up to 16 cubes along each axis.</param>
        /// <param name="motion">Up to 256 cubes along each axis.</param>
        /// <exception cref="InvalidOperationException">The view has only meshes.</exception>
        public BoxResult MoveBox(Vec3 min, Vec3 size, Vec3 motion)
        {
            lock (Session.Gate) return BoxMover.Move(ReadCubes(), min, size, motion);
        }

        /// <summary>
        /// Moves the viewer without waiting or leaving a task running; meant for every frame. It does nothing once the view has
        /// ended. A position that the server refuses goes to <see cref="SessionOptions.OnError"/>.
        /// </summary>
        public void Follow(Vec3 position)
        {
            lock (Session.Gate)
            {
                if (Error != null) return;
                // A task is encoded as it is started, so one tree serves every frame.
                (_followed.X, _followed.Y, _followed.Z) = (position.X, position.Y, position.Z);
                Session.Forget(_follow);
            }
        }

        /// <summary>
        /// Returns a task that ends when the view is current, such as for a loading screen's WhenAll. A later move that changes
        /// the view cancels it with <see cref="Reason.Replaced"/>.
        /// </summary>
        public FrameTask Ready() => Move(new MoveView());

        /// <summary>Returns a task that moves the viewer, and then is <see cref="Ready"/>.</summary>
        public FrameTask MoveTo(Vec3 position) => Move(new MoveView { Position = position.Encode() });

        /// <summary>Returns a task that sets both radii, and then is <see cref="Ready"/>.</summary>
        public FrameTask Resize(int radius, int farRadius = 0) =>
            Move(new MoveView { Radius = Require.NotNegative(radius, nameof(radius)), FarRadius = Require.NotNegative(farRadius, nameof(farRadius)) });

        /// <summary>Waits until the view is current, through any later moves, or throws its <see cref="Error"/>. The token ends only the wait.</summary>
        public async Task WaitAsync(CancellationToken cancellationToken = default)
        {
            while (Error == null)
            {
                var ready = await Session.Start(Ready(), cancellationToken).Settled();
                if (ready.Reason == Reason.NotFound)
                {
                    // The view has ended, and the event that says why is near; or its tree has not reached it yet.
                    await Session.Start(FrameTask.Barrier, cancellationToken);
                    if (Error == null) await Session.Start(FrameTask.NextFrame(), cancellationToken);
                }
                else if (ready.Reason != Reason.Replaced && Error == null)
                {
                    if (ready.Error != null) ExceptionDispatchInfo.Throw(ready.Error);
                    return;
                }
            }
            ExceptionDispatchInfo.Throw(Error);
        }

        // What follows needs the session's gate.

        /// <summary>Counts the work that applying a run would give the game.</summary>
        internal (int Made, int Destroyed) Cost(Chunk[] run)
        {
            int made = 0, destroyed = 0;
            foreach (var chunk in run)
            {
                if (chunk.IsWork) made++;
                else if (_chunks.TryGetValue(chunk.Place, out var held) && held.IsWork) destroyed++;
            }
            return (made, destroyed);
        }

        internal void Apply(Chunk[] run)
        {
            foreach (var chunk in run)
            {
                if (!IsGone(chunk)) _chunks[chunk.Place] = chunk;
                else if (!_chunks.Remove(chunk.Place)) continue;
                Session.Post(_announce, chunk);
            }
        }

        internal void End(Result result)
        {
            // The root's end follows, and may know the cause.
            if (Error is FrameTaskCanceledException { Reason: Reason.ParentEnded } && result.Error is SessionException) Error = result.Error;
            Error ??= result.Error ?? Result.Refused(result.Name, Reason.NotFound, "the view's tree ended before the view started").Error;
        }

        private CubeReader ReadCubes() => _hasCubes ? new CubeReader(_chunks, _materials)
            : throw new InvalidOperationException("the view has no cubes: open it with Content.Cubes or Content.CubesAndMeshes");

        // A mesh that has become empty goes too, as a fresh view would not have it.
        private static bool IsGone(Chunk chunk) => chunk.Dropped || (!chunk.HasCubes && chunk.Faces == 0);

        private void Announce(Chunk chunk)
        {
            if (Handle.IsMuted) return;
            if (IsGone(chunk)) ChunkDropped?.Invoke(chunk.Place);
            else ChunkChanged?.Invoke(chunk);
        }

        private FrameTask Move(MoveView move)
        {
            move.Id = Id;
            return FrameTask.Move(Handle, move);
        }
    }
}
