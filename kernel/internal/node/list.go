package node

// Chain picks one of the two lists that a node can be in at once.
type Chain uint8

const (
	// Siblings links a parent's children, or an owner's roots.
	Siblings Chain = iota
	// InScope links the roots of one scope.
	InScope

	chainCount
)

// links are a node's neighbours. The last node has no next, and the first has the last as its
// prev, so that one index stands for a whole list.
type links struct{ prev, next Index }

// List is a doubly linked list of nodes along one Chain. Its zero value is empty.
type List struct{ first Index }

// First returns the oldest node, or 0.
func (l List) First() Index { return l.first }

// Last returns the newest node of a list, or 0.
func (p *Pool) Last(l List, c Chain) Index {
	if l.first == 0 {
		return 0
	}
	return p.At(l.first).links[c].prev
}

// Next returns the node after n, or 0.
func (n *Node) Next(c Chain) Index { return n.links[c].next }

// Prev returns the node before n. Before the first node comes the last.
func (n *Node) Prev(c Chain) Index { return n.links[c].prev }

// Append adds n, the node at i, at the end of a list.
func (p *Pool) Append(l *List, i Index, n *Node, c Chain) {
	own := &n.links[c]
	if l.first == 0 {
		l.first, *own = i, links{prev: i}
		return
	}
	head := &p.At(l.first).links[c]
	*own = links{prev: head.prev}
	p.At(head.prev).links[c].next = i
	head.prev = i
}

// Remove takes n, the node at i, out of the list that holds it.
func (p *Pool) Remove(l *List, i Index, n *Node, c Chain) {
	own := n.links[c]
	if l.first == i {
		l.first = own.next
	} else {
		p.At(own.prev).links[c].next = own.next
	}
	switch {
	case own.next != 0:
		p.At(own.next).links[c].prev = own.prev
	case l.first != 0:
		p.At(l.first).links[c].prev = own.prev
	}
}
