// Package memory keeps what one task has reserved in its owner's account.
package memory

import (
	"sync"

	"github.com/frametide/frametide/kernel"
)

// Reservation is the memory of one task. Unlike with kernel.Job.Reserve, a worker may add to it
// as it goes, and learns from it when the task is no longer wanted. It is itself an Account.
type Reservation struct {
	kernel.Account

	mu                   sync.Mutex
	usedBytes, heldBytes int
	closed               bool
}

// Open readies a zero Reservation.
func (r *Reservation) Open(account kernel.Account) { r.Account = account }

// Resize makes the reservation cover sizeBytes, or returns why it stays as it was.
func (r *Reservation) Resize(sizeBytes int) *kernel.Problem {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.resize(sizeBytes)
}

// Release implements kernel.Account.
func (r *Reservation) Release(sizeBytes int) { r.Reserve(-sizeBytes) }

// Reserve implements kernel.Account.
func (r *Reservation) Reserve(sizeBytes int) *kernel.Problem {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.resize(r.usedBytes + sizeBytes)
}

func (r *Reservation) resize(sizeBytes int) *kernel.Problem {
	// The account is shared by all worlds, so it is not called for each chunk.
	spare := min(sizeBytes/8, 64<<10)
	switch target := sizeBytes + spare; {
	case r.closed:
		return abandoned()
	case sizeBytes > r.heldBytes:
		problem := r.Account.Reserve(target - r.heldBytes)
		if problem != nil {
			return problem
		}
		r.heldBytes = target
	case target+spare < r.heldBytes:
		r.Account.Release(r.heldBytes - target)
		r.heldBytes = target
	}
	r.usedBytes = sizeBytes
	return nil
}

// Close gives everything back, and refuses any more.
func (r *Reservation) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.heldBytes > 0 {
		r.Account.Release(r.heldBytes)
	}
	r.usedBytes, r.heldBytes, r.closed = 0, 0, true
}

// Abandoned returns a problem once the task has ended, or its owner's client has gone.
func (r *Reservation) Abandoned() *kernel.Problem {
	select {
	case <-r.Done():
		return abandoned()
	default:
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return abandoned()
	}
	return nil
}

func abandoned() *kernel.Problem {
	return &kernel.Problem{Reason: kernel.ReasonOwnerLeft, Message: "the owner left before the work was done"}
}

// SizeBytes is what the reservation covers.
func (r *Reservation) SizeBytes() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.usedBytes
}
