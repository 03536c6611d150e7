package chunks

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/terrain"
	"github.com/frametide/frametide/kernel/chunks/internal/workers"
)

// saving is the edits of a persistent world that are applied and not yet on disk.
//
// One commit runs at a time, and holds every chunk that was unsaved when it began. So the
// disk always has the world as it was after some edit, and the edits made during one commit
// share the next.
type saving struct {
	queue *workers.Queue
	// revision is the last edit that is on disk.
	revision uint64
	// cells are unsaved, and in no running commit.
	cells   map[Pos]*cell
	waiting []*edit // by revision
	running *commit

	// err is why the last commit failed. New edits are refused until one works.
	err     error
	retryAt uint64
}

type commit struct {
	revision uint64
	cells    map[Pos]*cell
	result   chan error
}

func (d *Driver) unsaved() bool { return d.source.store != nil && d.saving.revision != d.revision }

func (d *Driver) startSaving() {
	if s := &d.saving; d.unsaved() && s.running == nil && d.frame >= s.retryAt {
		d.beginCommit()
		if d.config.Manual {
			d.endCommit(<-s.running.result)
		}
	}
}

func (d *Driver) finishSaving() {
	s := &d.saving
	if s.err != nil && d.config.Manual && d.editing.busy() {
		// No time passes between a manual world's frames, so it tries again before it refuses.
		s.retryAt = 0
		d.startSaving()
	}
	if s.running != nil && len(s.running.result) > 0 {
		d.endCommit(<-s.running.result)
	}
}

func (d *Driver) beginCommit() {
	s := &d.saving
	c := &commit{revision: d.revision, cells: s.cells, result: make(chan error, 1)}
	s.running, s.cells = c, map[Pos]*cell{}
	change := store.Change{Revision: d.revision, Colors: d.materials[len(terrain.Colors):]}
	s.queue.Add(func() {
		err := errors.New("the commit panicked")
		defer func() { c.result <- err }()
		for _, unsaved := range c.cells {
			change.Records = append(change.Records, *unsaved.record)
		}
		began := time.Now()
		d.runJob("save", len(change.Records), nil, func() { err = d.source.store.Commit(change) })
		d.engine.countCommit(time.Since(began), err)
	})
}

func (d *Driver) endCommit(err error) {
	s, c := &d.saving, d.saving.running
	s.running = nil
	if err != nil {
		d.commitFailed(c, err)
		return
	}
	if s.err != nil {
		d.engine.logger.Info("saving works again", "world", d.config.SavedAs)
	}
	s.revision, s.err = c.revision, nil
	for _, saved := range c.cells {
		d.cache.markSaved(saved)
	}
	s.waiting = slices.DeleteFunc(s.waiting, func(e *edit) bool {
		if e.revision <= c.revision {
			e.succeed(e.value, nil)
		}
		return e.ended
	})
}

func (d *Driver) commitFailed(c *commit, err error) {
	s := &d.saving
	if s.err == nil {
		d.engine.logger.Error("saving failed; new edits are refused until a retry works", "world", d.config.SavedAs, "error", err)
	}
	s.err, s.retryAt = err, d.frame+uint64(d.config.FrameRate)
	maps.Copy(c.cells, s.cells)
	s.cells = c.cells
	for _, e := range s.waiting {
		e.fail(kernel.ReasonStorage, "the edit is applied but not yet saved, and saving will be retried: "+validText(err))
	}
	s.waiting = nil
}

// refuseUnsavable fails an edit that is not applied yet, while saving does not work.
func (d *Driver) refuseUnsavable(e *edit) bool {
	if err := d.saving.err; err != nil {
		e.fail(kernel.ReasonStorage, "the edit is refused, because earlier ones cannot be saved: "+validText(err))
		return true
	}
	return false
}

// saveRest waits until everything is on disk, or a last commit has failed.
func (d *Driver) saveRest() error {
	s := &d.saving
	if s.running != nil {
		d.endCommit(<-s.running.result)
	}
	if d.unsaved() {
		d.beginCommit()
		d.endCommit(<-s.running.result)
	}
	if d.unsaved() {
		return fmt.Errorf("edits %d to %d, none of which was confirmed, could not be saved: %w", s.revision+1, d.revision, s.err)
	}
	return nil
}
