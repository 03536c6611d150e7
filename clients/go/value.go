package frametide

import (
	"fmt"

	"github.com/frametide/frametide/internal/govalue"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A Value is what a variable holds and what a task results in: a flag, a
// number, text, bytes, a JSON object or array or, as the zero Value, nothing.
// Values are immutable and can be compared with ==.
//
// Functions that take a value accept a Value, nil, or anything whose
// underlying type is bool, string, []byte, or an integer or float type.
// Numbers are float64s, so integers must lie within ±2^53.
//
// They also accept structs, maps, slices, arrays and pointers, which are encoded
// by the rules of [encoding/json] and read back with [Value.Decode]. The text is
// compact and its keys are sorted, so equal objects from any client are equal
// values.
type Value struct {
	v any // nil, bool, float64, string, govalue.Data or govalue.JSON
}

// IsZero reports whether there is no value.
func (v Value) IsZero() bool { return v.v == nil }

// Bool returns a flag, or false for any other value.
func (v Value) Bool() bool {
	flag, _ := v.v.(bool)
	return flag
}

// Number returns a number, or 0 for any other value.
func (v Value) Number() float64 {
	number, _ := v.v.(float64)
	return number
}

// Cube returns the value of a [GetCube].
func (v Value) Cube() Cube { return Cube(v.Number()) }

// Text returns text, or "" for any other value.
func (v Value) Text() string {
	text, _ := v.v.(string)
	return text
}

// Bytes returns a copy of bytes, or nil for any other value.
func (v Value) Bytes() []byte {
	if d, ok := v.v.(govalue.Data); ok {
		return []byte(d)
	}
	return nil
}

// Any returns the value as nil, a bool, a float64, a string, a []byte, a
// map[string]any or a []any. Within those two, an integer that a float64 would
// round is an [encoding/json.Number].
func (v Value) Any() any {
	switch v.v.(type) {
	case govalue.Data, govalue.JSON:
		var decoded any
		_ = v.Decode(&decoded) // The server has checked the text. A number too large for a float64 is nil.
		return decoded
	}
	return v.v
}

// Decode stores the value in the variable that target points to, by the rules
// of [encoding/json.Unmarshal]: an object in a struct or map, a number in an int,
// and so on. Bytes need a []byte. The zero Value leaves the variable as it is.
// A number beyond ±2^53 does not go into an integer, since it may have been rounded.
func (v Value) Decode(target any) error {
	if same, ok := target.(*Value); ok && same != nil {
		*same = v
		return nil
	}
	return govalue.Decode(v.v, target)
}

// MarshalJSON lets a Value be part of an object or array. Bytes become base64
// text.
func (v Value) MarshalJSON() ([]byte, error) { return govalue.Marshal(v.v) }

// UnmarshalJSON lets [Value.Decode] fill a field that may be of any kind.
func (v *Value) UnmarshalJSON(text []byte) (err error) {
	v.v, err = govalue.Unmarshal(text)
	return err
}

// String formats the value for a person.
func (v Value) String() string {
	switch v.v.(type) {
	case govalue.JSON, float64: // fmt would write a million as 1e+06.
		return describe(v)
	}
	return fmt.Sprint(v.Any())
}

func decodeValue(v *pb.Value) Value {
	switch kind := v.GetKind().(type) {
	case *pb.Value_Flag:
		return Value{kind.Flag}
	case *pb.Value_Number:
		return Value{kind.Number}
	case *pb.Value_Text:
		return Value{kind.Text}
	case *pb.Value_Data:
		return Value{govalue.Data(kind.Data)}
	case *pb.Value_Json:
		return Value{govalue.JSON(kind.Json)}
	}
	return Value{}
}

// encodeValue returns nil for no value.
func encodeValue(value any) (*pb.Value, error) {
	v, ok := value.(Value)
	if !ok {
		var err error
		v.v, err = govalue.Encode(value)
		if err != nil {
			return nil, err
		}
	}
	switch v := v.v.(type) {
	case bool:
		return &pb.Value{Kind: &pb.Value_Flag{Flag: v}}, nil
	case float64:
		return &pb.Value{Kind: &pb.Value_Number{Number: v}}, nil
	case string:
		return &pb.Value{Kind: &pb.Value_Text{Text: v}}, nil
	case govalue.Data:
		return &pb.Value{Kind: &pb.Value_Data{Data: []byte(v)}}, nil
	case govalue.JSON:
		return &pb.Value{Kind: &pb.Value_Json{Json: string(v)}}, nil
	}
	return nil, nil
}
