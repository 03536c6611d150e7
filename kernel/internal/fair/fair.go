// Package fair admits the entries of several sources to a bounded number of slots, so that no source
// can keep the others out.
package fair

import "container/heap"

// Queue holds entries from Add to Remove: first waiting, and then admitted to a slot.
//
// The next to be admitted is the oldest entry of the sources that have the fewest slots. A source gets
// a slot only while more are free than it has. So one source takes at most half, two take a third
// each, and a newcomer finds room unless there are about as many sources as slots.
type Queue[V any] struct {
	free    int
	sources map[uint64]*source[V]
	waiting sourceHeap[V]
	added   uint64
}

// Entry is a value's place in a Queue. Its user keeps it, at a fixed address.
type Entry[V any] struct {
	value    V
	source   *source[V]
	order    uint64
	admitted bool
	// older and newer link the source's entries that wait.
	older, newer *Entry[V]
}

// Admitted reports whether the entry has been given a slot.
func (e *Entry[V]) Admitted() bool { return e.admitted }

type source[V any] struct {
	id             uint64
	slots          int
	oldest, newest *Entry[V]
	place          int // in the heap, while any entry waits
}

// New returns a queue with this many slots.
func New[V any](slots int) Queue[V] {
	return Queue[V]{free: slots, sources: map[uint64]*source[V]{}}
}

// CanAdmit reports whether there is a slot for an entry that waits.
func (q *Queue[V]) CanAdmit() bool { return len(q.waiting) > 0 && q.waiting[0].slots < q.free }

// Add makes an entry wait.
func (q *Queue[V]) Add(e *Entry[V], sourceID uint64, value V) {
	s := q.sources[sourceID]
	if s == nil {
		s = &source[V]{id: sourceID}
		q.sources[sourceID] = s
	}
	q.added++
	*e = Entry[V]{value: value, source: s, order: q.added, older: s.newest}
	s.newest = e
	if e.older != nil {
		e.older.newer = e
		return
	}
	s.oldest = e
	heap.Push(&q.waiting, s)
}

// Admit gives the next entry a slot, and returns its value. CanAdmit must hold.
func (q *Queue[V]) Admit() V {
	e := q.waiting[0].oldest
	e.admitted = true
	e.source.slots++
	q.free--
	q.unlink(e)
	return e.value
}

// Remove takes out an entry, whether it waits or has a slot.
func (q *Queue[V]) Remove(e *Entry[V]) {
	s := e.source
	if e.admitted {
		s.slots--
		q.free++
		if s.oldest != nil {
			heap.Fix(&q.waiting, s.place)
		}
	} else {
		q.unlink(e)
	}
	if s.slots == 0 && s.oldest == nil {
		delete(q.sources, s.id)
	}
}

// unlink ends an entry's wait.
func (q *Queue[V]) unlink(e *Entry[V]) {
	s := e.source
	if e.older != nil {
		e.older.newer = e.newer
	} else {
		s.oldest = e.newer
	}
	if e.newer != nil {
		e.newer.older = e.older
	} else {
		s.newest = e.older
	}
	e.older, e.newer = nil, nil
	if s.oldest == nil {
		heap.Remove(&q.waiting, s.place)
	} else {
		heap.Fix(&q.waiting, s.place)
	}
}

// sourceHeap has the sources with entries that wait, the next to be served first.
type sourceHeap[V any] []*source[V]

func (h *sourceHeap[V]) Len() int { return len(*h) }

func (h *sourceHeap[V]) Less(i, j int) bool {
	a, b := (*h)[i], (*h)[j]
	return a.slots < b.slots || a.slots == b.slots && a.oldest.order < b.oldest.order
}

func (h *sourceHeap[V]) Swap(i, j int) {
	s := *h
	s[i], s[j] = s[j], s[i]
	s[i].place, s[j].place = i, j
}

func (h *sourceHeap[V]) Push(added any) {
	s := added.(*source[V])
	s.place = len(*h)
	*h = append(*h, s)
}

func (h *sourceHeap[V]) Pop() any {
	last := len(*h) - 1
	s := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return s
}
