using System;
using System.Threading;
using System.Threading.Tasks;

namespace Frametide.Testing
{
    /// <summary>Async code that plays in a lockstep <see cref="TestWorld"/> as a participant. Pass it to the world's Await.</summary>
    public class Bot
    {
        private protected Bot(string name, Session session, Task task) => (Name, Session, Task) = (name, session, task);

        /// <summary>Its client name.</summary>
        public string Name { get; }

        internal Session Session { get; }

        /// <summary>Ends after the code has, and the session has left.</summary>
        internal Task Task { get; }

        /// <summary>Whether the test has had its result or its error.</summary>
        internal bool WasAwaited { get; set; }

        /// <summary>Returns once the bot has joined.</summary>
        internal static Bot<T> Start<T>(string address, SessionOptions options, Func<Session, Task<T>> code)
        {
            var joined = new TaskCompletionSource<Session>(TaskCreationOptions.RunContinuationsAsynchronously);
            var awaited = new TaskCompletionSource<bool>();
            // On the thread pool, since the test's synchronization context is blocked while it steps.
            var playing = Task.Run(() =>
            {
                var waiting = PlayAsync();
                awaited.SetResult(true);
                return waiting;
            }, CancellationToken.None);
            Task.WaitAny(joined.Task, playing);
            if (!joined.Task.IsCompleted) playing.GetAwaiter().GetResult();
            return new Bot<T>(options.ClientName!, joined.Task.Result, playing);

            async Task<T> PlayAsync()
            {
                using var session = await Session.ConnectOnceAwaitedAsync(address, options, awaited.Task).ConfigureAwait(false);
                joined.SetResult(session);
                return await code(session).ConfigureAwait(false);
            }
        }
    }

    /// <summary>A <see cref="Bot"/> whose code returns a result.</summary>
    public sealed class Bot<T> : Bot
    {
        internal Bot(string name, Session session, Task<T> task) : base(name, session, task) { }
    }
}
