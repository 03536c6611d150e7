using System;
using System.Collections.Generic;
using Frametide.Wire;

namespace Frametide
{
    public sealed partial class FrameTask
    {
        /// <summary>The number of rounds of a repeat that runs until it is cancelled.</summary>
        public const int Forever = -1;

        /// <summary>
        /// Waits for all of the tasks, whose results are then in <see cref="Result.Results"/>. The first that does not
        /// succeed cancels the others, and the group ends as it did.
        /// </summary>
        public static FrameTask WhenAll(params FrameTask[] tasks) => All(tasks, settle: false);

        /// <inheritdoc cref="WhenAll(FrameTask[])"/>
        public static FrameTask WhenAll(IEnumerable<FrameTask> tasks) => All(tasks, settle: false);

        /// <summary>Waits for all of the tasks, however they end, and succeeds. <see cref="Result.Results"/> says how each ended.</summary>
        public static FrameTask WhenAllSettled(params FrameTask[] tasks) => All(tasks, settle: true);

        /// <inheritdoc cref="WhenAllSettled(FrameTask[])"/>
        public static FrameTask WhenAllSettled(IEnumerable<FrameTask> tasks) => All(tasks, settle: true);

        /// <summary>Like <see cref="WhenAllSettled(FrameTask[])"/>, and also gives each result to <see cref="TaskHandle.Each"/>.</summary>
        public static FrameTask WhenEach(params FrameTask[] tasks) => All(tasks, settle: true, EachMark);

        /// <inheritdoc cref="WhenEach(FrameTask[])"/>
        public static FrameTask WhenEach(IEnumerable<FrameTask> tasks) => All(tasks, settle: true, EachMark);

        /// <summary>
        /// Ends as the first of the tasks ends, and cancels the others. <see cref="Result.Index"/> says which it was. To keep
        /// a loser running, start it on its own and race a <see cref="Ref"/> to it.
        /// </summary>
        public static FrameTask WhenAny(params FrameTask[] tasks) => WhenAny((IEnumerable<FrameTask>)tasks);

        /// <inheritdoc cref="WhenAny(FrameTask[])"/>
        public static FrameTask WhenAny(IEnumerable<FrameTask> tasks) =>
            new(new TaskSpec { WhenAny = new WhenAny { Tasks = Group(tasks, out var traits) } }, traits);

        /// <summary>
        /// Runs the tasks one after another, until one does not succeed. It ends as the last that ran. No other session acts between
        /// actions with no wait between them, but nothing is undone: for all or none, use <see cref="Transaction(FrameTask[])"/>.
        /// </summary>
        public static FrameTask Sequence(params FrameTask[] tasks) => Sequence((IEnumerable<FrameTask>)tasks);

        /// <inheritdoc cref="Sequence(FrameTask[])"/>
        public static FrameTask Sequence(IEnumerable<FrameTask> tasks) =>
            new(new TaskSpec { Sequence = new Sequence { Tasks = Group(tasks, out var traits) } }, traits);

        /// <summary>Unity's name for <see cref="Sequence(FrameTask[])"/>.</summary>
        public static FrameTask Coroutine(params FrameTask[] tasks) => Sequence(tasks);

        /// <summary>Runs the tasks one after another, until one does not fail: try and catch. It ends as the last that ran.</summary>
        public static FrameTask Fallback(params FrameTask[] tasks) => Fallback((IEnumerable<FrameTask>)tasks);

        /// <inheritdoc cref="Fallback(FrameTask[])"/>
        public static FrameTask Fallback(IEnumerable<FrameTask> tasks) =>
            new(new TaskSpec { Fallback = new Sequence { Tasks = Group(tasks, out var traits) } }, traits);

        /// <summary>
        /// Tests a condition as it starts, runs one of two tasks, and ends as that does, with <see cref="Result.Index"/> 0 or 1. A null
        /// task succeeds at once. Unlike <see cref="Fallback(FrameTask[])"/>, it hides no failure.
        /// </summary>
        public static FrameTask IfElse(Condition condition, FrameTask? then, FrameTask? otherwise = null)
        {
            Traits traits = default;
            var choice = new IfElse { Condition = Test(condition), Then = then?.Join(ref traits), Otherwise = otherwise?.Join(ref traits) };
            return new FrameTask(new TaskSpec { IfElse = choice }, traits);
        }

