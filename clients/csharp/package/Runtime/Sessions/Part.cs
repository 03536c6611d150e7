using System;
using System.Collections.Generic;
using Frametide.Wire;
using Kind = Frametide.Wire.TaskSpec.KindOneof;

namespace Frametide
{
    /// <summary>A task under a root that has an id of its own.</summary>
    internal sealed class Part
    {
        // Far above the server's defaults. Sharing subtrees makes a tree cheap to build that could never be walked.
        private const int MaxWalkedTasks = 1 << 20, MaxWalkedDepth = 256;

        private Part(TaskHandle root, TaskSpec spec, int? index) => (Root, Spec, Index) = (root, spec, index);

        public TaskHandle Root { get; }

        public TaskSpec Spec { get; }

        /// <summary>Its place in its WhenEach, if it is in one.</summary>
        public int? Index { get; }

        /// <summary>Gives a root a tree of its own, with ids in place of the marks.</summary>
        public static Part[] Number(TaskHandle root)
        {
            var parts = new List<Part>();
            CopyBelow(root.Spec, (spec, index) =>
            {
                parts.Add(new Part(root, spec, spec.Id == FrameTask.EachMark ? index : null));
                spec.Id = root.Session.NextId();
            });
            return parts.ToArray();
        }

        /// <summary>Returns a tree without its marks, for a spawn, whose tasks nobody can address.</summary>
        public static TaskSpec Unmarked(FrameTask task)
        {
            if (task.Traits is not { Marked: true, Below: < MaxWalkedTasks, Depth: < MaxWalkedDepth }) return task.Spec;
            var root = task.Spec.Copy();
            CopyBelow(root, static (spec, _) => spec.Id = 0);
            return root;
        }

        /// <summary>Replaces all below a root with copies, and passes on each that has a mark, with its place in its group.</summary>
        private static void CopyBelow(TaskSpec root, Action<TaskSpec, int> marked)
        {
            NumberBelow(root);

            void NumberBelow(TaskSpec spec)
            {
                switch (spec.KindCase)
                {
                    case Kind.WhenAll: spec.WhenAll = new WhenAll { Tasks = NumberAll(spec.WhenAll!.Tasks), Settle = spec.WhenAll.Settle }; break;
                    case Kind.WhenAny: spec.WhenAny = new WhenAny { Tasks = NumberAll(spec.WhenAny!.Tasks) }; break;
                    case Kind.Sequence: spec.Sequence = new Sequence { Tasks = NumberAll(spec.Sequence!.Tasks) }; break;
                    case Kind.Fallback: spec.Fallback = new Sequence { Tasks = NumberAll(spec.Fallback!.Tasks) }; break;
                    case Kind.Transaction: spec.Transaction = new Transaction { Tasks = NumberAll(spec.Transaction!.Tasks) }; break;
                    case Kind.Repeat when spec.Repeat is { Task: { } task } repeat:
                        spec.Repeat = new Repeat { Task = NumberOne(task, 0), Count = repeat.Count, Every = repeat.Every, Missed = repeat.Missed };
                        break;
                    case Kind.IfElse when spec.IfElse is { } choice:
                        spec.IfElse = new IfElse { Condition = choice.Condition, Then = NumberBranch(choice.Then), Otherwise = NumberBranch(choice.Otherwise) };
                        break;
                }
            }

            TaskSpec[] NumberAll(IReadOnlyList<TaskSpec> tasks)
            {
                var copies = new TaskSpec[tasks.Count];
                for (int i = 0; i < copies.Length; i++) copies[i] = NumberOne(tasks[i], i);
                return copies;
            }

            TaskSpec? NumberBranch(TaskSpec? branch) => branch == null ? null : NumberOne(branch, 0);

            TaskSpec NumberOne(TaskSpec shared, int index)
            {
                var spec = shared.Copy();
                if (spec.Id != 0) marked(spec, index);
                NumberBelow(spec);
                return spec;
            }
        }
    }
}
