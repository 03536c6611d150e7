using System;
using System.Threading;

namespace Frametide
{
    // What a participant of a lockstep world does differently.
    public sealed partial class Session
    {
        private const string ParticipantStep = "a participant of a lockstep world cannot step; step from a session whose SessionOptions.TakesTurns is false";

        private readonly Waking? _firstWaking;

        /// <summary>Null unless the session is a participant.</summary>
        internal Turns? Turns { get; }

        /// <summary>
        /// In a lockstep world, keeps the turn open until the result is disposed, however long outside work takes. An await of the
        /// kernel inside the block still ends the turn. In other worlds it does nothing.
        /// </summary>
        public IDisposable Busy()
        {
            lock (Gate) return Turns?.Busy() ?? NoBlock.Instance;
        }

        /// <summary>Resumes whoever connected.</summary>
        private void Greet(Action connected)
        {
            if (_firstWaking == null)
            {
                connected();
                return;
            }
            // The patience runs from here on, even if that code never returns.
            lock (Gate) WakePump();
            _firstWaking.Run(connected, wakes: true);
        }

        // What follows needs the gate.

        /// <summary>Whether the pump must wait for the code that it woke last.</summary>
        private bool AwaitsWokenCode() => Turns != null && _cause == null && (HasLeft || !Turns.MayGoOn());

        private void OfferTurn()
        {
            if (Turns is not { IsOpen: true } || _cause != null || HasLeft || _inbox.Count != 0 || _lane.Count != 0) return;
            _outbox.EndRequest(Turns.End(_handled));
            WakeWriter();
        }

        private void ResumeInTurn(Action continuation) => Post(state =>
        {
            // The pump follows nothing once the session has ended.
            var waking = Waking.Current ?? new Waking(static () => { });
            waking.Expect();
            if (PumpsItself) ThreadPool.QueueUserWorkItem(_ => waking.Run(continuation, wakes: true));
            else waking.Run(continuation, wakes: true);
        }, this);

        private sealed class NoBlock : IDisposable
        {
            public static readonly NoBlock Instance = new();

            public void Dispose() { }
        }
    }
}
