using System;
using System.Collections.Generic;
using System.Linq;

namespace Frametide.Testing
{
    internal static class Leaks
    {
        // Of the tasks that stand side by side, to keep a report readable.
        private const int MaxListed = 20;
        private const int MaxValueLength = 200;

        public static Report Inspect(Session session) => session.PumpUntil(session.RunAsync(FrameTask.Inspect())).Report!;

        /// <summary>Describes the sessions' running tasks, or returns null if there are none. Each is asked, since a player sees only its own.</summary>
        public static string? Describe(IEnumerable<Session> sessions)
        {
            var lines = new List<string>();
            foreach (var session in sessions)
            {
                var report = Inspect(session);
                if (report.LiveTasks == 0) return null;
                if (report.Owners.FirstOrDefault(owner => owner.OwnerId == session.OwnerId) is not { LiveTasks: > 0 } own) continue;
                if (lines.Count == 0) lines.Add($"still running after frame {report.Time.Frame}:");
                Describe(lines, own, report.Truncated);
            }
            return lines.Count == 0 ? null : string.Join("\n", lines);
        }

        /// <summary>Describes the frame, the running tasks and the variables, as far as a session may see them.</summary>
        public static string DescribeWorld(Session session)
        {
            var report = Inspect(session);
            var lines = new List<string> { $"after frame {report.Time.Frame}:" };
            foreach (var owner in report.Owners.Where(static owner => owner.LiveTasks > 0)) Describe(lines, owner, report.Truncated);
            if (report.LiveTasks == 0) lines.Add("  no task is running");
            lines.Add(DescribeVariables(session));
            return string.Join("\n", lines);
        }

        public static string DescribeVariables(Session session)
        {
            var report = session.PumpUntil(session.RunAsync(FrameTask.Inspect(""))).Report!;
            var lines = new List<string> { report.Variables.Count == 0 ? "no variables" : "variables:" };
            foreach (var (name, value) in report.Variables.OrderBy(static variable => variable.Key, StringComparer.Ordinal).Take(MaxListed))
            {
                string text = value.Kind == ValueKind.Text ? $"\"{value}\"" : value.ToString();
                lines.Add($"  {name} = {(text.Length > MaxValueLength ? text.Remove(MaxValueLength) + "..." : text)}");
            }
            if (report.Variables.Count > MaxListed) lines.Add($"  and {report.Variables.Count - MaxListed} more");
            return string.Join("\n", lines);
        }

        private static void Describe(List<string> lines, OwnerReport owner, bool truncated)
        {
            string putOff = owner.WaitingFor.Length == 0 ? "" : $" (put off: {owner.WaitingFor})";
            lines.Add($"  session \"{owner.ClientName}\"{putOff}{(truncated ? $" ({owner.LiveTasks} tasks in all)" : "")}");
            Describe(lines, owner.Tasks, "    ", roots: true);
        }

        private static void Describe(List<string> lines, IReadOnlyList<TaskReport> tasks, string indent, bool roots = false)
        {
            foreach (var task in tasks.Take(MaxListed))
            {
                string name = task.Name.Length == 0 ? "" : $" \"{task.Name}\"";
                string scope = roots && task.Scope.Length != 0 ? $" in scope \"{task.Scope}\"" : "";
                lines.Add($"{indent}{task.Kind}{name}{scope}, started in frame {task.StartedFrame}, waits for {task.WaitingFor}");
                Describe(lines, task.Children, indent + "  ");
            }
            if (tasks.Count > MaxListed) lines.Add($"{indent}and {tasks.Count - MaxListed} more");
        }
    }
}
