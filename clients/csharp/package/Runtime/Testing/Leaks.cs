using System.Collections.Generic;
using System.Linq;

namespace Frametide.Testing
{
    internal static class Leaks
    {
        // Of the tasks that stand side by side, to keep a report readable.
        private const int MaxListed = 20;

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
                string putOff = own.WaitingFor.Length == 0 ? "" : $" (put off: {own.WaitingFor})";
                lines.Add($"  session \"{own.ClientName}\"{putOff}{(report.Truncated ? $" ({own.LiveTasks} tasks in all)" : "")}");
                Describe(lines, own.Tasks, "    ", roots: true);
            }
            return lines.Count == 0 ? null : string.Join("\n", lines);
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
