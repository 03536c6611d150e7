using System;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>The server's limits whose breach by a request would end the session, where it should fail only one task.</summary>
    internal sealed class RequestLimits
    {
        // Covers a receipt, and an ack or the mark of a request that is out of turn.
        private const int EnvelopeBytes = 16;

        // Sessions take turns a request at a time, so a flood is kept to small ones.
        private const int BatchBytes = 128 << 10;

        private readonly int _bytes, _messages, _treeTasks, _treeDepth;

        public RequestLimits(Welcome welcome)
        {
            _bytes = Get("max-request-bytes", 1 << 20);
            _messages = Get("max-request-messages", 1 << 16);
            _treeTasks = Get("max-tree-tasks", 1 << 14);
            _treeDepth = Get("max-tree-depth", 32);
            MessageBytes = Math.Min(Get("max-value-bytes", 64 << 10), _bytes / 2);

            int Get(string name, int fallback) =>
                welcome.Limits.TryGetValue(name, out ulong limit) && limit > 0 ? (int)Math.Min(limit, int.MaxValue / 2) : fallback;
        }

        /// <summary>The most UTF-8 that the error of a reply may take.</summary>
        public int MessageBytes { get; }

        /// <summary>Ask this first: numbering and encoding take time in proportion to the tree.</summary>
        public string? ShapeProblem(FrameTask task) =>
            task.Traits.Below >= _treeTasks ? $"the tree has more than {_treeTasks} tasks (max-tree-tasks)"
            : task.Traits.Depth >= _treeDepth ? $"the tree is more than {_treeDepth} tasks deep (max-tree-depth)"
            : null;

        public string? SizeProblem(TaskSpec root, ProtoWriter encoded)
        {
            int excessBytes = encoded.Length + EnvelopeBytes - _bytes, excessMessages = encoded.Messages + 1 - _messages;
            if (excessBytes <= 0 && excessMessages <= 0) return null;
            string problem = excessBytes > 0 ? $"the task takes {encoded.Length} bytes, too many for a request of {_bytes} (max-request-bytes)"
                : $"the task needs a request of more than {_messages} protobuf messages (max-request-messages)";
            return problem + FitAdvice.Of(root, excessBytes, excessMessages);
        }

        public bool Fits(ProtoWriter batch, ProtoWriter task) =>
            batch.Length + task.Length <= Math.Min(_bytes - EnvelopeBytes, BatchBytes) && batch.Messages + task.Messages < _messages;
    }
}
