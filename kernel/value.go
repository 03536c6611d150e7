package kernel

import (
	"math"
	"strconv"
)

// ValueKind says which of its five kinds a Value is.
type ValueKind uint8

// The kinds of Value.
const (
	NoValue ValueKind = iota
	FlagValue
	NumberValue
	TextValue
	DataValue
	JSONValue
)

// Value is what a variable holds and what a task results in. The zero Value is
// no value. Values are immutable, and == compares kind and content.
type Value struct {
	kind   ValueKind
	number float64
	text   string
}

// Flag returns a Value that is true or false.
func Flag(flag bool) Value {
	if flag {
		return Value{kind: FlagValue, number: 1}
	}
	return Value{kind: FlagValue}
}

// Number returns a numeric Value. A task that holds one that is not finite is
// invalid.
func Number(number float64) Value { return Value{kind: NumberValue, number: number} }

// Text returns a Value that holds text.
func Text(text string) Value { return Value{kind: TextValue, text: text} }

// Data returns a Value that holds a copy of data.
func Data(data []byte) Value { return Value{kind: DataValue, text: string(data)} }

// Kind says what v holds.
func (v Value) Kind() ValueKind { return v.kind }

// Flag reports whether v is Flag(true).
func (v Value) Flag() bool { return v == Flag(true) }

// Number returns the number that v holds, or 0.
func (v Value) Number() float64 {
	if v.kind != NumberValue {
		return 0
	}
	return v.number
}

// Text returns the text, data or JSON that v holds, or "".
func (v Value) Text() string { return v.text }

// Data returns a copy of the text, data or JSON that v holds.
func (v Value) Data() []byte { return []byte(v.text) }

// String describes v briefly, for a person.
func (v Value) String() string {
	switch v.kind {
	case FlagValue:
		return strconv.FormatBool(v.Flag())
	case NumberValue:
		// As in JSON, only a huge or tiny number has an exponent.
		if size := math.Abs(v.number); size >= 1e-6 && size < 1e21 {
			return strconv.FormatFloat(v.number, 'f', -1, 64)
		}
		return strconv.FormatFloat(v.number, 'g', -1, 64)
	case TextValue:
		return quote(v.text)
	case DataValue:
		return strconv.Itoa(len(v.text)) + " bytes"
	case JSONValue:
		return describeJSON(v.text)
	default:
		return "no value"
	}
}

func (v Value) finite() bool { return !math.IsNaN(v.number) && !math.IsInf(v.number, 0) }

func (v Value) truthy() bool { return v.number != 0 || v.text != "" && v.kind != JSONValue }

// sizeBytes is at least what v takes in a message.
func (v Value) sizeBytes() int {
	if v.kind == NoValue {
		return 0
	}
	return 11 + len(v.text)
}

// quotedBytes is as much of a client's text as a message shows.
const quotedBytes = 64

// quote makes a client's text safe and short enough for a message.
func quote(text string) string {
	if len(text) > quotedBytes {
		return strconv.Quote(text[:quotedBytes]) + "..."
	}
	return strconv.Quote(text)
}

// Condition is a test of one variable.
type Condition struct {
	variable string
	operand  Value
	test     test
	negated  bool
}

type test uint8

const (
	testTruthy test = iota
	testEqual
	testAtLeast
	testAtMost
)

var testFields = [...]string{testEqual: "equal_to", testAtLeast: "at_least", testAtMost: "at_most"}

// Truthy holds for any value but none, false, zero and empty.
func Truthy(variable string) Condition { return Condition{variable: variable} }

// Equals holds when the variable has the kind and content of value.
func Equals(variable string, value Value) Condition {
	return Condition{variable: variable, test: testEqual, operand: value}
}

// AtLeast holds when the variable is a number and not below bound.
func AtLeast(variable string, bound float64) Condition {
	return Condition{variable: variable, test: testAtLeast, operand: Number(bound)}
}

// AtMost holds when the variable is a number and not above bound.
func AtMost(variable string, bound float64) Condition {
	return Condition{variable: variable, test: testAtMost, operand: Number(bound)}
}

// Not holds when c does not.
func Not(c Condition) Condition {
	c.negated = !c.negated
	return c
}

func (c *Condition) holds(v Value) bool {
	var holds bool
	switch c.test {
	case testTruthy:
		holds = v.truthy()
	case testEqual:
		holds = v == c.operand
	case testAtLeast:
		holds = v.kind == NumberValue && v.number >= c.operand.number
	case testAtMost:
		holds = v.kind == NumberValue && v.number <= c.operand.number
	}
	return holds != c.negated
}

// describe says what c asks for, and what it finds in v.
func (c *Condition) describe(v Value) string {
	wanted := "truthy"
	if c.test != testTruthy {
		wanted = [...]string{testAtLeast: "at least ", testAtMost: "at most "}[c.test] + c.operand.String()
	}
	verb := " to be "
	if c.negated {
		verb = " not to be "
	}
	return quote(c.variable) + verb + wanted + "; it has " + v.String()
}
