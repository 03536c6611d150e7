package main

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

func (p *printer) message(m protoreflect.MessageDescriptor) {
	for i := range m.Messages().Len() {
		if !m.Messages().Get(i).IsMapEntry() {
			p.unsupported(m, "nested messages")
		}
	}
	if m.Enums().Len() > 0 {
		p.unsupported(m, "nested enums")
	}
	var fields []field
	for i := range m.Fields().Len() {
		fields = append(fields, p.field(m.Fields().Get(i)))
	}
	// Oneofs come last, as in Go, so that the two encodings are equal byte for byte.
	slices.SortFunc(fields, func(a, b field) int {
		return cmp.Or(cmp.Compare(a.oneof(), b.oneof()), cmp.Compare(a.Number(), b.Number()))
	})

	interfaces := "IMessage"
	if printable[m.FullName()] {
		interfaces += ", IPrintable"
	}
	p.gap()
	p.block(fmt.Sprintf("internal sealed partial class %s : %s", m.Name(), interfaces), func() {
		for i, f := range fields {
			if f.oneof() != "" && (i == 0 || fields[i-1].oneof() != f.oneof()) {
				p.declareOneof(f.oneof(), fields)
			}
			p.declare(f)
		}
		p.gap()
		p.block("public void WriteTo(ProtoWriter writer)", func() {
			for _, f := range fields {
				p.encode(f)
			}
		})
		p.gap()
		p.block("public void MergeFrom(ref ProtoReader reader)", func() {
			p.readFields("reader", func() {
				for _, f := range fields {
					p.decode(f)
				}
			})
		})
		if printable[m.FullName()] {
			p.writeJSON(fields)
		}
	})
}

// declareOneof gives the members that are references one slot, to keep a TaskSpec small.
func (p *printer) declareOneof(name string, fields []field) {
	p.gap()
	p.block("public enum "+name+"Oneof", func() {
		p.line("None = 0,")
		for _, f := range fields {
			if f.oneof() == name {
				p.line("%s = %d,", f.name, f.Number())
			}
		}
	})
	p.gap()
	p.line("public %sOneof %[1]sCase { get; private set; }", name)
	if slices.ContainsFunc(fields, func(f field) bool { return f.oneof() == name && f.isReference() }) {
		p.line("private object? _%s;", name)
	}
}

func (p *printer) declare(f field) {
	switch o := f.oneof(); {
	case o != "":
		slot := "_" + o
		if !f.isReference() {
			slot += f.name
			p.line("private %s %s;", f.typeName, slot)
		}
		p.block(fmt.Sprintf("public %s? %s", f.typeName, f.name), func() {
			p.line("get => %sCase == %[1]sOneof.%s ? (%s?)%s : null;", o, f.name, f.typeName, slot)
			stored := "value"
			if !f.isReference() {
				stored += ".GetValueOrDefault()"
			}
			p.line("set { %s = %s; %sCase = value == null ? %[3]sOneof.None : %[3]sOneof.%s; }", slot, stored, o, f.name)
		})
	case f.IsMap():
		p.line("public Dictionary<%s, %s> %s { get; } = new();", p.field(f.MapKey()).typeName, p.field(f.MapValue()).typeName, f.name)
	case f.IsList():
		p.line("public IReadOnlyList<%s> %s { get; set; } = Array.Empty<%[1]s>();", f.typeName, f.name)
	case f.HasPresence():
		p.line("public %s? %s { get; set; }", f.typeName, f.name)
	case f.empty != "":
		p.line("public %s %s { get; set; } = %s;", f.typeName, f.name, f.empty)
	default:
		p.line("public %s %s { get; set; }", f.typeName, f.name)
	}
}

func (p *printer) encode(f field) {
	each := fmt.Sprintf("for (int i = 0; i < %s.Count; i++) ", f.name)
	switch {
	case f.IsMap():
		p.block("foreach (var entry in "+f.name+")", func() {
			p.delimited(f, p.field(f.MapKey()).writeTagged("entry.Key"), p.field(f.MapValue()).writeTagged("entry.Value"))
		})
	case f.IsPacked():
		p.block("if ("+f.name+".Count != 0)", func() { p.delimited(f, each+"writer."+f.write(f.name+"[i]")) })
	case f.IsList():
		p.line("%s%s", each, f.writeTagged(f.name+"[i]"))
	case f.HasPresence() && f.isReference():
		p.line("if (%s != null) %s", f.name, f.writeTagged(f.name))
	case f.HasPresence():
		p.line("if (%s != null) %s", f.name, f.writeTagged(f.name+".Value"))
	default:
		p.line("if (%s) %s", fmt.Sprintf(f.isSet, f.name), f.writeTagged(f.name))
	}
}

func (p *printer) delimited(f field, statements ...string) {
	p.line("int start = writer.Tag(%d).BeginDelimited();", f.tag(protowire.BytesType))
	for _, statement := range statements {
		p.line("%s", statement)
	}
	p.line("writer.EndDelimited(start);")
}

func (p *printer) readFields(reader string, cases func()) {
	p.block(fmt.Sprintf("while (%s.Next(out uint %[1]sTag))", reader), func() {
		p.block(fmt.Sprintf("switch (%sTag)", reader), func() {
			cases()
			p.line("default: %s.Skip(%[1]sTag); break;", reader)
		})
	})
}

func (p *printer) decode(f field) {
	switch {
	case f.IsMap():
		p.decodeEntry(f)
	case f.IsList():
		p.line("case %d: %s = ProtoReader.Append(%[2]s, %s); break;", f.tag(f.wire), f.name, f.read("reader", ""))
		if !f.isReference() {
			p.line("case %d: for (var packed = reader.Delimited(); !packed.AtEnd;) %s = ProtoReader.Append(%[2]s, %s); break;",
				f.tag(protowire.BytesType), f.name, f.read("packed", ""))
		}
	default:
		p.line("case %d: %s = %s; break;", f.tag(f.wire), f.name, f.read("reader", f.name))
	}
}

func (p *printer) decodeEntry(f field) {
	key, value := p.field(f.MapKey()), p.field(f.MapValue())
	if value.Message() != nil {
		p.unsupported(f.FieldDescriptor, "maps of messages")
	}
	p.block(fmt.Sprintf("case %d:", f.tag(protowire.BytesType)), func() {
		p.line("var entry = reader.Delimited();")
		p.line("%s key = %s;", key.typeName, cmp.Or(key.empty, "default"))
		p.line("%s value = %s;", value.typeName, cmp.Or(value.empty, "default"))
		p.readFields("entry", func() {
			p.line("case %d: key = %s; break;", key.tag(key.wire), key.read("entry", ""))
			p.line("case %d: value = %s; break;", value.tag(value.wire), value.read("entry", ""))
		})
		p.line("%s[key] = value;", f.name)
		p.line("break;")
	})
}
