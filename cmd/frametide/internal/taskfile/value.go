package taskfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/frametide/frametide/cmd/frametide/internal/spelling"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

var (
	valueType = (&pb.Value{}).ProtoReflect().Descriptor()
	jsonField = valueType.Fields().ByName("json")
)

// ParseValue reads one JSON value as plain data: unlike in a task, {"text": "a"} is an object.
// It returns nil for null. A mistake in the text is an [*Error].
func ParseValue(text json.RawMessage) (*pb.Value, error) {
	documents, err := parseJSON(string(text))
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, mistake(1, "there are %d values, where one belongs", len(documents))
	}
	n := documents[0]
	if isNull(n) {
		return nil, nil
	}
	d, value := &decoder{lines: lineIndex{}}, &pb.Value{}
	if n.Kind == yaml.ScalarNode {
		return value, d.message(value.ProtoReflect(), n, "value")
	}
	compact, err := d.appendJSON(nil, n)
	return &pb.Value{Kind: &pb.Value_Json{Json: string(compact)}}, err
}

// isPlainData reports whether a node in the place of a Value is an object or a list, and not the
// Value's own fields, as {text: a} and {} are.
func (d *decoder) isPlainData(n *yaml.Node) (bool, error) {
	if n.Kind != yaml.MappingNode {
		return n.Kind == yaml.SequenceNode, nil
	}
	members := map[string]*yaml.Node{}
	if err := d.gather(members, n); err != nil {
		return false, err
	}
	given := 0
	for key, member := range members {
		if member.Kind == yaml.AliasNode {
			member = member.Alias
		}
		field := fieldNamed(valueType, key)
		if field == nil || field != jsonField && member.Kind != yaml.ScalarNode {
			return true, nil
		}
		if !isNull(member) {
			given++
		}
	}
	return given > 1, nil
}

// jsonText reads an object or a list as the text of a json value. The kernel compares that byte for
// byte, so it is written as the clients write it: compactly, with sorted keys.
func (d *decoder) jsonText(n *yaml.Node) (protoreflect.Value, error) {
	text, err := d.appendJSON(nil, n)
	return protoreflect.ValueOfString(string(text)), err
}

func (d *decoder) appendJSON(out []byte, n *yaml.Node) ([]byte, error) {
	d.depth++
	defer func() { d.depth-- }()
	n, err := d.visit(n)
	switch {
	case err != nil:
		return nil, err
	case n.Kind == yaml.MappingNode:
		return d.appendObject(out, n)
	case n.Kind == yaml.ScalarNode:
		return d.appendScalar(out, n)
	}
	out = append(out, '[')
	for i, item := range n.Content {
		if i > 0 {
			out = append(out, ',')
		}
		if out, err = d.appendJSON(out, item); err != nil {
			return nil, err
		}
	}
	return append(out, ']'), nil
}

func (d *decoder) appendObject(out []byte, mapping *yaml.Node) ([]byte, error) {
	members := map[string]*yaml.Node{}
	err := d.gather(members, mapping)
	if err != nil {
		return nil, err
	}
	out = append(out, '{')
	for i, key := range slices.Sorted(maps.Keys(members)) {
		if isBlank(members[key]) {
			return nil, mistake(members[key].Line, "%s needs a colon, a space and a value; write null for none", quote(key))
		}
		if i > 0 {
			out = append(out, ',')
		}
		if out, err = d.appendJSON(append(appendString(out, key), ':'), members[key]); err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}

// gather adds the members of a mapping whose keys are not yet taken, and then those that it merges with "<<".
func (d *decoder) gather(members map[string]*yaml.Node, mapping *yaml.Node) error {
	var merges []*yaml.Node
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, err := d.visit(pair[0])
		switch {
		case err != nil:
			return err
		case key.Tag == "!!merge":
			merges = append(merges, pair[1])
			continue
		case key.Kind != yaml.ScalarNode:
			return mistake(key.Line, "a value has %s where a key belongs", describe(key))
		case lines[key.Value] != 0:
			return mistake(key.Line, "the key %s is given twice", quote(key.Value))
		case key.Style == 0 && beginsWithLookalike(key.Value):
			return mistake(key.Line, "the key %s begins with a curly quote or a no-break space; use plain ones, or put it in quotes", quote(key.Value))
		}
		d.doubtText(key)
		lines[key.Value] = key.Line
		if members[key.Value] == nil {
			members[key.Value] = pair[1]
		}
	}
	return d.merge(merges, func(merged *yaml.Node) error { return d.gather(members, merged) })
}

// beginsWithLookalike reports whether a word processor has replaced the quotes around a key, or the indentation before it.
func beginsWithLookalike(key string) bool {
	return strings.IndexAny(key, spelling.CurlyQuotes+"\u00a0") == 0
}

func (d *decoder) appendScalar(out []byte, n *yaml.Node) ([]byte, error) {
	d.doubtKind(n)
	switch kind := valueField(n); {
	case isBlank(n):
		return nil, mistake(n.Line, "an item of a list is missing; write null for none")
	case isNull(n):
		return append(out, "null"...), nil
	case kind == "data":
		return nil, mistake(n.Line, "an object or a list cannot hold bytes; leave out !!binary, to keep the base64 as text")
	case kind == "text":
		d.doubtText(n)
		return appendString(out, n.Value), nil
	case kind == "flag":
		flag, err := scalar(valueType.Fields().ByName(kind), n.Value)
		if err != nil {
			return nil, mistake(n.Line, "%v", err)
		}
		return strconv.AppendBool(out, flag.Bool()), nil
	}
	number := formatNumber(n.Value)
	if number == "" {
		return nil, mistake(n.Line, "%s is not a finite number", quote(n.Value))
	}
	if !keepsDigits(n.Value) {
		return append(out, number...), d.doubtDouble(n)
	}
	return append(out, number...), nil
}

// keepsDigits reports whether a number is a whole one that is written out, and so may be an id.
func keepsDigits(number string) bool {
	exact := parseNumber(number)
	return exact.IsInt() && (exact.Num().IsUint64() || !strings.ContainsAny(number, ".eE"))
}

// formatNumber returns a number as JavaScript writes it, unless it keeps its digits, or "" if it is not a finite one.
func formatNumber(text string) string {
	exact := parseNumber(text)
	if exact == nil {
		return ""
	}
	if keepsDigits(text) {
		return exact.Num().String()
	}
	nearest, _ := exact.Float64()
	if math.IsInf(nearest, 0) {
		return ""
	}
	shortest, _ := json.Marshal(nearest) // It fails only for what is not finite.
	return string(shortest)
}

var shortEscapes = map[byte]string{'"': `\"`, '\\': `\\`, '\b': `\b`, '\f': `\f`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

// appendString escapes only what JSON requires. Package json also escapes U+2028, which JavaScript and Python do not.
func appendString(out []byte, text string) []byte {
	out = append(out, '"')
	for _, c := range []byte(text) {
		switch escape := shortEscapes[c]; {
		case escape != "":
			out = append(out, escape...)
		case c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}
