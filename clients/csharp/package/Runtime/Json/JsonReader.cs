using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Frametide
{
    /// <summary>Reads JSON, and throws <see cref="FormatException"/> at anything else.</summary>
    internal sealed class JsonReader
    {
        /// <summary>The characters that have a short escape, and the letter of each.</summary>
        public const string Escaped = "\"\\\b\f\n\r\t", Escapes = "\"\\bfnrt";

        // Twice the server's default limit, and far short of any stack.
        private const int MaxDepth = 128;

        // A double holds every integer of this many digits.
        private const int ExactDigits = 15;

        private readonly string _text;

        // The text is a value's, so it is known to be JSON. Nested maps and lists stay text until they are read, so no depth
        // that a server allows can overflow the stack, and no number is refused.
        private readonly bool _oneLevel;
        private int _position;

        private JsonReader(string text, bool oneLevel) => (_text, _oneLevel) = (text, oneLevel);

        /// <summary>Checks all of a text, and returns its value in the form that <see cref="JsonWriter"/> gives.</summary>
        public static Value Parse(string text)
        {
            var reader = new JsonReader(text, oneLevel: false);
            var value = reader.ReadValue(0);
            reader.Peek();
            return reader._position == text.Length ? value : throw reader.Expected("the end");
        }

        public static Dictionary<string, Value> Fields(string map) => new JsonReader(map, oneLevel: true).ReadFields(1);

        public static List<Value> Items(string list) => new JsonReader(list, oneLevel: true).ReadItems(1);

        public static bool IsMap(string json) => new JsonReader(json, oneLevel: true).Peek() == '{';

        private char Current => _position < _text.Length ? _text[_position] : '\0';

        private Value ReadValue(int depth) => Peek() switch
        {
            '{' or '[' when _oneLevel => Value.OfJson(SkipNested()),
            '{' or '[' when depth == MaxDepth => throw new FormatException($"the JSON is more than {MaxDepth} levels deep"),
            '{' => (Value)ReadFields(depth + 1),
            '[' => (Value)ReadItems(depth + 1),
            '"' => (Value)ReadString(),
            't' => ReadWord("true", true),
            'f' => ReadWord("false", false),
            'n' => ReadWord("null", Value.None),
            _ => ReadNumber(),
        };

        private Dictionary<string, Value> ReadFields(int depth)
        {
            var fields = new Dictionary<string, Value>();
            Expect('{');
            for (bool first = true; Peek() != '}'; first = false)
            {
                if (!first) Expect(',');
                string key = ReadString();
                Expect(':');
                fields[key] = ReadValue(depth);
            }
            Expect('}');
            return fields;
        }

        private List<Value> ReadItems(int depth)
        {
            var items = new List<Value>();
            Expect('[');
            while (Peek() != ']')
            {
                if (items.Count > 0) Expect(',');
                items.Add(ReadValue(depth));
            }
            Expect(']');
            return items;
        }

        private string SkipNested()
        {
            int start = _position, depth = 0;
            for (bool quoted = false; _position < _text.Length;)
            {
                char c = _text[_position++];
                if (c == '"') quoted = !quoted;
                else if (c == '\\') _position++;
                else if (!quoted && c is '{' or '[') depth++;
                else if (!quoted && c is '}' or ']') depth--;
                if (depth == 0) return _text[start.._position];
            }
            throw Expected("a closing bracket");
        }

        private string ReadString()
        {
            Expect('"');
            var text = new StringBuilder();
            for (; Current != '"'; _position++)
            {
                if (Current < ' ') throw Expected("a closing quote");
                text.Append(Current == '\\' ? ReadEscape() : Current);
            }
            _position++;
            return text.ToString();
        }

        /// <summary>Stops on the escape's last character.</summary>
        private char ReadEscape()
        {
            _position++;
            if (Current == '/') return '/';
            if (Escapes.IndexOf(Current) is >= 0 and int escape) return Escaped[escape];
            if (Current != 'u') throw Expected("an escape");
            int code = 0;
            for (int i = 0; i < 4; i++)
            {
                _position++;
                code = 16 * code + (Uri.IsHexDigit(Current) ? Uri.FromHex(Current) : throw Expected("a hexadecimal digit"));
            }
            return (char)code;
        }

        private Value ReadWord(string word, Value value)
        {
            if (string.CompareOrdinal(_text, _position, word, 0, word.Length) != 0) throw Expected(word);
            _position += word.Length;
            return value;
        }

        private Value ReadNumber()
        {
            int start = _position;
            if (Current == '-') _position++;
            if (Current == '0') _position++;
            else SkipDigits(_position == start ? "a value" : "a digit");
            int integerEnd = _position;
            if (Current == '.')
            {
                _position++;
                SkipDigits("a digit");
            }
            if (Current is 'e' or 'E')
            {
                _position++;
                if (Current is '+' or '-') _position++;
                SkipDigits("a digit");
            }
            string literal = _text[start.._position];
            bool isLongInteger = _position == integerEnd && literal.Length > ExactDigits;
            bool fits = double.TryParse(literal, NumberStyles.Float, CultureInfo.InvariantCulture, out double number) && double.IsFinite(number);
            if (fits && (!isLongInteger || JsonWriter.Number(number) == literal)) return number;
            return _oneLevel ? literal : throw new FormatException($"a double cannot hold the JSON's number at offset {start}; store it as text");
        }

        private void SkipDigits(string expected)
        {
            if (Current is < '0' or > '9') throw Expected(expected);
            while (Current is >= '0' and <= '9') _position++;
        }

        /// <summary>Skips blanks, and returns the character after them.</summary>
        private char Peek()
        {
            while (Current is ' ' or '\t' or '\n' or '\r') _position++;
            return Current;
        }

        private void Expect(char c)
        {
            if (Peek() != c) throw Expected($"'{c}'");
            _position++;
        }

        private FormatException Expected(string what) => new($"the JSON needs {what} at offset {_position}");
    }
}
