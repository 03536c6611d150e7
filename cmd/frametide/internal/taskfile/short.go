package taskfile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// mainFields names the field that a lone value or list stands for. A message is
// left out if that could surprise, as "set: score" would by removing the variable.
var mainFields = map[protoreflect.Name]protoreflect.Name{
	"WhenAll": "tasks", "WhenAny": "tasks", "Sequence": "tasks", "Transaction": "tasks", "Edit": "fills",
	"Call": "method", "Serve": "method", "Emit": "topic", "Listen": "topic",
	"Condition": "variable", "WaitChanged": "variable", "Watch": "prefix", "Inspect": "variable_prefix",
	"LoadAsset": "path", "LoadScene": "path", "SetTimeScale": "scale", "Step": "frames", "Cancel": "id",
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
	case mainFields[name] != "":
		add(mainFields[name], n)
	case message.Fields().Len() == 0:
		return nil, mistake(n.Line, "%s takes nothing, not %s", label, describe(n))
	default:
		return nil, mistake(n.Line, "%s takes fields (%s), not %s", label, strings.Join(fieldNames(message), ", "), describe(n))
	}
	return long, nil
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
