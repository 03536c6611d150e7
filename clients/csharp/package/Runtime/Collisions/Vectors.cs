using System;

// This namespace follows the Go package internal/collide operation for operation, so that both round alike.
// clients/conformance/geometry.json holds them to the same answers.
namespace Frametide.Collisions
{
    internal static class Vectors
    {
        public const int NoAxis = -1, AxisX = 0, AxisY = 1, AxisZ = 2, Axes = 3;

        /// <summary>How far the world reaches from the origin along each axis, in cubes.</summary>
        public const int WorldEdge = 1 << 30;

        private const double SqrtHalf = 0.7071067811865476;

        public static double Dot(Vec3 a, Vec3 b) => a.X * b.X + a.Y * b.Y + a.Z * b.Z;

        /// <summary>Scales the normal of a side or of a cut to length 1.</summary>
        public static Vec3 Unit(Vec3 normal) => Dot(normal, normal) < 2 ? normal : new Vec3(normal.X * SqrtHalf, normal.Y * SqrtHalf, normal.Z * SqrtHalf);

        public static Vec3 Along(int axis, double sign) => default(Vec3).With(axis, sign);

        public static int Sign(double x) => x < 0 ? -1 : 1;

        /// <summary>Also refuses NaN.</summary>
        public static void CheckRange(Vec3 v, double low, double high, string name)
        {
            for (int axis = 0; axis < Axes; axis++)
            {
                if (!(v[axis] >= low && v[axis] <= high)) throw new ArgumentOutOfRangeException(name, v, FormattableString.Invariant($"each coordinate must be from {low} to {high}"));
            }
        }
    }

    /// <summary>Bounds the points p of a unit cube with Dot(Normal, p) &lt; Offset. The normal's components are -1, 0 or 1, so no product rounds.</summary>
    internal readonly struct Plane
    {
        // By Cut, from the first after None.
        private static readonly Plane[] Cuts =
        {
            new(new Vec3(1, -1, 0), 0), new(new Vec3(1, 1, 0), 1),
            new(new Vec3(0, 1, -1), 0), new(new Vec3(0, 1, 1), 1),
            new(new Vec3(-1, 0, 1), 0), new(new Vec3(1, 0, 1), 1),
        };

        public Plane(Vec3 normal, double offset) => (Normal, Offset) = (normal, offset);

        public Vec3 Normal { get; }

        public double Offset { get; }

        /// <summary>Returns the plane that bounds the first prism of a cut.</summary>
        public static Plane Of(Cut cut) => Cuts[(int)cut - 1];

        /// <summary>Returns the plane that bounds the other side. Unlike -x, 0 - x is never a negative zero.</summary>
        public Plane Flipped() => new(new Vec3(0 - Normal.X, 0 - Normal.Y, 0 - Normal.Z), 0 - Offset);

        /// <summary>Is negative if a point is within the plane of the cube at a cell, and 0 if it is on that plane.</summary>
        public double Side(Vec3 point, Int3 cell) => Vectors.Dot(Normal, new Vec3(point.X - cell.X, point.Y - cell.Y, point.Z - cell.Z)) - Offset;
    }
}
