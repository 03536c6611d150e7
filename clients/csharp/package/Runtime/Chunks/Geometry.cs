using System;
using System.Buffers.Binary;
using System.IO;

namespace Frametide
{
    /// <summary>
    /// A mesh as vertex buffers, for <see cref="Chunk.Expand"/> to fill again and again. Positions are in cubes from
    /// <see cref="Place.Origin"/>, so they are exact anywhere in the world. Each segment starts at index 0 of its array.
    /// </summary>
    public sealed class Geometry
    {
        internal const int FaceBytes = 8;
        private const int Sides = 6, Facings = 18, Shapes = 9, Reach = 3 * Chunk.Side;

        // U and V of each even facing, from chunk.proto. The next facing has them swapped.
        private static readonly sbyte[] Steps =
        {
            0, 0, 1, 0, 1, 0,
            1, 0, 0, 0, 0, 1,
            0, 1, 0, 1, 0, 0,
            1, 1, 0, 0, 0, 1,
            -1, 1, 0, 0, 0, 1,
            0, 1, 1, 1, 0, 0,
            0, -1, 1, 1, 0, 0,
            1, 0, 1, 0, 1, 0,
            1, 0, -1, 0, 1, 0,
        };

        // A face's corners in order, twice over, as fractions of its width and height; and last its middle.
        private static readonly float[] AlongU = { 0, 1, 1, 0, 0, 1, 0.5f }, AlongV = { 0, 0, 1, 1, 0, 0, 0.5f };

        private float[] _positions = Array.Empty<float>(), _normals = Array.Empty<float>();
        private int[] _materials = Array.Empty<int>(), _indices = Array.Empty<int>();
        private int _indexCount;

        /// <summary>How many vertices it has. No two faces share one, and a merged core may have more than 65,535.</summary>
        public int VertexCount { get; private set; }

        /// <summary>The x, y and z of each vertex.</summary>
        public ArraySegment<float> Positions => new(_positions, 0, 3 * VertexCount);

        /// <summary>The x, y and z of each vertex's unit normal, which points into the air.</summary>
        public ArraySegment<float> Normals => new(_normals, 0, 3 * VertexCount);

        /// <summary>One for each vertex.</summary>
        public ArraySegment<int> Materials => new(_materials, 0, VertexCount);

        /// <summary>Three vertices a triangle, counter-clockwise seen from the air.</summary>
        public ArraySegment<int> Indices => new(_indices, 0, _indexCount);

        /// <summary>Makes the triangles clockwise, as Godot wants them. For Unity, see <see cref="UnitySpace"/>.</summary>
        public void ReverseWinding()
        {
            for (int i = 0; i < _indexCount; i += 3) (_indices[i + 1], _indices[i + 2]) = (_indices[i + 2], _indices[i + 1]);
        }

        /// <summary>Takes either the transparent faces of a mesh, or the others.</summary>
        internal void Expand(ReadOnlySpan<byte> mesh, Place place, MaterialCollection materials, bool transparent)
        {
            VertexCount = _indexCount = 0;
            bool wellFormed = mesh.Length % FaceBytes == 0;
            Reserve(mesh.Length / FaceBytes);
            int at = 0;
            for (; wellFormed && at < mesh.Length; at += FaceBytes)
            {
                ulong face = BinaryPrimitives.ReadUInt64LittleEndian(mesh.Slice(at));
                if (materials.IsTransparent(MaterialOf(face)) == transparent) wellFormed = TryAdd(face);
            }
            if (wellFormed) return;
            VertexCount = _indexCount = 0;
            throw new InvalidDataException($"the server sent a malformed mesh of {mesh.Length} bytes for {place}");
        }

        private void Reserve(int faces)
        {
            if (_indices.Length >= 6 * faces) return;
            faces = Math.Max(faces, _indices.Length / 3);
            (_positions, _normals, _materials, _indices) = (new float[12 * faces], new float[12 * faces], new int[4 * faces], new int[6 * faces]);
        }

        private bool TryAdd(ulong face)
        {
            int x = (byte)face, y = (byte)(face >> 8), z = (byte)(face >> 16), facing = (byte)(face >> 24);
            int width = (byte)(face >> 32), height = (byte)(face >> 40), material = MaterialOf(face), shape = (int)(face >> 60);
            if (facing >= Facings || shape >= Shapes || material == 0 || width * height == 0) return false;
            if (shape != 0 && (width * height != 1 || facing >= Sides)) return false;

            var steps = Steps;
            int u = 3 * facing, v = 3 * (facing ^ 1);
            int ux = steps[u], uy = steps[u + 1], uz = steps[u + 2], vx = steps[v], vy = steps[v + 1], vz = steps[v + 2];
            float length = facing < Sides ? 1 : 0.70710678f;
            float nx = length * (uy * vz - uz * vy), ny = length * (uz * vx - ux * vz), nz = length * (ux * vy - uy * vx);
            (ux, uy, uz, vx, vy, vz) = (ux * width, uy * width, uz * width, vx * height, vy * height, vz * height);
            // U and V share no axis, so two opposite corners bound the face.
            if (!Within(x, ux + vx) || !Within(y, uy + vy) || !Within(z, uz + vz)) return false;

            float[] positions = _positions, normals = _normals, alongU = AlongU, alongV = AlongV;
            int first = VertexCount, count = shape == 0 ? 4 : 3, firstCorner = shape == 0 ? 0 : (shape - 1) & 3;
            for (int i = 0, at = 3 * first; i < count; i++, at += 3)
            {
                int corner = i == 2 && shape > 4 ? alongU.Length - 1 : firstCorner + i;
                float a = alongU[corner], b = alongV[corner];
                (positions[at], positions[at + 1], positions[at + 2]) = (x + a * ux + b * vx, y + a * uy + b * vy, z + a * uz + b * vz);
                (normals[at], normals[at + 1], normals[at + 2]) = (nx, ny, nz);
                _materials[first + i] = material;
            }
            VertexCount += count;
            AddTriangle(first, first + 1);
            if (shape == 0) AddTriangle(first, first + 2);
            return true;
        }

        private static int MaterialOf(ulong face) => (int)(face >> 48) & Cube.MaxMaterial;

        private static bool Within(int start, int extent) => start <= Reach && (uint)(start + extent) <= Reach;

        private void AddTriangle(int first, int second)
        {
            (_indices[_indexCount], _indices[_indexCount + 1], _indices[_indexCount + 2]) = (first, second, second + 1);
            _indexCount += 3;
        }
    }
}
