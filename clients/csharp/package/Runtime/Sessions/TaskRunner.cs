using System;
using System.IO;
using System.Threading;
using System.Threading.Tasks;

namespace Frametide
{
    /// <summary>
    /// Starts tasks: a <see cref="Session"/> or a <see cref="Scope"/>. Any thread may do so. Tasks start in the order of the calls,
    /// and share requests automatically. A frame may pass between two: put tasks that must start together in one group.
    /// </summary>
    public abstract class TaskRunner
    {
        private protected TaskRunner() { }

        /// <summary>Starts a task and returns its handle at once, which can be awaited and keeps what the task delivers.</summary>
        /// <param name="task">What to run.</param>
        /// <param name="cancellationToken">
        /// Cancels the task in the kernel, and ends the handle without waiting for an answer. If it is cancelled already, nothing starts.
        /// </param>
        public TaskHandle Start(FrameTask task, CancellationToken cancellationToken = default) => Start(task, null, cancellationToken);

        /// <summary>Like <see cref="Start(FrameTask, CancellationToken)"/>, and reports the progress of the tree's loads, views and repeats.</summary>
        public TaskHandle Start(FrameTask task, IProgress<TaskProgress>? progress, CancellationToken cancellationToken = default) =>
            Submit(task, keep: true, progress, cancellationToken);

        /// <summary>Starts a task and waits for its result. What it delivers on the way is discarded.</summary>
        /// <exception cref="FrameTaskFailedException">It failed.</exception>
        /// <exception cref="FrameTaskCanceledException">It was cancelled.</exception>
        /// <exception cref="SessionException">The session ended.</exception>
        public Task<Result> RunAsync(FrameTask task, CancellationToken cancellationToken = default) => RunAsync(task, null, cancellationToken);

        /// <summary>Like <see cref="RunAsync(FrameTask, CancellationToken)"/>, and reports the progress of the tree's loads, views and repeats.</summary>
        public Task<Result> RunAsync(FrameTask task, IProgress<TaskProgress>? progress, CancellationToken cancellationToken = default) =>
            Submit(task, keep: false, progress, cancellationToken).AsTask();

        /// <summary>
        /// Starts a task that nobody will wait for, which spares the server reporting its end. A failure goes to
        /// <see cref="SessionOptions.OnError"/>. Once the session or scope has ended, it does nothing.
        /// </summary>
        public abstract void Forget(FrameTask task);

        /// <summary>Reads a whole file of the server's asset folder. For a large one, see <see cref="Session.OpenAssetAsync"/>.</summary>
        public async Task<byte[]> ReadAssetAsync(string path, IProgress<TaskProgress>? progress = null, CancellationToken cancellationToken = default)
        {
            using var file = new MemoryStream();
            await foreach (var piece in Start(FrameTask.LoadAsset(path), progress, cancellationToken).Assets().ConfigureAwait(false)) file.Write(piece.Bytes.Span);
            return file.ToArray();
        }

        /// <summary>
        /// Answers the calls of a method, until the result is disposed or the token is cancelled. It returns once calls reach the handler.
        /// Handlers start in the pump, in the order of their calls, and overlap where they await. A newer serve takes the later calls.
        /// </summary>
        /// <exception cref="FrameTaskFailedException">It was refused, as with <see cref="Reason.Denied"/> if the session is not an admin's.</exception>
        public Task<ServedMethod> ServeAsync(string method, CallHandler handler, CancellationToken cancellationToken = default) =>
            RegisterAsync(FrameTask.Serve(method, handler), static handle => new ServedMethod(handle), cancellationToken);

        /// <summary>Like <see cref="ServeAsync(string, CallHandler, CancellationToken)"/>, for a handler that answers at once.</summary>
        public Task<ServedMethod> ServeAsync(string method, Func<Value, Sender, Value> handler, CancellationToken cancellationToken = default)
        {
            Require.NotNull(handler, nameof(handler));
            return ServeAsync(method, (value, sender, _) => Task.FromResult(handler(value, sender)), cancellationToken);
        }

        /// <summary>
        /// Runs a <see cref="FrameTask.Listen"/>, until the result is disposed or the token is cancelled. It returns once the kernel
        /// has the listen, so the listener has every signal that is emitted afterwards.
        /// </summary>
        public Task<SignalListener> ListenAsync(string topic, CancellationToken cancellationToken = default) =>
            RegisterAsync(FrameTask.Listen(topic), static handle => new SignalListener(handle), cancellationToken);

        private protected abstract TaskHandle Submit(FrameTask task, bool keep, IProgress<TaskProgress>? progress, CancellationToken cancellationToken);

        /// <summary>Starts an endless task, and waits until the kernel runs it or has refused it.</summary>
        private async Task<T> RegisterAsync<T>(FrameTask task, Func<TaskHandle, T> wrap, CancellationToken cancellationToken)
        {
            var handle = Start(task, cancellationToken);
            // Roots start in order, so a refusal arrives before the end of the next root.
            var next = await Start(FrameTask.Done(), cancellationToken).Settled();
            if ((handle.Result ?? next).Error is not { } error) return wrap(handle);
            handle.Stop(cancellationToken);
            throw error;
        }
    }
}
