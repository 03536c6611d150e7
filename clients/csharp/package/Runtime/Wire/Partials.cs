using System;
using System.Linq;

namespace Frametide.Wire
{
    internal sealed partial class TaskSpec
    {
        /// <summary>Returns a copy that shares all below it.</summary>
        public TaskSpec Copy() => (TaskSpec)MemberwiseClone();
    }

    internal sealed partial class Completion
    {
        /// <summary>Returns a copy without the ids, which differ between runs of one task.</summary>
        public Completion WithoutIds()
        {
            var copy = (Completion)MemberwiseClone();
            (copy.Id, copy.Results) = (0, Results.Select(static part => part.WithoutIds()).ToArray());
            return copy;
        }
    }

    internal sealed partial class Step
    {
        public Step Copy() => (Step)MemberwiseClone();
    }

    internal sealed partial class Value
    {
        /// <summary>Caches the fields or items of <see cref="Json"/>. Threads may race to set it, with equal results.</summary>
        public object? Parsed { get; set; }
    }

    internal sealed partial class Condition
    {
        public Condition Negated()
        {
            var copy = (Condition)MemberwiseClone();
            copy.Negate = !Negate;
            return copy;
        }
    }

    internal sealed partial class Duration
    {
        private const int NanosPerTick = 100;

        public static Duration Of(TimeSpan span) => new()
        {
            Seconds = span.Ticks / TimeSpan.TicksPerSecond,
            Nanos = (int)(span.Ticks % TimeSpan.TicksPerSecond * NanosPerTick),
        };

        public static double SecondsOf(Duration? duration) => duration == null ? 0 : duration.Seconds + duration.Nanos / 1e9;

        /// <summary>Saturates, and keeps the fraction that Mono's TimeSpan.FromSeconds would round to a millisecond.</summary>
        public static TimeSpan SpanOf(double seconds) =>
            seconds >= long.MaxValue / TimeSpan.TicksPerSecond ? TimeSpan.MaxValue : new TimeSpan((long)(Math.Max(seconds, 0) * TimeSpan.TicksPerSecond));

        /// <summary>Saturates, since a scaled clock can outrun a <see cref="TimeSpan"/>.</summary>
        public TimeSpan ToTimeSpan() => Seconds >= long.MaxValue / TimeSpan.TicksPerSecond
            ? TimeSpan.MaxValue
            : new TimeSpan(Seconds * TimeSpan.TicksPerSecond + Nanos / NanosPerTick);
    }
}
