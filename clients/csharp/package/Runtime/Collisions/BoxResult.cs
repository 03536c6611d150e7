namespace Frametide
{
    /// <summary>Where <see cref="View.MoveBox"/> left a box, and what that met. A normal has length 1, or 0 if there is no such face.</summary>
    public struct BoxResult
    {
        /// <summary>The box's lowest corner.</summary>
        public Vec3 Min { readonly get; internal set; }

        /// <summary>The box's size, rounded as its corner is to a 65,536th of a cube.</summary>
        public Vec3 Size { readonly get; internal set; }

        /// <summary>Whether the box ends on a face that looks up.</summary>
        public readonly bool OnGround => Ground != default;

        /// <summary>The normal of that face.</summary>
        public Vec3 Ground { readonly get; internal set; }

        /// <summary>The normal of the last upright face that stopped or turned the box.</summary>
        public Vec3 Wall { readonly get; internal set; }

        /// <summary>Like <see cref="Wall"/>, of a face that looks down.</summary>
        public Vec3 Ceiling { readonly get; internal set; }

        /// <summary>Whether the box is in, on or was stopped by a chunk whose cubes the view lacks.</summary>
        public bool Missing { readonly get; internal set; }

        /// <summary>Whether the box began too deep in the solid to be pushed out, and so has not moved.</summary>
        public bool Stuck { readonly get; internal set; }
    }
}
