package chunks

import (
	"fmt"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/workers"
)

// Sizes that tests straddle.
const (
	GraceSeconds        = graceSeconds
	ItemsPerManualFrame = itemsPerManualFrame
	PieceBytes          = pieceBytes
	StepsPerFrame       = stepsPerFrame
)

// WrapStore replaces the engine's store.
func (e *Engine) WrapStore(wrap func(store.Store) store.Store) { e.store = wrap(e.store) }

// SetWorkers replaces the workers of an engine that has no drivers yet.
func (e *Engine) SetWorkers(count int) {
	e.pool.Close()
	e.pool = workers.NewPool(count)
}

// Occupy gives the workers a job of somebody else's.
func (e *Engine) Occupy(job func()) { e.pool.NewGroup(nil).NewQueue().Add(job) }

// CachedBytes is what counts towards the memory cap.
func (e *Engine) CachedBytes() int { return int(e.cacheBytes.Load()) }

// Revision numbers the last edit that was applied.
func (d *Driver) Revision() uint64 { return d.revision }

// Unsaved reports whether the driver has edits that it does not know to be on disk.
func (d *Driver) Unsaved() bool { return d.unsaved() }

// FollowEdit returns a way to read a running edit's revision at any later time, or nil if the
// task is none. An owner that hangs up never hears it.
func (d *Driver) FollowEdit(owner *kernel.Owner, id uint64) func() uint64 {
	for handle, j := range d.jobs {
		if e, is := j.task.(*edit); is && handle.Owner() == owner && handle.ID() == id {
			return func() uint64 { return e.revision }
		}
	}
	return nil
}

// Audit recounts the cache's books.
func (d *Driver) Audit() error {
	type books struct{ sizeBytes, unsavedBytes, resident, listed int }
	var (
		c       = &d.cache
		counted books
	)
	for core, r := range c.regions {
		evictable := false
		for _, e := range r.cells {
			switch {
			case e == nil:
				continue
			case e.region != r || e.pins < 0 || e.pins == 0 && (e.unsaved || !e.resident):
				return fmt.Errorf("chunk %v has %d pins, and is resident: %t, unsaved: %t", e.pos, e.pins, e.resident, e.unsaved)
			case e.unsaved:
				counted.unsavedBytes += e.sizeBytes()
				counted.resident++
			case e.resident:
				counted.sizeBytes += e.sizeBytes()
				counted.resident++
			}
			evictable = evictable || e.pins == 0
		}
		for _, m := range r.meshes {
			if m != nil {
				counted.sizeBytes += m.countedBytes
				evictable = evictable || m.work.done
			}
		}
		switch {
		case r.listed != nil:
			counted.sizeBytes += regionBytes
			counted.listed++
		case evictable || r.cells == [len(r.cells)]*cell{} && r.meshes == [len(r.meshes)]*meshing{}:
			return fmt.Errorf("core %v will never be evicted", core)
		}
	}
	if kept := (books{c.sizeBytes, c.unsavedBytes, c.resident, c.recent.Len()}); kept != counted {
		return fmt.Errorf("the books say %+v, and a recount %+v", kept, counted)
	}
	return nil
}

// Leftovers reports what a driver holds although all its tasks have ended.
func (d *Driver) Leftovers() error {
	unsaved := 0
	for _, r := range d.cache.regions {
		for _, e := range r.cells {
			if e != nil && e.unsaved {
				unsaved++
			}
		}
	}
	for what, count := range map[string]int{
		"jobs": len(d.jobs), "owners": len(d.owners), "views": len(d.views), "works": d.inFlight,
		"turns": d.turns.Len() + d.resting.Len(), "unread news": d.unreadNews, "locks": len(d.editing.locks),
		"edits":                  len(d.editing.waiting) + len(d.editing.batches) + len(d.saving.waiting),
		"pins of chunks on disk": d.cache.pinned - unsaved,
	} {
		if count != 0 {
			return fmt.Errorf("%d %s are left", count, what)
		}
	}
	return nil
}
