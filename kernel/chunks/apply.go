package chunks

import (
	"cmp"
	"slices"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/schedule"
)

// commitTasksPerStep is how many tasks of a transaction count as one step of a budget.
const commitTasksPerStep = 16

// applyBatches applies those of the chosen batches that are built, as far as the budget goes. It returns
// how many chunks the largest had.
func (ed *editor) applyBatches(budget *schedule.Budget, chosen func(*batch) bool) (mostChunks int) {
	for b := range ed.batches.launched.All() {
		if !chosen(b) || !b.request.Ready() {
			continue
		}
		if ed.viewers.behind(b.author) {
			if !ed.tracker.Manual() {
				continue
			}
			ed.viewers.catchUp()
		}
		if !budget.Spend(b.chunks + b.commitTasks/commitTasksPerStep + ed.viewers.publishCost()) {
			break
		}
		mostChunks = max(mostChunks, b.chunks)
		ed.applyBatch(b)
	}
	return mostChunks
}

// applyBatch swaps in a batch's chunks. If an edit that others were built on turns out not
// to apply, or one that they were built without does, those others are built again.
func (ed *editor) applyBatch(b *batch) {
	var (
		n     = &notice{first: ed.revision + 1, author: b.author}
		again []*edit
		// unsound has the chunks that the worker's results cannot be trusted for.
		unsound chunkSet
		// doubt says that the first surprise was a refusal, so that more are likely.
		doubt bool
	)
	// The batch keeps its chunks pinned, and its author known, until the end.
	b.live++
	n.author.retain()
	defer n.author.release()
	for i, e := range b.edits {
		p, applied := &b.build.parts[i], false
		switch {
		case e.ended:
		case !b.build.ran:
			e.refuse(cmp.Or(b.build.loading.problem, stopped()))
		case unsound.hasAny(p.change.Chunks()):
			// Even if it changed nothing, it may the next time, and must stay before later ones.
			again = append(again, e)
			unsound.add(p.change.Chunks())
		case p.unread != nil:
			e.failToRead(p.unread)
		case p.problem != nil:
			e.refuse(p.problem)
		default:
			applied = ed.tryApply(e, p)
		}
		if applied {
			n.places, n.bounds = append(n.places, p.places...), n.bounds.Union(p.bounds)
		}
		if applied == e.doubted && len(p.changes) > 0 {
			doubt = doubt || len(unsound) == 0 && !applied
			unsound.add(p.change.Chunks())
		}
	}
	n.last = ed.revision
	if len(n.places) > 0 {
		ed.viewers.publish(n)
	}
	for range len(again) + 1 {
		ed.batches.leave(b, ed.cache)
	}
	ed.rebuild(again, doubt)
}

// rebuild locks the edits' chunks again at once, so that no later edit gets in before them. With
// doubt, nothing is built on an edit whose transaction would fail now. Otherwise a thousand orders
// for the last brick would take a thousand builds.
func (ed *editor) rebuild(again []*edit, doubt bool) {
	if len(again) == 0 {
		return
	}
	b := newBatch(again[0])
	for _, e := range again {
		e.doubted = doubt && !e.CanCommit()
		ed.batches.add(b, e, ed.cache)
	}
	ed.batches.launch(b, ed.tracker, ed.cache)
}

// tryApply is the one instant at which an edit takes effect, or is refused for the last time.
// Whatever must be decided or done together with an edit belongs here.
func (ed *editor) tryApply(e *edit, p *part) (applied bool) {
	growth, quota := ed.growthOf(p.changes), e.owner.handle.Quota()
	problem := ed.unsavable()
	if problem == nil && quota != nil {
		problem = quota.Check(growth)
	}
	if problem == nil {
		problem = ed.tooLarge(growth.UnsavedBytes, quota != nil)
	}
	if problem != nil {
		e.refuse(problem)
		return false
	}
	committed := e.Commit()
	if !committed {
		e.forget()
		return false
	}
	ed.apply(e, p)
	if quota != nil {
		ed.charge(quota, growth)
	}
	return true
}

func (ed *editor) tooLarge(growth int, hasQuota bool) *kernel.Problem {
	limit, what := kernel.SharedLimit(ed.limits.UnsavedBytes), "the world's unsaved edits would have too many bytes"
	switch {
	case growth <= 0:
		return nil
	case ed.memoryIsFull != nil && ed.memoryIsFull():
		return &kernel.Problem{Reason: kernel.ReasonLimit, Message: "the server holds too much memory to take the edit (max-memory-bytes)"}
	case ed.cache.Usage().UnsavedBytes+growth <= limit.For(hasQuota):
		return nil
	case ed.saver == nil:
		what = "the world is not persistent, and its edits would have too many bytes"
	}
	return &kernel.Problem{Reason: kernel.ReasonLimit, Message: limit.Refusal(what, "max-unsaved-bytes", hasQuota)}
}

func (ed *editor) apply(e *edit, p *part) {
	ed.revision++
	e.revision = ed.revision
	e.SetRevision(ed.revision)
	if s := e.scene; s != nil {
		count := uint64(s.placed.Count)
		ed.materials, e.value = s.materials, kernel.Number(float64(count))
		e.Progress(kernel.Progress{Done: count, Total: count})
	}
	for _, change := range p.changes {
		cell := ed.cache.Replace(change.Pos, change.Cubes, ed.revision, change.Borders)
		if ed.saver != nil {
			ed.saver.AddCell(cell)
		}
	}
	if ed.tape.Records() {
		ed.recordEdit(e, p)
	}
	for _, changed := range p.places {
		ed.cache.Invalidate(changed.Place)
	}
	if ed.saver == nil {
		e.succeed(e.value, nil)
		return
	}
	ed.saver.AddEdit(ed.revision, ed.materials.Added())
	ed.remove(e)
	e.state = editApplied
	e.memory.Resize(editBytes) // Its chunks are the world's now.
	o := &e.owner.edits
	if o.unsaved.Len() == 0 {
		ed.saving.PushBack(&o.inSaving, o)
	}
	o.unsaved.PushBack(&e.inQueue, e)
}

// chunkSet is a set whose zero value is empty.
type chunkSet map[Pos]bool

func (s *chunkSet) add(chunks []Pos) {
	if *s == nil {
		*s = chunkSet{}
	}
	for _, chunk := range chunks {
		(*s)[chunk] = true
	}
}

func (s *chunkSet) hasAny(chunks []Pos) bool {
	return len(*s) > 0 && slices.ContainsFunc(chunks, func(chunk Pos) bool { return (*s)[chunk] })
}
