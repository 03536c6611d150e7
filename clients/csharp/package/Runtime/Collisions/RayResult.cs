namespace Frametide
{
    /// <summary>How a ray ended.</summary>
    public enum RayOutcome
    {
        /// <summary>It reached its end.</summary>
        Clear,
        /// <summary>It met a prism that cannot be passed through.</summary>
        Hit,
        /// <summary>It reached a chunk whose cubes the view lacks.</summary>
        Missing,
    }

    /// <summary>Where a ray meets the first prism that cannot be passed through.</summary>
    public readonly struct RayHit
    {
        internal RayHit(Int3 position, int material, Vec3 point, Vec3 normal) => (Position, Material, Point, Normal) = (position, material, point, normal);

        /// <summary>Of the prism's cube.</summary>
        public Int3 Position { get; }

        /// <summary>Of the prism.</summary>
        public int Material { get; }

        /// <summary>In that cube, or on it.</summary>
        public Vec3 Point { get; }

        /// <summary>Of length 1, or 0 if the ray began inside the prism.</summary>
        public Vec3 Normal { get; }

        internal static RayHit Decode(Wire.Hit hit) => new(Int3.Decode(hit.Position), (int)hit.Material, Vec3.Decode(hit.Point), Vec3.Decode(hit.Normal));
    }

    /// <summary>The answer of <see cref="View.Raycast"/>.</summary>
    public readonly struct RayResult
    {
        internal RayResult(RayOutcome outcome, RayHit hit) => (Outcome, Hit) = (outcome, hit);

        /// <summary>How the ray ended.</summary>
        public RayOutcome Outcome { get; }

        /// <summary>What it hit. For <see cref="RayOutcome.Missing"/>, only the position and the point are set, and say where.</summary>
        public RayHit Hit { get; }
    }
}
