// Package save writes a persistent world's edits to its store.
//
// One commit runs at a time, and holds every chunk that was unsaved when it began. So the disk
// always has the world as it was after some edit, and the edits made during one commit share the next.
package save

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel/chunks/internal/cache"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
	"github.com/frametide/frametide/kernel/chunks/internal/work"
)

// Config describes a Saver.
type Config struct {
	World   *store.Opened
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

// Saver holds the edits of one world that are applied and not yet on disk. Only the world's loop
// may call it.
type Saver struct {
	config Config
	// applied is the world's last edit, and saved the last that is on disk.
	applied, saved uint64
	colors         []uint32
	// cells are unsaved, and in no running commit.
	cells   map[voxel.Pos]*cache.Cell
	running *commit
	// holds must be closed before the next commit writes anything.
	holds []<-chan struct{}

	err            error
	frame, retryAt uint64
}

type commit struct {
	revision uint64
	cells    map[voxel.Pos]*cache.Cell
	holds    []<-chan struct{}
	// done is closed once err is written.
	done chan struct{}
	err  error
}

func (c *commit) isDone() bool { return isClosed(c.done) }

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// New makes the saver of a world that has just been opened.
func New(config Config) *Saver {
	revision := config.World.Header.Revision
	return &Saver{config: config, applied: revision, saved: revision, cells: map[voxel.Pos]*cache.Cell{}}
}

// AddEdit notes an edit that has been applied, and the world's added colours as of then.
func (s *Saver) AddEdit(revision uint64, colors []uint32) { s.applied, s.colors = revision, colors }

// AddCell notes a chunk that the last edit changed.
func (s *Saver) AddCell(cell *cache.Cell) { s.cells[cell.Pos()] = cell }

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

// Commit begins one, unless there is nothing to save, one is running, or it is too soon after a
// failure. A manual world waits for its result.
func (s *Saver) Commit() {
	if !s.Unsaved() || s.running != nil || s.frame < s.retryAt {
		return
	}
	s.beginCommit()
	if s.config.Tracker.Manual() && s.config.Tracker.Await(s.running.isDone) {
		s.endCommit()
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
	if s.running != nil {
		s.endCommit()
	}
	if s.Unsaved() {
		s.beginCommit()
		s.endCommit()
	}
	if s.Unsaved() {
		return fmt.Errorf("edits %d to %d, none of which was confirmed, could not be saved: %w", s.saved+1, s.applied, s.err)
	}
	return nil
}

// beginCommit gives the commit a goroutine of its own, so that no world waits for another's disk.
func (s *Saver) beginCommit() {
	c := &commit{revision: s.applied, cells: s.cells, holds: s.holds, done: make(chan struct{}), err: errors.New("the commit panicked")}
	s.running, s.cells, s.holds = c, map[voxel.Pos]*cache.Cell{}, nil
	s.config.Counts.Running.Add(1)
	go c.run(&s.config, store.Change{Revision: s.applied, Colors: s.colors})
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
		config.Tracker.Signal()
	}()
	change.Records = make([]store.Record, 0, len(c.cells))
	for _, cell := range c.cells {
		change.Records = append(change.Records, *cell.Record())
	}
	for _, resumed := range c.holds {
		<-resumed
	}
	span := config.Tracker.Begin("save", len(change.Records))
	c.err = config.World.World.Commit(change)
	span.End()
}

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
	if c.err != nil {
		s.retryAt = s.frame + s.config.RetryFrames
		maps.Copy(c.cells, s.cells)
		s.cells = c.cells
		return
	}
	s.saved = c.revision
	for _, cell := range c.cells {
		s.config.Cache.MarkSaved(cell)
	}
}
