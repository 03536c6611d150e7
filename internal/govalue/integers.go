package govalue

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// MaxExact bounds the range in which a float64 holds every integer.
const MaxExact = 1 << 53

// mayHaveLargeInteger reports whether text has as many digits in a row as MaxExact.
func mayHaveLargeInteger(text []byte) bool {
	digits := 0
	for _, c := range text {
		digits++
		if c < '0' || c > '9' {
			digits = 0
		} else if digits == len("9007199254740992") {
			return true
		}
	}
	return false
}

func roundingError(integer any) error {
	return fmt.Errorf("%v would be rounded as a number; pass it as text or bytes", integer)
}

// toFloat converts a number, unless it is an integer that would come back with other digits.
func toFloat(number json.Number) (float64, error) {
	converted, err := number.Float64()
	isLargeInteger := math.Abs(converted) >= MaxExact && !strings.ContainsAny(string(number), ".eE")
	if isLargeInteger && strconv.FormatFloat(converted, 'f', -1, 64) != string(number) {
		return 0, roundingError(number)
	}
	return converted, err
}

// checkInteger refuses to make an integer of a number that stands for several.
func checkInteger(number float64, target reflect.Type) error {
	if target.Kind() == reflect.Pointer {
		target = target.Elem()
	}
	if kind := target.Kind(); reflect.Int <= kind && kind <= reflect.Uintptr && math.Abs(number) > MaxExact {
		return fmt.Errorf("%.0f is beyond 2^53 and may have been rounded; store such an integer as text, or decode it into a float64", number)
	}
	return nil
}

// unmarshalExactly is [json.Unmarshal], except that an interface gets a [json.Number] for an
// integer that a float64 would round.
func unmarshalExactly(text []byte, target any) error {
	if !mayHaveLargeInteger(text) {
		return json.Unmarshal(text, target)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(target)
	restoreFloats(reflect.ValueOf(target), map[reference]bool{})
	return err
}

// A reference identifies a pointer, map or slice, since a target may contain itself.
type reference struct {
	address uintptr
	typ     reflect.Type
}

// restoreFloats makes a float64 of each json.Number in an interface under v, if that loses nothing.
func restoreFloats(v reflect.Value, seen map[reference]bool) {
	if kind := v.Kind(); kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice {
		visited := reference{v.Pointer(), v.Type()}
		if seen[visited] {
			return
		}
		seen[visited] = true
	}
	switch v.Kind() {
	case reflect.Interface:
		if !v.CanSet() {
			return
		}
		number, isNumber := v.Interface().(json.Number)
		if converted, err := toFloat(number); isNumber && err == nil && v.NumMethod() == 0 {
			v.Set(reflect.ValueOf(converted))
		}
		restoreFloats(v.Elem(), seen)
	case reflect.Pointer:
		restoreFloats(v.Elem(), seen)
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() || field.Anonymous && field.Type.Kind() == reflect.Struct {
				restoreFloats(v.Field(i), seen)
			}
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			restoreFloats(v.Index(i), seen)
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			element := reflect.New(v.Type().Elem()).Elem()
			element.Set(v.MapIndex(key))
			restoreFloats(element, seen)
			v.SetMapIndex(key, element)
		}
	default:
	}
}
