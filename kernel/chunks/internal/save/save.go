// Package save writes a persistent world to its store: its edits, its kernel's state and its settings.
//
// One commit runs at a time, and holds all that was unsaved when it began. So the disk always has the
// world as it was at one instant, and the changes made during one commit share the next.
package save

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/cache"
	"github.com/frametide/frametide/kernel/chunks/internal/work"
)

// Config describes a Saver.
type Config struct {
	World *store.Opened
	// Journal is nil if only cubes are saved.
	Journal *kernel.Journal
	Cache   *cache.Cache
	Tracker *work.Tracker
	Logger  *slog.Logger
	Counts  *Counts
	// RetryFrames is how long after a failed commit the next begins.
	RetryFrames uint64
}

// Counts are the figures of all worlds' commits.
type Counts struct {
	Running, Ended, Failed atomic.Int64
	Nanoseconds            atomic.Int64
}

// Saver holds the changes of one world that are applied and not yet on disk. Only the world's loop
// may call it.
type Saver struct {
	config Config
	// applied is the world's last edit, and saved the last that is on disk.
	applied, saved uint64
	colors         []uint32
	// cells are in no running commit. They are unsaved, or else a later edit has replaced them.
	cells   []*cache.Cell
	state   state
	running *commit
	// began is when the last commit did. alarm wakes the loop at alarmAt, when a later one is due.
	began, alarmAt time.Time
	alarm          *time.Timer
	// holds must be closed before the next commit writes anything.
	holds []<-chan struct{}

	err            error
	frame, retryAt uint64
}

// New makes the saver of a world that has just been opened.
func New(config Config) *Saver {
	revision := config.World.Header.Revision
	return &Saver{
		config: config, applied: revision, saved: revision, colors: config.World.Header.Colors,
		state: state{journal: config.Journal}, began: time.Now(),
	}
}

// AddEdit notes an edit that has been applied, and the world's added colours as of then.
func (s *Saver) AddEdit(revision uint64, colors []uint32) { s.applied, s.colors = revision, colors }

// AddCell notes a chunk that the last edit changed.
func (s *Saver) AddCell(cell *cache.Cell) {
	if len(s.cells) == cap(s.cells) {
		// So that edits of one chunk take no more and more memory while a commit hangs.
		s.dropReplaced()
		s.cells = slices.Grow(s.cells, len(s.cells))
	}
	s.cells = append(s.cells, cell)
}

func (s *Saver) dropReplaced() {
	s.cells = slices.DeleteFunc(s.cells, func(c *cache.Cell) bool { return !c.Unsaved() })
}

// Saved numbers the last edit that is on disk.
func (s *Saver) Saved() uint64 { return s.saved }

// Unsaved reports whether some edit is not known to be on disk.
func (s *Saver) Unsaved() bool { return s.saved != s.applied }

// Err says why the last commit failed, or is nil if it worked.
func (s *Saver) Err() error { return s.err }

// BeginFrame takes in the result of a commit that has ended.
func (s *Saver) BeginFrame() {
	s.frame++
	if s.running != nil && s.running.isDone() {
		s.endCommit()
	}
}

// Awaited reports whether some edit or transaction waits for a commit to end.
func (s *Saver) Awaited() bool {
	return s.Unsaved() || s.state.awaited() || s.running != nil && s.running.state.awaited
}

// Commit is called in each frame. It begins a commit, unless none is due, one is running, or it is too soon
// after a failure. A manual world then waits for all that is Awaited, so the disk's timing changes no event.
func (s *Saver) Commit() {
	if s.frame < s.retryAt {
		return
	}
	waits := s.config.Tracker.Manual() && s.Awaited()
	if waits && s.running != nil {
		s.awaitCommit()
		waits = s.Awaited()
	}
	if s.running == nil && (s.Unsaved() || waits || s.stateIsDue()) {
		_ = s.beginCommit() // It fails only in a world that runs no more frames.
	}
	if waits && s.running != nil {
		s.awaitCommit()
	}
}