        /// <summary>
        /// Runs Check, Set, Add, Emit, Spawn and CancelSpawned tasks and at most one Edit, in order, all or none. If one fails, nothing has happened, and
        /// <see cref="Result.Index"/> says which it was. With an edit, they all take effect at the instant at which that is applied.
        /// The tasks take no timeout or timing; the transaction may.
        /// </summary>
        public static FrameTask Transaction(params FrameTask[] tasks) => Transaction((IEnumerable<FrameTask>)tasks);

        /// <inheritdoc cref="Transaction(FrameTask[])"/>
        public static FrameTask Transaction(IEnumerable<FrameTask> tasks) =>
            new(new TaskSpec { Transaction = new Transaction { Tasks = Group(tasks, out var traits) } }, traits);

        /// <summary>
        /// Runs a task for a number of rounds, at least one or <see cref="Forever"/>, and stops at the first that does not
        /// succeed. If it is a root or is named, it reports each round as progress.
        /// </summary>
        public static FrameTask Repeat(int rounds, FrameTask task) => Loop(rounds, null, Require.NotNull(task, nameof(task)));

        /// <summary>Like <see cref="Repeat"/>, with round n starting n periods after the repeat did, so that it never drifts.</summary>
        public static FrameTask Every(TimeSpan period, int rounds, FrameTask task) => Every(period, rounds, task, Missed.Unspecified);

        /// <summary>Like <see cref="Every(TimeSpan, int, FrameTask)"/>, and says what becomes of rounds whose deadlines have passed.</summary>
        public static FrameTask Every(TimeSpan period, int rounds, FrameTask task, Missed missed) =>
            Loop(rounds, Duration.Of(period), Require.NotNull(task, nameof(task)), missed);

        /// <summary>Like <see cref="Every(TimeSpan, int, FrameTask)"/>, with nothing to run: its rounds only report progress.</summary>
        public static FrameTask Ticker(TimeSpan period, int rounds) => Ticker(period, rounds, Missed.Unspecified);

        /// <summary>Like <see cref="Ticker(TimeSpan, int)"/>, and says what becomes of rounds whose deadlines have passed.</summary>
        public static FrameTask Ticker(TimeSpan period, int rounds, Missed missed) => Loop(rounds, Duration.Of(period), null, missed);

        /// <summary>
        /// Ends as a started task ends, or ended. Cancelling a ref leaves that task running. The kernel remembers a session's
        /// latest ended tasks, 4,096 by default; a ref to an older one fails with <see cref="Reason.NotFound"/>.
        /// </summary>
        public static FrameTask Ref(TaskHandle handle) =>
            Naming(Require.NotNull(handle, nameof(handle)), new TaskSpec { Ref = handle.Id }, handle.FollowsChunks);

        private static FrameTask All(IEnumerable<FrameTask> tasks, bool settle, ulong mark = 0) =>
            new(new TaskSpec { WhenAll = new WhenAll { Tasks = Group(tasks, out var traits, mark), Settle = settle } }, traits);

        private static List<TaskSpec> Group(IEnumerable<FrameTask> tasks, out Traits traits, ulong mark = 0)
        {
            traits = default;
            var specs = new List<TaskSpec>();
            foreach (var task in Require.NotNull(tasks, nameof(tasks))) specs.Add(Require.NotNull(task, nameof(tasks)).Join(ref traits, mark));
            return specs;
        }

        private static FrameTask Loop(int rounds, Duration? every, FrameTask? task, Missed missed = Missed.Unspecified)
        {
            // The contract's 0 means no end, which a computed count must not become.
            if (rounds < 1 && rounds != Forever) throw new ArgumentOutOfRangeException(nameof(rounds), rounds, "it must be 1 or more, or Forever");
            Traits traits = default;
            var repeat = new Repeat { Count = (ulong)Math.Max(rounds, 0), Every = every, Missed = missed, Task = task?.Join(ref traits) };
            if (traits.HasView) throw new ArgumentException("a view cannot be repeated; open it once and move it", nameof(task));
            return new FrameTask(new TaskSpec { Repeat = repeat }, traits);
        }
    }
}
