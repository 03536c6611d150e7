using System;
using System.Buffers.Binary;
using System.Text;

namespace Frametide.Wire
{
    /// <summary>Encodes protobuf into a buffer that grows and can be reused.</summary>
    internal sealed class ProtoWriter
    {
        private const int MaxVarintBytes = 10;

        // The default encoding would silently replace half of a surrogate pair.
        private static readonly UTF8Encoding StrictUtf8 = new(false, true);

        private byte[] _buffer = new byte[256];

        public int Length { get; private set; }

        /// <summary>How many messages have been written, at any depth.</summary>
        public int Messages { get; private set; }

        public ReadOnlyMemory<byte> Written => new(_buffer, 0, Length);

        public static bool AreEqual(IMessage left, IMessage right) => Encode(left).Span.SequenceEqual(Encode(right).Span);

        public static int Hash(IMessage message)
        {
            var hash = new HashCode();
            foreach (byte b in Encode(message).ToArray()) hash.Add(b); // Mono cannot index a ReadOnlySpan.
            return hash.ToHashCode();
        }

        public static ReadOnlyMemory<byte> Encode(IMessage message)
        {
            var writer = new ProtoWriter();
            message.WriteTo(writer);
            return writer.Written;
        }

        public void Clear() => Length = Messages = 0;

        public void Append(ProtoWriter other)
        {
            other.Written.Span.CopyTo(Extend(other.Length));
            Messages += other.Messages;
        }

        public void Append(byte[] encoded) => encoded.AsSpan().CopyTo(Extend(encoded.Length));

        public ProtoWriter Tag(uint tag)
        {
            UInt64(tag);
            return this;
        }

        public void UInt64(ulong value)
        {
            Reserve(MaxVarintBytes);
            Length = PutVarint(Length, value);
        }

        public void Bool(bool value) => UInt64(value ? 1u : 0u);

        public void UInt32(uint value) => UInt64(value);

        public void Int32(int value) => Int64(value);

        public void Int64(long value) => UInt64((ulong)value);

        public void SInt32(int value) => UInt64((uint)((value << 1) ^ (value >> 31)));

        public void Fixed32(uint value) => BinaryPrimitives.WriteUInt32LittleEndian(Extend(4), value);

        public void Double(double value) =>
            BinaryPrimitives.WriteInt64LittleEndian(Extend(8), BitConverter.DoubleToInt64Bits(value));

        public void Bytes(byte[] value)
        {
            Int32(value.Length);
            value.AsSpan().CopyTo(Extend(value.Length));
        }

        public void String(string value)
        {
            int count = StrictUtf8.GetByteCount(value);
            Int32(count);
            Reserve(count);
            Length += StrictUtf8.GetBytes(value, 0, value.Length, _buffer, Length);
        }

        public void Message(IMessage value)
        {
            int start = BeginDelimited();
            value.WriteTo(this);
            EndDelimited(start);
            Messages++;
        }

        /// <summary>Leaves one byte for a length. That suits most messages, and spares measuring them first.</summary>
        public int BeginDelimited()
        {
            Reserve(1);
            return ++Length;
        }

        public void EndDelimited(int start)
        {
            int size = Length - start, extra = 0;
            for (int rest = size >> 7; rest != 0; rest >>= 7) extra++;
            if (extra != 0)
            {
                Extend(extra);
                Buffer.BlockCopy(_buffer, start, _buffer, start + extra, size);
            }
            PutVarint(start - 1, (ulong)size);
        }

        private int PutVarint(int at, ulong value)
        {
            for (; value >= 0x80; value >>= 7) _buffer[at++] = (byte)(value | 0x80);
            _buffer[at] = (byte)value;
            return at + 1;
        }

        private Span<byte> Extend(int count)
        {
            Reserve(count);
            Length += count;
            return _buffer.AsSpan(Length - count, count);
        }

        private void Reserve(int count)
        {
            if (_buffer.Length - Length < count) Array.Resize(ref _buffer, Math.Max(2 * _buffer.Length, checked(Length + count)));
        }
    }
}
