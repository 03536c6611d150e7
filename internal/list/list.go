// Package list is a doubly linked list whose nodes are embedded in their values, so that adding
// and removing allocate nothing.
package list

import "iter"

// Node is a value's place in one List. Its zero value is in none.
type Node[T any] struct {
	prev, next *Node[T]
	value      *T
}

// Listed reports whether the node is in a list.
func (n *Node[T]) Listed() bool { return n.value != nil }

// Next returns the value after the node's, or nil.
func (n *Node[T]) Next() *T { return n.next.get() }

// Prev returns the value before the node's, or nil.
func (n *Node[T]) Prev() *T { return n.prev.get() }

func (n *Node[T]) get() *T {
	if n == nil {
		return nil
	}
	return n.value
}

// List is a list of values. Its zero value is empty.
type List[T any] struct {
	front, back *Node[T]
	count       int
}

// Len is the number of values.
func (l *List[T]) Len() int { return l.count }

// Front returns the first value, or nil.
func (l *List[T]) Front() *T { return l.front.get() }

// PushBack adds a value, with a node of its own that is in no list, at the back.
func (l *List[T]) PushBack(n *Node[T], value *T) { l.link(n, Node[T]{l.back, nil, value}) }

// PushFront is PushBack at the front.
func (l *List[T]) PushFront(n *Node[T], value *T) { l.link(n, Node[T]{nil, l.front, value}) }

func (l *List[T]) link(n *Node[T], as Node[T]) {
	*n = as
	l.setNeighbours(n, n, n)
	l.count++
}

// Remove takes a node out of l. It does nothing if the node is in no list.
func (l *List[T]) Remove(n *Node[T]) {
	if n.Listed() {
		l.setNeighbours(n, n.next, n.prev)
		*n = Node[T]{}
		l.count--
	}
}

func (l *List[T]) setNeighbours(n, afterPrev, beforeNext *Node[T]) {
	if n.prev != nil {
		n.prev.next = afterPrev
	} else {
		l.front = afterPrev
	}
	if n.next != nil {
		n.next.prev = beforeNext
	} else {
		l.back = beforeNext
	}
}

// All yields the values in order. The one that it has just yielded may be removed.
func (l *List[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for n := l.front; n != nil; {
			value := n.value
			n = n.next
			if !yield(value) {
				return
			}
		}
	}
}
