using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>A generated message that can be part of a task.</summary>
    internal interface IPrintable
    {
        void WriteJson(JsonPrinter json);
    }

    /// <summary>Writes a message in protobuf's JSON, which the command line and grpcurl take.</summary>
    internal sealed class JsonPrinter
    {
        private static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;
        private readonly StringBuilder _json = new();

        public static string Print(IPrintable message)
        {
            var printer = new JsonPrinter();
            printer.Write(message);
            return printer._json.ToString();
        }

        public JsonPrinter Field(string name)
        {
            _json.Append(_json[^1] == '{' ? "\"" : ",\"").Append(name).Append("\":");
            return this;
        }

        public void List<T>(string name, IReadOnlyList<T> items, Action<JsonPrinter, T> write)
        {
            if (items.Count == 0) return;
            Field(name);
            for (int i = 0; i < items.Count; i++)
            {
                _json.Append(i == 0 ? '[' : ',');
                write(this, items[i]);
            }
            _json.Append(']');
        }

        public void Write(IPrintable message)
        {
            // A mark is no id, and two tasks may have the same one.
            if (message is TaskSpec { Id: not 0 } marked)
            {
                var plain = marked.Copy();
                plain.Id = 0;
                message = plain;
            }
            _json.Append('{');
            message.WriteJson(this);
            _json.Append('}');
        }

        public void Write(bool flag) => _json.Append(flag ? "true" : "false");

        public void Write(long number) => _json.Append(number.ToString(Invariant));

        public void Write(ulong number) => Write(number.ToString(Invariant));

        public void Write(double number)
        {
            if (double.IsFinite(number)) _json.Append(JsonWriter.Number(number));
            else Write(number.ToString(Invariant));
        }

        public void Write(string text) => JsonWriter.AppendQuoted(_json, text);

        public void Write(byte[] data) => Write(Convert.ToBase64String(data));

        public void Write(Duration duration) => Write((duration.Seconds + duration.Nanos / 1e9m).ToString("0.#########", Invariant) + "s");

        /// <summary>Writes Timing.LastUpdate as TIMING_LAST_UPDATE.</summary>
        public void Write(string prefix, Enum value)
        {
            var name = new StringBuilder(prefix);
            foreach (char c in value.ToString())
            {
                if (char.IsUpper(c) && name.Length > prefix.Length) name.Append('_');
                name.Append(char.ToUpperInvariant(c));
            }
            Write(name.ToString());
        }
    }
}
