// Package fifo is a queue that allocates only to grow.
package fifo

// Queue is first in, first out. Its zero value is empty.
type Queue[T any] struct {
	ring  []T // its length is a power of two
	first int
	count int
}

// Len is the number of elements.
func (q *Queue[T]) Len() int { return q.count }

// At returns the element that has i before it.
func (q *Queue[T]) At(i int) *T { return &q.ring[(q.first+i)&(len(q.ring)-1)] }

// Push adds an element at the back.
func (q *Queue[T]) Push(element T) {
	if q.count == len(q.ring) {
		ring := make([]T, max(2*q.count, 4))
		copy(ring[copy(ring, q.ring[q.first:]):], q.ring[:q.first])
		q.ring, q.first = ring, 0
	}
	*q.At(q.count) = element
	q.count++
}

// Pop removes the front element of a queue that is not empty.
func (q *Queue[T]) Pop() T {
	var element T
	element, *q.At(0) = *q.At(0), element
	q.first = (q.first + 1) & (len(q.ring) - 1)
	q.count--
	return element
}

// MoveTo moves every element to the back of another queue.
func (q *Queue[T]) MoveTo(other *Queue[T]) {
	if other.count == 0 {
		*q, *other = *other, *q
	}
	for q.count > 0 {
		other.Push(q.Pop())
	}
}

// DeleteFunc removes the elements for which remove reports true, and gives back spare memory.
func (q *Queue[T]) DeleteFunc(remove func(T) bool) {
	var kept Queue[T]
	for i := range q.count {
		if element := *q.At(i); !remove(element) {
			kept.Push(element)
		}
	}
	*q = kept
}
