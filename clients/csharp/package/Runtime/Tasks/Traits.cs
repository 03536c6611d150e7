using System;

namespace Frametide
{
    /// <summary>What starting a tree needs to know without walking it.</summary>
    internal struct Traits
    {
        public const string ForeignHandle = "the task names a handle of another session; sessions share only variables, calls and signals";

        /// <summary>Whose handles the tree names, if any.</summary>
        public Session? Session;

        /// <summary>Tasks and levels under the root.</summary>
        public int Below, Depth;

        /// <summary>Some task under the root needs an id.</summary>
        public bool Marked;

        public bool HasView, HasCall, SpawnsCall;

        /// <summary>Set if the root is a serve.</summary>
        public CallHandler? Handler;

        /// <summary>Its events must not overtake chunks that wait for a pump's budget.</summary>
        public bool FollowsChunks;

        public void Adopt(Traits child, bool marked)
        {
            if (Session != null && child.Session != null && Session != child.Session) throw new ArgumentException(ForeignHandle);
            if (HasView && child.HasView) throw new ArgumentException("the task has several views; start each on its own");
            Session ??= child.Session;
            // Sharing subtrees makes a tree of any size cheap to build.
            Below = (int)Math.Min((long)Below + child.Below + 1, int.MaxValue);
            Depth = Math.Max(Depth, child.Depth + 1);
            Marked |= child.Marked || marked;
            HasView |= child.HasView;
            HasCall |= child.HasCall;
            SpawnsCall |= child.SpawnsCall;
            FollowsChunks |= child.FollowsChunks;
        }
    }
}
