// Package work tracks what one world has asked of the workers. Work first reads what it needs, on
// a pool that may wait for a disk; then fetches the rest, on a pool that may wait for a generator;
// and then computes, on a pool that never waits.
//
// Only the world's loop may call this package.
package work

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/frametide/frametide/kernel"
)

// Tracker carries finished work from the workers back to a world's loop.
type Tracker struct {
	manual bool
	// afterWait runs each time that a manual world has waited.
	afterWait func()
	inFlight  int
	// stirred says that work has been launched or collected since the last call of Sleep.
	stirred bool
	// interrupted says that the world is closing, so nothing more may be waited for.
	interrupted bool

	trace  atomic.Pointer[func(Record)]
	loop   atomic.Pointer[kernel.Loop]
	signal chan struct{}

	mu       sync.Mutex
	finished []*Work
	panicked error
	// asleep says that the next work to finish must wake a real-time world.
	asleep bool
}

// NewTracker makes the tracker of a world. A manual one calls afterWait whenever its wait is
// broken, so that it can evict in the middle of a long frame.
func NewTracker(manual bool, afterWait func()) *Tracker {
	t := &Tracker{manual: manual, afterWait: afterWait, signal: make(chan struct{}, 1)}
	t.Attach(kernel.Loop{})
	return t
}

// Attach gives the tracker its way to the world's loop.
func (t *Tracker) Attach(loop kernel.Loop) { t.loop.Store(&loop) }

// Manual reports whether the world is one that waits for its work.
func (t *Tracker) Manual() bool { return t.manual }

// InFlight counts the work that has been launched, and is neither collected nor dropped.
func (t *Tracker) InFlight() int { return t.inFlight }

// Interrupted reports whether a manual world has given up waiting because it is closing.
func (t *Tracker) Interrupted() bool { return t.interrupted }

// Ready reports whether work, which may be nil, is done. A manual world waits until it is.
func (t *Tracker) Ready(w *Work) bool { return w == nil || w.done || t.Await(w.Done) }

// Await returns what done reports. A manual world first waits for that to be true, unless it is
// closing. Whatever makes it true must call Signal.
func (t *Tracker) Await(done func() bool) bool {
	for t.manual && !t.interrupted && !done() {
		t.interrupted = !t.loop.Load().Await(t.signal)
		t.Collect()
		t.afterWait()
	}
	return done()
}

// Signal makes Await look again. Any goroutine may call it.
func (t *Tracker) Signal() {
	select {
	case t.signal <- struct{}{}:
	default:
	}
}

// Wake gets the loop's attention, whether it is idle or in Await. Any goroutine may call it.
func (t *Tracker) Wake() {
	t.Signal()
	t.loop.Load().Wake()
}

// Sleep reports whether a real-time world may skip frames until some work finishes, which then wakes it.
// It may not just after work has come or gone: more is then likely by the next frame, and a wake-up costs
// as much as that frame.
func (t *Tracker) Sleep() bool {
	stirred := t.stirred
	t.stirred = false
	t.mu.Lock()
	defer t.mu.Unlock()
	t.asleep = len(t.finished) == 0 && (!stirred || t.inFlight == 0)
	return t.asleep
}

// Collect takes in what the workers have finished. Its cost is bounded by the budgets of the frames
// that launched that work. It passes on a worker's panic, which so ends this world and no other.
func (t *Tracker) Collect() (collected bool) {
	t.mu.Lock()
	finished, panicked := t.finished, t.panicked
	t.finished = nil
	t.mu.Unlock()
	if panicked != nil {
		panic(panicked)
	}
	for _, w := range finished {
		w.done = true
		w.retire()
	}
	t.stirred = t.stirred || len(finished) > 0
	return len(finished) > 0
}

func (t *Tracker) finish(w *Work) {
	t.mu.Lock()
	t.finished = append(t.finished, w)
	// A manual world may never have another frame.
	wake := t.asleep || t.manual && len(t.finished) == 1
	t.asleep = false
	t.mu.Unlock()
	if wake {
		t.Wake()
	}
}

// Fail has the next Collect panic. Any goroutine may call it.
func (t *Tracker) Fail(err error) {
	t.mu.Lock()
	t.panicked = cmp.Or(t.panicked, err)
	t.mu.Unlock()
	t.Wake()
}
