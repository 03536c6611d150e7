using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Diagnostics;
using System.Linq;
using System.Text;
using System.Threading.Tasks;

namespace Frametide.Testing
{
    /// <summary>A child process that plays in a lockstep <see cref="TestWorld"/>. Pass it to the world's Await or Kill.</summary>
    public sealed class BotProcess
    {
        private const int KeptCharacters = 1 << 20;

        private readonly Process _process;
        private readonly StringBuilder _output = new(), _errors = new();

        internal BotProcess(string name, string program, IEnumerable<string> arguments, IReadOnlyDictionary<string, string> environment)
        {
            Name = name;
            var start = new ProcessStartInfo(program, TestServer.Quote(arguments.Select(argument => Expand(argument, environment))))
            {
                UseShellExecute = false,
                RedirectStandardOutput = true,
                RedirectStandardError = true,
                CreateNoWindow = true,
            };
            foreach (var (variable, value) in environment) start.Environment[variable] = value;
            try
            {
                _process = Process.Start(start)!;
            }
            catch (Win32Exception error)
            {
                throw new TestWorldException($"cannot run {program} as the bot \"{name}\": {error.Message}");
            }
            _process.OutputDataReceived += (_, line) => Keep(_output, line.Data);
            _process.ErrorDataReceived += (_, line) => Keep(_errors, line.Data);
            _process.BeginOutputReadLine();
            _process.BeginErrorReadLine();
        }

        /// <summary>Its client name.</summary>
        public string Name { get; }

        /// <summary>What it has written to standard output so far, up to the last million characters.</summary>
        public string Output => Read(_output);

        internal bool HasJoined { get; set; }

        /// <summary>Whether the test has killed it, or has been told how it ended.</summary>
        internal bool IsAccountedFor { get; set; }

        internal bool HasExited => _process.HasExited;

        internal bool HasFailed => _process.HasExited && _process.ExitCode != 0;

        /// <summary>Returns whether it has exited, and if so, has all of its output.</summary>
        internal bool WaitForExit(TimeSpan timeout)
        {
            if (!_process.WaitForExit((int)timeout.TotalMilliseconds)) return false;
            // Only the overload without a timeout waits for the output, which a child of the bot's could hold open.
            return Task.Run(() => _process.WaitForExit()).Wait(timeout) || _process.HasExited;
        }

        /// <summary>Describes how it exited.</summary>
        internal TestWorldException Failure()
        {
            IsAccountedFor = true;
            WaitForExit(TimeSpan.FromSeconds(1));
            string when = HasJoined ? "" : " before it joined";
            return new TestWorldException($"the bot \"{Name}\" exited with status {_process.ExitCode}{when}\n{Read(_errors)}".TrimEnd());
        }

        internal void Kill()
        {
            IsAccountedFor = true;
            try
            {
#if NET8_0_OR_GREATER
                _process.Kill(entireProcessTree: true);
#else
                _process.Kill();
#endif
            }
            catch (Exception error) when (error is InvalidOperationException or Win32Exception && _process.HasExited)
            {
                // It ended first.
            }
            _process.WaitForExit(int.MaxValue);
        }

        internal void Close()
        {
            Kill();
            _process.Dispose();
        }

        private static string Expand(string argument, IReadOnlyDictionary<string, string> environment) =>
            environment.Aggregate(argument, static (text, variable) => text.Replace($"${{{variable.Key}}}", variable.Value, StringComparison.Ordinal));

        private static void Keep(StringBuilder kept, string? line)
        {
            if (line == null) return;
            lock (kept)
            {
                kept.Append(line).Append('\n');
                if (kept.Length > KeptCharacters) kept.Remove(0, kept.Length - KeptCharacters);
            }
        }

        private static string Read(StringBuilder kept)
        {
            lock (kept) return kept.ToString();
        }
    }
}
