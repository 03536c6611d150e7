// Package activity tells the test kit what the handlers of its sessions are doing, so that it runs
// no frame while one of them is still at work. A nil Tracker, which every other session has, tracks
// nothing.
package activity

import (
	"context"
	"sync"
	"time"
)

// A Tracker follows the serves and handlers of a group of sessions.
type Tracker struct {
	mu       sync.Mutex
	serves   int
	changes  uint64
	handlers map[*handler]struct{}
	changed  chan struct{}
}

// A handler is at work unless it has a wait that has not ended.
type handler struct {
	ctx   context.Context
	waits map[*wait]struct{}
	// blocked says that the handler has outlasted the patience of Settle, with ctx.Err() as in
	// blockedErr. It counts as waiting until it is cancelled, or waits for the kernel.
	blocked    bool
	blockedErr error
}

type wait struct {
	ctx   context.Context
	woken <-chan struct{}
}

type (
	trackerKey struct{}
	handlerKey struct{}
)

// Track returns a new tracker, and a context for Connect that makes a session report to it.
func Track(ctx context.Context) (context.Context, *Tracker) {
	t := &Tracker{handlers: make(map[*handler]struct{}), changed: make(chan struct{}, 1)}
	return context.WithValue(ctx, trackerKey{}, t), t
}

// From returns the tracker of a context from [Track], or nil.
func From(ctx context.Context) *Tracker {
	t, _ := ctx.Value(trackerKey{}).(*Tracker)
	return t
}

func (t *Tracker) change(apply func()) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	apply()
	t.changes++
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

// AddServes counts serves that begin or, with a negative number, end.
func (t *Tracker) AddServes(n int) { t.change(func() { t.serves += n }) }

// Touch records that a session has sent something in answer to an event.
func (t *Tracker) Touch() { t.change(func() {}) }

// Begin records a handler, which must be given the returned context, until end is called.
func (t *Tracker) Begin(ctx context.Context) (_ context.Context, end func()) {
	if t == nil {
		return ctx, func() {}
	}
	h := &handler{ctx: ctx, waits: make(map[*wait]struct{})}
	t.change(func() { t.handlers[h] = struct{}{} })
	return context.WithValue(ctx, handlerKey{}, h), func() { t.change(func() { delete(t.handlers, h) }) }
}

// Wait records that the handler behind ctx, if there is one, waits for the kernel until woken is
// closed or ctx ends. The caller calls end afterwards.
func (t *Tracker) Wait(ctx context.Context, woken <-chan struct{}) (end func()) {
	if t == nil {
		return func() {}
	}
	h, ok := ctx.Value(handlerKey{}).(*handler)
	if !ok {
		return func() {}
	}
	w := &wait{ctx, woken}
	t.change(func() { h.waits[w], h.blocked = struct{}{}, false })
	return func() { t.change(func() { delete(h.waits, w) }) }
}

// Active reports whether any serve or handler is running.
func (t *Tracker) Active() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.serves > 0 || len(t.handlers) > 0
}

// Settle waits until no handler is at work, and returns a count that differs from the last one if
// anything has happened since. Handlers that are still at work after patience are taken to wait for
// something other than the kernel.
func (t *Tracker) Settle(patience time.Duration) (changes uint64) {
	timeout := time.NewTimer(patience)
	defer timeout.Stop()
	for giveUp := false; ; {
		changes, quiet := t.poll(giveUp)
		if quiet {
			return changes
		}
		select {
		case <-t.changed:
		case <-timeout.C:
			giveUp = true
		}
	}
}

func (t *Tracker) poll(giveUp bool) (changes uint64, quiet bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for h := range t.handlers {
		switch {
		case !h.atWork():
		case giveUp:
			h.blocked, h.blockedErr = true, h.ctx.Err()
		default:
			return 0, false
		}
	}
	return t.changes, true
}

func (h *handler) atWork() bool {
	if h.blocked && (h.blockedErr != nil || h.ctx.Err() == nil) {
		return false
	}
	for w := range h.waits {
		select {
		case <-w.woken:
			return true
		default:
			if w.ctx.Err() != nil {
				return true
			}
		}
	}
	return len(h.waits) == 0
}
