using System;
using System.Collections.Generic;
using System.Linq;

namespace Frametide
{
    /// <summary>What the tasks of one tree have delivered, whole or in part. The session's gate guards it.</summary>
    internal sealed class Feeds
    {
        private readonly TaskHandle _handle;
        private readonly Feed[] _all;
        private readonly Dictionary<ulong, List<Wire.Variable>> _variables = new();
        private readonly Dictionary<ulong, Wire.Chunk> _pieces = new();
        private readonly List<Chunk> _run = new();

        public Feeds(TaskHandle handle)
        {
            (Changes, Each) = (new Feed<Changes>(handle, bulk: false), new Feed<Result>(handle, bulk: false));
            (Chunks, Assets) = (new Feed<Chunk>(handle, bulk: true), new Feed<AssetPiece>(handle, bulk: true));
            (_handle, Signals) = (handle, new Feed<ReceivedSignal>(handle, bulk: false));
            _all = new Feed[] { Changes, Each, Chunks, Assets, Signals };
        }

        public Feed<Changes> Changes { get; }

        public Feed<Result> Each { get; }

        public Feed<Chunk> Chunks { get; }

        public Feed<AssetPiece> Assets { get; }

        public Feed<ReceivedSignal> Signals { get; }

        public static int BytesOf(Wire.Signal signal) => 2 * signal.Topic.Length + BytesOf(signal.Value);

        public void Wake() => Array.ForEach(_all, static feed => feed.Wake());

        public void Discard() => Array.ForEach(_all, static feed => feed.Discard());

        /// <summary>Delivers a watch's changes once their last part has come.</summary>
        public void Add(Wire.Changes part, string name, ulong frame)
        {
            if (!_variables.Remove(part.Id, out var all)) all = new List<Wire.Variable>();
            all.AddRange(part.Variables);
            if (part.More)
            {
                _variables[part.Id] = all;
                return;
            }
            var values = new Dictionary<string, Value>(all.Count);
            foreach (var variable in all) values[variable.Name] = new Value(variable.Value);
            Changes.Push(new Changes(name, frame, values), Feed.ItemBytes + all.Sum(variable => 2 * variable.Name.Length + BytesOf(variable.Value)), 0);
        }

        /// <summary>Delivers signals. With no room it fails the tree, as the kernel fails a slow listen, and keeps those that came before.</summary>
        public void Add(Wire.Signals batch, string name, ulong frame)
        {
            foreach (var signal in batch.SignalsField)
            {
                if (Signals.IsFull)
                {
                    _handle.Cancel();
                    _handle.Finish(Result.Refused(_handle.Name, Reason.Limit, "its unread signals outgrew SessionOptions.BacklogBytes"));
                    return;
                }
                Signals.Push(new ReceivedSignal(name, frame, signal), BytesOf(signal), 0);
            }
        }

        public void Add(Wire.TaskEvent end, int index) => Each.Push(new Result(end.Completion!, end, index), BytesOf(end.Completion!), 0);

        /// <summary>Returns the chunks that this piece completes, which are to be shown together, or null if more must come.</summary>
        public Chunk[]? Assemble(Wire.Chunk piece, string name, bool ofView)
        {
            if (_pieces.Remove(piece.Id, out var first))
            {
                byte[] mesh = first.Mesh ?? Array.Empty<byte>(), rest = piece.Mesh ?? Array.Empty<byte>();
                Array.Resize(ref mesh, mesh.Length + rest.Length);
                rest.CopyTo(mesh, mesh.Length - rest.Length);
                (first.Mesh, first.More, first.Continued) = (mesh, piece.More, piece.Continued);
                piece = first;
            }
            if (piece.Continued)
            {
                _pieces[piece.Id] = piece;
                return null;
            }
            if (!ofView) return new[] { new Chunk(piece, name) };
            _run.Add(new Chunk(piece, name));
            if (piece.More) return null;
            var run = _run.ToArray();
            _run.Clear();
            return run;
        }

        /// <summary>Forgets the pieces of a task that has ended, since a repeat's next round has the same id.</summary>
        public void DropPieces(ulong id) => _pieces.Remove(id);

        private static int BytesOf(Wire.Value? value) => Feed.ItemBytes + 2 * ((value?.Text ?? value?.Json)?.Length ?? 0) + (value?.Data?.Length ?? 0);

        private static int BytesOf(Wire.Completion end) => BytesOf(end.Value) + 2 * end.Message.Length + end.Results.Sum(BytesOf);
    }
}
