using System;
using System.Collections.Generic;
using System.Linq;

namespace Frametide
{
    /// <summary>Checks of arguments, which return what they were given.</summary>
    internal static class Require
    {
        public static T NotNull<T>(T? value, string name) where T : class => value ?? throw new ArgumentNullException(name);

        public static T[] NoNulls<T>(IEnumerable<T> items, string name) where T : class => NotNull(items, name).Select(item => NotNull(item, name)).ToArray();

        public static uint NotNegative(int value, string name) => (uint)NotNegative((long)value, name);

        public static ulong NotNegative(long value, string name) =>
            value >= 0 ? (ulong)value : throw new ArgumentOutOfRangeException(name, value, "it must be 0 or more");

        public static int Positive(int value, string name) =>
            value > 0 ? value : throw new ArgumentOutOfRangeException(name, value, "it must be 1 or more");
    }
}
