package wire

import (
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

var errMalformed = errors.New("it is not valid protobuf")

// field is one field of an encoded message.
type field struct {
	number protowire.Number
	kind   protowire.Type
	varint uint64 // also of a fixed64
	bytes  []byte
}

func (f *field) isVarint(number protowire.Number) bool {
	return f.number == number && f.kind == protowire.VarintType
}

func (f *field) isBytes(number protowire.Number) bool {
	return f.number == number && f.kind == protowire.BytesType
}

// read parses the first field of a message that is not empty, and returns the rest.
func (f *field) read(b []byte) (rest []byte, ok bool) {
	var n int
	if tag := b[0]; tag < 0x80 && tag >= 8 {
		f.number, f.kind, n = protowire.Number(tag>>3), protowire.Type(tag&7), 1
	} else if f.number, f.kind, n = protowire.ConsumeTag(b); n < 0 || f.number > protowire.MaxValidNumber {
		return nil, false
	}
	b = b[n:]
	switch f.kind {
	case protowire.VarintType:
		f.varint, n = protowire.ConsumeVarint(b)
	case protowire.BytesType:
		f.bytes, n = protowire.ConsumeBytes(b)
	case protowire.Fixed64Type:
		f.varint, n = protowire.ConsumeFixed64(b)
	default:
		n = protowire.ConsumeFieldValue(f.number, f.kind, b)
	}
	if n < 0 {
		return nil, false
	}
	return b[n:], true
}

// eachField calls visit for each field until it returns false, and reports whether it
// got through the whole message.
func eachField(b []byte, visit func(*field) bool) bool {
	var f field
	for len(b) > 0 {
		var ok bool
		if b, ok = f.read(b); !ok || !visit(&f) {
			return false
		}
	}
	return true
}
