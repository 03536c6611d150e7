package frametide

import (
	"context"
	"time"

	"github.com/frametide/frametide/clients/go/internal/clock"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A Handle is a task that has been started. It can be waited for any number of
// times, or not at all.
type Handle struct {
	session *Session
	id      uint64
	name    string
	path    string // if it loads an asset
	parts   []*part
	keep    bool     // somebody holds the handle, and so may read its deliveries
	steps   bool     // it is a step that has been sent
	view    *View    // of its tree, if it has one and is kept
	service *service // if it is a serve

	// Guarded by session.mu, and constant once ended is set.
	ended      bool
	cancelling bool
	completion *pb.TaskEvent
	err        error // why there is no completion
	ctxErr     error // why it was cancelled, if by its context
	lifetime   *lifetime
	prev, next *Handle // in lifetime

	// Guarded by session.mu.
	done         signal
	feeds        *feeds
	countdown    clock.Countdown
	releaseScale func(time.Time) // if it holds a scope's scale
}

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Session returns the session that started the task.
func (h *Handle) Session() *Session { return h.session }

// Done is closed when the task has ended, after which [Handle.Wait] does not
// block.
func (h *Handle) Done() <-chan struct{} {
	h.session.activity.Follow()
	h.session.mu.Lock()
	defer h.session.mu.Unlock()
	if h.ended {
		return closed
	}
	return h.done.wait()
}

// Wait returns the task's result once it has ended. The error is the result's
// Err: a [*TaskError], a [*SessionError], or a context's error.
//
// When ctx ends, Wait returns at once. That cancels the task only if it was
// started with the same context.
func (h *Handle) Wait(ctx context.Context) (Result, error) {
	s := h.session
	s.mu.Lock()
	var err error
	for !h.ended && err == nil {
		s.await(ctx, &h.done)
		err = h.interrupted(ctx)
	}
	ended := h.ended
	s.mu.Unlock()

	if ended {
		r := h.result()
		return r, r.Err
	}
	return Result{Name: h.name, Err: err, Index: -1}, err
}

// Cancel cancels the task, unless it has ended. It does not wait for that, but
// whatever the session starts afterwards sees the task gone.
func (h *Handle) Cancel() {
	h.session.mu.Lock()
	defer h.session.mu.Unlock()
	h.session.cancel(h, nil)
}

// interrupted returns the error of ctx. If the task's own context has ended
// too, it queues the cancellation ahead of whatever the caller does next. The
// caller holds session.mu.
func (h *Handle) interrupted(ctx context.Context) error {
	err := ctx.Err()
	if l := h.lifetime; err != nil && l != nil && l.ctx.Err() != nil {
		h.session.expire(l)
	}
	return err
}

// result needs no lock once the task is known to have ended.
func (h *Handle) result() Result {
	if h.completion == nil {
		return Result{Name: h.name, Err: h.err, Index: -1}
	}
	return decodeResult(h.completion, h.ctxErr)
}

// target returns a task that names h, which only its own session may start.
func (h *Handle) target(spec *pb.TaskSpec) Task {
	return Task{spec: spec, traits: traits{session: h.session}}
}
