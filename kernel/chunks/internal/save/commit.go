package save

import (
	"fmt"
	"runtime/debug"
	"time"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel/chunks/internal/cache"
)

// commit is all that was unsaved at one instant, on its way to the store.
type commit struct {
	revision uint64
	cells    []*cache.Cell
	state    statePart
	holds    []<-chan struct{}
	// done is closed once err is written.
	done chan struct{}
	err  error
}

func (c *commit) isDone() bool { return isClosed(c.done) }

// hasState reports whether the commit is of more than cubes. Only the end of such a commit is taken in
// between frames, since edits end in a frame.
func (c *commit) hasState() bool { return c.state.batch != nil || c.state.settings != nil }

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (c *commit) run(config *Config, change store.Change) {
	began, counts := time.Now(), config.Counts
	defer func() {
		if cause := recover(); cause != nil {
			config.Tracker.Fail(fmt.Errorf("a worker panicked: %v\n%s", cause, debug.Stack()))
		}
		counts.Running.Add(-1)
		counts.Ended.Add(1)
		counts.Nanoseconds.Add(int64(time.Since(began)))
		if c.err != nil {
			counts.Failed.Add(1)
		}
		close(c.done)
		if c.hasState() {
			config.Tracker.Wake()
		} else {
			config.Tracker.Signal()
		}
	}()
	change.Records = make([]store.Record, 0, len(c.cells))
	for _, cell := range c.cells {
		change.Records = append(change.Records, *cell.Record())
	}
	c.state.addTo(&change)
	for _, resumed := range c.holds {
		<-resumed
	}
	span := config.Tracker.Begin("save", len(change.Records))
	c.err = config.World.World.Commit(change)
	span.End()
}
