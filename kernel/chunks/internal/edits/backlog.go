package edits

import (
	"github.com/frametide/frametide/internal/list"
)

// Backlog is the edits that wait to be built, in start order. It tells which must wait for an
// earlier one from their footprints alone, so that an edit which waits costs only its request.
type Backlog[T any] struct{ entries list.List[Entry[T]] }

// Entry is an edit's place in a Backlog.
type Entry[T any] struct {
	// Footprint may shrink while the edit waits, if it has no Fills.
	Footprint Footprint

	edit *T
	node list.Node[Entry[T]]
	// next is the latest of the earlier entries that may be in the way. In an entry that has been
	// removed it is the one that came before, so that others' searches can go on from there.
	next                *Entry[T]
	searching, overlaps bool
}

// Len is the number of edits.
func (b *Backlog[T]) Len() int { return b.entries.Len() }

// Add puts an edit, whose entry has its Footprint, after all others.
func (b *Backlog[T]) Add(e *Entry[T], edit *T) {
	e.edit = edit
	b.entries.PushBack(&e.node, e)
}

// Remove takes an edit out, if it is in the backlog.
func (b *Backlog[T]) Remove(e *Entry[T]) {
	if e.node.Listed() {
		e.next, e.Footprint = e.node.Prev(), Footprint{}
		b.entries.Remove(&e.node)
	}
}

// Blocker searches for an earlier edit that may share a chunk with e's, going on from where the
// last search stopped. It returns how many boxes it compared, and gives up after about mostTests.
func (e *Entry[T]) Blocker(mostTests int) (blocker *T, tests int, decided bool) {
	if !e.searching {
		e.searching, e.next = true, e.node.Prev()
	}
	for e.next != nil {
		earlier := e.next
		switch {
		case tests >= mostTests:
			return nil, tests, false
		case !earlier.node.Listed():
			e.next, e.overlaps = earlier.next, false
			tests++
			continue
		case e.overlaps && e.Footprint.Fills != nil && earlier.Footprint.Fills != nil:
			return earlier.edit, tests, true
		}
		var cost int
		e.overlaps, cost = e.Footprint.Overlaps(&earlier.Footprint)
		tests += cost
		if e.overlaps {
			return earlier.edit, tests, true
		}
		e.next = earlier.node.Prev()
	}
	return nil, tests, true
}
