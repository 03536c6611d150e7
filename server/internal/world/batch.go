package world

import (
	"context"
	"sync"

	"github.com/frametide/frametide/kernel"
)

// Batch is the tasks of one request, on their way to the loop.
type Batch struct {
	Tasks []kernel.Task
	// Last says that the client will send no more. The session then ends after its last task, or at once
	// if it Leaves or has a Refusal.
	Last, Leaves bool
	Refusal      error
	// SizeBytes is about how much memory the tasks take.
	SizeBytes int
	// OutOfTurn is the word of a lockstep world's participant that nothing had woken it.
	OutOfTurn bool
	// Done, if set, is called when the batch is no longer needed.
	Done func()

	member *Member
	next   int
	ticket kernel.Ticket
}

var batchPool = sync.Pool{New: func() any { return new(Batch) }}

// NewBatch returns an empty batch, which may have room for tasks.
func NewBatch() *Batch { return batchPool.Get().(*Batch) }

// Discard ends a batch that is not submitted.
func (b *Batch) Discard() {
	if b.Done != nil {
		b.Done()
	}
	clear(b.Tasks)
	*b = Batch{Tasks: b.Tasks[:0]}
	batchPool.Put(b)
}

// batchesInFlight lets a reader decode one request while the loop starts another. A client that
// sends more is slowed by not being read.
const batchesInFlight = 2

// Submit gives a batch to the loop, unless ctx ends first. It waits while the member has
// batchesInFlight already. An error is the reason to end the session.
func (m *Member) Submit(ctx context.Context, b *Batch) error {
	b.member = m
	if m.turns != nil {
		return m.keepForRound(b)
	}
	select {
	case m.slots <- struct{}{}:
	case <-ctx.Done():
		b.Discard()
		return nil
	}
	select {
	case m.world.mailbox.batches <- b:
	case <-ctx.Done():
		b.Discard()
	}
	return nil
}
