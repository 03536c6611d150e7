package session

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/frametide/frametide/server/internal/lockstep"
	"github.com/frametide/frametide/server/internal/wire"
	"github.com/frametide/frametide/server/internal/world"
)

// request is a SessionRequest that has something for the world, or else the refusal of one.
type request struct {
	data    []byte
	header  wire.Header
	refusal error
	// first says that it came with the Hello.
	first bool
}

// sizeBytes counts the queue's own memory too.
func (r request) sizeBytes() int {
	const overheadBytes = 160
	return len(r.data) + overheadBytes
}

// intake passes a session's requests to its world, each once and in order, whichever connection
// brought them. Requests queue here only while the world is slow to take an earlier one.
type intake struct {
	session *session
	outbox  *outbox
	// ctx is the session's, and stop ends it.
	ctx  context.Context
	stop func(final error)

	// Only the goroutine that is applying touches these.
	decoder *wire.Decoder
	// halfClosed says that only a leave is still applied, and ended that nothing is.
	halfClosed, ended bool

	mu sync.Mutex
	// taken counts the requests that have been applied, or will be.
	taken     uint64
	applying  bool
	queue     []request
	sizeBytes int
	// moved, unless it is nil, is closed when a request leaves the queue or applying ends.
	moved chan struct{}
}

// take counts a request, unless its connection has ended. If none is being applied, the caller must call
// apply with it. Otherwise it is queued.
func (in *intake) take(connection context.Context, r request) (mustApply bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	// Under the lock, so that nothing is taken from an old connection once a resume has read the count.
	if connection.Err() != nil {
		return false
	}
	if r.refusal == nil {
		in.taken++
	}
	if !in.applying {
		in.applying = true
		return true
	}
	in.queue = append(in.queue, r)
	in.resize(r.sizeBytes())
	return false
}

func (in *intake) count() uint64 {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.taken
}

func (in *intake) resize(byBytes int) {
	in.sizeBytes += byBytes
	in.session.account.Charge(byBytes)
}

// readAheadBytes is how far a session without a grace is read past a request that waits, to find its pings.
const readAheadBytes = 256 << 10

// blocked returns nil if there is room for another request, and else a channel that is closed when there
// may be.
func (in *intake) blocked() <-chan struct{} {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.applying {
		return nil
	}
	limit := readAheadBytes
	if in.outbox.keeps { // Its receipts are behind its requests too.
		limit = max(limit, in.outbox.limits.OutboxBytes)
	}
	if in.sizeBytes < min(limit, in.session.account.BufferBytes()) {
		return nil
	}
	if in.moved == nil {
		in.moved = make(chan struct{})
	}
	return in.moved
}

// apply passes on a request, and then those that have queued behind it. It calls beforeWaiting ahead of
// anything that may block.
func (in *intake) apply(r request, beforeWaiting func()) {
	for more := true; more; r, more = in.next() {
		if in.ended || in.ctx.Err() != nil {
			continue
		}
		if err := in.accept(r, beforeWaiting); err != nil {
			beforeWaiting()
			in.endRequests(err)
		}
	}
}

func (in *intake) next() (r request, more bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.moved != nil {
		close(in.moved)
		in.moved = nil
	}
	if len(in.queue) == 0 {
		in.applying, in.queue = false, nil
		return r, false
	}
	r, in.queue[0] = in.queue[0], request{}
	in.queue = in.queue[1:]
	in.resize(-r.sizeBytes())
	return r, true
}

// errLeft is what accept returns for a request that asks to leave.
var errLeft = errors.New("the client has left")

// accept passes all of a request on, or returns why none of its tasks may start. After a request that
// says it is the last, it returns io.EOF or errLeft.
func (in *intake) accept(r request, beforeWaiting func()) error {
	s, header := in.session, r.header
	switch {
	case in.halfClosed && header.Leave:
		return errLeft
	case in.halfClosed:
		return nil
	case r.refusal != nil:
		return r.refusal
	case !r.first:
		// A process that wakes from a pause could otherwise take a request before it has noticed that
		// the world is another server's by now.
		if err := s.host.Worlds.Check(); err != nil {
			return err
		}
	}
	if header.HasTasks {
		if err := in.submit(r, beforeWaiting); err != nil {
			return err
		}
	}
	if header.Turn != nil {
		turn := lockstep.Turn{GaveUp: header.Turn.GetGaveUp(), Done: header.Turn.GetDone()}
		// Leaving or half-closing ends the turn too. Ending it first would let a round begin in between.
		if !header.Leave && !header.HalfClose {
			turn.After = header.Turn.GetAfter()
		}
		s.member.EndTurn(turn)
	}
	switch {
	case header.Leave:
		return errLeft
	case header.HalfClose:
		return io.EOF
	}
	return nil
}

// submit leaves a large request to the loop, so that the next can be decoded meanwhile.
func (in *intake) submit(r request, beforeWaiting func()) error {
	s, small := in.session, len(r.data) <= largeRequestBytes
	if !small {
		beforeWaiting()
	}
	b, err := s.decode(in.ctx, in.decoder, r.data)
	if err != nil {
		return err
	}
	b.OutOfTurn = r.header.OutOfTurn
	if small && s.member.TrySubmit(b) {
		return nil
	}
	beforeWaiting()
	return s.member.Submit(in.ctx, b)
}

// endRequests acts on what accept has returned.
func (in *intake) endRequests(why error) {
	member, leaves := in.session.member, errors.Is(why, errLeft)
	in.halfClosed = errors.Is(why, io.EOF)
	in.ended = !in.halfClosed
	in.outbox.endRequests(leaves)
	// A refusal queues like a request, so the client hears what came of its earlier ones.
	last := &world.Batch{Last: true, Leaves: leaves}
	if in.ended && !leaves {
		last.Refusal = why
	}
	if in.ended && member.TakesTurns() {
		// The next round may be far off, so a participant's stream ends now. Its owner leaves in that round.
		if leaves {
			member.LeaveInTurn()
		}
		in.stop(last.Refusal)
	} else if err := member.Submit(in.ctx, last); err != nil {
		in.stop(err)
	}
}
