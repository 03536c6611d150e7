package session

import (
	"errors"
	"io"
	"time"

	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/wire"
)

// relieveAfter is how long a reader waits for the world to take a request before another goroutine goes on
// reading, so that pings and receipts are heard. A goroutine for each job would slow every request.
const relieveAfter = 20 * time.Millisecond

// reader is the goroutine that reads a connection's requests.
type reader struct {
	*connection
	relief *time.Timer
}

// startReader reads on from a request that has been read already, unless that is nil.
func (c *connection) startReader(first *request) {
	go c.guard(func() {
		r := reader{connection: c}
		for more := first == nil || r.handle(*first); more && r.awaitRoom(); {
			more = r.readOne()
		}
	})
}

// readOne reports whether this goroutine is to read another request.
func (r *reader) readOne() (more bool) {
	data, err := r.stream.Recv()
	r.pulse.heard.Store(true)
	switch {
	case errors.Is(err, io.EOF):
		r.stopReading()
		if !r.hasHalfClosed.Load() {
			r.pass(request{header: wire.Header{HalfClose: true}}, false)
		}
		return false
	case err != nil && !ending.IsAny(err):
		r.end(err)
		return false
	}
	next := request{data: data, refusal: err}
	if err == nil {
		next.header, next.refusal = r.session.host.readHeader(r.ctx, data)
	}
	if next.refusal == nil && next.header.Hello != nil {
		next.refusal = ending.BadRequest.Errorf("hello is allowed only in the first request")
	}
	if next.refusal != nil {
		r.refuse(next.refusal)
		return false
	}
	r.spendOldTokens()
	return r.handle(next)
}

func (r *reader) stopReading() {
	r.pulse.deaf.Store(true)
	r.writer.expect(receiptsEnded)
}

// refuse ends the session, after the requests that came earlier.
func (r *reader) refuse(why error) {
	r.stopReading()
	r.pass(request{refusal: why}, false)
}

// handle acts on a request, and reports as readOne does.
func (r *reader) handle(next request) (more bool) {
	header := next.header
	err := r.session.outbox.confirm(header)
	if err != nil {
		r.refuse(err)
		return false
	}
	if header.HalfClose {
		r.hasHalfClosed.Store(true)
	}
	if header.IsCounted() {
		return r.pass(next, true)
	}
	r.answer(header.Ping)
	return true
}

// pass gives a request to the intake, and reports whether this goroutine is still the reader.
func (r *reader) pass(next request, readOn bool) (isReader bool) {
	in := r.session.intake
	mustApply := in.take(r.ctx, next)
	r.answer(next.header.Ping) // After take, so that the pong counts this request.
	if !mustApply {
		return true
	}
	// Setting the timer wakes a thread, so it is set only for a request that may wait.
	timed := false
	in.apply(next, func() {
		if readOn && !timed {
			timed = true
			r.startRelief()
		}
	})
	return readOn && (!timed || r.relief.Stop())
}

func (r *reader) startRelief() {
	if r.relief != nil {
		r.relief.Reset(relieveAfter)
		return
	}
	c := r.connection
	r.relief = time.AfterFunc(relieveAfter, func() { c.startReader(nil) })
}

// awaitRoom waits while too many requests are queued, and reports whether the connection is still in use.
func (r *reader) awaitRoom() bool {
	moved := r.session.intake.blocked()
	if moved == nil {
		return r.ctx.Err() == nil
	}
	r.pulse.deaf.Store(true)
	defer r.pulse.deaf.Store(false)
	r.writer.expect(receiptsWait)
	defer r.writer.expect(receiptsCome)
	// A client whose pings go unread would take the connection for dead.
	const reassureEvery = 2 * time.Second
	reassure := time.NewTicker(reassureEvery)
	defer reassure.Stop()
	for ; moved != nil; moved = r.session.intake.blocked() {
		select {
		case <-moved:
		case <-reassure.C:
			if r.pulse.expected.Load() {
				r.writer.heartbeat()
			}
		case <-r.ctx.Done():
			return false
		}
	}
	return r.ctx.Err() == nil
}
