package taskfile

import (
	"cmp"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

var tooDeep = fmt.Sprintf("it is nested more than %d deep, or an alias contains itself", mostDepth)

// decoder fills messages from nodes.
type decoder struct {
	lines     lineIndex
	ids       map[uint64]int  // the line of each task's id
	mentioned map[uint64]bool // those ids, and the ones that tasks refer to

	// isJSON says that a program may have written the text, as the contract's JSON.
	isJSON bool

	warnings []Error

	depth, values, textBytes int
}

// visit follows an alias, and counts the node against the bounds.
func (d *decoder) visit(n *yaml.Node) (*yaml.Node, error) {
	line := n.Line
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if n.Anchor != "" && n.Kind == yaml.ScalarNode {
		d.warn(n.Line, `YAML takes %s for an anchor, which nothing uses; put text that begins with "&" in quotes`, quote("&"+n.Anchor))
	}
	if isBlock(n) && n.Value == "" {
		d.warn(n.Line, `YAML takes ">" or "|" for the start of a block of text, which is empty; put the sign in quotes, or write ''`)
	}
	d.values++
	d.textBytes += len(n.Value)
	switch {
	case d.depth > mostDepth:
		return nil, mistake(line, "%s", tooDeep)
	case d.values > mostValues || d.textBytes > 2*mostBytes:
		return nil, mistake(line, "the tasks are too large: over %d values or %d MiB, counting each use of an alias", mostValues, 2*mostBytes>>20)
	}
	return n, nil
}

// message fills m. Errors call it by its label.
func (d *decoder) message(m protoreflect.Message, n *yaml.Node, label string) error {
	d.depth++
	defer func() { d.depth-- }()
	n, err := d.visit(n)
	if err != nil {
		return err
	}
	d.lines[place{message: m.Interface()}] = n.Line
	if m.Descriptor() == valueType {
		plain, err := d.isPlainData(n)
		if err != nil {
			return err
		} else if plain {
			return d.field(m, jsonField, n.Line, n)
		}
	}
	if n.Kind != yaml.MappingNode {
		if m.Descriptor() == valueType {
			d.doubtKind(n)
		}
		if n, err = expand(m.Descriptor(), n, label); err != nil {
			return err
		}
	}
	if m.Descriptor() == spawnType {
		n = nestTask(n)
	}
	given := map[protoreflect.FieldDescriptor]int{}
	if err := d.fields(m, n, label, given); err != nil {
		return err
	}
	if task, ok := m.Interface().(*pb.TaskSpec); ok {
		return d.checkTask(task, n.Line)
	}
	return d.doubtOmissions(m, given, n.Line)
}

func (d *decoder) checkTask(task *pb.TaskSpec, line int) error {
	if task.GetKind() == nil {
		return mistake(line, "this task has no kind; give it one, such as delay or when_all")
	}
	if id := task.GetId(); id != 0 {
		line = d.lines[place{message: task, field: task.ProtoReflect().Descriptor().Fields().ByName("id").Number()}]
		if earlier, taken := d.ids[id]; taken {
			return mistake(line, "id %d is already used on line %d", id, earlier)
		}
		d.ids[id] = line
	}
	return nil
}

// fields sets those of a mapping that are not yet taken, and then those that it merges with "<<".
func (d *decoder) fields(m protoreflect.Message, mapping *yaml.Node, label string, taken map[protoreflect.FieldDescriptor]int) error {
	var merges []*yaml.Node
	own := map[protoreflect.FieldDescriptor]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, err := d.visit(pair[0])
		if err != nil {
			return err
		}
		if key.Tag == "!!merge" {
			merges = append(merges, pair[1])
			continue
		}
		field, err := findField(m.Descriptor(), key, label)
		if err != nil {
			return err
		}
		if earlier, twice := own[field]; twice {
			return mistake(key.Line, "%s is already given on line %d", field.Name(), earlier)
		}
		own[field] = key.Line
		if _, overridden := taken[field]; overridden {
			continue
		}
		taken[field] = key.Line
		if err := d.field(m, field, key.Line, pair[1]); err != nil {
			return err
		}
	}
	return d.merge(merges, func(merged *yaml.Node) error { return d.fields(m, merged, label, taken) })
}

