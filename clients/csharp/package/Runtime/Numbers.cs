using System;
using System.Globalization;

namespace Frametide
{
    /// <summary>Converts a caller's numbers to the kernel's doubles.</summary>
    internal static class Numbers
    {
        /// <summary>Returns seconds that end in the frame that was meant: 33.4f is really 33.4000015, which would end a frame late.</summary>
        public static double Seconds(float seconds) => AsWritten(seconds) ?? Edge(seconds, -1);

        /// <summary>Returns a time scale at which waits end in the frame that was meant: 0.7f is really 0.69999999.</summary>
        public static double Scale(float scale) => AsWritten(scale) ?? Edge(scale, +1);

        /// <summary>Throws for an integer that a double would round, but for the type's limits, which stand for no bound.</summary>
        public static double Exact(long number, string name) =>
            number is long.MinValue or long.MaxValue || IsExact((ulong)Math.Abs(number)) ? number : throw Inexact(name, number);

        /// <inheritdoc cref="Exact(long, string)"/>
        public static double Exact(ulong number, string name) => number == ulong.MaxValue || IsExact(number) ? number : throw Inexact(name, number);

        public static ArgumentOutOfRangeException Inexact(string name, object number) =>
            new(name, number, "the kernel's numbers are doubles, which would round it; store it as text");

        private static bool IsExact(ulong number)
        {
            while (number > 1UL << 53 && number % 2 == 0) number /= 2;
            return number <= 1UL << 53;
        }

        /// <summary>Returns null for a float that was computed, such as 1 / 60f. Any decimal of six digits survives in a float.</summary>
        private static double? AsWritten(float number)
        {
            double exact = number;
            if (!double.IsFinite(exact) || exact * 1000 % 1 == 0) return exact;
            double written = double.Parse(exact.ToString("E5", CultureInfo.InvariantCulture), CultureInfo.InvariantCulture);
            return (float)written == number ? written : null;
        }

        /// <summary>Returns the smallest or largest magnitude that rounds to a float: half-way to its neighbour.</summary>
        private static double Edge(float number, int direction) =>
            ((double)number + BitConverter.Int32BitsToSingle(BitConverter.SingleToInt32Bits(number) + direction)) / 2;
    }
}
