using System;

namespace Frametide
{
    /// <summary>A recorded world as it was at the end of a frame, for <see cref="SessionOptions.FromRecording"/>.</summary>
    public sealed class RecordedFrame
    {
        /// <summary>Names a frame of a recording.</summary>
        /// <param name="recording">
        /// The content of a file that <c>frametide serve --record</c> wrote, within the server's max-request-bytes.
        /// <c>frametide replay --save</c> cuts a frame out of a larger one.
        /// </param>
        /// <param name="frame">By default the last.</param>
        public RecordedFrame(ReadOnlyMemory<byte> recording, long? frame = null) =>
            (Recording, Frame) = (recording, frame is { } number ? (long)Require.NotNegative(number, nameof(frame)) : null);

        /// <summary>The file's content.</summary>
        public ReadOnlyMemory<byte> Recording { get; }

        /// <summary>Null for the last.</summary>
        public long? Frame { get; }

        /// <summary>A server without this limit ignores a recording, and makes an empty world.</summary>
        internal static bool IsKnownTo(Wire.Welcome server) => server.Limits.ContainsKey("max-record-file-bytes");

        internal Wire.RecordedFrame Encode() => new() { Recording = Recording.ToArray(), Frame = (ulong?)Frame };
    }
}
