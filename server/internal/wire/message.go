package wire

import (
	"math"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/frametide/frametide/kernel"
)

// commonMessage decodes a Call, an Emit or a SetVariable, which have the same fields.
func (d *Decoder) commonMessage(task *kernel.Task, build func(string, kernel.Value) kernel.Task, b []byte) bool {
	const nameField, valueField = 1, 2
	d.messages++
	var (
		f     field
		name  []byte
		value kernel.Value
	)
	for len(b) > 0 {
		var ok bool
		switch b, ok = f.read(b); {
		case ok && f.isBytes(nameField):
			name, ok = f.bytes, utf8.Valid(f.bytes)
		case ok && f.isBytes(valueField) && len(b) == 0:
			value, ok = d.commonValue(f.bytes)
		default:
			ok = false
		}
		if !ok {
			return false
		}
	}
	*task = build(string(name), value)
	return true
}

func (d *Decoder) commonReply(task *kernel.Task, b []byte) bool {
	const callField, valueField, errorField = 1, 2, 3
	d.messages++
	var (
		f    field
		call uint64
	)
	for len(b) > 0 {
		var ok bool
		switch b, ok = f.read(b); {
		case ok && f.isVarint(callField):
			call = f.varint
		case ok && f.isBytes(valueField) && len(b) == 0:
			value, ok := d.commonValue(f.bytes)
			*task = kernel.Reply(call, value)
			return ok
		case ok && f.isBytes(errorField) && len(b) == 0:
			*task = kernel.ReplyError(call, string(f.bytes))
			return utf8.Valid(f.bytes)
		default:
			return false
		}
	}
	*task = kernel.Reply(call, kernel.Value{})
	return true
}

// commonValue decodes a Value that has at most one field.
func (d *Decoder) commonValue(b []byte) (kernel.Value, bool) {
	const flagField, numberField, textField, dataField, jsonField = 1, 2, 3, 4, 5
	d.messages++
	if len(b) == 0 {
		return kernel.Value{}, true
	}
	var f field
	switch rest, ok := f.read(b); {
	case !ok || len(rest) > 0:
	case f.isVarint(flagField):
		return kernel.Flag(f.varint != 0), true
	case f.number == numberField && f.kind == protowire.Fixed64Type:
		return kernel.Number(math.Float64frombits(f.varint)), true
	case f.isBytes(textField):
		return kernel.Text(string(f.bytes)), utf8.Valid(f.bytes)
	case f.isBytes(dataField):
		return kernel.Data(f.bytes), true
	case f.isBytes(jsonField):
		return kernel.JSON(string(f.bytes)), utf8.Valid(f.bytes)
	}
	return kernel.Value{}, false
}

func appendIncomingCall(b []byte, c *kernel.IncomingCall) []byte {
	b = appendVarint(b, 1, c.ID)
	b = appendVarint(b, 2, c.Call)
	if c.Cancelled {
		return appendFlag(b, 5, true)
	}
	return appendSender(appendValue(b, 3, c.Value), 4, c.Sender)
}

func appendSender(b []byte, number byte, s kernel.Sender) []byte {
	b, at := open(b, number)
	return seal(appendFlag(appendText(appendVarint(b, 1, s.OwnerID), 2, s.Player), 3, s.Admin), at)
}

func appendSignal(b []byte, s *kernel.Signal) []byte {
	b, at := open(b, 2)
	return seal(appendSender(appendValue(appendText(b, 1, s.Topic), 2, s.Value), 3, s.Sender), at)
}
