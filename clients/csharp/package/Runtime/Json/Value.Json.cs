using System;
using System.Collections.Generic;
using System.Collections.ObjectModel;

namespace Frametide
{
    public readonly partial struct Value
    {
        private static readonly ReadOnlyDictionary<string, Value> NoFields = new(new Dictionary<string, Value>());

        /// <summary>The text of a map or a list, or "" for any other value.</summary>
        public string Json => Encoded?.Json ?? "";

        /// <summary>
        /// Those of a map, or none for any other value. JSON's null is <see cref="None"/>. A number too large for a double, or an
        /// integer that one would round, is text.
        /// </summary>
        public IReadOnlyDictionary<string, Value> Fields => Kind != ValueKind.Map ? NoFields
            : (IReadOnlyDictionary<string, Value>)(Encoded!.Parsed ??= new ReadOnlyDictionary<string, Value>(JsonReader.Fields(Json)));

        /// <summary>Those of a list, or none for any other value. They are read as <see cref="Fields"/> are.</summary>
        public IReadOnlyList<Value> Items => Kind != ValueKind.List ? Array.Empty<Value>()
            : (IReadOnlyList<Value>)(Encoded!.Parsed ??= JsonReader.Items(Json).AsReadOnly());

        /// <summary>A field of a map, or <see cref="None"/> if there is no such field.</summary>
        public Value this[string key] => Fields.TryGetValue(key, out var field) ? field : None;

        /// <summary>An item of a list, or <see cref="None"/> if there is no such item.</summary>
        public Value this[int index] => index >= 0 && index < Items.Count ? Items[index] : None;

        /// <summary>Makes a map, as from a <see cref="JsonMap"/>. It throws if a field is bytes, or a number that is not finite.</summary>
        public static implicit operator Value(Dictionary<string, Value>? fields) => fields == null ? None : OfJson(JsonWriter.Map(fields));

        /// <summary>Makes a list, as from a <see cref="JsonList"/>. It throws if an item is bytes, or a number that is not finite.</summary>
        public static implicit operator Value(List<Value>? items) => items == null ? None : OfJson(JsonWriter.List(items));

        /// <summary>Reads JSON, such as a serializer's, and rewrites it compactly with sorted keys.</summary>
        /// <exception cref="FormatException">It is not JSON, is over 128 levels deep, or has a number that a double cannot hold.</exception>
        public static Value FromJson(string json) => JsonReader.Parse(Require.NotNull(json, nameof(json)));

        internal static Value OfJson(string json) => new(new Wire.Value { Json = json });
    }
}
