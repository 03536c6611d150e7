using Frametide.Wire;

namespace Frametide
{
    public sealed partial class FrameTask
    {
        /// <summary>Reads a variable of the world. A missing one gives <see cref="Value.None"/>.</summary>
        public static FrameTask Get(string variable) => new(new TaskSpec { Get = Name(variable) });

        /// <summary>Writes a variable of the world. <see cref="Value.None"/> removes it.</summary>
        public static FrameTask Set(string variable, Value value) =>
            new(new TaskSpec { Set = new SetVariable { Variable = Name(variable), Value = value.Encoded } });

        /// <summary><see cref="Get"/>, under a name that a Godot node's own Get does not hide.</summary>
        public static FrameTask GetVariable(string variable) => Get(variable);

        /// <summary><see cref="Set"/>, under a name that a Godot node's own Set does not hide.</summary>
        public static FrameTask SetVariable(string variable, Value value) => Set(variable, value);

        /// <summary>
        /// Writes a variable and runs until it is cancelled. Then it removes the variable, unless that has been written since:
        /// a presence that cannot outlive its session. It is not a lock, since it overwrites another session's hold.
        /// </summary>
        public static FrameTask Hold(string variable, Value value) =>
            new(new TaskSpec { Hold = new SetVariable { Variable = Name(variable), Value = value.Encoded } });

        /// <summary>Adds to a number variable, where a missing one counts as 0. Its value is the sum.</summary>
        public static FrameTask Add(string variable, double amount) =>
            new(new TaskSpec { Add = new AddVariable { Variable = Name(variable), Amount = amount } });

        /// <summary>Throws for an integer that a double would round.</summary>
        public static FrameTask Add(string variable, long amount) => Add(variable, Numbers.Exact(amount, nameof(amount)));

        /// <inheritdoc cref="Add(string, long)"/>
        public static FrameTask Add(string variable, ulong amount) => Add(variable, Numbers.Exact(amount, nameof(amount)));

        /// <summary>Delivers the variables with a prefix to <see cref="TaskHandle.Changes"/>, and keeps them current until it is cancelled.</summary>
        public static FrameTask Watch(string prefix) => new(new TaskSpec { Watch = new Watch { Prefix = Require.NotNull(prefix, nameof(prefix)) } });

        /// <summary>Waits until a write changes a variable. Its value is the variable's when it ends.</summary>
        public static FrameTask WaitChanged(string variable) => new(new TaskSpec { WaitChanged = new WaitChanged { Variable = Name(variable) } });

        /// <summary>Waits until a condition holds at a turn of the task's timing. Its value is the variable's at that moment.</summary>
        public static FrameTask WaitUntil(Condition condition) => new(new TaskSpec { WaitUntil = Test(condition) });

        /// <summary>Unity's name for <see cref="WaitUntil"/> with the opposite condition.</summary>
        public static FrameTask WaitWhile(Condition condition) => WaitUntil(Require.NotNull(condition, nameof(condition)).Not());

        /// <summary>
        /// Succeeds at once if a condition holds, and otherwise fails with <see cref="Reason.Condition"/>. Put it in a
        /// <see cref="Transaction(FrameTask[])"/> with the writes that depend on it.
        /// </summary>
        public static FrameTask Check(Condition condition) => new(new TaskSpec { Check = Test(condition) });

        /// <summary>Returns the condition that a variable has a value other than false, zero and empty.</summary>
        public static Condition Var(string variable) => new(new Wire.Condition { Variable = Name(variable) });

        private static string Name(string variable) => Require.NotNull(variable, nameof(variable));

        private static Wire.Condition Test(Condition condition) => Require.NotNull(condition, nameof(condition)).Encoded;
    }
}
