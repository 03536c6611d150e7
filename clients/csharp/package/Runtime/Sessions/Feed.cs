using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using System.Threading.Tasks.Sources;

namespace Frametide
{
    /// <summary>A bounded queue of what a tree delivers. The session's gate guards it.</summary>
    internal abstract class Feed
    {
        /// <summary>Roughly what the objects of a delivery take, beyond its payload.</summary>
        public const int ItemBytes = 256;

        /// <summary>That of the response which brought the oldest unread item.</summary>
        public abstract ulong? OldestSequence { get; }

        public abstract void Wake();

        public abstract void Discard();
    }

    internal sealed class Feed<T> : Feed, IAsyncEnumerable<T> where T : class
    {
        private readonly Queue<(T Item, int Bytes, ulong Sequence)> _items = new();
        private readonly TaskHandle _handle;
        private readonly bool _paces;
        private long _bytes;
        private bool _overflowed;
        private Reader? _reader;

        // A manual world has no window, so it cannot wait for a loop.
        public Feed(TaskHandle handle, bool bulk) => (_handle, _paces) = (handle, bulk && !handle.Session.IsManual);

        public override ulong? OldestSequence => _items.Count == 0 ? null : _items.Peek().Sequence;

        public bool IsFull => _bytes > Session.BacklogBytes;

        private Session Session => _handle.Session;

        /// <summary>Adds an item, or gives up for good if there is no room: a reader must never see a gap.</summary>
        public void Push(T item, int bytes, ulong sequence)
        {
            // While the server waits for a loop, the window is the bound.
            _overflowed |= IsFull && !(_paces && _reader != null);
            if (_overflowed)
            {
                Discard();
            }
            else
            {
                _items.Enqueue((item, bytes, sequence));
                _bytes += bytes;
            }
            Wake();
        }

        public override void Wake() => _reader?.Wake();

        public override void Discard()
        {
            _items.Clear();
            _bytes = 0;
        }

        public IAsyncEnumerator<T> GetAsyncEnumerator(CancellationToken cancellationToken = default)
        {
            Reader reader;
            lock (Session.Gate)
            {
                if (_reader != null) throw new InvalidOperationException("another loop is reading these deliveries");
                _reader = reader = new Reader(this, cancellationToken);
                if (_paces) Session.Pacing.Add(this);
            }
            reader.Listen();
            return reader;
        }

        // An async iterator would post each item to the synchronization context, and so out of the pump and its budget.
        private sealed class Reader : IAsyncEnumerator<T>, IValueTaskSource<bool>
        {
            private readonly Feed<T> _feed;
            private readonly CancellationToken _token;
            private CancellationTokenRegistration _registration;
            private ManualResetValueTaskSourceCore<bool> _source;
            private bool _waiting, _disposed;

            // Set while a participant's loop waits.
            private Action? _resume;

            public Reader(Feed<T> feed, CancellationToken token)
            {
                (_feed, _token) = (feed, token);
                // A participant's loop leaves the pump's thread in Session.Resume.
                _source.RunContinuationsAsynchronously = Session.PumpsItself && Session.Turns == null;
            }

            public T Current { get; private set; } = null!;

            private Session Session => _feed.Session;

            public void Listen() => _registration = _token.Register(() =>
            {
                lock (Session.Gate) Wake();
            });

            public void Wake()
            {
                if (_resume != null) Session.Resume(_resume);
                else if (_waiting) Session.Post(static reader => ((Reader)reader).Advance(), this);
                (_waiting, _resume) = (false, null);
            }

            public ValueTask<bool> MoveNextAsync()
            {
                _source.Reset();
                Advance();
                return new ValueTask<bool>(this, _source.Version);
            }

            public ValueTask DisposeAsync()
            {
                _registration.Dispose();
                lock (Session.Gate)
                {
                    if (_disposed) return default;
                    _disposed = true;
                    Wake();
                    _feed._reader = null;
                    Session.Pacing.Remove(_feed);
                    Session.OfferAck();
                }
                return default;
            }

            public bool GetResult(short token) => _source.GetResult(token);

            public ValueTaskSourceStatus GetStatus(short token) => _source.GetStatus(token);

            public void OnCompleted(Action<object?> continuation, object? state, short token, ValueTaskSourceOnCompletedFlags flags) =>
                _source.OnCompleted(continuation, state, token, Session.PumpsItself ? flags : flags & ~ValueTaskSourceOnCompletedFlags.UseSchedulingContext);

            private void Advance()
            {
                Exception? error = null;
                bool more = false;
                lock (Session.Gate)
                {
                    if (_token.IsCancellationRequested) error = new OperationCanceledException(_token);
                    else if (_disposed) error = new ObjectDisposedException("deliveries");
                    else if (_feed._overflowed) error = new BacklogOverflowException();
                    else if (_feed._items.TryDequeue(out var next))
                    {
                        (Current, more) = (next.Item, true);
                        _feed._bytes -= next.Bytes;
                        Session.OfferAck();
                    }
                    else if (_feed._handle.Result is { } result) error = result.Error;
                    else
                    {
                        _waiting = true;
                        _resume = Session.Turns?.Wait(Advance);
                        return;
                    }
                }
                if (error != null) _source.SetException(error);
                else _source.SetResult(more);
            }
        }
    }
}
