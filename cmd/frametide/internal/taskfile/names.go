package taskfile

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/frametide/frametide/cmd/frametide/internal/spelling"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

var taskType = (&pb.TaskSpec{}).ProtoReflect().Descriptor()

func isTask(message protoreflect.MessageDescriptor) bool { return message == taskType }

func fieldNames(message protoreflect.MessageDescriptor) []string {
	names := make([]string, message.Fields().Len())
	for i := range names {
		names[i] = string(message.Fields().Get(i).Name())
	}
	return names
}

func fieldNamed(message protoreflect.MessageDescriptor, name string) protoreflect.FieldDescriptor {
	fields := message.Fields()
	if field := fields.ByTextName(name); field != nil {
		return field
	}
	if field := fields.ByJSONName(name); field != nil {
		return field
	}
	name = spelling.Fold(name)
	for i := range fields.Len() {
		if spelling.Fold(string(fields.Get(i).Name())) == name {
			return fields.Get(i)
		}
	}
	return nil
}

func findField(message protoreflect.MessageDescriptor, key *yaml.Node, label string) (protoreflect.FieldDescriptor, error) {
	if key.Kind != yaml.ScalarNode {
		return nil, mistake(key.Line, "%s has %s where the name of a field belongs", label, describe(key))
	}
	if field := fieldNamed(message, key.Value); field != nil {
		return field, nil
	}
	return nil, mistake(key.Line, "%s has no field %s; %s", label, quote(key.Value), adviseOnField(message, key.Value))
}

// otherNames has the fields that programming languages call something else.
var otherNames = map[string]string{"if": "condition", "else": "otherwise"}

func adviseOnField(message protoreflect.MessageDescriptor, typed string) string {
	names := fieldNames(message)
	first, _, _ := strings.Cut(strings.NewReplacer(" ", ":", "=", ":").Replace(typed), ":")
	switch {
	case strings.ContainsAny(typed, "“”‘’"):
		return "use straight quotes"
	case strings.Contains(typed, "\u00a0"):
		return "use plain spaces, not no-break ones"
	case first != typed && fieldNamed(message, first) != nil:
		return fmt.Sprintf("put a colon and a space after %s", first)
	case fieldNamed(message, otherNames[typed]) != nil:
		return fmt.Sprintf("did you mean %s?", otherNames[typed])
	case isTask(message) && (typed == "world" || typed == "hello"):
		return "give only the tasks, and name the world with --world"
	case message.Name() == "PlayerRules" && slices.Contains([]string{"world", "config", "players", "rules", "saved", "materials"}, typed):
		return "give only the rules, which are " + strings.Join(names, ", ")
	}
	nearest := spelling.Nearest(typed, names)
	switch {
	case !isTask(message) && message.ParentFile() == taskType.ParentFile() && fieldNamed(taskType, typed) != nil:
		return "that is a field of a task, so check the indentation"
	case nearest != "":
		return fmt.Sprintf("did you mean %s?", nearest)
	case len(names) == 0:
		return "it takes none"
	}
	return "its fields are " + strings.Join(names, ", ")
}

// timingAliases are Unity's names for two points in the frame.
var timingAliases = map[string]pb.Timing{
	"late_update":  pb.Timing_TIMING_PRE_LATE_UPDATE,
	"end_of_frame": pb.Timing_TIMING_LAST_POST_LATE_UPDATE,
}

// ParseEnum takes a value's number, or its name in any case and with or without its prefix.
func ParseEnum(enum protoreflect.EnumDescriptor, text string) (protoreflect.EnumNumber, error) {
	typed := spelling.Fold(text)
	var names []string
	for i := range enum.Values().Len() {
		value := enum.Values().Get(i)
		name := spelling.EnumName(value)
		if typed == spelling.Fold(name) || typed == spelling.Fold(string(value.Name())) || text == strconv.Itoa(int(value.Number())) {
			return value.Number(), nil
		}
		if value.Number() != 0 {
			names = append(names, name)
		}
	}
	if enum == pb.Timing(0).Descriptor() {
		for _, name := range slices.Sorted(maps.Keys(timingAliases)) {
			if typed == spelling.Fold(name) {
				return timingAliases[name].Number(), nil
			}
			names = append(names, name)
		}
	}
	if nearest := spelling.Nearest(strings.TrimPrefix(typed, spelling.Fold(string(enum.Name()))), names); nearest != "" {
		return 0, fmt.Errorf("there is no %s; did you mean %s?", quote(text), nearest)
	}
	return 0, fmt.Errorf("there is no %s; choose from %s", quote(text), strings.Join(names, ", "))
}
