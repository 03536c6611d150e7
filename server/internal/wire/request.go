package wire

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/limits"
)

// ErrTooManyMessages is the error of a request that goes past max-request-messages.
var ErrTooManyMessages = errors.New("the request holds too many messages")

// Fields of SessionRequest.
const (
	requestHello     = 1
	requestTasks     = 2
	requestAck       = 3
	requestHalfClose = 4
	requestLeave     = 5
	requestTurn      = 6
	requestPing      = 7
	requestOutOfTurn = 8
	requestReceived  = 9
)

// Header is the parts of a SessionRequest that are not tasks.
type Header struct {
	Hello     *pb.Hello // nil if there is none
	Ack       uint64
	HalfClose bool
	Leave     bool
	Turn      *pb.Turn // nil if there is none
	OutOfTurn bool
	Ping      uint64
	Received  uint64
	HasTasks  bool
}

// IsCounted reports whether the request has something for the world, and so must be applied exactly once.
func (h Header) IsCounted() bool { return h.HasTasks || h.Turn != nil || h.HalfClose || h.Leave }

// ReadHeader decodes a SessionRequest's Header.
func ReadHeader(request []byte) (h Header, err error) {
	whole := eachField(request, func(f *field) bool {
		switch {
		case f.isBytes(requestTasks):
			h.HasTasks = true
		case f.isVarint(requestPing):
			h.Ping = f.varint
		case f.isVarint(requestReceived):
			h.Received = f.varint
		case f.isVarint(requestAck):
			h.Ack = f.varint
		case f.isVarint(requestHalfClose):
			h.HalfClose = f.varint != 0
		case f.isVarint(requestLeave):
			h.Leave = f.varint != 0
		case f.isVarint(requestOutOfTurn):
			h.OutOfTurn = f.varint != 0
		case f.isBytes(requestTurn):
			if h.Turn == nil {
				h.Turn = &pb.Turn{}
			}
			err = proto.UnmarshalOptions{Merge: true}.Unmarshal(f.bytes, h.Turn)
		case f.isBytes(requestHello):
			if h.Hello == nil {
				h.Hello = &pb.Hello{}
			}
			err = proto.UnmarshalOptions{Merge: true}.Unmarshal(f.bytes, h.Hello)
		}
		return err == nil
	})
	if !whole && err == nil {
		err = errMalformed
	}
	return h, err
}

// Decoder reads the tasks of one session's requests.
type Decoder struct {
	Limits *limits.Limits
	Codecs []Codec

	messages int // so far in this request
}

// AppendTasks decodes the tasks of a SessionRequest. A malformed task is no error: it
// becomes one that fails its check.
func (d *Decoder) AppendTasks(tasks []kernel.Task, request []byte) ([]kernel.Task, error) {
	d.messages = 0
	var f field
	for len(request) > 0 {
		var ok bool
		if request, ok = f.read(request); !ok {
			return tasks, errMalformed
		}
		if !f.isBytes(requestTasks) {
			continue
		}
		tasks = append(tasks, kernel.Task{})
		d.decode(&tasks[len(tasks)-1], f.bytes)
		if d.overCount() {
			return tasks, fmt.Errorf("%w; the limit is %d (max-request-messages)", ErrTooManyMessages, d.Limits.RequestMessages)
		}
	}
	return tasks, nil
}

func (d *Decoder) decode(task *kernel.Task, encoded []byte) {
	counted := d.messages
	d.messages++
	if !d.common(task, encoded, 1) {
		d.messages = counted
		*task = d.general(encoded)
	}
}

// MostBytes is the most memory that the tasks of a request take once it is decoded. It is known
// from the request's length alone.
func (d *Decoder) MostBytes(request []byte) int {
	const leastMessageBytes = 2
	return len(request) + bytesPerMessage*min(len(request)/leastMessageBytes, d.Limits.RequestMessages)
}

// DecodedBytes is about how much memory the tasks of the request that was decoded last take.
func (d *Decoder) DecodedBytes(request []byte) int { return len(request) + bytesPerMessage*d.messages }

