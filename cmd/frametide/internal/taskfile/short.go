package taskfile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/frametide/frametide/cmd/frametide/internal/spelling"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// mainFields names the field that a lone value or list stands for. A message is
// left out if that could surprise, as "set: score" would by removing the variable.
var mainFields = map[protoreflect.Name]protoreflect.Name{
	"WhenAll": "tasks", "WhenAny": "tasks", "Sequence": "tasks", "Transaction": "tasks", "Edit": "fills",
	"Call": "method", "Serve": "method", "Emit": "topic", "Listen": "topic",
	"Condition": "variable", "WaitChanged": "variable", "Watch": "prefix", "Inspect": "variable_prefix",
	"LoadAsset": "path", "LoadScene": "path", "SetTimeScale": "scale", "Step": "frames", "Cancel": "id", "Spawn": "task",
}

// isBare reports whether a field is whole with nothing but its name.
func isBare(field protoreflect.FieldDescriptor) bool {
	return field != nil && field.Message() != nil &&
		(field.Message().Fields().Len() == 0 || slices.Contains([]protoreflect.Name{"done", "step", "inspect"}, field.Name()))
}

// expand writes a message's short form out as a mapping.
func expand(message protoreflect.MessageDescriptor, n *yaml.Node, label string) (*yaml.Node, error) {
	long := &yaml.Node{Kind: yaml.MappingNode, Line: n.Line}
	word := func(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text, Line: n.Line} }
	add := func(name protoreflect.Name, value *yaml.Node) {
		long.Content = append(long.Content, word(string(name)), value)
	}
	switch name := message.Name(); {
	case isBlank(n):
	case n.Kind == yaml.ScalarNode && isBare(fieldNamed(message, n.Value)):
		add(protoreflect.Name(n.Value), &yaml.Node{Kind: yaml.MappingNode, Line: n.Line})
	case isTask(message) && n.Kind == yaml.ScalarNode:
		kind, err := findField(message, n, label)
		if err != nil {
			return nil, err
		}
		return nil, mistake(n.Line, "%s needs a colon and then %s", kind.Name(), wanted(kind))
	case isTask(message):
		return nil, mistake(n.Line, "a list is not a task; put it under sequence, when_all or when_any")
	case message == valueType:
		add(valueField(n), n)
	case name == "Int3" || name == "Vec3":
		parts := n.Content
		if n.Kind == yaml.ScalarNode {
			for _, part := range strings.SplitN(n.Value, ",", 4) {
				parts = append(parts, word(part))
			}
		}
		if len(parts) != 3 {
			return nil, mistake(n.Line, "%s takes three numbers, such as [0, 64, -16]", label)
		}
		for i, part := range parts {
			add(message.Fields().Get(i).Name(), part)
		}
	case name == "Raycast" && len(n.Content) == 2:
		add("from", n.Content[0])
		add("to", n.Content[1])
	case name == "Step" && n.Kind == yaml.ScalarNode && parseNumber(n.Value) == nil:
		add("duration", n)
	case name == "Cancel" && n.Kind == yaml.ScalarNode && parseNumber(n.Value) == nil:
		return nil, mistake(n.Line, "cancel takes an id or all; for %s write {spawned: ...}, {key: ...} or {scope: ...}", quote(n.Value))
	case mainFields[name] != "":
		add(mainFields[name], n)
	case message.Fields().Len() == 0:
		return nil, mistake(n.Line, "%s takes nothing, not %s", label, describe(n))
	default:
		return nil, mistake(n.Line, "%s takes fields (%s), not %s", label, strings.Join(fieldNames(message), ", "), describe(n))
	}
	return long, nil
}

var spawnType = (&pb.Spawn{}).ProtoReflect().Descriptor()

// nestTask moves a task's fields that stand beside a spawn's own, as in {key: a, delay: 1s}, into its task.
func nestTask(spawn *yaml.Node) *yaml.Node {
	long, task := &yaml.Node{Kind: yaml.MappingNode, Line: spawn.Line}, &yaml.Node{Kind: yaml.MappingNode, Line: spawn.Line}
	for pair := range slices.Chunk(spawn.Content, 2) {
		switch name, own := pair[0].Value, fieldNamed(spawnType, pair[0].Value); {
		case own != nil && own.Name() == "task":
			return spawn
		case own != nil, pair[0].Tag == "!!merge", fieldNamed(taskType, name) == nil && spelling.Nearest(name, fieldNames(spawnType)) != "":
			long.Content = append(long.Content, pair...)
		default:
			task.Content = append(task.Content, pair...)
		}
	}
	if len(task.Content) > 0 {
		long.Content = append(long.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: "task", Line: task.Content[0].Line}, task)
	}
	return long
}

func valueField(n *yaml.Node) protoreflect.Name {
	switch n.Tag {
	case "!!bool":
		return "flag"
	case "!!int", "!!float":
		return "number"
	case "!!binary":
		return "data"
	}
	return "text"
}
