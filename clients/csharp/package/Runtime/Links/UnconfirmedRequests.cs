using System;
using System.Collections.Generic;

namespace Frametide
{
    /// <summary>The requests that the server has not confirmed, which a resume sends again. The session's gate guards it.</summary>
    internal sealed class UnconfirmedRequests
    {
        // Twice what a server reads, by default, past a request that waits.
        private const int MaxBytes = 16 << 20;
        private const int OverheadBytes = 32;

        private readonly List<byte[]> _requests = new();
        private ulong _confirmed;
        private long _bytes;

        // How many of the requests have been sent on the current connection.
        private int _sent;

        public bool IsFull => _bytes >= MaxBytes;

        /// <summary>Keeps a copy of a request that is being sent, once <see cref="TakeUnsent"/> has no more.</summary>
        public void Add(ReadOnlyMemory<byte> request)
        {
            _requests.Add(request.ToArray());
            _bytes += request.Length + OverheadBytes;
            _sent++;
        }

        /// <summary>Takes the count of all the session's requests that the server has.</summary>
        public void Confirm(ulong count)
        {
            if (count <= _confirmed) return;
            int released = (int)Math.Min(count - _confirmed, (ulong)_requests.Count);
            for (int i = 0; i < released; i++) _bytes -= _requests[i].Length + OverheadBytes;
            _requests.RemoveRange(0, released);
            _confirmed += (ulong)released;
            _sent = Math.Max(0, _sent - released);
        }

        /// <summary>Marks every request as unsent, for a new connection.</summary>
        public void Rewind() => _sent = 0;

        public byte[]? TakeUnsent() => _sent < _requests.Count ? _requests[_sent++] : null;
    }
}
