package tape

import "encoding/binary"

// Sink takes a recording's entries. The world's goroutine calls it, so it must not block.
type Sink interface {
	// Write copies some entries, after which the world is at rest. The tape may be cut there, if the check is
	// appended first. Write reports false once the recording has ended.
	Write(entries []byte, check Check) bool
	// Abort ends the recording, for a reason that a person can read.
	Abort(reason string)
}

// recorder is the part of a Tape that only records.
type recorder struct {
	sink Sink
	// encodeDetail may be nil.
	encodeDetail func(detail any) []byte
	// unwritten is the question that the host is answering, until that has an entry.
	unwritten position
	ended     bool
}

// NewRecorder returns a tape that records. encodeDetail, if set, makes the Data of a [Detail].
func NewRecorder(sink Sink, encodeDetail func(detail any) []byte) *Tape {
	return &Tape{recorder: recorder{sink: sink, encodeDetail: encodeDetail}}
}

// Records reports whether a call that begins now needs an entry: whether it comes from the host, and not from
// another call. It takes a nil tape too.
func (t *Tape) Records() bool { return t != nil && t.inside == none && !t.ended }

// Begin starts a call's entry. Write its arguments, carry it out, and call End.
func (t *Tape) Begin(call Op) *Tape {
	if t.reading {
		panic("tape: a world that is being replayed was changed")
	}
	t.writeAsk()
	t.writeOp(call)
	t.inside = call
	return t
}

// End ends a call.
func (t *Tape) End() {
	t.inside = none
	t.handOver()
}

// Note adds what code writes, for the host of a replay. It takes a nil tape too.
func (t *Tape) Note(kind NoteKind, code func(*Coder)) {
	if !t.Records() {
		return
	}
	defer t.Begin(opNote).End()
	Uint(&t.Coder, &kind)
	start := len(t.data)
	t.data = append(t.data, make([]byte, noteSizeBytes)...)
	code(&t.Coder)
	if !t.failed {
		binary.LittleEndian.PutUint32(t.data[start:], uint32(len(t.data)-start-noteSizeBytes))
	}
}

// noteSizeBytes is fixed, so that the size can be filled in afterwards.
const noteSizeBytes = 4

func (t *Tape) writeOp(op Op) { t.data, t.asked = append(t.data, byte(op)), [questionCount]uint32{} }

func (t *Tape) writeAsk() {
	if t.unwritten.question != 0 {
		t.writeOp(opAsk)
		t.unwritten.code(&t.Coder)
		t.unwritten.question = 0
	}
}

// writeAnswer gives control back to the call that has asked a question, and reports whether the caller must write
// the answer. A usual answer, before which the host made no call, takes no entry.
func (t *Tape) writeAnswer(call Op, unusual bool) bool {
	if t.ended {
		return false
	}
	t.inside = call
	if t.unwritten.question != 0 && !unusual {
		t.unwritten.question = 0
		return false
	}
	t.writeAsk()
	t.writeOp(opAnswer)
	t.Flags(&unusual)
	return unusual
}

// MostEntryBytes bounds what a world may record between two moments of rest.
const MostEntryBytes = 64 << 20

// handOver gives the sink the entries so far, if the tape may be cut here.
func (t *Tape) handOver() {
	const keptBytes = 256 << 10
	switch {
	case t.ended:
	case t.failed || len(t.data) > MostEntryBytes:
		t.sink.Abort("a task, a frame or the world's first state is too large to record")
		t.stop()
	case !t.world.AtRest():
	case !t.sink.Write(t.data, t.check()):
		t.stop()
	case cap(t.data) > keptBytes:
		t.data = nil
	default:
		t.data = t.data[:0]
	}
}

func (t *Tape) stop() { t.ended, t.inside, t.data = true, none, nil }

// Detail stands for the detail of a driver's result.
type Detail struct {
	Size int
	Data []byte
}

// SizeBytes is what the driver's detail said.
func (d *Detail) SizeBytes() int { return d.Size }

// DetailOf returns what is recorded of a driver's detail.
func (t *Tape) DetailOf(detail interface{ SizeBytes() int }) *Detail {
	d := &Detail{Size: detail.SizeBytes()}
	if t.encodeDetail != nil {
		d.Data = t.encodeDetail(detail)
	}
	return d
}
