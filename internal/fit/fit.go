// Package fit says how much of a request that is too large would fit, in its sender's terms: fills or tasks,
// and not bytes or protobuf messages.
package fit

import (
	"fmt"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Size is what a request's limits measure.
type Size struct {
	// Messages counts those inside the one that is measured, at any depth, and each item of a list of strings.
	Bytes, Messages int
}

// Within reports whether neither measure is over its limit.
func (s Size) Within(limit Size) bool { return s.Bytes <= limit.Bytes && s.Messages <= limit.Messages }

// Of measures an encoded message, without building it.
func Of(encoded []byte, message protoreflect.MessageDescriptor) Size {
	return Size{len(encoded), new(list).survey(encoded, message, 0)}
}

// Advice returns a clause to append to the refusal of an encoded message, such as "; the first 5 of its 9 fills fit".
// It is about the longest list, and is empty if shortening that would not help.
func Advice(encoded []byte, message protoreflect.MessageDescriptor, limit Size) string {
	var longest list
	size := Size{len(encoded), longest.survey(encoded, message, 0)}
	if longest.field == nil {
		return ""
	}
	for item := range longest.sizes() {
		size = Size{size.Bytes - item.Bytes, size.Messages - item.Messages}
	}
	fitting := 0
	for item := range longest.sizes() {
		size = Size{size.Bytes + item.Bytes, size.Messages + item.Messages}
		if !size.Within(limit) {
			break
		}
		fitting++
	}
	if fitting == 0 || fitting == longest.items {
		return ""
	}
	return fmt.Sprintf("; the first %d of its %d %s fit", fitting, longest.items, longest.field.Name())
}

// list is a repeated field of one encoded message.
type list struct {
	parent []byte
	field  protoreflect.FieldDescriptor
	items  int
}

// mostDepth bounds the recursion. The server refuses a deeper tree in any case.
const mostDepth = 512

// survey counts the messages inside one, and replaces l with any list there that is longer.
func (l *list) survey(encoded []byte, message protoreflect.MessageDescriptor, depth int) (messages int) {
	if message == nil || depth > mostDepth {
		return 0
	}
	own := list{parent: encoded}
	for number, content := range delimitedFields(encoded) {
		field := message.Fields().ByNumber(number)
		if field == nil || field.Message() == nil && !field.IsList() {
			continue
		}
		messages += 1 + l.survey(content, field.Message(), depth+1)
		if field.IsList() && (own.field == nil || own.field == field) {
			own.field = field
			own.items++
		}
	}
	if own.items > l.items {
		*l = own
	}
	return messages
}

// sizes yields what each item adds to a request.
func (l *list) sizes() iter.Seq[Size] {
	return func(yield func(Size) bool) {
		for number, content := range delimitedFields(l.parent) {
			if number != l.field.Number() {
				continue
			}
			inner := Of(content, l.field.Message())
			if !yield(Size{protowire.SizeTag(number) + protowire.SizeBytes(inner.Bytes), 1 + inner.Messages}) {
				return
			}
		}
	}
}

// delimitedFields yields the messages and strings of an encoded message, up to any malformed field.
func delimitedFields(encoded []byte) iter.Seq2[protowire.Number, []byte] {
	return func(yield func(protowire.Number, []byte) bool) {
		for rest := encoded; len(rest) > 0; {
			number, kind, length := protowire.ConsumeField(rest)
			if length < 0 {
				return
			}
			if kind == protowire.BytesType {
				_, _, tagLength := protowire.ConsumeTag(rest)
				content, _ := protowire.ConsumeBytes(rest[tagLength:])
				if !yield(number, content) {
					return
				}
			}
			rest = rest[length:]
		}
	}
}
