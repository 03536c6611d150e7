package capacity

import (
	"context"
	"time"
)

// slice is how long a manual world runs before it makes way for another.
const slice = 2 * time.Millisecond

// Lanes lets only so much run flat out at once of what has no frame budget: manual worlds, and
// the decoding of large requests. With every processor taken, a real-time frame would wait 10 ms
// for each goroutine that is queued before it.
type Lanes chan struct{}

// newLanes makes count lanes.
func newLanes(count int) Lanes { return make(Lanes, count) }

// Do calls f, in a lane if it is heavy. Once ctx has ended it does not wait for one.
func (l Lanes) Do(ctx context.Context, heavy bool, f func()) {
	if heavy {
		r := Runner{Lanes: l}
		r.queue(ctx)
		defer r.release()
	}
	f()
}

// Runner is one world's use of the Lanes. A world that is done within a slice needs no lane, so
// a test's short steps never wait for another's long ones.
type Runner struct {
	Lanes Lanes
	since time.Time
	held  bool
	// heavy says that its last stretch of work took a whole slice, so the next may too.
	heavy bool
}

// Begin starts a stretch of work.
func (r *Runner) Begin(ctx context.Context) {
	if r.since = time.Now(); r.heavy {
		r.queue(ctx)
	}
	r.heavy = false
}

// Yield goes to the back of the queue if the slice is used up.
func (r *Runner) Yield(ctx context.Context) {
	if time.Since(r.since) >= slice {
		r.heavy = true
		r.queue(ctx)
	}
}

// Rest ends a stretch of work. It must come before the world waits for anything.
func (r *Runner) Rest() {
	r.heavy = r.heavy || time.Since(r.since) >= slice
	r.release()
}

func (r *Runner) release() {
	if r.held {
		<-r.Lanes
		r.held = false
	}
}

func (r *Runner) queue(ctx context.Context) {
	r.release()
	select {
	case r.Lanes <- struct{}{}:
		r.held = true
	case <-ctx.Done():
	}
	r.since = time.Now()
}
