using System;
using System.Threading;

namespace Frametide
{
    /// <summary>Decides when to tell the server which responses have arrived, so that it can stop keeping them. The session's gate guards it.</summary>
    internal sealed class Receipts : IDisposable
    {
        private const int DueMs = 50, DueBytes = 256 << 10;

        private readonly Action _send;
        private readonly Timer _timer;
        private ulong _reported;
        private long _unreportedBytes;
        private bool _timerIsSet;

        /// <param name="gate">The session's.</param>
        /// <param name="send">Is called under the gate, to have some request sent.</param>
        public Receipts(object gate, Action send)
        {
            _send = send;
            _timer = new Timer(_ =>
            {
                lock (gate)
                {
                    _timerIsSet = false;
                    if (Received != _reported) send();
                }
            });
        }

        /// <summary>The sequence of the latest response.</summary>
        public ulong Received { get; private set; }

        public void Add(ulong sequence, int bytes)
        {
            Received = sequence;
            _unreportedBytes += bytes;
            if (_unreportedBytes >= DueBytes) _send();
            else if (!_timerIsSet) _timerIsSet = _timer.Change(DueMs, Timeout.Infinite);
        }

        /// <summary>Returns the sequence to report, or 0 if the server has been told.</summary>
        public ulong Take()
        {
            if (Received == _reported) return 0;
            (_reported, _unreportedBytes) = (Received, 0);
            return Received;
        }

        /// <summary>Has the latest sequence reported again, on a new connection.</summary>
        public void Rewind() => _reported = 0;

        public void Dispose() => _timer.Dispose();
    }
}
