package session

import (
	"context"
	"errors"

	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/wire"
	"github.com/frametide/frametide/server/internal/world"
)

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

func (h Host) readHeader(request []byte) (wire.Header, error) {
	if err := h.checkSize(request); err != nil {
		return wire.Header{}, err
	}
	header, err := wire.ReadHeader(request)
	if err != nil {
		return wire.Header{}, unreadable(err)
	}
	return header, nil
}

func unreadable(err error) error {
	if errors.Is(err, wire.ErrTooManyMessages) {
		return ending.OverLimit.Errorf("%v", err)
	}
	return ending.BadRequest.Errorf("the request cannot be read: %v", err)
}
