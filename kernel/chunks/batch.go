package chunks

import (
	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/edits"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
	"github.com/frametide/frametide/kernel/chunks/internal/workers"
)

// batch is edits that one worker builds, each on the result of those before it. So a
// thousand edits of one chunk take one frame and not a thousand.
type batch struct {
	edits      []*edit
	chunkCount int // summed over the edits
	// cells are the chunks as they were. They stay pinned until the batch is applied.
	cells   []*cell
	queue   *workers.Queue
	work    *work
	dropped bool

	results []built
}

// built is what a worker made of one edit.
type built struct {
	changes []edits.Change
	places  []changedPlace
	bounds  plan.Box
	// unmet is an expectation that did not hold, and unread a chunk that could not be read.
	unmet, unread error
}

func (d *Driver) addToBatch(b *batch, e *edit) {
	e.batch, b.edits = b, append(b.edits, e)
	for _, chunk := range e.change.Chunks() {
		b.chunkCount++
		if d.editing.locks[chunk] == nil {
			c := d.cache.cellAt(chunk)
			d.cache.pin(c)
			d.editing.locks[chunk], b.cells = b, append(b.cells, c)
		}
	}
}

func (d *Driver) launchBatch(b *batch) {
	changes := make([]edits.Edit, len(b.edits))
	for i, e := range b.edits {
		changes[i] = e.change
	}
	b.work = d.launch("edit", b.cells, func() { b.results = build(changes, b.cells) }, func() { b.dropped = !b.work.done })
	d.want(b.work, b.queue)
	b.work.wants = len(b.edits)
	d.editing.batches = append(d.editing.batches, b)
}

func (d *Driver) unlock(b *batch) {
	for _, c := range b.cells {
		delete(d.editing.locks, c.pos)
		d.cache.unpin(c)
	}
}

// build runs on a worker.
func build(changes []edits.Edit, cells []*cell) []built {
	current := make(map[Pos]content, len(cells))
	for _, c := range cells {
		current[c.pos] = c.content
	}
	results, builder := make([]built, len(changes)), new(edits.Builder)
	for i, change := range changes {
		r := &results[i]
		for _, chunk := range change.Chunks() {
			if r.unread = current[chunk].err; r.unread != nil {
				break
			}
		}
		if r.unread != nil {
			continue
		}
		r.changes, r.unmet = builder.Build(change, func(chunk Pos) *voxel.Chunk { return current[chunk].cubes })
		r.places, r.bounds = changedPlaces(r.changes)
		for _, changed := range r.changes {
			current[changed.Pos] = content{cubes: changed.Cubes}
		}
	}
	return results
}

// applyBatch swaps in a batch's chunks. If an edit that others were built on turns out not
// to apply, it returns those, to be built again.
func (d *Driver) applyBatch(b *batch) (again []*edit) {
	n := &news{first: d.revision + 1}
	var unsound chunkSet
	for i, e := range b.edits {
		r := &b.results[i]
		e.batch = nil
		switch {
		case e.ended:
		case unsound.hasAny(e.change.Chunks()):
			// Even if it changed nothing, it may the next time, and must stay before later ones.
			again = append(again, e)
			unsound.add(e.change.Chunks())
		case r.unread != nil:
			e.failToRead(r.unread)
		case r.unmet != nil:
			e.fail(kernel.ReasonCondition, r.unmet.Error())
		case d.refuseUnsavable(e) || d.refuseTooLarge(e, r.changes):
		default:
			d.apply(e, r)
			n.places, n.bounds = append(n.places, r.places...), n.bounds.Union(r.bounds)
			continue
		}
		if len(r.changes) > 0 {
			unsound.add(e.change.Chunks())
		}
	}
	if n.last = d.revision; len(n.places) > 0 {
		d.publish(n)
	}
	return again
}

func (d *Driver) refuseTooLarge(e *edit, changes []edits.Change) bool {
	growth := 0
	for _, change := range changes {
		growth += editedBytes(change.Cubes.SizeBytes())
		if old := d.cache.cellAt(change.Pos); old.unsaved {
			growth -= old.sizeBytes()
		}
	}
	if full := d.config.MemoryIsFull; growth > 0 && full != nil && full() {
		e.fail(kernel.ReasonLimit, "the server holds too much memory to take the edit (max-memory-bytes)")
		return true
	}
	limit := d.engine.limits.UnsavedBytes
	if growth <= 0 || d.cache.unsavedBytes+growth <= limit {
		return false
	}
	what := "the world's unsaved edits would have too many bytes"
	if d.source.store == nil {
		what = "the world is not persistent, and its edits would have too many bytes"
	}
	e.fail(kernel.ReasonLimit, overLimit("", what, limit, "max-unsaved-bytes").Message)
	return true
}

func (d *Driver) apply(e *edit, r *built) {
	d.revision++
	e.revision, e.change = d.revision, nil
	e.SetRevision(d.revision)
	if e.scene != nil {
		d.applyScene(e)
	}
	for _, change := range r.changes {
		record := &store.Record{Pos: store.Pos(change.Pos), Cubes: (*store.Cubes)(change.Cubes), Revision: d.revision, Borders: d.cache.cellAt(change.Pos).borders()}
		for side, changed := range change.Borders {
			if changed {
				record.Borders[side] = d.revision
			}
		}
		if c := d.cache.replace(record); d.source.store != nil {
			d.saving.cells[c.pos] = c
		}
	}
	for _, changed := range r.places {
		d.cache.invalidate(changed.Place)
	}
	if d.source.store == nil {
		e.succeed(e.value, nil)
	} else {
		d.saving.waiting = append(d.saving.waiting, e)
	}
}
