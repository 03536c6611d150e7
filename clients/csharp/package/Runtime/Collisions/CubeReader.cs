using System.Collections.Generic;

namespace Frametide.Collisions
{
    /// <summary>Looks up cubes in chunks that do not change meanwhile. It keeps the last chunk, since the next cube is most often in that.</summary>
    internal struct CubeReader
    {
        private readonly Dictionary<Place, Chunk> _chunks;
        private Int3 _position;
        private Chunk? _chunk;

        public CubeReader(Dictionary<Place, Chunk> chunks, MaterialCollection materials) => (_chunks, Materials, _position, _chunk) = (chunks, materials, default, null);

        public MaterialCollection Materials { get; }

        /// <summary>Returns false if the cube's chunk is absent, or came without cubes.</summary>
        public bool TryGet(Int3 cell, out Cube cube)
        {
            const int Mask = Chunk.Side - 1;
            var position = Chunk.Containing(cell);
            if (_chunk == null || position != _position)
            {
                _position = position;
                _chunk = _chunks.TryGetValue(new Place(position), out var chunk) && chunk.HasCubes ? chunk : null;
            }
            cube = _chunk == null ? default : _chunk[cell.X & Mask, cell.Y & Mask, cell.Z & Mask];
            return _chunk != null;
        }
    }
}
