package session

import (
	"context"
	"errors"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/frametide/frametide/internal/fit"
	pb "github.com/frametide/frametide/proto/frametide/v1"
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
		return nil, s.host.undecodable(ctx, request, err)
	}
	b.SizeBytes = decoder.DecodedBytes(request)
	return b, nil
}

// Convert runs work on a message, such as decoding it or putting it in JSON. A large one waits for a
// lane, so that clients cannot take the processors from the frames.
func (h Host) Convert(ctx context.Context, sizeBytes int, work func()) {
	h.Env.Capacity.Lanes.Do(ctx, sizeBytes > largeRequestBytes, work)
}

var (
	sessionRequestType = (&pb.SessionRequest{}).ProtoReflect().Descriptor()
	runRequestType     = (&pb.RunRequest{}).ProtoReflect().Descriptor()
)

func (h Host) checkSize(ctx context.Context, request []byte, message protoreflect.MessageDescriptor) error {
	if limit := h.Env.Limits.RequestBytes; len(request) > limit {
		return ending.OverLimit.Errorf("the request has %d bytes; the limit is %d (max-request-bytes)%s",
			len(request), limit, h.whatFits(ctx, request, message))
	}
	return nil
}

func (h Host) whatFits(ctx context.Context, request []byte, message protoreflect.MessageDescriptor) (advice string) {
	limit := fit.Size{Bytes: h.Env.Limits.RequestBytes, Messages: h.Env.Limits.RequestMessages}
	h.Convert(ctx, len(request), func() { advice = fit.Advice(request, message, limit) })
	return advice
}

func (h Host) readHeader(ctx context.Context, request []byte) (wire.Header, error) {
	if err := h.checkSize(ctx, request, sessionRequestType); err != nil {
		return wire.Header{}, err
	}
	header, err := wire.ReadHeader(request)
	if err != nil {
		return wire.Header{}, unreadable(err)
	}
	return header, nil
}

// undecodable is the refusal of a SessionRequest whose tasks could not be decoded.
func (h Host) undecodable(ctx context.Context, request []byte, err error) error {
	if errors.Is(err, wire.ErrTooManyMessages) {
		return ending.OverLimit.Errorf("%v%s", err, h.whatFits(ctx, request, sessionRequestType))
	}
	return unreadable(err)
}

func unreadable(err error) error {
	return ending.BadRequest.Errorf("the request cannot be read: %v", err)
}
