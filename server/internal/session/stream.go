package session

import (
	"context"
	"errors"
	"io"

	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/await"
)

// Stream carries one connection's encoded messages. Recv and Send may block, but must return soon after
// Serve has.
type Stream interface {
	// Recv returns the next SessionRequest, or io.EOF once the sending side is closed. An ending refuses
	// a request that the stream itself could not read.
	Recv() ([]byte, error)
	// Send takes a SessionResponse. It may keep it, but must not change it.
	Send([]byte) error
}

// Serve starts or resumes a session, runs it until it ends or ctx does, and returns the stream's status.
// By then the session's tasks are cancelled, unless it has a grace and may be resumed.
func (h Host) Serve(ctx context.Context, stream Stream) error {
	data, err := await.Result(ctx, h.Worlds.Closing(), stream.Recv)
	if errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	first := &request{data: data, first: true}
	first.header, err = h.readHeader(ctx, data)
	c := h.newConnection(ctx, stream, first.header.Hello)
	defer c.end(nil)
	switch {
	case err != nil:
	case first.header.Hello.GetResume() != nil:
		err = h.resume(c, first.header)
	default:
		err = h.start(c, first)
	}
	if err != nil {
		h.Env.Metrics.SessionEnded(err)
		return err
	}
	if c.session == nil {
		return nil // It resumed a session that had finished.
	}
	return c.serve(first)
}

// streamSession is a session whose requests and responses travel over connections.
type streamSession struct {
	*session
	outbox *outbox
	intake *intake
	// grace is nil unless the session can be resumed.
	grace *grace
	// ctx ends when the session is to end, and ended is closed once its tasks are cancelled.
	ctx    context.Context
	cancel context.CancelCauseFunc
	ended  chan struct{}
}

// start joins a world, with c as the session's first connection.
func (h Host) start(c *connection, first *request) error {
	hello, holder := first.header.Hello, access.HolderOf(c.ctx)
	length, err := h.graceFor(hello)
	if err != nil {
		return err
	}
	seated, err := h.open(c.ctx, hello, false)
	if err != nil {
		return err
	}
	seated.resumable = length > 0
	s := &streamSession{session: seated, ended: make(chan struct{})}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	s.ctx = holder.Bind(s.ctx)
	s.outbox = newOutbox(seated, hello.GetWindowBytes() > 0 && !s.seat.World.Config().Manual, s.stop)
	s.intake = &intake{session: seated, outbox: s.outbox, ctx: s.ctx, stop: s.stop, decoder: s.seat.World.NewDecoder()}
	c.session, c.writer = s, s.outbox.writer
	if s.resumable {
		s.grace = h.Resumable.add(c, holder, length)
	}
	if err := s.join(c.ctx, newResponder(seated, s.outbox, c.welcome)); err != nil {
		s.stop(err)
		s.grace.close(s.outbox.discard())
		close(s.ended)
		return err
	}
	context.AfterFunc(s.ctx, s.close)
	return nil
}

// stop has the session end with a status, unless it has one. It never blocks.
func (s *streamSession) stop(final error) { s.cancel(asCause(final)) }

func (s *streamSession) close() {
	defer close(s.ended)
	s.cancel(nil) // For a revoked token, which ends only the context that is bound to it.
	// Before abandon, since a manual world may be waiting for this outbox.
	lastSequence := s.outbox.discard()
	s.abandon()
	s.grace.close(lastSequence)
	s.host.Env.Metrics.SessionEnded(finalOf(s.ctx))
}
