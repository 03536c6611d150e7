package tape

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// ErrDamaged is wrapped by the error of a recording that cannot be what was written.
var ErrDamaged = errors.New("the recording is damaged")

// DiffersError says where a replay has left its recording.
type DiffersError struct {
	Frame uint64
	How   string
}

func (e *DiffersError) Error() string {
	return fmt.Sprintf("frame %d differs from the recording: %s", e.Frame, e.How)
}

// Source gives a player its entries.
type Source interface {
	// Next returns more, which end with a check and are valid until the next call. Its error ends the replay.
	Next() (entries []byte, err error)
}

// player is the part of a Tape that only plays.
type player struct {
	source Source
	onNote func(NoteKind, *Coder)
	apply  func(Op)
	// next is the entry that comes next, if peeked. Of a call, only the Op has been read.
	next   entry
	peeked bool
	// sourceErr is why the next entry is none.
	sourceErr error
	// depth counts the calls that are under way.
	depth int
}

type entry struct {
	op    Op
	at    position
	check Check
}

// NewPlayer returns a tape that plays. onNote, if set, reads the host's notes, or those that it wants.
func NewPlayer(source Source, onNote func(NoteKind, *Coder)) *Tape {
	return &Tape{Coder: Coder{reading: true}, player: player{source: source, onNote: onNote}}
}

// halt is the panic that ends a replay, which may be deep in its world's calls.
type halt struct{ err error }

// Halt makes Play return err. It does not return itself.
func (t *Tape) Halt(err error) { panic(halt{err}) }

// Play has apply read each call's arguments and carry it out. It returns the Source's error, a *DiffersError, an
// ErrDamaged, or what Halt was given.
func (t *Tape) Play(apply func(call Op)) (err error) {
	defer func() {
		cause := recover()
		if h, ok := cause.(halt); ok {
			err = h.err
		} else {
			err = fmt.Errorf("%w, or this build has a bug: the kernel refuses it in frame %d: %v", ErrDamaged, t.frame(), cause)
		}
		t.inside = none
	}()
	t.apply = apply
	t.playCalls()
	t.Malformed()
	return nil
}

// Outside runs f as the host, so that it may read the world.
func (t *Tape) Outside(f func()) {
	call := t.inside
	t.inside = none
	f()
	t.inside = call
}

// MustBeSound ends the replay if something could not be read.
func (t *Tape) MustBeSound() {
	if t.failed {
		t.Malformed()
	}
}

// MustGoOn ends the replay if the tape has no more entries.
func (t *Tape) MustGoOn() {
	if t.peek().op == none {
		t.Halt(t.sourceErr)
	}
}

// Malformed ends the replay at an entry that no recording has.
func (t *Tape) Malformed() {
	t.Halt(fmt.Errorf("%w: an entry in frame %d is malformed", ErrDamaged, t.frame()))
}

// Differs ends a replay that has left its recording in the current frame.
func (t *Tape) Differs(how string) { t.Halt(&DiffersError{t.frame(), how}) }

func (t *Tape) frame() uint64 {
	if t.world == nil {
		return 0
	}
	return t.world.Frame()
}

func (t *Tape) peek() *entry {
	if !t.peeked {
		t.readEntry()
	}
	return &t.next
}

func (t *Tape) readEntry() {
	t.next, t.peeked = entry{}, true
	for len(t.data) == 0 {
		t.data, t.sourceErr = t.source.Next()
		if t.sourceErr != nil {
			return
		}
	}
	t.next.op, t.data = Op(t.data[0]), t.data[1:]
	switch t.next.op {
	case none:
		t.Malformed()
	case opAsk:
		t.next.at.code(&t.Coder)
	case opCheck:
		const digestBytes = 8
		Uint(&t.Coder, &t.next.check.Frame)
		if t.Expect(len(t.data) >= digestBytes) {
			t.next.check.Digest, t.data = Digest(binary.LittleEndian.Uint64(t.data)), t.data[digestBytes:]
		}
	default:
	}
	t.MustBeSound()
}

// take consumes the entry that peek returned. Like writeOp, it starts the count of questions again.
func (t *Tape) take() { t.peeked, t.asked = false, [questionCount]uint32{} }

// mostDepth is far beyond how deeply a host's calls nest.
const mostDepth = 32

// playCalls returns when it has come to an answer.
func (t *Tape) playCalls() {
	for {
		switch next := t.peek(); next.op {
		case none:
			t.Halt(t.sourceErr)
		case opAnswer:
			t.take()
			return
		case opAsk:
			t.unasked()
		case opCheck:
			if next.check.Frame != t.frame() {
				t.Halt(&DiffersError{min(next.check.Frame, t.frame()), "a step has run another number of frames"})
			}
			t.verify()
		case opNote:
			t.take()
			t.playNote()
		default:
			call := next.op
			t.take()
			t.Expect(t.depth < mostDepth)
			t.MustBeSound()
			t.inside, t.depth = call, t.depth+1
			t.apply(call)
			t.inside, t.depth = none, t.depth-1
		}
	}
}

func (t *Tape) playNote() {
	var kind NoteKind
	Uint(&t.Coder, &kind)
	t.Expect(len(t.data) >= noteSizeBytes && uint64(binary.LittleEndian.Uint32(t.data)) <= uint64(len(t.data)-noteSizeBytes))
	t.MustBeSound()
	end := noteSizeBytes + int(binary.LittleEndian.Uint32(t.data))
	note := NewReader(t.data[noteSizeBytes:end])
	t.data = t.data[end:]
	if t.onNote != nil {
		t.onNote(kind, note)
	}
	t.Expect(!note.failed)
	t.MustBeSound()
}

func (t *Tape) unasked() {
	t.Halt(&DiffersError{min(t.next.at.frame, t.frame()), "the kernel no longer asks what a driver or the server answered there"})
}

// playAsk plays the calls that the host made for a question, and reports whether an answer is to be read.
func (t *Tape) playAsk(at position) (unusual bool) {
	if next := t.peek(); next.op != opAsk || next.at != at {
		return false
	}
	t.take()
	call := t.inside
	t.playCalls()
	t.inside = call
	t.Flags(&unusual)
	t.MustBeSound()
	return unusual
}

const otherDigest = "its events or variables are not those that were recorded"

func (t *Tape) verify() {
	if check := t.next.check; check.Digest != t.Digest {
		t.Halt(&DiffersError{check.Frame, otherDigest})
	}
	t.peeked, t.quietFrames = false, 0
}

// checkFrame is EndFrame for a player.
func (t *Tape) checkFrame(changed bool) {
	frame, found := t.frame(), false
	for t.peek().op == opCheck && t.next.check.Frame <= frame {
		found = t.next.check.Frame == frame
		t.verify()
	}
	switch {
	case changed && !found:
		t.Differs(otherDigest)
	case t.next.op == opAsk && t.next.at.frame <= frame:
		t.unasked()
	case t.quietFrames > 4*mostQuietFrames: // A later kernel may skip fewer frames.
		t.Differs("a step goes on for longer than it did")
	}
}
