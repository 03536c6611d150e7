using System;
using System.Collections.Generic;
using System.Threading;

namespace Frametide
{
    /// <summary>A signal, as a listener gets it.</summary>
    public sealed class ReceivedSignal
    {
        internal ReceivedSignal(string name, ulong frame, Wire.Signal signal) =>
            (Name, Frame, Topic, Value, Sender) = (name, (long)frame, signal.Topic, new Value(signal.Value), new Sender(signal.Sender));

        /// <summary>Of the listen.</summary>
        public string Name { get; }

        /// <summary>The frame in which it was delivered.</summary>
        public long Frame { get; }

        /// <summary>The whole topic, as it was emitted.</summary>
        public string Topic { get; }

        /// <summary>What was emitted.</summary>
        public Value Value { get; }

        /// <summary>Who emitted it.</summary>
        public Sender Sender { get; }
    }

    /// <summary>A running listen, from <see cref="TaskRunner.ListenAsync"/>. Its loop is that of <see cref="TaskHandle.Signals"/>.</summary>
    public sealed class SignalListener : IAsyncEnumerable<ReceivedSignal>, IDisposable
    {
        internal SignalListener(TaskHandle handle) => Handle = handle;

        /// <summary>The listen's task.</summary>
        public TaskHandle Handle { get; }

        /// <inheritdoc/>
        public IAsyncEnumerator<ReceivedSignal> GetAsyncEnumerator(CancellationToken cancellationToken = default) => Handle.Signals().GetAsyncEnumerator(cancellationToken);

        /// <summary>Cancels the listen, as its token would.</summary>
        public void Dispose() => Handle.Stop(CancellationToken.None);
    }
}
