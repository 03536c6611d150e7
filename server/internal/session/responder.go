package session

import (
	"cmp"
	"slices"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/wire"
)

// cutBytes is the size at which a response is sent without waiting for the end of the frame.
// One piece of an asset reaches it. The least max-response-bytes has room for one more event.
const cutBytes = 128 << 10

// responder is the world.Output of a stream. It encodes events into responses, on the loop.
type responder struct {
	session     *session
	encoder     *wire.Encoder
	outbox      *outbox
	windowBytes int
	welcome     func(ownerID uint64) *pb.Welcome

	// pending is the response that is being written.
	pending   []byte
	sequence  uint64
	timeScale float64 // in the last response
	bulkBytes uint64  // ever encoded
}

func newResponder(s *session, out *outbox, welcome func(ownerID uint64) *pb.Welcome) *responder {
	limits := s.host.Env.Limits
	return &responder{
		session: s, encoder: s.seat.World.Encoder(), outbox: out, welcome: welcome,
		windowBytes: min(cmp.Or(int(s.hello.GetWindowBytes()), limits.DefaultWindowBytes), limits.WindowBytes),
	}
}

func (r *responder) Begin(ownerID uint64) (err error) {
	r.pending, err = wire.AppendWelcome(r.pending, r.welcome(ownerID))
	r.welcome = nil // It would keep the first connection in memory.
	if err != nil {
		return r.session.unsendable(err)
	}
	return nil
}

func (r *responder) Add(event kernel.Event) (flushNow bool, _ error) {
	pending, bulk, err := r.encoder.AppendEvent(r.pending, event)
	if err != nil {
		return false, r.session.unsendable(err)
	}
	if bulk {
		r.bulkBytes += uint64(len(pending) - len(r.pending))
	}
	r.pending = pending
	return len(pending) >= cutBytes, nil
}

func (r *responder) Flush(now kernel.Now) (full bool) {
	// News of the scale waits for room, or other owners could grow a full outbox without end.
	if len(r.pending) == 0 && (now.TimeScale == r.timeScale || r.outbox.isFull()) {
		return false
	}
	r.sequence++
	r.pending, r.timeScale = wire.FinishResponse(r.pending, r.sequence, now), now.TimeScale
	return r.outbox.push(response{data: r.takePending(), sequence: r.sequence, bulkBytes: r.bulkBytes})
}

// takePending hands a response over in its buffer if it fills most of that. Otherwise it makes a copy,
// which does not keep so much memory from the outbox's count.
func (r *responder) takePending() []byte {
	data := r.pending
	r.pending = data[:0]
	switch {
	case r.outbox.keeps:
		return copyToKeep(data)
	case len(data) < leastPooledBytes:
		return slices.Clone(data)
	case len(data) < cap(data)/2:
		return append(newBuffer(len(data)), data...)
	}
	r.pending = newBuffer(len(data))
	return data
}

func (r *responder) HasRoom(sizeBytes int) bool {
	fits := func() bool {
		inFlight := int(r.bulkBytes - r.outbox.window.delivered.Load())
		return inFlight == 0 || inFlight+sizeBytes <= r.windowBytes
	}
	if fits() {
		return true
	}
	r.outbox.window.wanted.Store(true)
	// Check again: the window may have opened before wanted was set, and then no wake-up follows.
	return fits()
}

func (r *responder) Sequence() uint64  { return r.sequence }
func (r *responder) IsCongested() bool { return r.outbox.isCongested(len(r.pending)) }
func (r *responder) IsFull() bool      { return r.outbox.isFull() }
func (r *responder) IsOverfull() bool  { return r.outbox.isOverfull() }
func (r *responder) SizeBytes() int    { return r.outbox.size() }

func (r *responder) Close(final error) {
	r.pending = nil
	r.outbox.close(final)
}
