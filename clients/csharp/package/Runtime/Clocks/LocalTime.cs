using System.Diagnostics;

namespace Frametide
{
    internal static class LocalTime
    {
        /// <summary>This machine's monotonic clock.</summary>
        public static double Seconds => (double)Stopwatch.GetTimestamp() / Stopwatch.Frequency;
    }
}
