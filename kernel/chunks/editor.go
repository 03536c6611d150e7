package chunks

import (
	"cmp"
	"math"
	"slices"

	"github.com/frametide/frametide/internal/list"
	"github.com/frametide/frametide/internal/material"
	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/internal/tape"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/cache"
	"github.com/frametide/frametide/kernel/chunks/internal/edits"
	"github.com/frametide/frametide/kernel/chunks/internal/save"
	"github.com/frametide/frametide/kernel/chunks/internal/schedule"
	"github.com/frametide/frametide/kernel/chunks/internal/work"
)

// editor takes a world's edits from their start to their end. Edits that share a chunk are applied
// in start order: one leaves the backlog only when no earlier one there overlaps it, and joins a
// batch only when no other batch has locked a chunk of it.
type editor struct {
	limits       *Limits
	memoryIsFull func() bool
	tracker      *work.Tracker
	cache        *cache.Cache
	viewers      *viewers
	saver        *save.Saver // nil unless the world is persistent
	tape         *tape.Tape  // nil unless it is recorded

	// revision numbers the last edit that was applied. Others read these two, and only apply sets them.
	revision  uint64
	materials *material.Table

	started uint64
	backlog edits.Backlog[edit]
	// owners are those with edits in the backlog.
	owners  list.List[ownerEdits]
	scenes  scenes
	batches batches
	// saving are the owners with edits that are applied, and wait for the disk.
	saving list.List[ownerEdits]
	// charges are for those edits' memory, by revision.
	charges []unsavedCharge
}

// open makes the world the one that a store has.
func (ed *editor) open(header *store.Header, saver *save.Saver) {
	ed.revision, ed.materials, ed.saver = header.Revision, ed.materials.WithColors(header.Colors), saver
}

func (ed *editor) editing() bool { return ed.backlog.Len()+ed.batches.launched.Len() > 0 }

func (ed *editor) waitsForDisk() bool {
	return ed.saving.Len() > 0 || ed.saver != nil && ed.saver.Awaited()
}

func (ed *editor) busy() bool { return ed.editing() || ed.waitsForDisk() }

// onlyWaitsForWorkers reports whether a frame is of no use to the edits, if there are any, until some work
// has been collected.
func (ed *editor) onlyWaitsForWorkers() bool {
	if ed.backlog.Len() > 0 || ed.waitsForDisk() || ed.unsavable() != nil {
		return false
	}
	for b := range ed.batches.launched.All() {
		if b.request.Done() || b.edits[0].scene != nil { // A scene reports its progress.
			return false
		}
	}
	return true
}

// add puts a new edit in the backlog.
func (ed *editor) add(e *edit, sizeBytes int) *kernel.Problem {
	if problem := e.memory.Resize(sizeBytes); problem != nil {
		return problem
	}
	idle, o := !ed.editing(), &e.owner.edits
	e.task, e.editor, e.sequence = e, ed, ed.started
	ed.started++
	o.started++
	if o.waiting.Len() == 0 {
		ed.owners.PushBack(&o.inEditor, o)
	}
	o.waiting.PushBack(&e.inQueue, e)
	o.unapplied.PushBack(&e.inUnapplied, e)
	ed.backlog.Add(&e.backlog, e)
	if e.scene != nil {
		ed.scenes.add(e)
	}
	// A lone dig is built before the next frame, and so applied in it.
	if idle && !ed.tracker.Manual() && (e.scene != nil || e.size == smallEdit) {
		budget := schedule.Unlimited()
		ed.formBatches(&budget, largeEdit)
	}
	return nil
}

// leaveBacklog is for an edit that joins a batch, or ends before that.
func (ed *editor) leaveBacklog(e *edit) {
	o := &e.owner.edits
	ed.backlog.Remove(&e.backlog)
	o.waiting.Remove(&e.inQueue)
	if o.waiting.Len() == 0 {
		ed.owners.Remove(&o.inEditor)
	}
}

// remove lets go of all that an edit holds, when it is applied and when it ends.
func (ed *editor) remove(e *edit) {
	o := &e.owner.edits
	switch e.state {
	case editApplied:
		o.unsaved.Remove(&e.inQueue)
		if o.unsaved.Len() == 0 {
			ed.saving.Remove(&o.inSaving)
		}
	case editBuilding:
		o.building--
		ed.batches.leave(e.batch, ed.cache)
	default:
		ed.leaveBacklog(e)
	}
	if e.listing != nil {
		e.listing.request.Cancel()
	}
	if e.scene != nil {
		ed.scenes.remove(e)
	}
	o.unapplied.Remove(&e.inUnapplied)
	o.allowedBytes[e.size] -= e.allowedBytes
	e.scene, e.listing, e.change, e.batch, e.allowedBytes = nil, nil, nil, nil, 0
}

