using System;

#pragma warning disable CS1591 // Coordinates and equality explain themselves.

namespace Frametide
{
    /// <summary>A position on a grid of cubes or chunks. Space is right-handed, with y up.</summary>
    public readonly struct Int3 : IEquatable<Int3>
    {
        public Int3(int x, int y, int z) => (X, Y, Z) = (x, y, z);

        public int X { get; }

        public int Y { get; }

        public int Z { get; }

        public static bool operator ==(Int3 left, Int3 right) => left.Equals(right);

        public static bool operator !=(Int3 left, Int3 right) => !left.Equals(right);

        public bool Equals(Int3 other) => X == other.X && Y == other.Y && Z == other.Z;

        public override bool Equals(object? obj) => obj is Int3 other && Equals(other);

        public override int GetHashCode() => HashCode.Combine(X, Y, Z);

        public override string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");

        internal static Int3 Decode(Wire.Int3? v) => v == null ? default : new(v.X, v.Y, v.Z);

        internal Wire.Int3 Encode() => new() { X = X, Y = Y, Z = Z };
    }

    /// <summary>A point in space, in cubes.</summary>
    public readonly struct Vec3 : IEquatable<Vec3>
    {
        public Vec3(double x, double y, double z) => (X, Y, Z) = (x, y, z);

        public double X { get; }

        public double Y { get; }

        public double Z { get; }

        internal double this[int axis] => axis == 0 ? X : axis == 1 ? Y : Z;

        public static bool operator ==(Vec3 left, Vec3 right) => left.Equals(right);

        public static bool operator !=(Vec3 left, Vec3 right) => !left.Equals(right);

        public bool Equals(Vec3 other) => X.Equals(other.X) && Y.Equals(other.Y) && Z.Equals(other.Z);

        public override bool Equals(object? obj) => obj is Vec3 other && Equals(other);

        public override int GetHashCode() => HashCode.Combine(X, Y, Z);

        public override string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");

        internal static Vec3 Decode(Wire.Vec3? v) => v == null ? default : new(v.X, v.Y, v.Z);

        internal Vec3 With(int axis, double value) => new(axis == 0 ? value : X, axis == 1 ? value : Y, axis == 2 ? value : Z);

        internal Wire.Vec3 Encode() => new() { X = X, Y = Y, Z = Z };
    }

    /// <summary>What a <see cref="Chunk"/> covers. No two chunks of a view have the same, so it is the key for what is made of them.</summary>
    public readonly struct Place : IEquatable<Place>
    {
        public Place(Int3 position, bool merged = false) => (Position, Merged) = (position, merged);

        /// <summary>In chunks; of a merged core, its lowest chunk.</summary>
        public Int3 Position { get; }

        /// <summary>It is a core of 3×3×3 chunks, which has a mesh and no cubes.</summary>
        public bool Merged { get; }

        /// <summary>Its lowest corner, in cubes, which its mesh is relative to.</summary>
        public Vec3 Origin => new(Position.X * Chunk.Side, Position.Y * Chunk.Side, Position.Z * Chunk.Side);

        public static bool operator ==(Place left, Place right) => left.Equals(right);

        public static bool operator !=(Place left, Place right) => !left.Equals(right);

        public bool Equals(Place other) => Position == other.Position && Merged == other.Merged;

        public override bool Equals(object? obj) => obj is Place other && Equals(other);

        public override int GetHashCode() => (Position.GetHashCode() << 1) | (Merged ? 1 : 0);

        public override string ToString() => (Merged ? "core at " : "chunk ") + Position;
    }
}
