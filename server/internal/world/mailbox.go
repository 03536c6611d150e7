package world

import (
	"context"
	"time"

	"github.com/frametide/frametide/server/internal/ending"
)

// mailbox is how other goroutines reach a world's loop.
type mailbox struct {
	// ctx is cancelled to stop the world, with the error that its sessions get.
	ctx     context.Context
	stop    context.CancelCauseFunc
	stopped chan struct{}

	// calls run between frames. So do peeks, but these only read sums, and so a manual world also runs
	// them while it waits in the middle of a frame.
	calls, peeks chan func()
	// batches is unbuffered, so the sessions that wait to send on it are served in order.
	batches chan *Batch
	// wakes says that an output has room again, or that a driver has work between frames.
	wakes chan struct{}
}

func newMailbox() *mailbox {
	m := &mailbox{
		stopped: make(chan struct{}), calls: make(chan func()), peeks: make(chan func()),
		batches: make(chan *Batch), wakes: make(chan struct{}, 1),
	}
	m.ctx, m.stop = context.WithCancelCause(context.Background())
	return m
}

// receive waits until there is a reason for the loop to wake.
func (m *mailbox) receive(alarm <-chan time.Time) (call func(), batch *Batch) {
	select {
	case call = <-m.calls:
	case call = <-m.peeks:
	case batch = <-m.batches:
	case <-alarm:
	case <-m.wakes:
	case <-m.ctx.Done():
	}
	return call, batch
}

func (m *mailbox) wake() {
	select {
	case m.wakes <- struct{}{}:
	default:
	}
}

// call runs f on the loop, between frames, and waits for it.
func (m *mailbox) call(ctx context.Context, f func()) error { return m.send(ctx, m.calls, f) }

func (m *mailbox) peek(ctx context.Context, f func()) error { return m.send(ctx, m.peeks, f) }

func (m *mailbox) send(ctx context.Context, to chan<- func(), f func()) error {
	done := make(chan struct{})
	select {
	case to <- func() { f(); close(done) }:
	case <-m.stopped:
		return context.Cause(m.ctx)
	case <-ctx.Done():
		return ending.OfContext(ctx)
	}
	select {
	case <-done:
		return nil
	case <-m.stopped:
	}
	select {
	case <-done: // f ran, and then the world stopped.
		return nil
	default:
		return context.Cause(m.ctx)
	}
}
