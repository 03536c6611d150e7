package main

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// printable has the messages that a task can hold, and so those that get a WriteJson.
var printable = map[protoreflect.FullName]bool{}

func markPrintable(m protoreflect.MessageDescriptor) {
	// A duration's JSON is a string, which JsonPrinter writes by itself.
	if m == nil || printable[m.FullName()] || m.FullName() == "google.protobuf.Duration" {
		return
	}
	printable[m.FullName()] = true
	for i := range m.Fields().Len() {
		markPrintable(m.Fields().Get(i).Message())
	}
}

// writeJSON prints the method that gives a JsonPrinter the fields that are set.
func (p *printer) writeJSON(fields []field) {
	p.gap()
	p.block("public void WriteJson(JsonPrinter json)", func() {
		for _, f := range fields {
			name, value := string(f.Name()), f.name
			if f.HasPresence() && !f.isReference() {
				value += ".Value"
			}
			switch {
			case f.IsMap():
				p.unsupported(f.FieldDescriptor, "maps in tasks")
			case f.IsList():
				p.line("json.List(%q, %s, static (printer, item) => printer.Write(%s));", name, value, f.jsonValue("item"))
			case f.HasPresence():
				p.line("if (%s != null) json.Field(%q).Write(%s);", f.name, name, f.jsonValue(value))
			default:
				p.line("if (%s) json.Field(%q).Write(%s);", fmt.Sprintf(f.isSet, f.name), name, f.jsonValue(value))
			}
		}
	})
}

// jsonValue returns the arguments of JsonPrinter.Write for a value.
func (f field) jsonValue(value string) string {
	if f.Enum() == nil {
		return value
	}
	return fmt.Sprintf("%q, %s", strings.TrimSuffix(string(f.Enum().Values().Get(0).Name()), "UNSPECIFIED"), value)
}
