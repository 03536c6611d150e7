package chunks

import (
	"cmp"
	"container/heap"
	"math/bits"

	"github.com/frametide/frametide/kernel/chunks/internal/schedule"
)

// pass is one sweep over the backlog, which puts every edit that need not wait in a batch.
//
// It merges the owners' edits in start order, so that those of one chunk can share a batch. In a
// real-time world an owner falls behind the others as it uses the budget, so that a long backlog
// of one owner's does not hold up another's dig.
type pass struct {
	editor *editor
	budget *schedule.Budget
	// largest is the size of the edits that may join a batch.
	largest editSize
	cursors cursors
	formed  []*batch
	// shared is the batch that all owners' small edits join in a manual world, where nobody's
	// edit can end before the frame does.
	shared *batch
}

// cursor is how far a pass has got with one owner's edits.
type cursor struct {
	next *edit // nil once the pass has done with the owner
	// round grows with the steps that the owner has used.
	steps, round int
	// skipped counts the edits that must wait, and full says which sizes have no allowance left.
	skipped int
	full    [len(allowanceBytes)]bool
	// small is the batch that the owner's small edits join.
	small *batch
}

const (
	// mostSkipped is how many waiting edits of its owner's a later one can overtake.
	mostSkipped = 1024
	// Comparing testsPerStep footprints costs a step, and an edit does testsPerTry at a time.
	testsPerStep, testsPerTry = 32, 4096
)

// formBatches runs a pass, and returns how many chunks the largest of its batches has.
func (ed *editor) formBatches(budget *schedule.Budget, largest editSize) (mostChunks int) {
	p := pass{editor: ed, budget: budget, largest: largest}
	for o := range ed.owners.All() {
		o.cursor = cursor{next: o.waiting.Front()}
		p.cursors = append(p.cursors, &o.cursor)
	}
	heap.Init(&p.cursors)
	for len(p.cursors) > 0 && budget.Spend(1) {
		p.advance(p.cursors[0])
	}
	for _, c := range p.cursors {
		*c = cursor{}
	}
	for _, b := range p.formed {
		ed.batches.launch(b, ed.tracker, ed.cache)
		mostChunks = max(mostChunks, b.chunks)
	}
	return mostChunks
}

// advance tries the next edit of the first cursor.
func (p *pass) advance(c *cursor) {
	e := c.next
	after := e.inQueue.Next()
	if p.try(c, e) {
		c.next = after
		if !e.ended && e.state != editBuilding {
			c.skipped++
		}
	}
	if c.next == nil || c.skipped == mostSkipped {
		heap.Pop(&p.cursors)
		*c = cursor{}
		return
	}
	p.charge(c, 0)
	heap.Fix(&p.cursors, 0)
}

// charge counts the steps that a try took, beyond the first.
func (p *pass) charge(c *cursor, steps int) {
	p.budget.Spend(steps)
	if !p.editor.tracker.Manual() {
		c.steps += max(steps, 1)
		c.round = max(c.round, bits.Len(uint(c.steps)))
	}
}

// try takes an edit as far as it can go. It reports false if the pass should come back to it.
func (p *pass) try(c *cursor, e *edit) (tried bool) {
	ed := p.editor
	if problem := cmp.Or(e.memory.Abandoned(), ed.unsavable()); problem != nil {
		e.refuse(problem)
		return true
	}
	if e.scene != nil {
		ed.scenes.prepare(e)
		if e.state != editListed || e.ended {
			return true
		}
	} else if e.state == editQueued && c.full[e.size] {
		return true
	}
	blocker, tests, decided := e.backlog.Blocker(testsPerTry)
	if tests >= testsPerStep {
		p.charge(c, tests/testsPerStep)
	}
	if !decided {
		return false
	}
	if blocker != nil {
		// If the pass has yet to try the blocker, this edit comes after that.
		other := &blocker.owner.edits.cursor
		untried := other.next != nil && other.next.sequence <= blocker.sequence
		if untried {
			c.round = max(c.round, other.round)
		}
		return !untried
	}
	if e.state == editQueued {
		if !e.reserve() {
			c.full[e.size] = !e.ended
			return true
		}
		e.startListing()
	}
	if e.state == editListing {
		e.finishListing()
	}
	if e.state == editListed && !e.ended && e.size <= p.largest {
		p.join(c, e)
	}
	return true
}

// join puts an edit in a batch, unless another batch has locked one of its chunks.
func (p *pass) join(c *cursor, e *edit) {
	ed := p.editor
	if e.batch != nil && e.batch.locking() && !e.batch.open {
		return
	}
	p.charge(c, len(e.change.Chunks())+e.pairs/testsPerStep)
	small := &c.small
	if ed.tracker.Manual() {
		small = &p.shared
	}
	b, blocked := ed.batches.lockerOf(e.change.Chunks())
	switch {
	case blocked || b != nil && !b.takes(e):
		e.batch = b
		return
	case b == nil && *small != nil && (*small).takes(e):
		b = *small
	case b == nil:
		b = newBatch(e)
		p.formed = append(p.formed, b)
		if e.size == smallEdit {
			*small = b
		}
	}
	ed.leaveBacklog(e)
	e.state = editBuilding
	e.owner.edits.building++
	ed.batches.add(b, e, ed.cache)
}

// cursors implements heap.Interface.
type cursors []*cursor

func (cs cursors) Len() int { return len(cs) }

func (cs cursors) Less(i, j int) bool {
	a, b := cs[i], cs[j]
	return a.round < b.round || a.round == b.round && a.next.sequence < b.next.sequence
}

func (cs cursors) Swap(i, j int) { cs[i], cs[j] = cs[j], cs[i] }

func (cs *cursors) Push(c any) { *cs = append(*cs, c.(*cursor)) }

func (cs *cursors) Pop() any {
	c := (*cs)[len(*cs)-1]
	*cs = (*cs)[:len(*cs)-1]
	return c
}
