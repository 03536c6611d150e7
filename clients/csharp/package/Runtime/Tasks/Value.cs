using System;
using System.Globalization;

namespace Frametide
{
    /// <summary>What a <see cref="Value"/> holds.</summary>
    public enum ValueKind
    {
        /// <summary>Nothing.</summary>
        None,
        /// <summary>True or false.</summary>
        Flag,
        /// <summary>A finite double.</summary>
        Number,
        /// <summary>A string.</summary>
        Text,
        /// <summary>Bytes.</summary>
        Data,
        /// <summary>A JSON object.</summary>
        Map,
        /// <summary>A JSON array.</summary>
        List,
    }

    /// <summary>
    /// What a variable holds and what a task results in. It is immutable. A bool, number, string, byte array,
    /// <see cref="JsonMap"/> or <see cref="JsonList"/> converts to one implicitly.
    /// Numbers are doubles, so an integer beyond ±2^53 throws instead of being rounded.
    /// </summary>
    public readonly partial struct Value : IEquatable<Value>
    {
        private const long MaxExact = 1L << 53;

        internal Value(Wire.Value? encoded) => Encoded = encoded?.KindCase == Wire.Value.KindOneof.None ? null : encoded;

        /// <summary>No value.</summary>
        public static Value None => default;

        /// <summary>What it holds.</summary>
        public ValueKind Kind => Encoded?.Json is { } json ? (JsonReader.IsMap(json) ? ValueKind.Map : ValueKind.List)
            : (ValueKind)(Encoded?.KindCase ?? Wire.Value.KindOneof.None);

        /// <summary>Whether there is no value, as for a variable that is missing or was removed.</summary>
        public bool IsNone => Encoded == null;

        /// <summary>A flag, or false for any other value.</summary>
        public bool Flag => Encoded?.Flag ?? false;

        /// <summary>A number, or 0 for any other value.</summary>
        public double Number => Encoded?.Number ?? 0;

        /// <summary>Text, or "" for any other value.</summary>
        public string Text => Encoded?.Text ?? "";

        /// <summary>Bytes, or none for any other value.</summary>
        public ReadOnlyMemory<byte> Data => Encoded?.Data;

        /// <summary>The value of a <see cref="FrameTask.GetCube"/>.</summary>
        public Cube Cube => new((uint)Number);

        internal Wire.Value? Encoded { get; }

#pragma warning disable CS1591 // The type's summary covers its operators.
        public static implicit operator Value(bool flag) => new(new Wire.Value { Flag = flag });

        public static implicit operator Value(double number) => new(new Wire.Value { Number = number });

        public static implicit operator Value(long number) => number is >= -MaxExact and <= MaxExact ? (Value)(double)number : throw Numbers.Inexact(nameof(number), number);

        public static implicit operator Value(ulong number) => number <= MaxExact ? (Value)(double)number : throw Numbers.Inexact(nameof(number), number);

        // Without these three, the smaller integers would be ambiguous between long and ulong.
        public static implicit operator Value(int number) => (double)number;

        public static implicit operator Value(uint number) => (double)number;

        public static implicit operator Value(ushort number) => (double)number;

        public static implicit operator Value(string? text) => new(new Wire.Value { Text = text });

        public static implicit operator Value(byte[]? data) => new(new Wire.Value { Data = (byte[]?)data?.Clone() });

        public static bool operator ==(Value left, Value right) => left.Equals(right);

        public static bool operator !=(Value left, Value right) => !left.Equals(right);
#pragma warning restore CS1591

        /// <inheritdoc/>
        public bool Equals(Value other) =>
            Kind == other.Kind && Flag == other.Flag && Number.Equals(other.Number) && Text == other.Text && Json == other.Json
            && Data.Span.SequenceEqual(other.Data.Span);

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Value other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => HashCode.Combine(Kind, Flag, Number, Text, Json, Data.Length);

        /// <summary>Returns the value for a person, with bytes in base64.</summary>
        public override string ToString() => Kind switch
        {
            ValueKind.Flag => Flag ? "true" : "false",
            ValueKind.Number => Number.ToString("R", CultureInfo.InvariantCulture),
            ValueKind.Text => Text,
            ValueKind.Data => Convert.ToBase64String(Data.Span),
            ValueKind.Map or ValueKind.List => Json,
            _ => "none",
        };
    }
}
