using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>How a task ended.</summary>
    public sealed class Result : IEquatable<Result>
    {
        private readonly Completion _completion;
        private Result[]? _results;
        private Report? _report;
        private MaterialCollection? _materials;

        internal Result(Completion completion, TaskEvent? stamp = null, int? index = null, CancellationToken cause = default)
        {
            _completion = completion;
            Index = index ?? (int?)completion.Index ?? -1;
            Frame = (long)(stamp?.Frame ?? 0);
            Timing = stamp?.Timing ?? Timing.Unspecified;
            Error = completion.Outcome switch
            {
                Outcome.Succeeded => null,
                Outcome.Cancelled => new FrameTaskCanceledException(this, cause),
                _ => new FrameTaskFailedException(this),
            };
        }

        internal Result(Completion completion, Exception error)
        {
            _completion = completion;
            Index = -1;
            Error = error;
        }

        /// <summary>From <see cref="FrameTask.Named"/>.</summary>
        public string Name => _completion.Name;

        /// <summary>Whether the task succeeded.</summary>
        public bool Succeeded => Error == null;

        /// <summary>What awaiting the task throws, or null if it succeeded.</summary>
#if NET8_0_OR_GREATER
        [AsMessage]
#endif
        public Exception? Error { get; }

        /// <summary>Why the task failed or was cancelled.</summary>
        public Reason Reason => _completion.Reason;

        /// <summary>The task's value, if it has one. A group takes that of the task that decided its end.</summary>
        public Value Value => new(_completion.Value);

        /// <summary>The place in its group of the task that decided, or -1.</summary>
        public int Index { get; }

        /// <summary>Those of the tasks of a WhenAll or a Transaction, in argument order.</summary>
        public IReadOnlyList<Result> Results => _results ??= _completion.Results.Select(part => new Result(part)).ToArray();

        /// <summary>That of a <see cref="FrameTask.Inspect"/>.</summary>
        public Report? Report => _completion.Report == null ? null : _report ??= new Report(_completion.Report);

        /// <summary>That of an edit or a scene that was applied, however its task ended, and otherwise 0.</summary>
        public long Revision => (long)_completion.Revision;

        /// <summary>Those of a <see cref="FrameTask.GetMaterials"/>, as 0xRRGGBBAA by material. A material past their end has none.</summary>
        public IReadOnlyList<uint> Colors => _completion.MaterialColors;

        /// <summary>Those of a <see cref="FrameTask.GetMaterials"/> that have names.</summary>
        public MaterialCollection Materials => _materials ??= MaterialCollection.Decode(_completion.Materials);

        /// <summary>That of a <see cref="FrameTask.Raycast"/>, or null if it hit nothing.</summary>
        public RayHit? Hit => _completion.Hit == null ? null : RayHit.Decode(_completion.Hit);

        /// <summary>The frame in which the task ended. It is 0 in the elements of <see cref="Results"/>.</summary>
        public long Frame { get; }

        /// <summary>Where in that frame it ended, or <see cref="Timing.Unspecified"/> if after it.</summary>
        public Timing Timing { get; }

        internal string Message => _completion.Message;

        internal bool Damaged => _completion.Damaged;

        private string Subject => Name.Length == 0 ? "task" : $"task \"{Name}\"";

        /// <summary>Whether the two tasks ended alike, and at the same time.</summary>
        public bool Equals(Result? other) => other != null && (Frame, Timing, Index, Error?.Message) == (other.Frame, other.Timing, other.Index, other.Error?.Message)
            && ProtoWriter.AreEqual(_completion.WithoutIds(), other._completion.WithoutIds());

        /// <inheritdoc/>
        public override bool Equals(object? obj) => Equals(obj as Result);

        /// <inheritdoc/>
        public override int GetHashCode() => HashCode.Combine(Name, Frame, Index, Reason, Value);

        /// <summary>Says how the task ended, for a person.</summary>
        public override string ToString()
        {
            if (Error != null) return Error.Message;
            string when = Frame == 0 ? "" : $" in frame {Frame}";
            string content = Results.Count != 0 ? $": [{string.Join(", ", Results)}]" : Value.IsNone ? "" : $": {Value}";
            return $"{Subject} succeeded{when}{content}";
        }

        /// <summary>Returns the result of a task that the client does not send.</summary>
        internal static Result Refused(string name, Reason reason, string message) =>
            new(new Completion { Name = name, Outcome = Outcome.Failed, Reason = reason, Message = message });

        /// <summary>Returns the result of a task whose token or scope has ended.</summary>
        internal static Result Abandoned(string name, CancellationToken cause) =>
            new(new Completion { Name = name, Outcome = Outcome.Cancelled, Reason = Reason.Requested }, cause: cause);

        internal static Result Of(string name, Exception error) => new(new Completion { Name = name }, error);

        internal string Explain(string verb) =>
            $"{Subject} {verb} ({Reason}){(_completion.Message.Length == 0 ? "" : ": " + _completion.Message)}";
    }
}
