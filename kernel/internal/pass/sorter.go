package pass

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/frametide/frametide/kernel/internal/node"
)

// Place is a task's turn in a frame. Its pass is never Jobs, which has no such order.
type Place struct {
	Task node.Handle
	Pass ID
}

// End is after every task of a frame.
var End = Place{Pass: count}

// Compare orders places as a frame reaches them.
func (p Place) Compare(q Place) int {
	if p.Pass != q.Pass {
		return cmp.Compare(p.Pass, q.Pass)
	}
	return cmp.Compare(p.Task.Serial(), q.Task.Serial())
}

// runLength is the most places that are sorted at once.
const runLength = 1024

// Sorter orders any number of places, and no call takes long: it sorts short runs as they fill, and
// merges them as they are taken. Its zero value is empty.
type Sorter struct {
	filling []Place
	runs    runs
	length  int
}

// Len counts the places.
func (s *Sorter) Len() int { return s.length }

// Add adds a place.
func (s *Sorter) Add(p Place) {
	s.filling = append(s.filling, p)
	s.length++
	if len(s.filling) == runLength {
		s.closeRun()
		s.filling = make([]Place, 0, runLength)
	}
}

func (s *Sorter) closeRun() {
	slices.SortFunc(s.filling, Place.Compare)
	heap.Push(&s.runs, s.filling)
	s.filling = nil
}

// TakeBefore removes the earliest place, if there is one before limit.
func (s *Sorter) TakeBefore(limit Place) (first Place, found bool) {
	if len(s.filling) > 0 {
		s.closeRun()
	}
	if s.length == 0 || s.runs[0][0].Compare(limit) >= 0 {
		return Place{}, false
	}
	first, s.runs[0] = s.runs[0][0], s.runs[0][1:]
	s.length--
	if len(s.runs[0]) == 0 {
		heap.Pop(&s.runs)
	} else {
		heap.Fix(&s.runs, 0)
	}
	return first, true
}

// runs is a heap of sorted runs, by their first places.
type runs [][]Place

func (r *runs) Len() int           { return len(*r) }
func (r *runs) Less(i, j int) bool { return (*r)[i][0].Compare((*r)[j][0]) < 0 }
func (r *runs) Swap(i, j int)      { (*r)[i], (*r)[j] = (*r)[j], (*r)[i] }
func (r *runs) Push(run any)       { *r = append(*r, run.([]Place)) }

func (r *runs) Pop() any {
	*r = slices.Delete(*r, len(*r)-1, len(*r))
	return nil
}
