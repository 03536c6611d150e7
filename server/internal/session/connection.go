package session

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/ending"
)

// errSuperseded ends a connection whose session has been resumed on another.
var errSuperseded = ending.Replaced.Errorf("the session was resumed on another connection")

// connection is one stream of a session. A session with a grace may have several, one after another.
type connection struct {
	session *streamSession
	stream  Stream
	writer  *writer
	// ctx ends with the stream's, or with the cause that end is given.
	ctx context.Context
	end context.CancelCauseFunc
	// heartbeat is the interval agreed for this connection, or 0.
	heartbeat time.Duration
	pulse     pulse
	// generation is that of the resume token in its Welcome, until a request shows that this has arrived.
	generation    atomic.Uint64
	hasHalfClosed atomic.Bool
}

func (h Host) newConnection(ctx context.Context, stream Stream, hello *pb.Hello) *connection {
	c := &connection{stream: stream}
	c.ctx, c.end = context.WithCancelCause(ctx)
	if hello.GetHeartbeats() {
		c.heartbeat = h.Heartbeat
	}
	c.pulse.expected.Store(hello.GetHeartbeats() || hello.GetGrace() != nil || hello.GetResume() != nil)
	return c
}

// serve carries the session until it ends, or the connection does, and returns the stream's status.
//
// It does not wait for its reader or its writer. Each may be blocked on a client that does nothing,
// and it is the end of the call that frees them.
func (c *connection) serve(first *request) error {
	s := c.session
	go c.guard(func() { c.end(asCause(c.writer.drain(c.send))) })
	c.startReader(first)
	final := c.await()
	c.end(asCause(final))
	if s.grace != nil && s.grace.outlives(c, final) {
		return final
	}
	s.stop(final)
	<-s.ended
	return finalOf(s.ctx)
}

func (c *connection) send(response []byte) error {
	if c.heartbeat > 0 && len(response) > 0 {
		c.pulse.spoke.Store(true)
	}
	return c.stream.Send(response)
}

func (c *connection) await() (final error) {
	var checks <-chan time.Time
	if c.heartbeat > 0 {
		ticker := time.NewTicker(c.heartbeat / checksPerHeartbeat)
		defer ticker.Stop()
		checks = ticker.C
	}
	for {
		select {
		case <-c.ctx.Done():
			return finalOf(c.ctx)
		case <-c.session.ctx.Done():
			return finalOf(c.session.ctx)
		case <-checks:
		}
		if heartbeatDue, lost := c.pulse.check(); lost {
			return ending.ErrSilent
		} else if heartbeatDue {
			c.writer.heartbeat()
		}
	}
}

// spendOldTokens is called for each request after the Welcome.
func (c *connection) spendOldTokens() {
	if generation := c.generation.Load(); generation != 0 {
		c.generation.Store(0)
		c.session.grace.spendBefore(generation)
	}
}

// guard ends the session if one of the connection's goroutines panics.
func (c *connection) guard(f func()) {
	if err := c.session.host.guard(f); err != nil {
		c.session.stop(err)
	}
}

// errFinished stands for the status OK as the cause of a context's end, which cannot be nil.
var errFinished = errors.New("the session has finished")

func asCause(final error) error {
	if final == nil {
		return errFinished
	}
	return final
}

// finalOf undoes asCause, for a context that has ended.
func finalOf(ctx context.Context) error {
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errFinished):
		return nil
	case errors.Is(cause, ctx.Err()):
		return ending.OfContext(ctx)
	default:
		return cause
	}
}
