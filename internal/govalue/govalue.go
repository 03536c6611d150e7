// Package govalue converts between Go's values and the five kinds that the contract has. The Go
// client and a server's functions share it, so that both mean the same by a struct.
package govalue

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// Data holds bytes in a form that is immutable and comparable.
type Data string

// JSON is the text of an object or array.
type JSON string

// Encode returns value as nil, a bool, a float64, a string, [Data] or [JSON].
func Encode(value any) (any, error) {
	switch v := reflect.ValueOf(value); {
	case value == nil:
		return nil, nil
	case v.Kind() == reflect.Bool:
		return v.Bool(), nil
	case v.Kind() == reflect.String:
		return v.String(), nil
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return Data(v.Bytes()), nil
	case v.CanFloat():
		return v.Float(), nil
	case v.CanInt() && -MaxExact <= v.Int() && v.Int() <= MaxExact:
		return float64(v.Int()), nil
	case v.CanUint() && v.Uint() <= MaxExact:
		return float64(v.Uint()), nil
	case v.CanInt(), v.CanUint():
		return nil, roundingError(fmt.Sprintf("%d", value))
	case v.Kind() == reflect.Pointer && !v.IsNil() && isScalar(v.Type().Elem()):
		return Encode(v.Elem().Interface())
	case v.Kind() == reflect.Slice && v.IsNil():
		return JSON("[]"), nil
	case v.Kind() == reflect.Map && v.IsNil():
		return JSON("{}"), nil
	}
	encoded, err := encodeJSON(value)
	if err != nil {
		return nil, fmt.Errorf("a %T is not a value: %w", value, err)
	}
	return encoded, nil
}

// isScalar reports whether a type is encoded without JSON.
func isScalar(t reflect.Type) bool {
	kind := t.Kind()
	return reflect.Bool <= kind && kind <= reflect.Float64 || kind == reflect.String ||
		kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// Decode stores what [Encode] returns in the variable that target points to, by the rules of
// [json.Unmarshal]. Bytes go only into a []byte or an any. No value leaves the variable as it is.
// No integer is rounded: see [checkInteger] and [unmarshalExactly].
func Decode(encoded, target any) error {
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return fmt.Errorf("decoding needs a pointer to a variable, not a %T", target)
	}
	variable := pointer.Elem()
	holdsBytes := variable.Kind() == reflect.Slice && variable.Type().Elem().Kind() == reflect.Uint8
	switch v := encoded.(type) {
	case nil:
		return nil
	case float64:
		err := checkInteger(v, variable.Type())
		if err != nil {
			return err
		}
	case JSON:
		return unmarshalExactly([]byte(v), target)
	case Data:
		switch {
		case holdsBytes:
			variable.SetBytes([]byte(v))
		case variable.Type() == reflect.TypeFor[any]():
			variable.Set(reflect.ValueOf([]byte(v)))
		default:
			return fmt.Errorf("cannot decode bytes into a %s", variable.Type())
		}
		return nil
	case string:
		// encoding/json would take the text for base64.
		if _, custom := target.(json.Unmarshaler); holdsBytes && !custom {
			return fmt.Errorf("cannot decode text into a %s", variable.Type())
		}
	}
	text, err := Marshal(encoded)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, target)
}

// Marshal writes what [Encode] returns as JSON, with bytes in base64.
func Marshal(encoded any) ([]byte, error) {
	switch v := encoded.(type) {
	case JSON:
		return []byte(v), nil
	case Data:
		return json.Marshal([]byte(v))
	}
	return json.Marshal(encoded)
}