// bytesPerMessage is a task and its operands, shared among the two messages of the shortest such task.
const bytesPerMessage = 160

func (d *Decoder) overCount() bool { return d.messages > d.Limits.RequestMessages }

var taskDescriptor = (&pb.TaskSpec{}).ProtoReflect().Descriptor()

// general decodes any task, through the protobuf library.
func (d *Decoder) general(encoded []byte) kernel.Task {
	if problem := d.scan(encoded, taskDescriptor, 1); problem != nil {
		return labelled(kernel.Refuse(*problem), encoded)
	}
	spec := &pb.TaskSpec{}
	if err := proto.Unmarshal(encoded, spec); err != nil {
		return labelled(invalid("", "the task cannot be decoded: "+err.Error()), encoded)
	}
	return d.task(spec)
}

// labelled gives a refused task the id and name of its message, as far as they can be
// read, so that the client knows which one failed.
func labelled(task kernel.Task, encoded []byte) kernel.Task {
	eachField(encoded, func(f *field) bool {
		switch {
		case f.isVarint(taskID):
			task = task.WithID(f.varint)
		case f.isBytes(taskName) && utf8.Valid(f.bytes):
			task = task.WithName(string(f.bytes))
		}
		return true
	})
	return task
}

// scan counts the messages of a task and looks for unknown fields, building nothing: a
// megabyte of empty messages would otherwise become 36 before anyone could object.
func (d *Decoder) scan(b []byte, message protoreflect.MessageDescriptor, depth int) *kernel.Problem {
	// Each level of a tree is two of messages. Trees a little too deep are left to the
	// kernel, which may know of a worse problem.
	if limit := d.Limits.Kernel.TreeDepth; depth > 8*limit {
		return &kernel.Problem{Reason: kernel.ReasonLimit, Message: fmt.Sprintf("the tree is too deep; the limit is %d (max-tree-depth)", limit)}
	}
	if d.messages++; d.overCount() {
		return &kernel.Problem{Reason: kernel.ReasonLimit}
	}
	var f field
	for items := 0; len(b) > 0; {
		var ok bool
		if b, ok = f.read(b); !ok {
			return &kernel.Problem{Reason: kernel.ReasonInvalid, Message: errMalformed.Error()}
		}
		known := message.Fields().ByNumber(f.number)
		if known == nil || wireType(known.Kind()) != f.kind {
			return &kernel.Problem{Reason: kernel.ReasonInvalid, Message: fmt.Sprintf(
				"this server knows no such field %d of %s; the client may be newer than it", f.number, message.Name())}
		}
		var problem *kernel.Problem
		switch known.Kind() {
		case protoreflect.MessageKind:
			problem = d.scan(f.bytes, known.Message(), depth+1)
		case protoreflect.StringKind:
			if known.IsList() {
				d.messages++ // Each item costs memory, as a message does.
			}
			if !utf8.Valid(f.bytes) {
				problem = &kernel.Problem{Reason: kernel.ReasonInvalid, Message: "is not UTF-8 text"}
			}
		default:
		}
		if problem != nil {
			return within(known, items, problem)
		}
		if known.IsList() {
			items++ // no message has two lists
		}
	}
	return nil
}

// within puts a field in front of a problem's path.
func within(f protoreflect.FieldDescriptor, item int, problem *kernel.Problem) *kernel.Problem {
	if problem.Reason != kernel.ReasonInvalid {
		return problem
	}
	path := string(f.Name())
	if f.IsList() {
		path = fmt.Sprintf("%s[%d]", path, item)
	}
	if problem.Field != "" {
		path += "." + problem.Field
	}
	problem.Field = path
	return problem
}

func wireType(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.MessageKind, protoreflect.StringKind, protoreflect.BytesKind:
		return protowire.BytesType
	case protoreflect.DoubleKind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		return protowire.Fixed64Type
	case protoreflect.FloatKind, protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind:
		return protowire.Fixed32Type
	default:
		return protowire.VarintType
	}
}
