package taskfile

import (
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// place is a field of a message or, with field 0, the message itself.
type place struct {
	message proto.Message
	field   protoreflect.FieldNumber
	// item counts the items of a list from 1. It is 0 for the field as a whole.
	item int
}

// lineIndex has the line on which each place was written.
type lineIndex map[place]int

// find returns the line of a path below root, or of as much of the path as was written.
func (lines lineIndex) find(root proto.Message, path string) int {
	message, line := root.ProtoReflect(), lines[place{message: root}]
	for step := range strings.SplitSeq(path, ".") {
		name, index, _ := strings.Cut(strings.TrimSuffix(step, "]"), "[")
		field := message.Descriptor().Fields().ByName(protoreflect.Name(name))
		if field == nil {
			break
		}
		at, value := place{message: message.Interface(), field: field.Number()}, message.Get(field)
		if written, ok := lines[at]; ok {
			line = written
		}
		if field.IsList() {
			i, err := strconv.Atoi(index)
			if err != nil || i < 0 || i >= value.List().Len() {
				break
			}
			at.item = i + 1
			line, value = lines[at], value.List().Get(i)
		}
		if field.Message() == nil {
			break
		}
		message = value.Message()
	}
	return line
}
