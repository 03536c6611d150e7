package wire

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func parseSpec(t *testing.T, text string) *pb.TaskSpec {
	t.Helper()
	spec := &pb.TaskSpec{}
	if err := prototext.Unmarshal([]byte(text), spec); err != nil {
		t.Fatal(err)
	}
	return spec
}

// samples use every field of every kind.
var samples = []string{
	`id: 1 name: "n" timing: TIMING_LAST_UPDATE clock: CLOCK_REAL timeout {seconds: 1} timeout_clock: CLOCK_SCALED
		scope: "s" key: "k" replace: true forget: true delay {seconds: 1 nanos: 2}`,
	`delay_frames: 1`, `next_turn {}`, `next_frame {}`, `at_frame: 1`, `at_time {seconds: 1}`,
	`when_all {settle: true tasks {ref: 1}}`, `when_any {tasks {promise {}}}`,
	`sequence {tasks {get: "v"}}`, `fallback {tasks {fail: "f"}}`,
	`repeat {count: 1 every {seconds: 1} task {done {flag: true}}}`,
	`repeat {every {seconds: 1} missed: MISSED_SKIP}`, `transaction {tasks {add {variable: "v"}}}`,
	`if_else {condition {variable: "v"} then {get: "a"} otherwise {get: "b"}}`,
	`wait_until {variable: "v" negate: true equal_to {number: 1}}`, `check {at_least: 1}`, `check {at_most: 1}`,
	`wait_changed {variable: "v"}`,
	`spawn {key: "k" replace: true saved: true task {get: "v"}}`, `cancel {spawned: "k"}`,
	`cancel {id: 1}`, `cancel {scope: "s"}`, `cancel {key: "k"}`, `cancel {all {}}`,
	`resolve {id: 1 value {text: "t"}}`, `resolve {error: "e"}`,
	`set {variable: "v" value {data: "d"}}`, `hold {variable: "v" value {flag: true}}`, `add {variable: "v" amount: 1}`,
	`set_time_scale {scale: 2 scope: "s" hold: true}`, `set_time_scale {scale: 2 hold: true}`,
	`step {frames: 2 delta {seconds: 1}}`, `step {duration {seconds: 1}}`, `step {until: 1 max_frames: 2}`,
	`inject {kind: "call" prefix: "p" delay_frames: 1 fail: "f" count: 1}`,
	`step {until_done: "bot" participants: "other" max_wait {seconds: 1}}`,
	`inspect {variable_prefix: "p"}`, `watch {prefix: "p"}`,
	`call {method: "m" value {json: "[1]"}}`, `serve {method: "m"}`, `reply {call: 1 value {number: 1}}`, `reply {error: "e"}`,
	`emit {topic: "t" value {text: "t"}}`, `listen {topic: "t" once: true}`,
	`load_chunks {center {x: 1 y: 2 z: 3} radius: 1}`, `load_chunks {content: CONTENT_MESHES}`,
	`view {position {x: 20 y: 20 z: 20} radius: 1 far_radius: 2 content: CONTENT_MESHES}`,
	`move_view {id: 1 position {x: 1} radius: 1 far_radius: 2}`,
	`edit {fills {min {x: 1} max {x: 2} cube: 1 expect: 0}}`, `get_cube {x: 1}`, `raycast {from {x: 1} to {y: 2}}`, `get_materials {}`,
	`load_asset {path: "p" offset: 1}`, `load_scene {path: "p" origin {x: 1}}`,
}

// eachSetField visits the fields that are set in a message, at any depth.
func eachSetField(m protoreflect.Message, visit func(protoreflect.Message, protoreflect.FieldDescriptor)) {
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		f := fields.Get(i)
		if !m.Has(f) {
			continue
		}
		visit(m, f)
		if f.IsList() && f.Message() != nil {
			eachSetField(m.Get(f).List().Get(0).Message(), visit)
		} else if f.Message() != nil {
			eachSetField(m.Get(f).Message(), visit)
		}
	}
}

// taskFields adds the fields that a task can hold.
func taskFields(all map[protoreflect.FullName]protoreflect.FieldDescriptor, message protoreflect.MessageDescriptor) {
	for i := range message.Fields().Len() {
		f := message.Fields().Get(i)
		if all[f.FullName()] != nil {
			continue
		}
		if all[f.FullName()] = f; f.Message() != nil {
			taskFields(all, f.Message())
		}
	}
}

func TestEveryFieldOfATaskIsHandled(t *testing.T) {
	d := newDecoder(t)
	decode := func(spec *pb.TaskSpec) []kernel.Task {
		tasks, err := d.AppendTasks(nil, encode(&pb.SessionRequest{Tasks: []*pb.TaskSpec{spec}}))
		if err != nil {
			t.Fatal(err)
		}
		return tasks
	}
	unseen := map[protoreflect.FullName]protoreflect.FieldDescriptor{}
	taskFields(unseen, taskDescriptor)
	for name, f := range unseen {
		if f.IsMap() || f.IsPacked() {
			t.Errorf("scan cannot read %s, which is a map or a packed list", name)
		}
	}
	for _, sample := range samples {
		spec := parseSpec(t, sample)
		whole := decode(spec)
		if message := firstMessage(t, d, whole[0]); strings.Contains(message, "does not support") {
			t.Errorf("{%s} fails with %q", sample, message)
		}
		eachSetField(spec.ProtoReflect(), func(m protoreflect.Message, f protoreflect.FieldDescriptor) {
			delete(unseen, f.FullName())
			saved := proto.Clone(m.Interface()).ProtoReflect().Get(f)
			m.Clear(f)
			if reflect.DeepEqual(decode(spec), whole) {
				t.Errorf("%s makes no difference to {%s}", f.FullName(), sample)
			}
			m.Set(f, saved)
		})
	}
	if len(unseen) > 0 {
		t.Errorf("decode these fields, and add them to samples: %v", slices.Sorted(maps.Keys(unseen)))
	}
}

// firstMessage is the message with which a task ends at once, if it does.
func firstMessage(t *testing.T, d *Decoder, task kernel.Task) (message string) {
	world, err := kernel.New(kernel.Config{Drivers: []kernel.Driver{d.Codecs[0].(ChunkCodec).Driver, d.Codecs[1].(AssetCodec).Driver}})
	if err != nil {
		t.Fatal(err)
	}
	defer world.Close()
	submitted := false
	world.Join(kernel.OwnerConfig{OnEvent: func(event kernel.Event) {
		if c, ok := event.Body.(*kernel.Completion); ok && !submitted {
			message = c.Message
		}
	}}).Submit(task)
	submitted = true
	return message
}

// The kernel's enums cross the wire as their numbers.
func TestEnumsHaveTheContractsNumbers(t *testing.T) {
	for prefix, c := range map[string]struct {
		names map[int32]string
		ours  func(int32) string
	}{
		"TIMING_":  {pb.Timing_name, func(n int32) string { return kernel.Timing(n).String() }},
		"CLOCK_":   {pb.Clock_name, func(n int32) string { return kernel.Clock(n).String() }},
		"OUTCOME_": {pb.Outcome_name, func(n int32) string { return kernel.Outcome(n).String() }},
		"REASON_":  {pb.Reason_name, func(n int32) string { return kernel.Reason(n).String() }},
	} {
		for number, name := range c.names {
			if got := prefix + c.ours(number); number != 0 && !strings.EqualFold(got, name) {
				t.Errorf("%d is %s in the kernel, and %s in the contract", number, got, name)
			}
		}
	}
}
