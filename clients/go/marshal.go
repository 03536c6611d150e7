package frametide

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// maxWrittenTasks bounds the work of writing a tree, which shared subtrees can make of any size.
const maxWrittenTasks = 1 << 16

// String returns the text of [Task.MarshalJSON], or else why there is none.
func (t Task) String() string { return describe(t) }

// MarshalJSON writes the task as the contract's TaskSpec, which the command line and grpcurl
// take too. It fails for a task that was built from bad arguments. The zero Task is null.
func (t Task) MarshalJSON() ([]byte, error) {
	switch {
	case t.spec == nil:
		return []byte("null"), nil
	case t.problem != "":
		return nil, errors.New(t.problem)
	case t.below >= maxWrittenTasks:
		return nil, fmt.Errorf("the tree has more than %d tasks", maxWrittenTasks)
	}
	spec := proto.CloneOf(t.spec)
	numberEach(spec, new(uint64(1)))
	return marshalMessage(spec)
}

// numberEach replaces the marks under spec. Only the tasks of a WhenEach get ids, which is what
// tells it from a WhenAllSettled.
func numberEach(spec *pb.TaskSpec, lastID *uint64) {
	for _, child := range children(spec) {
		if child.Id == markEach {
			*lastID++
			child.Id = *lastID
		} else {
			child.Id = 0
		}
		numberEach(child, lastID)
	}
}

// UnmarshalJSON reads what [Task.MarshalJSON] writes. It refuses an unknown field, and a task that
// names a [Handle], since that has a meaning only in its session.
func (t *Task) UnmarshalJSON(text []byte) error {
	spec := &pb.TaskSpec{}
	err := unmarshalMessage(text, spec)
	if err != nil || proto.Size(spec) == 0 {
		return err
	}
	task := taskOf(spec)
	if task.problem != "" {
		return errors.New("frametide: " + task.problem)
	}
	*t = task
	return nil
}

// taskOf takes over a spec, and gives it the marks and traits that building it would have.
func taskOf(spec *pb.TaskSpec) Task {
	switch {
	case spec.GetRef() != 0, spec.GetCancel().GetId() != 0, spec.GetStep().GetUntil() != 0,
		spec.GetResolve() != nil, spec.GetMoveView() != nil, spec.GetServe() != nil, spec.GetReply() != nil:
		return invalid("a task that names a Handle or serves calls cannot be read; build it in its session")
	case spec.Forget:
		return invalid("a task cannot have forget; start it with Session.Forget")
	}
	spec.Id = 0
	t := Task{spec: spec, traits: traits{hasView: spec.GetView() != nil, settles: spec.GetStep() != nil || spec.GetInspect() != nil}}
	for _, child := range children(spec) {
		var mark uint64
		if child.Id != 0 && spec.GetWhenAll().GetSettle() {
			mark = markEach
		}
		adopted := t.adopt(taskOf(child), mark)
		child.Id = adopted.Id
	}
	t.hasView = t.hasView && spec.GetSpawn() == nil
	return t
}

// String returns the text of [Condition.MarshalJSON], or else why there is none.
func (c Condition) String() string { return describe(c) }

// MarshalJSON writes the contract's Condition.
func (c Condition) MarshalJSON() ([]byte, error) {
	if c.problem != "" {
		return nil, errors.New(c.problem)
	}
	return marshalMessage(c.encode())
}

// UnmarshalJSON reads what [Condition.MarshalJSON] writes.
func (c *Condition) UnmarshalJSON(text []byte) error {
	read := &pb.Condition{}
	err := unmarshalMessage(text, read)
	if err == nil {
		*c = Condition{variable: read.Variable, test: read, negate: read.Negate}
	}
	return err
}

// String returns the text of [Fill.MarshalJSON], or else why there is none.
func (f Fill) String() string { return describe(f) }

// MarshalJSON writes the contract's Fill.
func (f Fill) MarshalJSON() ([]byte, error) {
	if f.expectsTwo {
		return nil, errors.New(twoExpects)
	}
	return marshalMessage(f.encode())
}

// UnmarshalJSON reads what [Fill.MarshalJSON] writes.
func (f *Fill) UnmarshalJSON(text []byte) error {
	read := &pb.Fill{}
	err := unmarshalMessage(text, read)
	if err != nil {
		return err
	}
	low, high := read.Min, read.Max
	if high == nil {
		high = low
	}
	*f = FillBox(Int3{low.GetX(), low.GetY(), low.GetZ()}, Int3{high.GetX(), high.GetY(), high.GetZ()}, Cube(read.Cube))
	f.expect, f.conditional = Cube(read.GetExpect()), read.Expect != nil
	return nil
}

// String formats the list.
func (ms *Materials) String() string { return fmt.Sprint(ms.All()) }

// MarshalJSON writes the list as an array.
func (ms *Materials) MarshalJSON() ([]byte, error) {
	return json.Marshal(append([]Material{}, ms.All()...))
}

// UnmarshalJSON reads what [Materials.MarshalJSON] writes. An empty object is an empty list.
func (ms *Materials) UnmarshalJSON(text []byte) error {
	var list []Material
	if string(text) != "{}" {
		err := json.Unmarshal(text, &list)
		if err != nil {
			return err
		}
	}
	*ms = *NewMaterials(list...)
	return nil
}

// plainResult is a Result without its methods.
type plainResult Result

// MarshalJSON writes the fields. An Err that is neither a [TaskError] nor a [SessionError], such
// as a context's, is written as an object with only a Message.
func (r Result) MarshalJSON() ([]byte, error) {
	var failure any
	if task, ok := errors.AsType[*TaskError](r.Err); ok {
		failure = task
	} else if session, ok := errors.AsType[*SessionError](r.Err); ok {
		failure = session
	} else if r.Err != nil {
		failure = struct{ Message string }{r.Err.Error()}
	}
	return json.Marshal(struct {
		plainResult
		Err any
	}{plainResult(r), failure})
}

// UnmarshalJSON reads what [Result.MarshalJSON] writes. Err then matches the same reason.
func (r *Result) UnmarshalJSON(text []byte) error {
	read := struct {
		plainResult
		Err *struct {
			TaskError
			Code     *codes.Code // only of a SessionError
			Metadata map[string]string
		}
	}{plainResult: plainResult(*r)}
	err := json.Unmarshal(text, &read)
	if err != nil {
		return err
	}
	*r = Result(read.plainResult)
	switch failure := read.Err; {
	case failure == nil:
		r.Err = nil
	case failure.Code != nil:
		r.Err = &SessionError{Reason: EndReason(failure.Reason), Code: *failure.Code, Message: failure.Message, Metadata: failure.Metadata}
	case failure.Reason != "":
		r.Err = &failure.TaskError
	default:
		r.Err = errors.New(failure.Message)
	}
	return nil
}

func describe(value json.Marshaler) string {
	text, err := value.MarshalJSON()
	if err != nil {
		return "invalid: " + err.Error()
	}
	return string(text)
}

// marshalMessage writes without the blanks that protojson adds at random.
func marshalMessage(message proto.Message) ([]byte, error) {
	text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(message)
	if err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, text)
	return compact.Bytes(), err
}

func unmarshalMessage(text []byte, message proto.Message) error {
	if string(text) == "null" {
		return nil
	}
	return protojson.Unmarshal(text, message)
}
