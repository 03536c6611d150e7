using System;
using System.Threading;
using System.Threading.Tasks;

namespace Frametide
{
    /// <summary>Answers one call. It starts in the pump, so it must not block.</summary>
    /// <param name="value">The caller's.</param>
    /// <param name="sender">Who calls.</param>
    /// <param name="cancellationToken">Is cancelled, in the pump, when the caller stops waiting or the serve ends.</param>
    /// <returns>The call's value. If the handler throws, the call fails with <see cref="Reason.Raised"/> and the exception's message.</returns>
    public delegate Task<Value> CallHandler(Value value, Sender sender, CancellationToken cancellationToken);

    /// <summary>A running serve, from <see cref="TaskRunner.ServeAsync(string, CallHandler, CancellationToken)"/>.</summary>
    public sealed class ServedMethod : IDisposable
    {
        internal ServedMethod(TaskHandle handle) => Handle = handle;

        /// <summary>The serve's task. It never succeeds: awaiting it throws why the serve ended.</summary>
        public TaskHandle Handle { get; }

        /// <summary>Ends the serve and cancels its handlers, whose calls fail with <see cref="Reason.Unavailable"/>.</summary>
        public void Dispose() => Handle.Stop(CancellationToken.None);
    }
}
