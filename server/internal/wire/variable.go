package wire

import (
	"math"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/frametide/frametide/kernel"
)

// commonNumbered decodes a message that is a variable's name and then at most one double. It returns that
// field's number, or 0.
func (d *Decoder) commonNumbered(b []byte) (variable string, number protowire.Number, value float64, ok bool) {
	const variableField = 1
	d.messages++
	var f field
	if len(b) == 0 {
		return "", 0, 0, false
	}
	b, ok = f.read(b)
	if !ok || !f.isBytes(variableField) || !utf8.Valid(f.bytes) {
		return "", 0, 0, false
	}
	variable = string(f.bytes)
	if len(b) == 0 {
		return variable, 0, 0, true
	}
	b, ok = f.read(b)
	value = math.Float64frombits(f.varint)
	return variable, f.number, value, ok && len(b) == 0 && f.kind == protowire.Fixed64Type && !math.IsNaN(value)
}

func (d *Decoder) commonAdd(task *kernel.Task, b []byte) bool {
	const amountField = 2
	variable, number, amount, ok := d.commonNumbered(b)
	*task = kernel.Add(variable, amount)
	return ok && (number == 0 || number == amountField)
}

// commonCheck decodes a check that a variable is truthy, or within a bound.
func (d *Decoder) commonCheck(task *kernel.Task, b []byte) bool {
	const atLeastField, atMostField = 3, 4
	variable, number, bound, ok := d.commonNumbered(b)
	switch number {
	case 0:
		*task = kernel.Check(kernel.Truthy(variable))
	case atLeastField:
		*task = kernel.Check(kernel.AtLeast(variable, bound))
	case atMostField:
		*task = kernel.Check(kernel.AtMost(variable, bound))
	default:
		return false
	}
	return ok
}
