using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;

namespace Frametide
{
    /// <summary>
    /// Writes JSON as every client does, since the kernel compares it byte for byte: compact, with sorted keys, and with the numbers
    /// and escapes of ECMAScript. A nested map or list is text already, so nothing here recurses, and no cycle can be built.
    /// </summary>
    internal static class JsonWriter
    {
        private const double SmallestNormal = 2.2250738585072014E-308;
        private static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

        public static string Map(IEnumerable<KeyValuePair<string, Value>> fields)
        {
            var json = new StringBuilder("{");
            foreach (var field in fields.OrderBy(static field => field.Key, StringComparer.Ordinal))
            {
                if (json.Length > 1) json.Append(',');
                if (Problem(field.Value) is { } problem) throw new ArgumentException($"the field \"{field.Key}\" {problem}");
                AppendQuoted(json, field.Key);
                Append(json.Append(':'), field.Value);
            }
            return json.Append('}').ToString();
        }

        public static string List(IReadOnlyList<Value> items)
        {
            var json = new StringBuilder("[");
            for (int i = 0; i < items.Count; i++)
            {
                if (i > 0) json.Append(',');
                if (Problem(items[i]) is { } problem) throw new ArgumentException($"item {i} {problem}");
                Append(json, items[i]);
            }
            return json.Append(']').ToString();
        }

        public static string Number(double number)
        {
            if (Math.Abs(number) < 1e15 && number == Math.Floor(number)) return ((long)number).ToString(Invariant);
            if (number < 0) return "-" + Number(-number);
            var (digits, exponent) = ShortestDigits(number);
            if (exponent is < -6 or > 20) return (digits.Length == 1 ? digits : digits.Insert(1, ".")) + exponent.ToString("'e+'0;'e-'0", Invariant);
            if (exponent < 0) return "0." + new string('0', -exponent - 1) + digits;
            return digits.Length > exponent + 1 ? digits.Insert(exponent + 1, ".") : digits.PadRight(exponent + 1, '0');
        }

        // Mono's "R" format skips 16 digits, so it is not always the shortest.
        private static (string Digits, int Exponent) ShortestDigits(double number)
        {
            for (int decimals = number < SmallestNormal ? 0 : 14; ; decimals++)
            {
                string text = number.ToString("E" + decimals.ToString(Invariant), Invariant);
                if (decimals < 16 && !(double.TryParse(text, NumberStyles.Float, Invariant, out double back) && back == number)) continue;
                string[] parts = text.Split('E');
                return (parts[0].Replace(".", "").TrimEnd('0'), int.Parse(parts[1], Invariant));
            }
        }

        private static string? Problem(Value value) =>
            value.Kind == ValueKind.Data ? "is bytes, which JSON cannot hold; use Convert.ToBase64String"
            : !double.IsFinite(value.Number) ? $"is {value}, and a number must be finite"
            : null;

        private static void Append(StringBuilder json, Value value)
        {
            switch (value.Kind)
            {
                case ValueKind.None: json.Append("null"); break;
                case ValueKind.Number: json.Append(Number(value.Number)); break;
                case ValueKind.Text: AppendQuoted(json, value.Text); break;
                default: json.Append(value.ToString()); break;
            }
        }

        public static void AppendQuoted(StringBuilder json, string text)
        {
            json.Append('"');
            foreach (char c in text)
            {
                int escape = JsonReader.Escaped.IndexOf(c);
                if (escape >= 0) json.Append('\\').Append(JsonReader.Escapes[escape]);
                else if (c < ' ') json.Append("\\u").Append(((int)c).ToString("x4", Invariant));
                else json.Append(c);
            }
            json.Append('"');
        }
    }
}
