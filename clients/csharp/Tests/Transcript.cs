using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.RegularExpressions;
using Frametide.Wire;

namespace Frametide.Tests
{
    /// <summary>One conformance case, as clients/conformance/README.md defines it.</summary>
    internal sealed class Transcript
    {
        private readonly List<(string Owner, string Line)> _want = new();
        private readonly HashSet<string> _ignored = new();
        private string _name = "";

        public bool IsScenario { get; private set; }

        public Wire.WorldConfig World { get; } = new() { Manual = true };

        /// <summary>One without a task leaves.</summary>
        public List<(string Owner, TaskSpec? Task)> Commands { get; } = new();

        public static List<Transcript> Parse(IEnumerable<string> lines)
        {
            var cases = new List<Transcript>();
            string file = "";
            foreach (var (mark, rest) in lines.Select(Cut))
            {
                if (mark == "file") file = rest;
                else if (mark == "==") cases.Add(new Transcript { _name = $"{file}: {rest}", IsScenario = file.EndsWith(".scenario", StringComparison.Ordinal) });
                else if (mark != "#") cases[^1].Add(mark, rest);
            }
            return cases;
        }

        public void Compare(Dictionary<string, List<TaskEvent>> events)
        {
            foreach (string owner in events.Keys.Union(_want.Select(want => want.Owner)))
            {
                var got = events[owner].Where(e => e.Progress == null || !_ignored.Contains("progress")).Select(Describe);
                var want = _want.Where(want => want.Owner == owner).Select(want => want.Line);
                Assert.Equal(string.Join("\n", want.Prepend($"{_name} {owner}")), string.Join("\n", got.Prepend($"{_name} {owner}")));
            }
        }

        private static (string Mark, string Tail) Cut(string line) => line.Split(' ', 2) is { Length: 2 } parts ? (parts[0], parts[1]) : (line, "");

        private void Add(string mark, string rest)
        {
            string owner = "";
            if (IsScenario && mark is not ("world" or "ignore")) (owner, (mark, rest)) = (mark, Cut(rest));
            switch (mark)
            {
                case "world": ProtoReader.Decode(Convert.FromBase64String(rest), World); break;
                case "ignore": _ignored.Add(rest); break;
                case "<": _want.Add((owner, rest)); break;
                case ">": Commands.Add((owner, ProtoReader.Decode(Convert.FromBase64String(rest), new TaskSpec()))); break;
                case "step": Commands.Add((owner, new TaskSpec { Forget = true, Step = new Step { Frames = ulong.Parse(rest, CultureInfo.InvariantCulture) } })); break;
                case "leave": Commands.Add((owner, null)); break;
                default: throw new FormatException($"{_name}: unknown line {mark}");
            }
        }

        private string Describe(TaskEvent e) => Words(
            _ignored.Contains("frames") ? "*" : $"{e.Frame}",
            e.Timing == Timing.Unspecified ? "-" : Shout(e.Timing),
            e.Completion is { } completion ? $"#{completion.Id} {Describe(completion)}" : null,
            e.Progress is { } progress ? $"#{progress.Id} progress {progress.Done}/{progress.Total}" : null,
            e.Changes is { } changes ? $"#{changes.Id} changes {{{string.Join(", ", changes.Variables.Select(v => $"\"{v.Name}\": {Json(v.Value) ?? "null"}"))}}}" : null,
            e.Chunk is { } chunk ? $"#{chunk.Id} chunk {Describe(chunk)}" : null,
            e.Call is { } call ? $"#{call.Id} call {call.Call} {(call.Cancelled ? "cancelled" : Describe(call.Sender, call.Value))}" : null,
            e.Signals is { } heard ? $"#{heard.Id} signals {string.Join("; ", heard.SignalsField.Select(s => $"\"{s.Topic}\" {Describe(s.Sender, s.Value)}"))}" : null);

        private static string Describe(Wire.Sender? sender, Wire.Value? value) =>
            Words($"from {sender?.OwnerId ?? 0}", sender is { Admin: true } ? "admin" : null, Field("value", Json(value)));

        private static string Describe(Completion c) => Words(
            c.Outcome.ToString().ToLowerInvariant(),
            c.Reason == Reason.Unspecified ? null : Shout(c.Reason),
            Field("index", c.Index),
            Field("value", Json(c.Value)),
            c.Results.Count == 0 ? null : $"results=[{string.Join(", ", c.Results.Select(Describe))}]",
            c.Revision == 0 ? null : $"revision={c.Revision}",
            Field("live", c.Report?.LiveTasks));

        private static string Describe(Wire.Chunk c) => Words(
            $"{c.Position?.X ?? 0},{c.Position?.Y ?? 0},{c.Position?.Z ?? 0}",
            c.Merged ? "merged" : null,
            c.Generation == 0 ? null : $"generation={c.Generation}",
            c.Revision == 0 ? null : $"revision={c.Revision}",
            c.Cubes == null ? null : $"palette=[{string.Join(", ", c.Cubes.Palette)}]",
            Field("faces", c.Mesh?.Length / Geometry.FaceBytes),
            c.Dropped ? "dropped" : null,
            c.Continued ? "continued" : null,
            c.More ? "more" : null);

        private static string? Json(Wire.Value? encoded) => new Value(encoded) switch
        {
            { IsNone: true } => null,
            { Kind: ValueKind.Text or ValueKind.Data } value => $"\"{value}\"",
            { Kind: ValueKind.Map or ValueKind.List } value => $"json({value})",
            var value => value.ToString(),
        };

        private static string? Field(string name, object? value) => value == null ? null : $"{name}={value}";

        private static string Shout(Enum value) => Regex.Replace(value.ToString(), "(?<=.)[A-Z]", "_$0").ToUpperInvariant();

        private static string Words(params string?[] words) => string.Join(" ", words.Where(word => word != null));
    }
}
