package session

import (
	"context"
	"errors"
	"io"

	"github.com/frametide/frametide/server/internal/await"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/wire"
)

// Stream carries one session's encoded messages. Recv and Send may block, but must return soon after
// Serve has.
type Stream interface {
	// Recv returns the next SessionRequest, or io.EOF after a half-close. An ending refuses a request
	// that the stream itself could not read.
	Recv() ([]byte, error)
	// Send takes a SessionResponse, and may keep it.
	Send([]byte) error
}

// Serve runs a session until it ends or ctx does, and returns its final status. By then its tasks
// are cancelled.
//
// It does not wait for its reader or its writer. Each may be blocked on a client that does nothing,
// and it is Serve's return that frees them.
func (h Host) Serve(ctx context.Context, stream Stream) (final error) {
	first, err := await.Result(ctx, h.Worlds.Closing(), stream.Recv)
	if errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { h.Env.Metrics.SessionEnded(final) }()
	if err := h.checkSize(first); err != nil {
		return err
	}
	header, err := wire.ReadHeader(first)
	if err != nil {
		return unreadable(err)
	}
	s, err := h.open(ctx, header.Hello)
	if err != nil {
		return err
	}
	output := newResponder(s)
	if err := s.join(ctx, output); err != nil {
		output.outbox.discard()
		return err
	}
	defer s.abandon()
	defer output.outbox.discard() // Before abandon, since a manual world may be waiting for this outbox.
	return s.exchange(ctx, stream, first, output.outbox)
}

// exchange starts the session's reader and writer, and waits for whatever ends it.
func (s *session) exchange(ctx context.Context, stream Stream, first []byte, out *outbox) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	h := s.host
	r := reader{session: s, decoder: s.seat.World.NewDecoder(), outbox: out}
	written, broken := make(chan error, 1), make(chan error, 1)
	go func() { written <- h.guard(func() error { return out.drain(stream.Send) }) }()
	go func() {
		if err := h.guard(func() error { return r.read(ctx, stream, first) }); err != nil {
			broken <- err
		}
	}()
	select {
	case err := <-written:
		return err
	case err := <-broken:
		if errors.Is(err, errLeft) {
			return nil
		}
		return err
	case <-out.stalled:
		return ending.SlowReader.Errorf("the client read nothing for %v (max-stall-seconds) while its events waited", h.Env.Limits.Stall)
	case <-ctx.Done():
		return ending.OfContext(ctx)
	}
}
