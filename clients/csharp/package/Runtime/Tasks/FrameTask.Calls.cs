using Frametide.Wire;

namespace Frametide
{
    public sealed partial class FrameTask
    {
        /// <summary>
        /// Asks whoever serves a method, and succeeds with the reply's value. It fails with <see cref="Reason.Raised"/> if the handler
        /// throws, and with <see cref="Reason.Unavailable"/> if nobody serves the method, or the serve ends first. It is never retried.
        /// </summary>
        public static FrameTask Call(string method, Value value = default) =>
            new(new TaskSpec { Call = new Call { Method = Require.NotNull(method, nameof(method)), Value = value.Encoded } }, new Traits { HasCall = true });

        /// <summary><see cref="Call"/>, under a name that a Godot node's own Call does not hide.</summary>
        public static FrameTask CallMethod(string method, Value value = default) => Call(method, value);

        /// <summary>Sends a signal to all who listen to its topic, and succeeds at once. They get it at the end of the frame.</summary>
        public static FrameTask Emit(string topic, Value value = default) =>
            new(new TaskSpec { Emit = new Emit { Topic = Require.NotNull(topic, nameof(topic)), Value = value.Encoded } });

        /// <summary>
        /// Delivers the signals of a topic to <see cref="TaskHandle.Signals"/>, until it is cancelled. A topic that ends in a slash stands
        /// for all that begin with it. Outside a tree, <see cref="TaskRunner.ListenAsync"/> is simpler.
        /// </summary>
        public static FrameTask Listen(string topic) => Listening(topic, once: false);

        /// <summary>Waits for the first signal that <see cref="Listen"/> would deliver, and succeeds with its value.</summary>
        public static FrameTask NextSignal(string topic) => Listening(topic, once: true);

        /// <summary>Must be a root, since only a root's handle runs a handler.</summary>
        internal static FrameTask Serve(string method, CallHandler handler) =>
            new(new TaskSpec { Serve = new Serve { Method = Require.NotNull(method, nameof(method)) } }, new Traits { Handler = Require.NotNull(handler, nameof(handler)) });

        private static FrameTask Listening(string topic, bool once) =>
            new(new TaskSpec { Listen = new Listen { Topic = Require.NotNull(topic, nameof(topic)), Once = once } });
    }
}
