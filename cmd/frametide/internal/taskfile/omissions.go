package taskfile

import (
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// seldomLeftOut says, by message and field, what becomes of a field whose default is seldom meant.
var seldomLeftOut = map[[2]protoreflect.Name]string{
	{"Fill", "cube"}:      "this fill has no cube, so it fills with air; give one, or write cube: 0",
	{"Fill", "min"}:       "this fill has no min, so it begins at the origin; give one, such as [0, 0, 0]",
	{"Raycast", "from"}:   "this ray has no from, so it begins at the origin; give one, such as [0, 0, 0]",
	{"Raycast", "to"}:     "this ray has no to, so it ends at the origin; give one, such as [0, 0, 0]",
	{"Material", "color"}: `this material has no color, so it is #00000000; give one, such as "#4689c4"`,
}

// zeroMeansAny says what becomes of a field that is written as 0 or empty, which the contract takes for no limit.
var zeroMeansAny = map[[2]protoreflect.Name]string{
	{"Repeat", "count"}:            "count: 0 repeats without end; for that, leave count out",
	{"Inject", "count"}:            "count: 0 hits every task; for that, leave count out",
	{"PlayerRules", "allowed"}:     "an empty allowed admits every signed player; for that, leave it out",
	{"PlayerRules", "max_players"}: "max_players: 0 admits any number; for that, leave it out",
}

// doubtOmissions checks for fields whose default is seldom meant. given has the line of each field that was written,
// even as null. Programs leave zeros out of JSON, or write them all, so there neither is a mistake.
func (d *decoder) doubtOmissions(m protoreflect.Message, given map[protoreflect.FieldDescriptor]int, line int) error {
	fields := m.Descriptor().Fields()
	has := func(name protoreflect.Name) bool { return given[fields.ByName(name)] != 0 }
	isSet := func(name protoreflect.Name) bool {
		return d.lines[place{message: m.Interface(), field: fields.ByName(name).Number()}] != 0
	}
	for i := range fields.Len() {
		field := fields.Get(i)
		name := field.Name()
		key := [2]protoreflect.Name{m.Descriptor().Name(), name}
		if problem := seldomLeftOut[key]; problem != "" && !isSet(name) && (!d.isJSON || has(name)) {
			d.warn(line, "%s", problem)
		}
		if problem := zeroMeansAny[key]; problem != "" && isSet(name) && !m.Has(field) && !d.isJSON {
			d.warn(given[field], "%s", problem)
		}
	}
	switch message := m.Interface().(type) {
	case *pb.AddVariable:
		const problem = "add has no amount, so it would add 0; write {variable: NAME, amount: 1}"
		if !isSet("amount") && !d.isJSON {
			return mistake(line, problem)
		} else if !isSet("amount") {
			d.warn(line, problem)
		}
	case *pb.SetVariable:
		if !has("value") && !d.isJSON {
			d.warn(line, "there is no value, so %s is removed; give one, or write value: null to remove it", quote(message.GetVariable()))
		}
	case *pb.Condition:
		if message.GetTest() == nil && (has("equal_to") || has("at_least") || has("at_most")) {
			d.warn(line, "null leaves the test out, so this holds when %s is true; to test for no value, write negate: true alone", quote(message.GetVariable()))
		}
	case *pb.IfElse:
		if message.GetThen() == nil && message.GetOtherwise() == nil {
			d.warn(line, "if_else has neither then nor otherwise, so it does nothing")
		}
	case *pb.Inject:
		if !has("delay_frames") && !has("fail") && !has("count") {
			d.warn(line, "inject has neither delay_frames nor fail, so it does nothing")
		}
	}
	return nil
}