func (s *Saver) awaitCommit() {
	if s.config.Tracker.Await(s.running.isDone) {
		s.endCommit()
	}
}

// Tend ends and begins commits of state between frames, so that a transaction waits for the disk alone.
func (s *Saver) Tend() {
	if s.running != nil && s.running.hasState() && s.running.isDone() {
		s.endCommit()
	}
	if s.running == nil && s.stateIsDue() {
		_ = s.beginCommit() // Flush reports a world that has failed.
	}
}

// stateIsDue sets the alarm if the state will be due later.
func (s *Saver) stateIsDue() bool {
	patience, unsaved := s.state.patience()
	if s.err != nil {
		patience = retryEvery
	}
	if !unsaved || patience == 0 {
		return unsaved
	}
	due := s.began.Add(patience)
	left := time.Until(due)
	if left > 0 && !due.Equal(s.alarmAt) {
		s.stopAlarm()
		s.alarm, s.alarmAt = time.AfterFunc(left, s.config.Tracker.Wake), due
	}
	return left <= 0
}

func (s *Saver) stopAlarm() {
	if s.alarm != nil {
		s.alarm.Stop()
		s.alarm, s.alarmAt = nil, time.Time{}
	}
}

// Retry is Commit, however soon after a failure.
func (s *Saver) Retry() {
	s.retryAt = 0
	s.Commit()
}

// Hold keeps later commits waiting until resumed is closed, so that the store's chunks can be read as of
// now. The commit that is running has only chunks that are still unsaved in the cache.
func (s *Saver) Hold(resumed <-chan struct{}) store.Scan {
	s.holds = append(slices.DeleteFunc(s.holds, isClosed), resumed)
	return s.config.World.Scan
}

// Flush waits until everything is on disk, or a last commit has failed. That is two calls of the
// store at most.
func (s *Saver) Flush() error {
	s.stopAlarm()
	if s.running != nil {
		s.endCommit()
	}
	_, stateUnsaved := s.state.patience()
	if !stateUnsaved && !s.Unsaved() {
		return nil
	}
	err := s.beginCommit()
	if err == nil {
		s.endCommit()
		err = s.err
	}
	switch {
	case err == nil:
		return nil
	case s.Unsaved():
		return fmt.Errorf("edits %d to %d, none of which was confirmed, could not be saved: %w", s.saved+1, s.applied, err)
	}
	return fmt.Errorf("its latest state, none of which was confirmed, could not be saved: %w", err)
}

// beginCommit gives the commit a goroutine of its own, so that no world waits for another's disk.
func (s *Saver) beginCommit() error {
	now := time.Now()
	part, err := s.state.take(now)
	if err != nil {
		return err
	}
	s.dropReplaced()
	c := &commit{revision: s.applied, cells: s.cells, state: part, holds: s.holds, done: make(chan struct{}), err: errPanicked}
	s.running, s.began, s.cells, s.holds = c, now, nil, nil
	s.config.Counts.Running.Add(1)
	go c.run(&s.config, store.Change{Revision: s.applied, Colors: s.colors})
	return nil
}

var errPanicked = errors.New("the commit panicked")

// endCommit waits for the running commit.
func (s *Saver) endCommit() {
	c, logger, name := s.running, s.config.Logger, s.config.World.Name
	<-c.done
	switch {
	case c.err != nil && s.err == nil:
		logger.Error("saving failed; new edits are refused until a retry works", "world", name, "error", c.err)
	case c.err == nil && s.err != nil:
		logger.Info("saving works again", "world", name)
	}
	s.running, s.err = nil, c.err
	s.state.end(&c.state, c.err)
	if c.err != nil {
		s.retryAt = s.frame + s.config.RetryFrames
		s.cells = append(s.cells, c.cells...)
		return
	}
	s.saved, s.retryAt = c.revision, 0
	for _, cell := range c.cells {
		s.config.Cache.MarkSaved(cell)
	}
}
