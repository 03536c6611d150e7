using System;
using System.IO;
using System.Linq;

namespace Frametide
{
    /// <summary>An immutable block of the world, <see cref="Side"/> cubes a side; or, in the distance of a view, a merged core.</summary>
    public sealed class Chunk
    {
        /// <summary>The number of cubes along a chunk's edge.</summary>
        public const int Side = 16;

        private const int SideBits = 4, Volume = Side * Side * Side;

        private readonly uint[]? _palette;
        private readonly byte[] _indices;
        private readonly byte[]? _mesh;

        /// <exception cref="InvalidDataException">Its cubes are malformed.</exception>
        internal Chunk(Wire.Chunk chunk, string name)
        {
            Place = new Place(Int3.Decode(chunk.Position), chunk.Merged);
            (Name, Revision, Dropped) = (name, (long)chunk.Revision, chunk.Dropped);
            (_palette, _indices, _mesh) = (chunk.Cubes?.Palette.ToArray(), chunk.Cubes?.Indices ?? Array.Empty<byte>(), chunk.Mesh);
            if (_palette != null && Problem(_palette) is { } problem) throw new InvalidDataException($"the server sent a malformed {Place}: {problem}");
        }

        /// <summary>What it covers.</summary>
        public Place Place { get; }

        /// <summary>Of the task that loaded it.</summary>
        public string Name { get; }

        /// <summary>The latest edit that touched it or, with a mesh, its neighbours; 0 if none has.</summary>
        public long Revision { get; }

        /// <summary>Whether it came with its cubes.</summary>
        public bool HasCubes => _palette != null;

        /// <summary>How many faces its mesh has: 0 if none is visible, or if it came without a mesh.</summary>
        public int Faces => (_mesh?.Length ?? 0) / Geometry.FaceBytes;

        internal bool Dropped { get; }

        /// <summary>Whether a game may make something of it, which a pump's budget counts. Of an empty mesh it makes nothing.</summary>
        internal bool IsWork => !Dropped && (_mesh == null || _mesh.Length != 0);

        internal int Bytes => Feed.ItemBytes + 4 * (_palette?.Length ?? 0) + _indices.Length + (_mesh?.Length ?? 0);

        /// <summary>A cube, by coordinates from 0 to 15. It is air if the chunk came without cubes.</summary>
        public Cube this[int x, int y, int z] => (uint)(x | y | z) < Side
            ? new Cube(_palette?[PaletteIndex(x + Side * z + Side * Side * y)] ?? 0)
            : throw new ArgumentOutOfRangeException(null, $"cube {new Int3(x, y, z)} is outside its chunk");

        /// <summary>Returns the position of the chunk that holds a cube. Unlike division it rounds down, so cube -1 is in chunk -1.</summary>
        public static Int3 Containing(Int3 cube) => new(cube.X >> SideBits, cube.Y >> SideBits, cube.Z >> SideBits);

        /// <summary>Replaces a geometry's contents with the chunk's mesh. Once its buffers have grown, that allocates nothing.</summary>
        /// <exception cref="InvalidDataException">The server sent a malformed face.</exception>
        public void Expand(Geometry geometry) => Require.NotNull(geometry, nameof(geometry)).Expand(_mesh, Place, MaterialCollection.Empty, transparent: false);

        /// <summary>Like <see cref="Expand"/>, with the faces of transparent materials apart, to be drawn after the others.</summary>
        /// <param name="materials">The world's <see cref="WorldConfig.Materials"/>.</param>
        /// <param name="opaque">Gets the other faces.</param>
        /// <param name="transparent">Gets those of transparent materials.</param>
        public void ExpandApart(MaterialCollection materials, Geometry opaque, Geometry transparent)
        {
            Require.NotNull(materials, nameof(materials));
            if (Require.NotNull(opaque, nameof(opaque)) == Require.NotNull(transparent, nameof(transparent))) throw new ArgumentException("it needs two geometries", nameof(transparent));
            opaque.Expand(_mesh, Place, materials, transparent: false);
            transparent.Expand(_mesh, Place, materials, transparent: true);
        }

        private int PaletteIndex(int cube)
        {
            int bits = _indices.Length / (Volume / 8);
            return bits switch
            {
                0 => 0,
                16 => _indices[2 * cube] | (_indices[2 * cube + 1] << 8),
                _ => (_indices[(cube * bits) >> 3] >> ((cube * bits) & 7)) & ((1 << bits) - 1),
            };
        }

        private string? Problem(uint[] palette)
        {
            if (palette.Length is 0 or > Volume) return $"its palette has {palette.Length} values";
            int bits = palette.Length switch { 1 => 0, 2 => 1, <= 4 => 2, <= 16 => 4, <= 256 => 8, _ => 16 };
            if (_indices.Length != bits * Volume / 8) return $"it has {_indices.Length} bytes of indices for a palette of {palette.Length}";
            foreach (uint value in palette)
            {
                if (!new Cube(value).IsCanonical) return $"0x{value:x} is not a cube";
            }
            // With a full palette, every index that can be written is in range.
            for (int cube = 0; cube < Volume && palette.Length != 1 << bits; cube++)
            {
                if (PaletteIndex(cube) >= palette.Length) return $"cube {cube} is outside its palette";
            }
            return null;
        }
    }
}
