using System;
using System.Collections.Generic;
using System.Threading;

namespace Frametide
{
    /// <summary>
    /// The tasks of one game object or screen. Disposing it cancels them all, forgotten ones too, as their tokens would; and after
    /// that it starts nothing. Make one with <see cref="Session.CreateScope"/>.
    /// </summary>
    public sealed class Scope : TaskRunner, IDisposable
    {
        private bool _scaled;

        internal Scope(Session session, string name) => (Session, Name) = (session, name);

        /// <summary>The session that it is part of.</summary>
        public Session Session { get; }

        /// <summary>Its name in the kernel: the one that it was given, and a number that keeps it apart from its namesakes.</summary>
        public string Name { get; }

        /// <summary>Whether it has been disposed.</summary>
        public bool IsDisposed { get; private set; }

        /// <summary>Oldest first. Guarded by the session's gate.</summary>
        internal LinkedList<TaskHandle> Running { get; } = new();

        /// <summary>Sets the speed of its tasks' scaled time from the next frame on, on top of the world's: from 0, which pauses, to 100.</summary>
        public void SetTimeScale(double scale)
        {
            lock (Session.Gate)
            {
                _scaled = true;
                Forget(FrameTask.SetTimeScale(scale, Name));
            }
        }

        /// <inheritdoc cref="FrameTask.SetTimeScale(float, string)"/>
        public void SetTimeScale(float scale) => SetTimeScale(Numbers.Scale(scale));

        /// <inheritdoc/>
        public override void Forget(FrameTask task) => Session.Forget(task, this);

        /// <summary>Cancels its tasks.</summary>
        public void Dispose()
        {
            lock (Session.Gate)
            {
                if (IsDisposed) return;
                IsDisposed = true;
                Session.SendCleanup(FrameTask.CancelScope(Name).Spec);
                // The server limits how many scopes have a scale of their own.
                if (_scaled) Session.SendCleanup(FrameTask.SetTimeScale(1, Name).Spec);
                while (Running.First is { } oldest) oldest.Value.Abandon(Result.Abandoned(oldest.Value.Name, CancellationToken.None));
            }
        }

        private protected override TaskHandle Submit(FrameTask task, bool keep, IProgress<TaskProgress>? progress, CancellationToken cancellationToken) =>
            Session.Submit(task, this, keep, progress, cancellationToken);
    }
}
