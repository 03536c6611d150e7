// Package activity knows whether the code that an event woke is still at work, or waits for the
// kernel again. A participant of a lockstep world ends its turns by that, and the test kit runs no
// frame while a handler is at work. Any other session has a nil Tracker, which tracks nothing.
package activity

import (
	"context"
	"sync"
	"time"
)

// While code is at work, Settle looks at its goroutines at intervals that double between these two.
const (
	firstInterval   = 500 * time.Microsecond
	longestInterval = 8 * time.Millisecond
)

// A Tracker follows the goroutines that use one session, or a group of sessions.
type Tracker struct {
	// followsAll says that any goroutine that waits is followed. Otherwise only handlers are.
	followsAll bool
	changed    chan struct{}

	mu       sync.Mutex
	flows    flows
	starting int // handlers whose goroutines have yet to run
	handlers int
	serves   int
	changes  uint64
	watchdog watchdog
}

type trackerKey struct{}

func newTracker() *Tracker { return &Tracker{changed: make(chan struct{}, 1), flows: newFlows()} }

// ForParticipant returns a tracker of all the code that uses a session. The calling goroutine is at work.
func ForParticipant() *Tracker {
	t := newTracker()
	t.followsAll = true
	t.flows.look(false) // What the caller started before now is none of the session's business.
	t.flows.follow(currentID())
	return t
}

// Track returns a tracker of handlers, and a context for Connect that makes a session report to it.
func Track(ctx context.Context) (context.Context, *Tracker) {
	t := newTracker()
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
	t.notify()
}

func (t *Tracker) notify() {
	t.changes++
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

// changeFlow changes the flow of a goroutine, if that is followed.
func (t *Tracker) changeFlow(id goroutineID, apply func(*flow)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.followsAll || t.flows.byID[id] != nil {
		apply(t.flows.follow(id))
		t.notify()
	}
}

// AddServes counts serves that begin or, with a negative number, end.
func (t *Tracker) AddServes(n int) { t.change(func() { t.serves += n }) }

// Touch records that a session has sent something in answer to an event.
func (t *Tracker) Touch() { t.change(func() {}) }

// Go runs a handler on a new goroutine, which is at work from now on.
func (t *Tracker) Go(handler func()) {
	if t == nil {
		go handler()
		return
	}
	t.change(func() {
		t.flows.expectGoroutine(t.starting == 0)
		t.starting++
		t.handlers++
	})
	go func() {
		id := currentID()
		t.change(func() {
			t.starting--
			t.flows.follow(id)
		})
		defer t.change(func() {
			t.handlers--
			t.flows.follow(id).state = ended
		})
		handler()
	}()
}

// Follow records that the calling goroutine may come to wait for the kernel in a select of its own.
func (t *Tracker) Follow() {
	if t != nil && t.followsAll {
		t.changeFlow(currentID(), func(*flow) {})
	}
}

// Busy runs work, with which Settle does not lose patience.
func (t *Tracker) Busy(work func()) {
	if t != nil {
		id := currentID()
		t.changeFlow(id, func(f *flow) { f.addBusy(1) })
		defer t.changeFlow(id, func(f *flow) { f.addBusy(-1) })
	}
	work()
}

// Wait waits for the kernel, until ctx ends or one of two channels is closed. The second may be nil.
func (t *Tracker) Wait(ctx context.Context, first, second <-chan struct{}) {
	var alarm <-chan time.Time
	if t != nil {
		id, w := currentID(), &wait{ctx, first, second}
		t.changeFlow(id, func(f *flow) { f.state, f.wait = waiting, w })
		defer t.changeFlow(id, func(f *flow) { f.state, f.wait = working, nil })
		alarm = t.alarmFor(ctx, id)
	}
	for {
		select {
		case <-first:
		case <-second:
		case <-ctx.Done():
		case <-alarm:
			alarm = t.checkStall()
			continue
		}
		return
	}
}

// Active reports whether any serve or handler is running.
func (t *Tracker) Active() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.serves > 0 || t.handlers > 0
}

// Changes returns a count that differs from the last one if followed code has done anything since.
func (t *Tracker) Changes() uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.changes
}

// Settle waits until no followed code is at work, or stop is closed. It gives up on code that is
// still at work after patience.
//
// Patience is spent by the interval and not by the clock, so a process that is starved of
// processor time does not give up on code that had no chance to run.
func (t *Tracker) Settle(patience time.Duration, stop <-chan struct{}) (gaveUp bool) {
	if t.isQuiet() {
		return false
	}
	left, interval := patience, min(firstInterval, patience)
	tick := time.NewTimer(interval)
	defer tick.Stop()
	for {
		select {
		case <-stop:
			return false
		case <-t.changed:
			if t.isQuiet() {
				return gaveUp
			}
			continue
		case <-tick.C:
		}
		left -= interval
		t.mu.Lock()
		if t.flows.anyBusy() || t.starting > 0 {
			left = max(patience, firstInterval)
		}
		gaveUp = t.flows.look(left <= 0) || gaveUp
		quiet := t.starting == 0 && !t.flows.anyAtWork()
		t.mu.Unlock()
		if quiet {
			return gaveUp
		}
		interval = max(min(2*interval, longestInterval, left), time.Nanosecond)
		tick.Reset(interval)
	}
}

// isQuiet looks at goroutines only if that is the last thing that could show one at work.
func (t *Tracker) isQuiet() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.starting > 0 || t.flows.anyAtWork() {
		return false
	}
	t.flows.refresh()
	return !t.flows.anyAtWork()
}
