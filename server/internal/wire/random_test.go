package wire

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// generator makes messages from their descriptors, so it covers fields as they are added.
type generator struct{ *rand.Rand }

func newGenerator(seed uint64) generator { return generator{rand.New(rand.NewPCG(seed, 0))} }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// number favours the places where a varint grows or a conversion overflows.
func (g generator) number() uint64 {
	return pick(g, 0, 1, 2, 3, g.Uint64N(20), 127, 128, 256, 1e9-1, 1e9, 1<<32-1, 1<<32, math.MaxInt64, math.MaxUint64, g.Uint64()>>g.UintN(64))
}

func (g generator) text() string {
	return strings.Repeat(pick(g, "a", "é", "\x00"), pick(g, 0, 1, g.IntN(8), 100+g.IntN(40), g.IntN(2)*g.IntN(2)*(16_360+g.IntN(40))))
}

var commonKinds = []protoreflect.Name{
	"delay", "delay_frames", "next_turn", "next_frame", "at_frame", "when_all", "when_any", "sequence", "call", "reply", "emit",
}

func (g generator) fill(m protoreflect.Message, depth int) {
	fields := m.Descriptor().Fields()
	set := func(f protoreflect.FieldDescriptor) {
		switch {
		case f.IsList():
			for list, n := m.Mutable(f).List(), g.IntN(depth+1); n > 0; n-- {
				list.Append(g.value(f, list.NewElement(), depth))
			}
		case f.Message() != taskDescriptor || depth > 0:
			m.Set(f, g.value(f, m.NewField(f), depth))
		}
	}
	isTask := m.Descriptor() == taskDescriptor
	for i := range fields.Len() {
		if f := fields.Get(i); isTask && f.ContainingOneof() == nil && g.IntN(4) == 0 || !isTask && (f.IsList() || g.IntN(2) == 0) {
			set(f)
		}
	}
	if kinds := taskDescriptor.Oneofs().ByName("kind").Fields(); isTask && g.IntN(5) == 0 {
		set(kinds.Get(g.IntN(kinds.Len())))
	} else if isTask {
		set(kinds.ByName(pick(g, commonKinds...)))
	}
}

func (g generator) value(f protoreflect.FieldDescriptor, empty protoreflect.Value, depth int) protoreflect.Value {
	switch n := g.number(); empty.Interface().(type) {
	case protoreflect.Message:
		if f.Message() == taskDescriptor {
			depth--
		}
		g.fill(empty.Message(), depth)
		return empty
	case protoreflect.EnumNumber:
		return protoreflect.ValueOf(protoreflect.EnumNumber(n))
	case bool:
		return protoreflect.ValueOf(n != 0)
	case int32:
		return protoreflect.ValueOf(int32(n))
	case uint32:
		return protoreflect.ValueOf(uint32(n))
	case int64:
		return protoreflect.ValueOf(int64(n))
	case float64:
		return protoreflect.ValueOf(float64(int64(n)) / 4)
	case string:
		if f.Name() == "json" && n != 0 {
			return protoreflect.ValueOf(pick(g, "{}", `[1, {"a": "é"}]`, "[", "1"))
		}
		return protoreflect.ValueOf(g.text())
	case []byte:
		return protoreflect.ValueOf([]byte(g.text()))
	default:
		return protoreflect.ValueOf(n)
	}
}

func encode(m proto.Message) []byte {
	b, err := proto.Marshal(m)
	if err != nil {
		panic(err)
	}
	return b
}

// task is an encoded TaskSpec: mostly a proper one, or else two merged, or a damaged one.
func (g generator) task() []byte {
	spec := &pb.TaskSpec{}
	g.fill(spec.ProtoReflect(), 3)
	b := encode(spec)
	switch at := g.IntN(len(b) + 1); g.IntN(8) {
	case 0:
		return append(b, g.task()...)
	case 1:
		return b[:at]
	case 2:
		return slices.Replace(b, at, min(at+1, len(b)), byte(g.Uint32()))
	default:
		return b
	}
}
