package chunks

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/internal/workers"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/generate"
	"github.com/frametide/frametide/kernel/chunks/internal/schedule"
	"github.com/frametide/frametide/kernel/chunks/internal/terrain"
)

// Sizes that tests straddle.
const (
	GraceSeconds        = graceSeconds
	ItemsPerManualFrame = schedule.ItemsPerManualFrame
	PieceBytes          = pieceBytes
	StepsPerFrame       = schedule.StepsPerFrame
)

// WrapStore replaces the engine's store.
func (e *Engine) WrapStore(wrap func(store.Store) store.Store) { e.store = wrap(e.store) }

// SetWorkers replaces the pools of an engine that has no drivers yet. Workers go by a clock of the
// caller's, and they and the readers each call a function before they look for a job.
func (e *Engine) SetWorkers(count int, now func() time.Duration, beforeJob, beforeRead func()) {
	e.pools = newPools(workers.Config{Workers: count, Now: now, BeforeJob: beforeJob}, workers.Config{BeforeJob: beforeRead})
}

// CallsPerGenerator is how many calls of one generator may run at once.
func (*Engine) CallsPerGenerator() int { return worldsReadingAtOnce * max(runtime.GOMAXPROCS(0)-1, 2) }

// BuiltIn returns a Generator that is as quick as a built-in terrain, and has its cubes.
func BuiltIn(builtIn *terrain.Generator) Generator {
	return func(_ context.Context, _ uint64, positions []Pos) ([]Generated, error) {
		generated := make([]Generated, len(positions))
		for i, p := range positions {
			generated[i] = generate.Valid(builtIn.Generate(p))
		}
		return generated, nil
	}
}

// Revision numbers the last edit that was applied.
func (d *Driver) Revision() uint64 { return d.editor.revision }

// Unsaved reports whether the driver has edits that it does not know to be on disk.
func (d *Driver) Unsaved() bool { return d.editor.saver != nil && d.editor.saver.Unsaved() }

// FollowEdit returns a way to read a running edit's revision at any later time, or nil if the
// task is none. An owner that hangs up never hears it. The edit of a transaction has no id, and
// must be the latest to have started.
func (d *Driver) FollowEdit(owner *kernel.Owner, id uint64) func() uint64 {
	for handle, j := range d.jobs.jobs {
		if e, is := j.task.(*edit); is && handle.Owner() == owner && (handle.ID() == id || handle.ID() == 0 && e.sequence+1 == d.editor.started) {
			return func() uint64 { return e.revision }
		}
	}
	return nil
}

// CachedRecords are those of the edited chunks that are in memory.
func (d *Driver) CachedRecords() []*store.Record { return d.cache.Records() }

// Audit recounts the cache's usage.
func (d *Driver) Audit() error {
	_, err := d.cache.Audit()
	return err
}

// Leftovers reports what a driver holds although all its tasks have ended.
func (d *Driver) Leftovers() error {
	unsaved, err := d.cache.Audit()
	ed := d.editor
	for what, count := range map[string]int{
		"jobs": len(d.jobs.jobs), "owners": len(d.jobs.owners), "views": d.viewers.views.Len(), "works": d.tracker.InFlight(),
		"scheduled owners": steps(d.scheduler.Busy()), "bytes of notices": d.viewers.unreadBytes, "locks": len(ed.batches.locks.cores),
		"edits":                  ed.backlog.Len() + ed.owners.Len() + ed.scenes.queue.Len() + ed.batches.launched.Len() + ed.saving.Len(),
		"pins of chunks on disk": d.cache.Usage().PinnedChunks - unsaved,
	} {
		if count != 0 {
			return fmt.Errorf("%d %s are left", count, what)
		}
	}
	return err
}
