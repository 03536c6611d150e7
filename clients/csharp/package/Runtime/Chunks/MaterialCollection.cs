using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;

namespace Frametide
{
    /// <summary>Describes what a prism is made of. It is immutable.</summary>
    public sealed class CubeMaterial
    {
        /// <param name="id">From 1 to 4,095, as a <see cref="Cube"/> has it.</param>
        /// <param name="name">Of 1 to 64 bytes, and unique in its world.</param>
        /// <param name="color">0xRRGGBBAA.</param>
        /// <param name="transparent">Meshes have the faces that lie behind it.</param>
        /// <param name="passable">Rays and boxes go through it, as through air.</param>
        public CubeMaterial(int id, string name, uint color = 0, bool transparent = false, bool passable = false)
        {
            if (id is < 1 or > Cube.MaxMaterial) throw new ArgumentOutOfRangeException(nameof(id), id, $"a material's id is from 1 to {Cube.MaxMaterial}");
            (Id, Name, Color, Transparent, Passable) = (id, Require.NotNull(name, nameof(name)), color, transparent, passable);
        }

        /// <summary>As a <see cref="Cube"/> has it.</summary>
        public int Id { get; }

        /// <summary>Unique in its world.</summary>
        public string Name { get; }

        /// <summary>0xRRGGBBAA.</summary>
        public uint Color { get; }

        /// <summary>Whether meshes have the faces that lie behind it.</summary>
        public bool Transparent { get; }

        /// <summary>Whether rays and boxes go through it, as through air.</summary>
        public bool Passable { get; }
    }

    /// <summary>An immutable list of materials, in the order of their ids. A material that it lacks is opaque and solid.</summary>
    public sealed class MaterialCollection : IReadOnlyCollection<CubeMaterial>
    {
        internal static readonly MaterialCollection Empty = new();

        private readonly CubeMaterial?[] _byId;
        private readonly Dictionary<string, CubeMaterial> _byName = new();

        /// <exception cref="ArgumentException">Two materials have the same id or name.</exception>
        public MaterialCollection(params CubeMaterial[] materials)
        {
            materials = Require.NoNulls(materials, nameof(materials));
            _byId = new CubeMaterial[materials.Length == 0 ? 0 : materials.Max(static material => material.Id) + 1];
            foreach (var material in materials)
            {
                if (_byId[material.Id] != null) throw new ArgumentException($"two materials have the id {material.Id}", nameof(materials));
                if (_byName.ContainsKey(material.Name)) throw new ArgumentException($"two materials have the name \"{material.Name}\"", nameof(materials));
                _byId[material.Id] = _byName[material.Name] = material;
            }
        }

        /// <inheritdoc/>
        public int Count => _byName.Count;

        /// <summary>Returns the material with an id, or null.</summary>
        public CubeMaterial? Find(int id) => (uint)id < _byId.Length ? _byId[id] : null;

        /// <summary>Returns the material with a name, or null.</summary>
        public CubeMaterial? Find(string name) => _byName.GetValueOrDefault(Require.NotNull(name, nameof(name)));

        /// <summary>Whether meshes have the faces that lie behind a material.</summary>
        public bool IsTransparent(int id) => Find(id) is { Transparent: true };

        /// <summary>Whether rays and boxes go through a material, as they do through air.</summary>
        public bool IsPassable(int id) => id == 0 || Find(id) is { Passable: true };

        /// <inheritdoc/>
        public IEnumerator<CubeMaterial> GetEnumerator() => _byId.OfType<CubeMaterial>().GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        internal static MaterialCollection Decode(IReadOnlyList<Wire.Material> materials) => materials.Count == 0 ? Empty
            : new(materials.Select(static each => new CubeMaterial((int)each.Id, each.Name, each.Color, each.Transparent, each.Passable)).ToArray());

        internal Wire.Material[] Encode() => this.Select(static each =>
            new Wire.Material { Id = (uint)each.Id, Name = each.Name, Color = each.Color, Transparent = each.Transparent, Passable = each.Passable }).ToArray();
    }
}
