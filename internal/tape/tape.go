// Package tape records all that crosses the boundary of a state machine, and plays it back. The machine is a
// kernel's world, but the package knows none of its types. The host is the code that runs the world, with its drivers.
//
// A tape is a list of entries, each of which begins with an [Op]:
//
//	call    something that the host asked of the world, with its arguments
//	ask     the world's nth [Question] of one kind, since the entry or frame before; the calls that the host
//	        made before it answered come next
//	answer  the end of an ask
//	check   a frame and the [Digest] of all that the world has done
//	note    bytes of the host's own
//
// Most questions get the usual answer, the zero value, and cause no call. They take no entry. So a tape is small,
// and a later kernel that asks more or less often can still play it.
package tape

import "encoding/binary"

// Op says what an entry is. The numbers are stored in recordings.
type Op uint8

const (
	// none stands for the end of the tape, and for being in no call.
	none Op = iota
	opAsk
	opAnswer
	opCheck
	opNote
	// FirstCall is the lowest Op of the world's own.
	FirstCall Op = 8
)

// Question is a kind of thing that a world asks its host, from 1 to 31. The numbers are stored in recordings.
type Question uint8

const questionCount = 32

// NoteKind says what a note is about. The numbers are stored in recordings.
type NoteKind uint8

const (
	// ConfigNote has the world's WorldConfig message, from here on.
	ConfigNote NoteKind = iota + 1
	// CubesNote is the chunk driver's.
	CubesNote
)

// World is what a tape needs to know of its world.
type World interface {
	Frame() uint64
	// AtRest reports whether the world is between frames, and half-way through no change.
	AtRest() bool
}

// Check is what a replay must have reached at some point of a tape.
type Check struct {
	Frame  uint64
	Digest Digest
}

// Append adds the check to some entries.
func (c Check) Append(entries []byte) []byte {
	return binary.LittleEndian.AppendUint64(binary.AppendUvarint(append(entries, byte(opCheck)), c.Frame), uint64(c.Digest))
}

// position names one asking of a question.
type position struct {
	question Question
	frame    uint64
	count    uint32
}

func (p *position) code(c *Coder) {
	Uint(c, &p.question)
	Uint(c, &p.frame)
	Uint(c, &p.count)
}

// Tape is one world's, and either records or plays. Only the world's goroutine may call it.
type Tape struct {
	// Coder writes or reads the arguments of a call.
	Coder
	// Digest is for the world to add to.
	Digest Digest

	world World
	// inside is the call that the world is carrying out, or none while the host has control.
	inside Op
	// asked counts the questions since the last entry or frame.
	asked [questionCount]uint32
	// checked is the Digest as of the last frame's end.
	checked Digest
	// quietFrames counts the frames' ends since the last check.
	quietFrames int

	recorder
	player
}

// Attach gives the tape its world.
func (t *Tape) Attach(world World) { t.world = world }

// Inside returns the call that the world is carrying out. It is 0 while the host has control, and once a
// recording has ended.
func (t *Tape) Inside() Op { return t.inside }

// mostQuietFrames is how many frames may end without a check, so that no short tape takes long to play.
const mostQuietFrames = 1024

// EndFrame is called before the world's clocks move on. If the frame has done anything, the Digest takes in
// summary, which stands for the world's state.
func (t *Tape) EndFrame(summary uint64) {
	if t.inside == none {
		return
	}
	changed := t.Digest != t.checked
	if changed {
		t.Digest.Add(summary)
	}
	t.checked, t.asked = t.Digest, [questionCount]uint32{}
	t.quietFrames++
	if t.reading {
		t.checkFrame(changed)
		return
	}
	if changed || t.quietFrames >= mostQuietFrames {
		t.data, t.quietFrames = t.check().Append(t.data), 0
	}
	t.handOver()
}

func (t *Tape) check() Check { return Check{t.world.Frame(), t.Digest} }

// Ask puts a question to the host, or plays its answer back. code is for an answer that is not the zero value: it
// writes and returns the one that it is given, or returns the one that it reads. If the tape is nil, or the world is
// carrying out no call, Ask only calls host.
func Ask[T comparable](t *Tape, q Question, code func(*Coder, T) T, host func() T) T {
	t.Occasion(q)
	return AskCounted(t, q, code, host)
}

// Occasion counts a point at which the world may ask a question. An answer is matched to its question by that count.
func (t *Tape) Occasion(q Question) {
	if t != nil && t.inside != none {
		t.asked[q]++
	}
}

// AskCounted is Ask for a question that a replay may put more often than the recording did. Call [Tape.Occasion]
// first, on every occasion that could lead to it.
func AskCounted[T comparable](t *Tape, q Question, code func(*Coder, T) T, host func() T) (answer T) {
	if t == nil || t.inside == none {
		return host()
	}
	at := position{q, t.world.Frame(), t.asked[q]}
	if t.reading {
		if t.playAsk(at) {
			answer = code(&t.Coder, answer)
			t.MustBeSound()
		}
		return answer
	}
	call := t.inside
	t.inside, t.unwritten = none, at
	answer = host()
	if t.writeAnswer(call, answer != *new(T)) {
		code(&t.Coder, answer)
	}
	return answer
}
