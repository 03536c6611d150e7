// Unity and .NET Standard have no System.Text.Json, so this file is not in Unity's package.
#if NET8_0_OR_GREATER
using System;
using System.Text.Json;
using System.Text.Json.Serialization;

namespace Frametide
{
    [JsonConverter(typeof(ValueConverter))]
    public readonly partial struct Value { }

    [JsonConverter(typeof(DescriptionConverter<FrameTask>))]
    public sealed partial class FrameTask { }

    [JsonConverter(typeof(DescriptionConverter<Condition>))]
    public sealed partial class Condition { }

    /// <summary>Writes a value as the JSON that it stands for, with bytes as base64 text.</summary>
    internal sealed class ValueConverter : JsonConverter<Value>
    {
        public override Value Read(ref Utf8JsonReader reader, Type typeToConvert, JsonSerializerOptions options)
        {
            using var document = JsonDocument.ParseValue(ref reader);
            return Value.FromJson(document.RootElement.GetRawText());
        }

        public override void Write(Utf8JsonWriter writer, Value value, JsonSerializerOptions options)
        {
            if (value.IsNone) writer.WriteNullValue();
            else if (value.Kind == ValueKind.Number) writer.WriteNumberValue(value.Number);
            else if (value.Kind is ValueKind.Text or ValueKind.Data) writer.WriteStringValue(value.ToString());
            else writer.WriteRawValue(value.ToString(), skipInputValidation: true);
        }
    }

    /// <summary>For a type whose text is the contract's JSON.</summary>
    internal sealed class DescriptionConverter<T> : JsonConverter<T> where T : class
    {
        public override T Read(ref Utf8JsonReader reader, Type typeToConvert, JsonSerializerOptions options) =>
            throw new NotSupportedException($"a {typeToConvert.Name} can be written but not read; store its arguments, and build it again");

        public override void Write(Utf8JsonWriter writer, T value, JsonSerializerOptions options) => writer.WriteRawValue(value.ToString()!, skipInputValidation: true);
    }

    /// <summary>Writes an exception as its message. The serializer would throw at its other properties.</summary>
    [AttributeUsage(AttributeTargets.Property)]
    internal sealed class AsMessageAttribute : JsonConverterAttribute
    {
        public override JsonConverter CreateConverter(Type typeToConvert) => new MessageConverter();

        private sealed class MessageConverter : JsonConverter<Exception>
        {
            public override Exception Read(ref Utf8JsonReader reader, Type typeToConvert, JsonSerializerOptions options) => throw new NotSupportedException();

            public override void Write(Utf8JsonWriter writer, Exception value, JsonSerializerOptions options) => writer.WriteStringValue(value.Message);
        }
    }
}
#endif
