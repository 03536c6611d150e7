package taskfile

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
)

func isDuration(message protoreflect.MessageDescriptor) bool {
	return message != nil && message.FullName() == "google.protobuf.Duration"
}

// wanted says what a field takes.
func wanted(field protoreflect.FieldDescriptor) string {
	switch field.Kind() {
	case protoreflect.MessageKind:
		switch message := field.Message(); {
		case isDuration(message):
			return "a duration, such as 50ms or 1m30s"
		case isTask(message):
			return "a kind, such as delay"
		case message == valueType:
			return "a number, text, true, false, an object or a list"
		default:
			return "its fields (" + strings.Join(fieldNames(message), ", ") + ")"
		}
	case protoreflect.StringKind:
		return "text"
	case protoreflect.BytesKind:
		return "base64"
	case protoreflect.BoolKind:
		return "true or false"
	case protoreflect.EnumKind:
		return "a name"
	case protoreflect.DoubleKind:
		return "a finite number"
	case protoreflect.Fixed32Kind:
		return `a colour, such as "#4689c4" or, with an alpha, "#4689c4a0"`
	}
	return "a whole number"
}

// scalar reads text by its field's type, and not by how it looks: "name: 1.10" stays as typed.
func scalar(field protoreflect.FieldDescriptor, text string) (none protoreflect.Value, err error) {
	if field.Kind() == protoreflect.StringKind {
		return protoreflect.ValueOfString(text), nil
	}
	text = strings.TrimSpace(text)
	switch field.Kind() {
	case protoreflect.MessageKind:
		duration, err := ParseDuration(text)
		return protoreflect.ValueOfMessage(durationpb.New(duration).ProtoReflect()), err
	case protoreflect.EnumKind:
		number, err := ParseEnum(field.Enum(), text)
		return protoreflect.ValueOfEnum(number), err
	case protoreflect.BoolKind:
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			return protoreflect.ValueOfBool(true), nil
		case "false", "no", "off":
			return protoreflect.ValueOfBool(false), nil
		}
	case protoreflect.BytesKind:
		if data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(standardBase64.Replace(text), "=")); err == nil {
			return protoreflect.ValueOfBytes(data), nil
		}
	case protoreflect.DoubleKind:
		if number := parseNumber(text); number != nil {
			if f, _ := number.Float64(); !math.IsInf(f, 0) {
				return protoreflect.ValueOfFloat64(f), nil
			}
		}
	case protoreflect.Uint64Kind:
		return wholeNumber[uint64](text, 0, math.MaxUint64)
	case protoreflect.Uint32Kind:
		return wholeNumber[uint32](text, 0, math.MaxUint32)
	case protoreflect.Sint32Kind:
		return wholeNumber[int32](text, math.MinInt32, math.MaxInt32)
	default:
		return none, fmt.Errorf("a field of type %v cannot be read", field.Kind())
	}
	return none, fmt.Errorf("%s is not %s", quote(text), wanted(field))
}

var standardBase64 = strings.NewReplacer("-", "+", "_", "/", " ", "", "\n", "")

// The lengths are bounded, since the cost of an exact number grows with them.
var numberSyntax = regexp.MustCompile(`^[-+]?(0[xX][[:xdigit:]]{1,16}|0b[01]{1,64}|0o[0-7]{1,22}|(\d{1,400}(\.\d{0,400})?|\.\d{1,400})([eE][-+]?\d{1,3})?)$`)

// parseNumber returns nil for what is not a number. A leading zero does not make one octal.
func parseNumber(text string) *big.Rat {
	if text = strings.ReplaceAll(text, "_", ""); !numberSyntax.MatchString(text) {
		return nil
	}
	number, _ := new(big.Rat).SetString(text)
	return number
}

func wholeNumber[T int32 | uint32 | uint64](text string, least int64, most uint64) (protoreflect.Value, error) {
	if number := parseNumber(text); number != nil && number.IsInt() {
		switch n := number.Num(); {
		case n.IsUint64() && n.Uint64() <= most:
			return protoreflect.ValueOf(T(n.Uint64())), nil
		case n.Sign() < 0 && n.IsInt64() && n.Int64() >= least:
			return protoreflect.ValueOf(T(n.Int64())), nil
		}
	}
	return protoreflect.Value{}, fmt.Errorf("%s is not a whole number from %d to %d", quote(text), least, most)
}

var (
	durationUnit = regexp.MustCompile(`\s*\pL+\s*`)
	unitSymbols  = map[string]string{
		"msec": "ms", "millisecond": "ms", "sec": "s", "second": "s", "min": "m", "minute": "m", "hr": "h", "hour": "h",
	}
)

// ParseDuration takes what [time.ParseDuration] does, and also spaces and units in words.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(durationUnit.ReplaceAllStringFunc(text, func(unit string) string {
		unit = strings.ToLower(strings.TrimSpace(unit))
		if symbol, ok := unitSymbols[strings.TrimSuffix(unit, "s")]; ok {
			return symbol
		}
		return unit
	}))
	switch {
	case err == nil:
		return duration, nil
	case len(text) < 20 && parseNumber(text) != nil:
		return 0, fmt.Errorf("%s needs a unit, as in %[1]ss or %[1]sms", text)
	}
	return 0, fmt.Errorf("%s is not a duration, such as 50ms or 1m30s, of under 292 years", quote(text))
}
