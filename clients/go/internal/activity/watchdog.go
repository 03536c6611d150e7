package activity

import (
	"context"
	"time"
)

// A watchdog notices a goroutine that waits for a manual world while nobody steps it.
type watchdog struct {
	goroutine goroutineID
	after     time.Duration
	stalled   func()

	steps   int  // that are running
	stepped bool // since the alarm was set
}

// OnStall makes the calling goroutine call stalled from within [Tracker.Wait], once it has waited
// there for this long with no step. A wait with a deadline is left to that.
func (t *Tracker) OnStall(after time.Duration, stalled func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watchdog = watchdog{goroutine: currentID(), after: after, stalled: stalled}
}

// AddSteps counts steps that begin or, with a negative number, end.
func (t *Tracker) AddSteps(n int) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watchdog.steps += n
	t.watchdog.stepped = true
}

// alarmFor returns nil unless the watchdog watches this wait.
func (t *Tracker) alarmFor(ctx context.Context, id goroutineID) <-chan time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, bounded := ctx.Deadline(); bounded || id != t.watchdog.goroutine {
		return nil
	}
	t.watchdog.stepped = false
	return time.After(t.watchdog.after)
}

// checkStall is called when an alarm goes off, and returns the next one.
func (t *Tracker) checkStall() <-chan time.Time {
	t.mu.Lock()
	dog := t.watchdog
	t.watchdog.stepped = false
	t.mu.Unlock()
	if dog.steps > 0 || dog.stepped {
		return time.After(dog.after)
	}
	dog.stalled()
	return nil
}
