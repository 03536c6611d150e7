using System;
using System.Collections.Generic;
using System.Linq;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>Says how much of a task that is too large would fit, in fills or tasks and not in bytes or protobuf messages.</summary>
    internal static class FitAdvice
    {
        /// <summary>Returns a clause about the tree's longest list, or nothing if shortening that would not help.</summary>
        public static string Of(TaskSpec root, int excessBytes, int excessMessages)
        {
            var items = LongestList(root);
            var encoded = new ProtoWriter();
            for (int fitting = items.Count - 1; fitting > 0; fitting--)
            {
                encoded.Tag(1).Message(items[fitting]);
                if (encoded.Length < excessBytes || encoded.Messages < excessMessages) continue;
                return $"; the first {fitting} of its {items.Count} {(items[0] is TaskSpec ? "tasks" : "fills")} fit";
            }
            return "";
        }

        private static IReadOnlyList<IMessage> LongestList(TaskSpec spec)
        {
            if (spec.Edit != null) return spec.Edit.Fills;
            var tasks = spec.WhenAll?.Tasks ?? spec.WhenAny?.Tasks ?? (spec.Sequence ?? spec.Fallback)?.Tasks ?? spec.Transaction?.Tasks;
            var below = tasks ?? new[] { spec.Repeat?.Task, spec.Spawn?.Task, spec.IfElse?.Then, spec.IfElse?.Otherwise }.OfType<TaskSpec>();
            IReadOnlyList<IMessage> own = tasks ?? Array.Empty<TaskSpec>();
            return below.Select(LongestList).Aggregate(own, static (longest, list) => list.Count > longest.Count ? list : longest);
        }
    }
}
