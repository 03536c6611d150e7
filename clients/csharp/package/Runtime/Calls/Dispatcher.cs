using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>Runs a serve's handler for each call, and cancels it when nobody waits for its answer. The session's gate guards it.</summary>
    internal sealed class Dispatcher
    {
        private readonly Session _session;
        private readonly CallHandler _handler;

        // By call. The server's max-serve-calls bounds them. A source has no timer, so it needs no disposing.
        private readonly Dictionary<ulong, CancellationTokenSource> _unanswered = new();

        public Dispatcher(Session session, CallHandler handler) => (_session, _handler) = (session, handler);

        public void Deliver(IncomingCall call)
        {
            if (call.Cancelled)
            {
                Cancel(call.Call);
                return;
            }
            _unanswered[call.Call] = new CancellationTokenSource();
            _session.Post(state => Start((IncomingCall)state), call);
        }

        public void CancelAll()
        {
            foreach (ulong call in _unanswered.Keys.OrderBy(static call => call).ToArray()) Cancel(call);
        }

        private void Cancel(ulong call)
        {
            // A token's callbacks are the user's code, which runs in the pump and without the gate.
            _unanswered.Remove(call, out var source);
            if (source != null) _session.Post(static source => ((CancellationTokenSource)source).Cancel(), source);
        }

        // What follows runs without the gate.

        private void Start(IncomingCall call)
        {
            CancellationTokenSource? source;
            lock (_session.Gate)
            {
                if (_session.IsDisposed || !_unanswered.TryGetValue(call.Call, out source)) return;
            }
            Waking.Current?.Wake();
            Task<Value> running;
            try
            {
                running = _handler(new Value(call.Value), new Sender(call.Sender), source.Token) ?? throw new InvalidOperationException("the handler returned null, not a task");
            }
            catch (Exception error)
            {
                running = Task.FromException<Value>(error);
            }
            // Under an engine's synchronization context an await would leave the pump, and later tasks could overtake the reply.
            running.ContinueWith(ended => Answer(call.Call, ended), CancellationToken.None, TaskContinuationOptions.ExecuteSynchronously, TaskScheduler.Default);
        }

        private void Answer(ulong call, Task<Value> ended)
        {
            Value value = default;
            string? failure = null;
            try
            {
                value = ended.GetAwaiter().GetResult();
            }
            catch (Exception error)
            {
                failure = error.Message ?? "";
            }
            lock (_session.Gate)
            {
                Waking.Current?.Rest();
                bool awaited = _unanswered.Remove(call);
                if (!awaited) return;
                if (failure == null) Replies.Send(_session, call, value);
                else Replies.SendError(_session, call, failure);
            }
        }
    }
}
