using System.Collections.Generic;
using System.Text;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>
    /// Holds requests until the writer takes them. Whatever is started while the writer is busy shares a request, so batching needs no
    /// timer. Tasks are encoded as they are added, so one that cannot be sent fails alone. The session's gate guards it.
    /// </summary>
    internal sealed class Outbox
    {
        // The tag of SessionRequest.tasks.
        private const uint TasksTag = (2 << 3) | 2;

        private static readonly SessionRequest OutOfTurn = new() { OutOfTurn = true };

        private readonly RequestLimits _limits;
        private readonly Queue<ProtoWriter> _full = new();
        private readonly ProtoWriter _encoded = new();
        private ProtoWriter _open = new(), _taken = new();

        public Outbox(RequestLimits limits) => _limits = limits;

        public long Bytes { get; private set; }

        /// <summary>Adds a root, or returns why it cannot be sent. One that is out of turn ends its request.</summary>
        public Result? Add(TaskSpec root, bool outOfTurn = false)
        {
            _encoded.Clear();
            try
            {
                _encoded.Tag(TasksTag).Message(root);
            }
            catch (EncoderFallbackException)
            {
                return Result.Refused(root.Name, Reason.Invalid, "its text has half of a surrogate pair");
            }
            if (_limits.SizeProblem(root, _encoded) is { } problem) return Result.Refused(root.Name, Reason.Limit, problem);
            // The mark stays with its task, since the server would not count a request of the mark alone.
            if (outOfTurn) OutOfTurn.WriteTo(_encoded);
            AppendEncoded();
            if (outOfTurn) CloseRequest();
            return null;
        }

        /// <summary>Adds a turn or a leave to the latest tasks. Later tasks go in another request.</summary>
        public void EndRequest(SessionRequest fields)
        {
            _encoded.Clear();
            fields.WriteTo(_encoded);
            AppendEncoded();
            CloseRequest();
        }

        /// <summary>Returns the next request, which is valid until the next call, or null if there is none.</summary>
        public ProtoWriter? Take()
        {
            if (Bytes == 0) return null;
            if (!_full.TryDequeue(out var request))
            {
                _taken.Clear();
                request = _open;
                (_open, _taken) = (_taken, _open);
            }
            Bytes -= request.Length;
            return request;
        }

        private void AppendEncoded()
        {
            if (_open.Length != 0 && !_limits.Fits(_open, _encoded)) CloseRequest();
            _open.Append(_encoded);
            Bytes += _encoded.Length;
        }

        private void CloseRequest()
        {
            _full.Enqueue(_open);
            _open = new ProtoWriter();
        }
    }
}
