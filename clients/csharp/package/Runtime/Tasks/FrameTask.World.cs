using System.Collections.Generic;
using System.Linq;
using Frametide.Wire;

namespace Frametide
{
    public sealed partial class FrameTask
    {
        /// <summary>
        /// Delivers a box of chunks to <see cref="TaskHandle.Chunks"/>, nearest first, and reports progress. The center and
        /// the radius count chunks, so radius 2 is a box of 125. Its value is their number.
        /// </summary>
        public static FrameTask LoadChunks(Int3 center, int radius, Content content = Content.Cubes)
        {
            var load = new LoadChunks { Center = center.Encode(), Radius = Require.NotNegative(radius, nameof(radius)), Content = content };
            return new FrameTask(new TaskSpec { LoadChunks = load }, new Traits { FollowsChunks = true });
        }

        /// <summary>
        /// Delivers the chunks around a position to <see cref="TaskHandle.View"/>, and keeps them current until it is cancelled.
        /// A tree may have one, anywhere but in a repeat. It never succeeds: see <see cref="View.WaitAsync"/>.
        /// </summary>
        /// <param name="position">The viewer's, in cubes.</param>
        /// <param name="radius">In chunks along each axis.</param>
        /// <param name="farRadius">In cores of 3×3×3 chunks. Those beyond the radius each come as one merged mesh.</param>
        /// <param name="content">What each chunk comes with.</param>
        public static FrameTask OpenView(Vec3 position, int radius, int farRadius = 0, Content content = Content.Cubes)
        {
            var view = new Wire.View
            {
                Position = position.Encode(),
                Radius = Require.NotNegative(radius, nameof(radius)),
                FarRadius = Require.NotNegative(farRadius, nameof(farRadius)),
                Content = content,
            };
            return new FrameTask(new TaskSpec { View = view }, new Traits { HasView = true, FollowsChunks = true });
        }

        /// <summary>
        /// Applies fills in order, all or none. In a persistent world it ends once they are on disk. <see cref="Result.Revision"/>
        /// is set if they were applied, even if the task then failed or was cancelled.
        /// </summary>
        public static FrameTask Edit(params Fill[] fills) => Edit((IEnumerable<Fill>)fills);

        /// <inheritdoc cref="Edit(Fill[])"/>
        public static FrameTask Edit(IEnumerable<Fill> fills) =>
            new(new TaskSpec { Edit = new Edit { Fills = Require.NotNull(fills, nameof(fills)).Select(fill => fill.Encode()).ToArray() } });

        /// <summary>Reads a cube, after the session's earlier edits, for <see cref="Value.Cube"/>.</summary>
        public static FrameTask GetCube(Int3 position) => new(new TaskSpec { GetCube = position.Encode() });

        /// <summary>
        /// Finds the first prism between two points that cannot be passed through, after the session's earlier edits, for
        /// <see cref="Result.Hit"/>. It needs no view; with one, <see cref="View.Raycast"/> takes no round trip.
        /// </summary>
        public static FrameTask Raycast(Vec3 from, Vec3 to) => new(new TaskSpec { Raycast = new Raycast { From = from.Encode(), To = to.Encode() } });

        /// <summary>Puts the world's materials, built in and declared, in <see cref="Result.Materials"/>, and their colours in <see cref="Result.Colors"/>.</summary>
        public static FrameTask GetMaterials() => new(new TaskSpec { GetMaterials = new Empty() });

        /// <summary>
        /// Delivers a file of the server's asset folder to <see cref="TaskHandle.Assets"/>, from an offset on. The path has
        /// forward slashes. Its progress and its value count the bytes of the whole file.
        /// </summary>
        public static FrameTask LoadAsset(string path, long offset = 0) =>
            new(new TaskSpec { LoadAsset = new LoadAsset { Path = Require.NotNull(path, nameof(path)), Offset = Require.NotNegative(offset, nameof(offset)) } });

        /// <summary>
        /// Places a MagicaVoxel file of the server's asset folder in the world as one edit, with the scene's origin on the given
        /// cube. Its progress and its value count cubes.
        /// </summary>
        public static FrameTask LoadScene(string path, Int3 origin = default) =>
            new(new TaskSpec { LoadScene = new LoadScene { Path = Require.NotNull(path, nameof(path)), Origin = origin.Encode() } });

        internal static FrameTask Move(TaskHandle root, MoveView move) => Naming(root, new TaskSpec { MoveView = move }, followsChunks: true);
    }
}
