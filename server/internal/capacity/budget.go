package capacity

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	// fullBudget is the work that a frame may do at 60 Hz or less: about a fifth of its period.
	fullBudget = 32_768
	// leastBudget still lets every world's owners do something.
	leastBudget = 256
	// busyShare is how much of its processors' time the loops are allowed. Frames queue behind
	// one another long before all of it is taken.
	busyShare = 0.7
	// wakeTime is the cost of waking a loop, which the loop cannot see.
	wakeTime    = 5 * time.Microsecond
	adjustEvery = 50 * time.Millisecond
)

// Budget is the work that each real-time frame may do, in the kernel's units. It shrinks while
// all loops together take too much of the processors' time, so many busy worlds are no worse than
// one, and a slow machine asks less of itself. Only owners that need more than what is left notice.
type Budget struct {
	processors float64
	units      atomic.Int64
	busy       atomic.Int64 // nanoseconds

	mu    sync.Mutex
	since time.Time
}

// newBudget makes a Budget for some processors.
func newBudget(processors int) *Budget {
	b := &Budget{processors: float64(processors), since: time.Now()}
	b.units.Store(fullBudget)
	return b
}

// PerFrame is the budget of a frame in a world of this frame rate.
func (b *Budget) PerFrame(rate int) int {
	return max(int(b.units.Load())*60/max(rate, 60), leastBudget/2)
}

// Exhausted reports whether shrinking the budget further cannot help.
func (b *Budget) Exhausted() bool { return b.units.Load() == leastBudget }

// Spend counts the time for which a loop was awake. It never waits.
func (b *Budget) Spend(took time.Duration, now time.Time) {
	b.busy.Add(int64(took + wakeTime))
	if !b.mu.TryLock() {
		return
	}
	defer b.mu.Unlock()
	if elapsed := now.Sub(b.since); elapsed >= adjustEvery {
		b.since = now
		load := float64(b.busy.Swap(0)) / (busyShare * b.processors * float64(elapsed))
		// It falls as far as the load says at once, and rises no more than twofold at a time.
		b.units.Store(min(max(int64(float64(b.units.Load())/max(load, 0.5)), leastBudget), fullBudget))
	}
}
