package wire

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
)

func appendRawVarint(b []byte, v uint64) []byte { return binary.AppendUvarint(b, v) }

// appendTag takes a field number up to 255, whose tag has at most two bytes.
func appendTag(b []byte, number byte, kind protowire.Type) []byte {
	if number < 16 {
		return append(b, number<<3|byte(kind))
	}
	return append(b, 0x80|number<<3|byte(kind), number>>4)
}

// appendVarint leaves out a zero, as proto3 does.
func appendVarint(b []byte, number byte, v uint64) []byte {
	if v == 0 {
		return b
	}
	return appendRawVarint(appendTag(b, number, protowire.VarintType), v)
}

func appendSigned(b []byte, number byte, v int32) []byte {
	return appendVarint(b, number, protowire.EncodeZigZag(int64(v)))
}

func appendFlag(b []byte, number byte, flag bool) []byte {
	return appendVarint(b, number, protowire.EncodeBool(flag))
}

// appendBytes writes its field even if that is empty.
func appendBytes[T string | []byte](b []byte, number byte, v T) []byte {
	return append(appendLength(b, number, len(v)), v...)
}

func appendLength(b []byte, number byte, length int) []byte {
	return appendRawVarint(appendTag(b, number, protowire.BytesType), uint64(length))
}

func appendText(b []byte, number byte, text string) []byte {
	if text == "" {
		return b
	}
	return appendBytes(b, number, text)
}

// open begins a message field, leaving one byte for a length that seal fills in.
func open(b []byte, number byte) (_ []byte, start int) {
	b = append(appendTag(b, number, protowire.BytesType), 0)
	return b, len(b)
}

func seal(b []byte, start int) []byte {
	if len(b)-start >= 0x80 {
		return sealLong(b, start)
	}
	b[start-1] = byte(len(b) - start)
	return b
}

func sealLong(b []byte, start int) []byte {
	length := len(b) - start
	extra := protowire.SizeVarint(uint64(length)) - 1
	b = append(b, make([]byte, extra)...)
	copy(b[start+extra:], b[start:])
	binary.PutUvarint(b[start-1:], uint64(length))
	return b
}
