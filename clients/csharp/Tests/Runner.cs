using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Threading;
using System.Threading.Tasks;

namespace Frametide.Tests
{
    /// <summary>Marks a test that mostly waits, and so starts at once beside the others.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class WaitsAttribute : Attribute { }

    /// <summary>
    /// Runs each public static method of the classes named *Tests, or those whose names contain an argument. One that takes a
    /// <see cref="Route"/> runs once for each transport.
    /// </summary>
    internal static class Runner
    {
        private static readonly TimeSpan Limit = TimeSpan.FromMinutes(2);
        private static readonly SemaphoreSlim Slots = new(3);

        public static int Main(string[] filters)
        {
            if (filters.Length == 2 && filters[0] == Child.Flag) return Child.Run(filters[1]);
            // The pool adds threads slowly, and while tests block its first few, no session's timer or reader would run.
            ThreadPool.SetMinThreads(32, 32);
            var clock = Stopwatch.StartNew();
            try
            {
                var runs = Discover().Where(test => filters.Length == 0 || filters.Any(test.Name.Contains))
                    .Select(test => OnNewThread(() => Passes(test.Name, test.Method, test.Arguments))).ToArray();
                int failed = runs.Count(run => !run.Result);
                Console.WriteLine($"{runs.Length - failed} passed and {failed} failed in {clock.Elapsed.TotalSeconds:F0} s");
                return failed == 0 && runs.Length > 0 ? 0 : 1;
            }
            finally
            {
                Servers.StopAll();
            }
        }

        private static IEnumerable<(string Name, MethodInfo Method, object[] Arguments)> Discover() =>
            from type in typeof(Runner).Assembly.GetTypes()
            where type.Name.EndsWith("Tests", StringComparison.Ordinal)
            from method in type.GetMethods(BindingFlags.Public | BindingFlags.Static)
            from arguments in method.GetParameters().Length == 0 ? new[] { Array.Empty<object>() } : Route.All.Select(route => new object[] { route })
            select ($"{type.Name}.{method.Name}({string.Join("", arguments)})", method, arguments);

        private static Task<T> OnNewThread<T>(Func<T> body) => Task.Factory.StartNew(body, CancellationToken.None, TaskCreationOptions.LongRunning, TaskScheduler.Default);

        private static bool Passes(string name, MethodInfo method, object[] arguments)
        {
            bool takesSlot = !method.IsDefined(typeof(WaitsAttribute));
            if (takesSlot) Slots.Wait();
            try
            {
                if (OnNewThread(() => method.Invoke(null, arguments) as Task ?? Task.CompletedTask).Unwrap().Wait(Limit)) return true;
                Console.WriteLine($"FAIL {name}: it has not ended after {Limit}");
            }
            catch (AggregateException error)
            {
                Console.WriteLine($"FAIL {name}: {(error.InnerException as TargetInvocationException)?.InnerException ?? error.InnerException}");
            }
            finally
            {
                if (takesSlot) Slots.Release();
            }
            return false;
        }
    }
}
