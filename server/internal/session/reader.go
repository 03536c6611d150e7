package session

import (
	"context"
	"errors"
	"io"

	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/lockstep"
	"github.com/frametide/frametide/server/internal/wire"
	"github.com/frametide/frametide/server/internal/world"
)

// reader passes a stream's requests to the world.
type reader struct {
	*session
	decoder *wire.Decoder
	outbox  *outbox
}

// errLeft is how a reader ends the session of a client that has asked to leave.
var errLeft = errors.New("the client has left")

// read goes on until the client's last request, or until the session ends. An error ends the session
// at once.
func (r reader) read(ctx context.Context, stream Stream, first []byte) error {
	refusal := r.accept(ctx, first, true)
	for refusal == nil && ctx.Err() == nil {
		request, err := stream.Recv()
		switch {
		case err == nil:
			refusal = r.accept(ctx, request, false)
		case errors.Is(err, io.EOF) || ending.IsAny(err):
			refusal = err
		default:
			return err
		}
	}
	r.outbox.stopAcks()
	// A refusal queues like a request, so the client hears what came of its earlier ones.
	last := &world.Batch{Last: true, Leaves: errors.Is(refusal, errLeft)}
	if !last.Leaves && !errors.Is(refusal, io.EOF) {
		last.Refusal = refusal
	}
	if r.member.TakesTurns() && !errors.Is(refusal, io.EOF) {
		// The next round may be far off, so a participant's stream ends now. Its owner leaves in that round.
		if last.Leaves {
			r.member.LeaveInTurn()
		}
		return refusal
	}
	return r.member.Submit(ctx, last)
}

// accept passes all of a request on, or returns why none of its tasks may start. After a request that
// says it is the last, it returns io.EOF or errLeft.
func (r reader) accept(ctx context.Context, request []byte, first bool) error {
	if !first {
		// A process that wakes from a pause could otherwise take a request before it has noticed that
		// the world is another server's by now.
		if err := r.host.Worlds.Check(); err != nil {
			return err
		}
	}
	if err := r.host.checkSize(request); err != nil {
		return err
	}
	header, err := wire.ReadHeader(request)
	if err != nil {
		return unreadable(err)
	}
	if header.Hello != nil && !first {
		return ending.BadRequest.Errorf("hello is allowed only in the first request")
	}
	if header.Ack != 0 {
		r.outbox.ack(header.Ack)
	}
	b, err := r.decode(ctx, r.decoder, request)
	if err != nil {
		return err
	}
	b.OutOfTurn = header.OutOfTurn
	if len(b.Tasks) == 0 {
		b.Discard()
	} else if err := r.member.Submit(ctx, b); err != nil {
		return err
	}
	if header.Turn != nil {
		turn := lockstep.Turn{GaveUp: header.Turn.GetGaveUp(), Done: header.Turn.GetDone()}
		// Leaving or half-closing ends the turn too. Ending it first would let a round begin in between.
		if !header.Leave && !header.HalfClose {
			turn.After = header.Turn.GetAfter()
		}
		r.member.EndTurn(turn)
	}
	switch {
	case header.Leave:
		return errLeft
	case header.HalfClose:
		return io.EOF
	}
	return nil
}

// largeRequestBytes is where a request can take a millisecond to decode. Smaller ones never wait for
// a lane or for memory, so that an owner can always cancel.
const largeRequestBytes = 4 << 10

// decode makes a batch of a request's tasks. A large one is charged to the owner until it has started.
func (s *session) decode(ctx context.Context, decoder *wire.Decoder, request []byte) (b *world.Batch, err error) {
	b = world.NewBatch()
	if len(request) <= largeRequestBytes {
		b.Tasks, err = decoder.AppendTasks(b.Tasks, request)
	} else {
		reserved := decoder.MostBytes(request)
		settle, ended := s.account.Await(ctx, reserved)
		if ended != nil {
			return nil, ending.OfContext(ctx)
		}
		b.Done = func() {
			s.account.Release(reserved)
			settle()
		}
		s.host.Convert(ctx, len(request), func() { b.Tasks, err = decoder.AppendTasks(b.Tasks, request) })
		unused := max(reserved-decoder.DecodedBytes(request), 0)
		s.account.Release(unused)
		reserved -= unused
	}
	if err != nil {
		b.Discard()
		return nil, unreadable(err)
	}
	b.SizeBytes = decoder.DecodedBytes(request)
	return b, nil
}

// Convert runs work on a message, such as decoding it or putting it in JSON. A large one waits for a
// lane, so that clients cannot take the processors from the frames.
func (h Host) Convert(ctx context.Context, sizeBytes int, work func()) {
	h.Env.Capacity.Lanes.Do(ctx, sizeBytes > largeRequestBytes, work)
}

func (h Host) checkSize(request []byte) error {
	if limit := h.Env.Limits.RequestBytes; len(request) > limit {
		return ending.OverLimit.Errorf("the request has %d bytes; the limit is %d (max-request-bytes)", len(request), limit)
	}
	return nil
}

func unreadable(err error) error {
	if errors.Is(err, wire.ErrTooManyMessages) {
		return ending.OverLimit.Errorf("%v", err)
	}
	return ending.BadRequest.Errorf("the request cannot be read: %v", err)
}
