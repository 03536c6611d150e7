package rpc

import (
	"math"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// script turns bytes into requests, by their descriptors, so it covers fields as they are added.
// Most values come from a few, so that tasks are valid and name one another.
type script struct{ choices []byte }

// below is 0 once the choices have run out, which is always the simplest.
func (s *script) below(n int) int {
	if len(s.choices) == 0 {
		return 0
	}
	choice := int(s.choices[0])
	s.choices = s.choices[1:]
	return choice % n
}

func (s *script) oneIn(n int) bool { return s.below(n) == n-1 }

func choose[T any](s *script, usual []T, odd ...T) T {
	if s.oneIn(24) {
		return odd[s.below(len(odd))]
	}
	return usual[s.below(len(usual))]
}

func (s *script) name() string {
	return choose(s, []string{"a", "a", "b", "ab"}, "", "a/", "../a", "é\x00\n", strings.Repeat("é", 128), strings.Repeat("x", 2000))
}

func marshal(m proto.Message) []byte {
	encoded, err := proto.Marshal(m)
	if err != nil {
		panic(err)
	}
	return encoded
}

func (s *script) request(first bool) []byte {
	request := &pb.SessionRequest{Ack: choose(s, []uint64{0, 0, 0, 1, 1, 2}, math.MaxUint64)}
	if first && s.below(4) > 0 {
		request.Hello = &pb.Hello{World: choose(s, []string{"a", "a", "b", ""}, "default"), WindowBytes: uint32(s.below(3) * 500)}
		request.Hello.Create = &pb.WorldConfig{Manual: request.GetHello().GetWorld() != "b", Terrain: pb.TerrainKind_TERRAIN_KIND_FLAT}
		if s.oneIn(4) {
			s.fill(request.GetHello().ProtoReflect(), 0)
		}
	}
	for range s.below(5) {
		task := new(pb.TaskSpec)
		s.fill(task.ProtoReflect(), rootDepth)
		request.Tasks = append(request.Tasks, task)
	}
	if s.oneIn(2) {
		request.Tasks = append(request.Tasks, s.message())
	}
	if s.oneIn(3) {
		request.Tasks = append(request.Tasks, &pb.TaskSpec{Kind: &pb.TaskSpec_Step{Step: &pb.Step{Length: &pb.Step_Frames{Frames: 3}}}})
	}
	return marshal(request)
}

// message is a task that does little unless another session has a matching one, so it is added often.
func (s *script) message() *pb.TaskSpec {
	task := new(pb.TaskSpec)
	kind := choose(s, []protoreflect.Name{"serve", "call", "call", "reply", "reply", "listen", "emit"}, "cancel")
	s.set(task.ProtoReflect(), taskSpec.Fields().ByName(kind), 0)
	return task
}

const rootDepth = 3

var taskSpec = new(pb.TaskSpec).ProtoReflect().Descriptor()

var groups = []protoreflect.Name{"when_all", "when_any", "sequence", "fallback", "repeat", "if_else", "transaction"}

// fillTransaction gives a transaction tasks that it may have, which few random ones are.
func (s *script) fillTransaction(t *pb.Transaction) {
	for range 1 + s.below(4) {
		task, kinds := new(pb.TaskSpec), []protoreflect.Name{"check", "set", "add", "emit", "edit"}
		s.set(task.ProtoReflect(), taskSpec.Fields().ByName(kinds[s.below(len(kinds))]), 0)
		t.Tasks = append(t.Tasks, task)
	}
}

func (s *script) fill(m protoreflect.Message, depth int) {
	if d, is := m.Interface().(*durationpb.Duration); is {
		proto.Merge(d, durationpb.New(choose(s, []time.Duration{0, 1, 20e6, 50e6, 300e6}, -1, time.Hour, 100*8766*time.Hour, math.MaxInt64)))
		return
	}
	if t, is := m.Interface().(*pb.Transaction); is && !s.oneIn(8) {
		s.fillTransaction(t)
		return
	}
	fields, oneofs := m.Descriptor().Fields(), m.Descriptor().Oneofs()
	for i := range fields.Len() {
		if f := fields.Get(i); f.ContainingOneof() == nil && s.includes(f, depth) {
			s.set(m, f, depth)
		}
	}
	for i := range oneofs.Len() {
		if choices := oneofs.Get(i).Fields(); m.Descriptor() == taskSpec && depth > 0 && s.oneIn(4) {
			s.set(m, choices.ByName(groups[s.below(len(groups))]), depth)
		} else if m.Descriptor() == taskSpec || !s.oneIn(4) {
			s.set(m, choices.Get(s.below(choices.Len())), depth)
		}
	}
}

func (s *script) includes(f protoreflect.FieldDescriptor, depth int) bool {
	switch f.Name() {
	case "scope", "key", "replace", "forget":
		return s.oneIn(64) || depth == rootDepth && s.oneIn(6)
	case "timeout", "timeout_clock", "name", "persistent", "far_radius":
		return s.oneIn(8)
	case "timing", "clock", "every", "missed", "delta", "max_frames", "min", "max", "expect":
		return s.oneIn(3)
	case "id":
		return !s.oneIn(4) && (f.Parent() != taskSpec || depth == rootDepth || s.oneIn(2))
	}
	return !s.oneIn(16)
}

func (s *script) set(m protoreflect.Message, f protoreflect.FieldDescriptor, depth int) {
	if f.Message() == taskSpec {
		if depth--; depth < 0 {
			return
		}
	}
	if !f.IsList() {
		m.Set(f, s.value(f, m.NewField(f), depth))
		return
	}
	for list, n := m.Mutable(f).List(), 1+s.below(3); n > 0; n-- {
		list.Append(s.value(f, list.NewElement(), depth))
	}
}

func (s *script) value(f protoreflect.FieldDescriptor, empty protoreflect.Value, depth int) protoreflect.Value {
	switch empty.Interface().(type) {
	case protoreflect.Message:
		s.fill(empty.Message(), depth)
		return empty
	case protoreflect.EnumNumber:
		return protoreflect.ValueOf(choose(s, []protoreflect.EnumNumber{protoreflect.EnumNumber(s.below(f.Enum().Values().Len()))}, -1, 99))
	case bool:
		return protoreflect.ValueOf(s.below(2) == 1)
	case int32:
		return protoreflect.ValueOf(choose(s, []int32{0, 1, -1, 15, 16}, 1<<26-1, -1<<26, 1<<30-1, -1<<30, math.MaxInt32, math.MinInt32))
	case uint32:
		return protoreflect.ValueOf(choose(s, []uint32{0, 1, 1}, 2, 60, 1000, 1<<24|3, math.MaxUint32))
	case float64:
		return protoreflect.ValueOf(choose(s, []float64{0, 1, 0.5, 2, 40}, -1, 100, 1e-300, 1<<30-1, math.MaxFloat64, math.Inf(1), math.NaN()))
	case string:
		if f.Name() == "json" {
			return protoreflect.ValueOf(choose(s, []string{"{}", `{"a":[1]}`}, "", "1", "[", "[[[[]]]]"))
		}
		return protoreflect.ValueOf(s.name())
	case []byte:
		return protoreflect.ValueOf([]byte(s.name() + "\xff"))
	default:
		return protoreflect.ValueOf(choose(s, []uint64{1, 2, 3, 4, 5, 6, 7, 8}, 0, 1<<32, math.MaxInt64, math.MaxUint64))
	}
}
