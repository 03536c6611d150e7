using System.Threading;
using System.Threading.Tasks;

namespace Frametide
{
    internal static class Cancellation
    {
        /// <summary>Waits for a task that may not heed a token, and gives that task once it has ended.</summary>
        public static Task<T> OrCancelled<T>(this T task, CancellationToken cancellationToken) where T : Task =>
            task.ContinueWith(static done => (T)done, cancellationToken, TaskContinuationOptions.None, TaskScheduler.Default);
    }
}
