using System;
using System.ComponentModel;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;

namespace Frametide.Testing
{
    /// <summary>Makes recordings of any size small enough for a request.</summary>
    internal static class Recordings
    {
        private const int MaxUncutBytes = 512 << 10;

        // The room that a request needs beside its recording.
        private const int HelloBytes = 512 << 10;

        private const string NeedsCut = "a frame must be cut out of a recording this large";
        private static readonly object Gate = new();

        // The runs of a seeded test need not each play the same long match.
        private static ((string Path, long Length, DateTime Written, long? Frame) Source, byte[] Cut) _latest;

        /// <summary>Returns a small file as it is, and of a large one only the frame, which <paramref name="program"/> cuts out.</summary>
        public static RecordedFrame Load(string path, long? frame, string program)
        {
            if (frame is { } number) Require.NotNegative(number, nameof(frame));
            var file = new FileInfo(Require.NotNull(path, nameof(path)));
            try
            {
                if (file.Length <= MaxUncutBytes) return new RecordedFrame(File.ReadAllBytes(file.FullName), frame);
            }
            catch (Exception error) when (error is IOException or UnauthorizedAccessException)
            {
                throw new TestWorldException($"cannot read the recording {file.FullName}: {error.Message}", error);
            }
            var source = (file.FullName, file.Length, file.LastWriteTimeUtc, frame);
            lock (Gate)
            {
                if (_latest.Source != source) _latest = (source, Cut(program, file.FullName, frame));
                return new RecordedFrame(_latest.Cut, frame);
            }
        }

        /// <summary>Returns the flags that a server needs to take a recording, if its defaults might not do.</summary>
        public static string[] FlagsFor(RecordedFrame? source) =>
            source?.Recording.Length > MaxUncutBytes ? new[] { $"--max-request-bytes={source.Recording.Length + HelloBytes}" } : Array.Empty<string>();

        private static byte[] Cut(string program, string path, long? frame)
        {
            var until = frame is { } number ? new[] { "--until", number.ToString(CultureInfo.InvariantCulture) } : Array.Empty<string>();
            var start = new ProcessStartInfo(program, TestServer.Quote(until.Prepend(path).Prepend("replay").Append("--save=-")))
            {
                UseShellExecute = false,
                RedirectStandardOutput = true,
                RedirectStandardError = true,
                CreateNoWindow = true,
            };
            try
            {
                using var process = Process.Start(start)!;
                using var cut = new MemoryStream();
                var complaint = process.StandardError.ReadToEndAsync();
                process.StandardOutput.BaseStream.CopyTo(cut);
                process.WaitForExit();
                return process.ExitCode == 0 ? cut.ToArray() : throw new TestWorldException($"{NeedsCut}, but {program} failed:\n{complaint.Result.Trim()}");
            }
            catch (Win32Exception error)
            {
                string byHand = string.Join(" ", until.Prepend($"frametide replay \"{path}\"").Append("--save cut.ftrec"));
                throw new TestWorldException($"{NeedsCut}, but {program} cannot run; set FRAMETIDE_BIN, or use the file that `{byHand}` writes", error);
            }
        }
    }
}