const (
	// leastSteps is what each part of a frame's editing may take, even if those before it overran.
	leastSteps = 256
	// stepsPerManualPass bounds what a pass spends on edits that turn out to have to wait.
	stepsPerManualPass = 4 * schedule.StepsPerFrame
	// One commit may have tens of thousands of edits. A real-time frame ends confirmedPerFrame of them,
	// shared between their owners, but at least leastConfirmed of each owner's.
	confirmedPerFrame, leastConfirmed = 1024, 16
)

// pump does a frame's editing.
func (ed *editor) pump(budget schedule.Budget) {
	if ed.saver != nil {
		ed.saver.BeginFrame()
	}
	if ed.tracker.Manual() {
		ed.pumpAll(&budget)
	} else {
		ed.pumpSome(&budget)
	}
}

// pumpAll applies every edit that has started, and waits for the disk.
func (ed *editor) pumpAll(budget *schedule.Budget) {
	if ed.unsavable() != nil && ed.editing() {
		// No time passes between a manual world's frames, so it tries again before it refuses.
		ed.saver.Retry()
	}
	ed.refundSaved()
	ed.confirmSaved(math.MaxInt)
	for ed.editing() && !ed.tracker.Interrupted() {
		pass := schedule.Counted(stepsPerManualPass)
		ed.formBatches(&pass, largeEdit)
		ed.applyBatches(budget, func(*batch) bool { return true })
	}
	ed.scenes.report()
	if ed.saver != nil {
		ed.saver.Commit()
		ed.refundSaved()
		ed.confirmSaved(math.MaxInt)
	}
}

// pumpSome is for a real-time frame. Neither applying a large edit nor locking its chunks can be split, so
// a frame that does one of those does as little else as it can.
func (ed *editor) pumpSome(budget *schedule.Budget) {
	ed.refundSaved()
	long := false
	if ed.editing() {
		// Digs go first, so that they do not wait a frame for each large edit that is ready.
		ed.applyBatches(budget, func(b *batch) bool { return b.chunks <= smallEditChunks })
		budget.Guarantee(1)
		long = ed.applyBatches(budget, func(b *batch) bool { return b.chunks > smallEditChunks }) > batchChunks
		budget.Guarantee(leastSteps)
		if long {
			ed.formBatches(budget, smallEdit)
		} else {
			long = ed.formBatches(budget, largeEdit) > batchChunks
		}
	}
	ed.scenes.report()
	if ed.saver == nil {
		return
	}
	ed.saver.Commit()
	share := leastConfirmed
	if !long {
		share = max(share, confirmedPerFrame/max(ed.saving.Len(), 1))
	}
	ed.confirmSaved(share)
}

// confirmSaved ends the edits that are on disk, or all that are applied if saving has failed: by revision,
// and up to a share of each owner's.
func (ed *editor) confirmSaved(share int) {
	if ed.saving.Len() == 0 {
		return
	}
	var ending []*edit
	saved, err := ed.saver.Saved(), ed.saver.Err()
	for o := range ed.saving.All() {
		for e, left := o.unsaved.Front(), share; e != nil && left > 0 && (e.revision <= saved || err != nil); e, left = e.inQueue.Next(), left-1 {
			ending = append(ending, e)
		}
	}
	slices.SortFunc(ending, func(a, b *edit) int { return cmp.Compare(a.revision, b.revision) })
	for _, e := range ending {
		if e.revision <= saved {
			e.succeed(e.value, nil)
		} else {
			e.fail(kernel.ReasonStorage, "the edit is applied but not yet saved, and saving will be retried: "+validText(err))
		}
	}
}

// unsavable returns why no edit may be applied, while saving does not work.
func (ed *editor) unsavable() *kernel.Problem {
	if ed.saver == nil || ed.saver.Err() == nil {
		return nil
	}
	return &kernel.Problem{Reason: kernel.ReasonStorage, Message: "the edit is refused, because earlier ones cannot be saved: " + validText(ed.saver.Err())}
}