// merge calls take with each mapping that follows a "<<".
func (d *decoder) merge(merges []*yaml.Node, take func(mapping *yaml.Node) error) error {
	d.depth++
	defer func() { d.depth-- }()
	for _, n := range merges {
		n, err := d.visit(n)
		switch {
		case err != nil:
		case n.Kind == yaml.MappingNode:
			err = take(n)
		case n.Kind == yaml.SequenceNode:
			err = d.merge(n.Content, take)
		default:
			err = mistake(n.Line, "<< takes fields to merge, such as *name")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) field(m protoreflect.Message, field protoreflect.FieldDescriptor, line int, n *yaml.Node) error {
	n, err := d.visit(n)
	if err != nil || isNull(n) && !isBlank(n) {
		return err
	}
	if oneof := field.ContainingOneof(); oneof != nil {
		if other := m.WhichOneof(oneof); other != nil {
			return mistake(line, "%s cannot go with %s, on line %d; give only one %s",
				field.Name(), other.Name(), d.lines[place{message: m.Interface(), field: other.Number()}], oneof.Name())
		}
	}
	d.lines[place{message: m.Interface(), field: field.Number()}] = line
	if !field.IsList() {
		value, err := d.value(field, m.NewField(field), n, string(field.Name()))
		if err == nil {
			m.Set(field, value)
		}
		return err
	}
	return d.list(m, field, n)
}

func (d *decoder) list(m protoreflect.Message, field protoreflect.FieldDescriptor, n *yaml.Node) error {
	items, ofNames := n.Content, field.Kind() == protoreflect.StringKind
	if ofNames && isLoneEntry(n) {
		items = []*yaml.Node{n}
	} else if n.Kind != yaml.SequenceNode {
		return mistake(n.Line, `%s takes a list; start each item with "- ", or put them in []`, field.Name())
	}
	list := m.Mutable(field).List()
	label := "an item of " + string(field.Name())
	if isTask(field.Message()) {
		label = "a task"
	}
	for _, item := range items {
		var err error
		if ofNames {
			item, err = d.entry(item)
		}
		if err != nil {
			return err
		}
		value, err := d.value(field, list.NewElement(), item, label)
		if err != nil {
			return err
		}
		list.Append(value)
		d.lines[place{m.Interface(), field.Number(), list.Len()}] = cmp.Or(item.Alias, item).Line
	}
	return nil
}

// entry visits and checks an item of a list of names.
func (d *decoder) entry(item *yaml.Node) (*yaml.Node, error) {
	item, err := d.visit(item)
	if err != nil {
		return nil, err
	}
	return item, checkEntry(item)
}

// value reads one value of a field. If that is a message, it fills empty.
func (d *decoder) value(field protoreflect.FieldDescriptor, empty protoreflect.Value, n *yaml.Node, label string) (protoreflect.Value, error) {
	// Nothing after a colon is most often an unset variable, or a list that lost its indentation.
	switch {
	case !isBlank(n):
	case !isBare(field) && n.LineComment != "":
		return empty, mistake(n.Line, "%s needs %s; %s begins a comment, so put it in quotes", label, wanted(field), quote(n.LineComment))
	case !isBare(field):
		return empty, mistake(n.Line, "%s needs %s", label, wanted(field))
	case field.Message().Fields().Len() > 0:
		d.doubtHashtag(n)
	}
	if field.Message() != nil && !isDuration(field.Message()) {
		return empty, d.message(empty.Message(), n, label)
	}
	if field == jsonField && n.Kind != yaml.ScalarNode {
		return d.jsonText(n)
	}
	if n.Kind != yaml.ScalarNode {
		return empty, mistake(n.Line, "%s takes %s, not %s", label, wanted(field), describe(n))
	}
	if field == colorField {
		return d.color(n)
	}
	value, err := scalar(field, n.Value)
	if err != nil {
		return empty, mistake(n.Line, "%s: %v", label, err)
	}
	switch kind, name := field.Kind(), field.Name(); {
	case kind == protoreflect.StringKind:
		err = d.doubtString(field, n, label)
	case kind == protoreflect.DoubleKind:
		err = d.doubtDouble(n)
	case kind == protoreflect.Uint64Kind && (name == "id" || name == "ref" || name == "until"):
		d.mentioned[value.Uint()] = true
	}
	return value, err
}

func describe(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "fields"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case isBlank(n):
		return "nothing"
	}
	return quote(n.Value)
}
