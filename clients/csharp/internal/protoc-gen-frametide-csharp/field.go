package main

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A kind says how C# holds and codes one value of a field.
type kind struct {
	typeName string
	method   string // of ProtoReader and ProtoWriter
	wire     protowire.Type
	isSet    string // a format that tests a value for not being the default
	empty    string // the default of a reference type
}

var scalars = map[protoreflect.Kind]kind{
	protoreflect.BoolKind:    {"bool", "Bool", protowire.VarintType, "%s", ""},
	protoreflect.Int32Kind:   {"int", "Int32", protowire.VarintType, "%s != 0", ""},
	protoreflect.Int64Kind:   {"long", "Int64", protowire.VarintType, "%s != 0", ""},
	protoreflect.Sint32Kind:  {"int", "SInt32", protowire.VarintType, "%s != 0", ""},
	protoreflect.Uint32Kind:  {"uint", "UInt32", protowire.VarintType, "%s != 0", ""},
	protoreflect.Uint64Kind:  {"ulong", "UInt64", protowire.VarintType, "%s != 0", ""},
	protoreflect.Fixed32Kind: {"uint", "Fixed32", protowire.Fixed32Type, "%s != 0", ""},
	// By its bits, since -0 is not the default.
	protoreflect.DoubleKind: {"double", "Double", protowire.Fixed64Type, "BitConverter.DoubleToInt64Bits(%s) != 0", ""},
	protoreflect.StringKind: {"string", "String", protowire.BytesType, "%s.Length != 0", `""`},
	protoreflect.BytesKind:  {"byte[]", "Bytes", protowire.BytesType, "%s.Length != 0", "Array.Empty<byte>()"},
}

type field struct {
	protoreflect.FieldDescriptor
	kind
	name string
}

func (p *printer) field(d protoreflect.FieldDescriptor) field {
	f := field{FieldDescriptor: d, name: pascal(d.Name())}
	if f.name == string(d.ContainingMessage().Name()) {
		f.name += "Field" // C# forbids a member to have the name of its type.
	}
	switch d.Kind() {
	case protoreflect.MessageKind:
		f.kind = kind{typeName: string(d.Message().Name()), method: "Message", wire: protowire.BytesType}
	case protoreflect.EnumKind:
		f.kind = kind{typeName: string(d.Enum().Name()), method: "Int32", wire: protowire.VarintType, isSet: "%s != 0"}
	default:
		var ok bool
		if f.kind, ok = scalars[d.Kind()]; !ok {
			p.unsupported(d, d.Kind().String()+" fields")
		}
	}
	return f
}

// oneof returns the name of the field's oneof, or "" if it is in none or is merely optional.
func (f field) oneof() string {
	if o := f.ContainingOneof(); o != nil && !o.IsSynthetic() {
		return pascal(o.Name())
	}
	return ""
}

func (f field) isReference() bool { return f.wire == protowire.BytesType }

func (f field) tag(wire protowire.Type) uint64 { return protowire.EncodeTag(f.Number(), wire) }

// read returns an expression for the next value of a reader. A message is merged into
// existing, unless that is "" or null.
func (f field) read(reader, existing string) string {
	switch {
	case f.Message() != nil && existing != "":
		return fmt.Sprintf("%s.Message(%s ?? new %s())", reader, existing, f.typeName)
	case f.Message() != nil:
		return fmt.Sprintf("%s.Message(new %s())", reader, f.typeName)
	case f.Enum() != nil:
		return fmt.Sprintf("(%s)%s.Int32()", f.typeName, reader)
	}
	return fmt.Sprintf("%s.%s()", reader, f.method)
}

// write returns a call that writes a value.
func (f field) write(value string) string {
	if f.Enum() != nil {
		value = "(int)" + value
	}
	return fmt.Sprintf("%s(%s);", f.method, value)
}

// writeTagged returns a statement that writes a value after its tag.
func (f field) writeTagged(value string) string {
	return fmt.Sprintf("writer.Tag(%d).%s", f.tag(f.wire), f.write(value))
}
