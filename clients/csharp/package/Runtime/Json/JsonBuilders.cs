using System.Collections.Generic;

namespace Frametide
{
    /// <summary>
    /// Builds a JSON object: <c>new JsonMap { ["x"] = 1, ["tools"] = new JsonList { "pick" } }</c>. Converting it to a
    /// <see cref="Value"/> takes a copy, so later changes do not reach that value.
    /// </summary>
    public sealed class JsonMap : Dictionary<string, Value>
    {
        /// <summary>Makes an empty one.</summary>
        public JsonMap() { }

        /// <summary>Starts from some fields, such as <see cref="Value.Fields"/>.</summary>
        public JsonMap(IEnumerable<KeyValuePair<string, Value>> fields) : base(fields) { }
    }

    /// <summary>Builds a JSON array: <c>new JsonList { 1, "two", Value.None }</c>. It converts as a <see cref="JsonMap"/> does.</summary>
    public sealed class JsonList : List<Value>
    {
        /// <summary>Makes an empty one.</summary>
        public JsonList() { }

        /// <summary>Starts from some items, such as <see cref="Value.Items"/>.</summary>
        public JsonList(IEnumerable<Value> items) : base(items) { }
    }
}
