using System;
using Frametide.Wire;

namespace Frametide
{
    public sealed partial class FrameTask : IEquatable<FrameTask>
    {
        // Sharing subtrees makes a tree of any size cheap to build, but not to walk.
        private const int MaxWalkedTasks = 1 << 16, MaxWalkedDepth = 128;

        internal bool IsTooLargeToWalk => Traits.Below >= MaxWalkedTasks || Traits.Depth >= MaxWalkedDepth;

        /// <summary>Whether the two describe the same thing. A tree of over 65,536 tasks or 128 levels equals only itself.</summary>
        public bool Equals(FrameTask? other) => ReferenceEquals(this, other)
            || (other != null && Traits.Session == other.Traits.Session && !IsTooLargeToWalk && !other.IsTooLargeToWalk && ProtoWriter.AreEqual(Spec, other.Spec));

        /// <inheritdoc/>
        public override bool Equals(object? obj) => Equals(obj as FrameTask);

        /// <inheritdoc/>
        public override int GetHashCode() => IsTooLargeToWalk ? Traits.Below : ProtoWriter.Hash(Spec);

        /// <summary>Returns the task as the contract's JSON, such as <c>{"name":"fuse","delay":"3s"}</c>.</summary>
        public override string ToString() => IsTooLargeToWalk ? $"\"a {Spec.KindCase} that is too large to print\"" : JsonPrinter.Print(Spec);
    }
}
