using System;
using System.Collections.Generic;
using System.IO;
using System.Threading;
using System.Threading.Tasks;

namespace Frametide
{
    /// <summary>A file of the server's asset folder. It ends only after all of a file that did not change while it was read.</summary>
    internal sealed class AssetStream : Stream, IProgress<TaskProgress>
    {
        private readonly Scope _scope;
        private readonly TaskHandle _load;
        private readonly Action _onClose;
        private readonly TaskCompletionSource<long> _size = new();
        private IAsyncEnumerator<AssetPiece>? _pieces;
        private ReadOnlyMemory<byte> _rest;
        private Task<bool>? _next;
        private long _position;

        public AssetStream(Session owner, FrameTask load, long offset, Action onClose)
        {
            (_scope, _position, _onClose) = (owner.CreateScope("asset stream"), offset, onClose);
            // Under the gate, so that the server waits for the reader from the first byte. A stream that awaits the whole file must not be waited for.
            lock (owner.Gate)
            {
                _load = _scope.Start(load, this);
                if (!owner.RunsAssetStreams) _pieces = _load.Assets().GetAsyncEnumerator();
            }
        }

        public override bool CanRead => !_scope.IsDisposed;

        public override bool CanSeek => false;

        public override bool CanWrite => false;

        /// <summary>That of the whole file, whatever the offset.</summary>
        public override long Length => _size.Task.Result;

        public override long Position { get => _position; set => throw new NotSupportedException(); }

        public async Task<Stream> OpenAsync(CancellationToken cancellationToken)
        {
            try
            {
                var session = _scope.Session;
                using (cancellationToken.Register(_scope.Dispose)) await (session.RunsAssetStreams ? AwaitWholeFileAsync() : AwaitSizeAsync()).ConfigureAwait(session.KeepsContext);
                return this;
            }
            catch
            {
                Dispose();
                cancellationToken.ThrowIfCancellationRequested();
                throw;
            }
        }

        public void Report(TaskProgress value)
        {
            // Whoever waits for the size must not run in a pump that its own reads will need.
            if (_size.Task.IsCompleted || _scope.Session.RunsAssetStreams) return;
            lock (_scope.Session.Gate) _scope.Session.Resume(() => _size.TrySetResult(value.Total));
        }

        public override int Read(byte[] buffer, int offset, int count)
        {
            while (NeedsPiece(count))
            {
                if (!TakePiece()) break;
            }
            return CopyTo(buffer.AsSpan(offset, count));
        }

        public override Task<int> ReadAsync(byte[] buffer, int offset, int count, CancellationToken cancellationToken) =>
            ReadAsync(buffer.AsMemory(offset, count), cancellationToken).AsTask();

        public override async ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken cancellationToken = default)
        {
            cancellationToken.ThrowIfCancellationRequested();
            while (NeedsPiece(buffer.Length))
            {
                // A cancelled read leaves the piece for the next.
                await _next!.ContinueWith(static _ => { }, cancellationToken, TaskContinuationOptions.ExecuteSynchronously, TaskScheduler.Default).ConfigureAwait(false);
                if (!TakePiece()) break;
            }
            return CopyTo(buffer.Span);
        }

        public override void Flush() { }

        public override long Seek(long offset, SeekOrigin origin) => throw new NotSupportedException();

        public override void SetLength(long value) => throw new NotSupportedException();

        public override void Write(byte[] buffer, int offset, int count) => throw new NotSupportedException();

        protected override void Dispose(bool disposing)
        {
            _scope.Dispose();
            _onClose();
            base.Dispose(disposing);
        }

        private Task<long> AwaitSizeAsync()
        {
            _load.OnCompleted(() => _ = _load.Result!.Error is { } error ? _size.TrySetException(error) : _size.TrySetResult((long)_load.Result.Value.Number));
            return _size.Task;
        }

        // Once the whole file has come no read waits, which under an engine's synchronization context would leave the pump.
        private async Task AwaitWholeFileAsync() => _size.SetResult((long)(await _load).Value.Number);

        private bool NeedsPiece(int wanted)
        {
            if (_scope.IsDisposed) throw new ObjectDisposedException(nameof(AssetStream));
            if (!_rest.IsEmpty || wanted == 0) return false;
            _pieces ??= _load.Assets().GetAsyncEnumerator();
            _next ??= _pieces.MoveNextAsync().AsTask();
            return true;
        }

        private bool TakePiece()
        {
            if (!_next!.GetAwaiter().GetResult()) return false;
            (_rest, _next) = (_pieces!.Current.Bytes, null);
            return true;
        }

        private int CopyTo(Span<byte> buffer)
        {
            int count = Math.Min(buffer.Length, _rest.Length);
            _rest.Span.Slice(0, count).CopyTo(buffer);
            _rest = _rest.Slice(count);
            _position += count;
            return count;
        }
    }
}
