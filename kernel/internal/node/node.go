// Package node pools the records of running tasks, and has the lists, queues and id table that
// refer to them.
package node

import (
	"github.com/frametide/frametide/kernel/internal/exact"
	"github.com/frametide/frametide/kernel/internal/slab"
)

// Index is a place in a slab, or 0 for none.
type Index = slab.Index

// Node is a running task: the pooled promise. It holds no pointer, so the garbage collector never
// scans a slab of nodes. The exported fields are the caller's; the pool keeps the links.
type Node struct {
	// serial counts the pool's nodes. It is both the start order and the version of this place in
	// the slab.
	serial     uint64
	ID         uint64
	StartFrame uint64
	Deadline   exact.Time

	parent   Index
	children List
	links    [chainCount]links
	nextByID Index // the next node in the same bucket of an IDTable
	Scope    Index
	Label    Index
	Detail   Index
	Place    uint32 // among the tasks of its parent

	Kind, Timing, Clock uint8
	Forget, Named       bool
	// Timed is false if the node has no timer. It may stay true after the timer has expired.
	Timed bool
}

// Serial is unique in the pool, and rises in start order.
func (n *Node) Serial() uint64 { return n.serial }

// Parent is the node above n, or 0 if n is a root.
func (n *Node) Parent() Index { return n.parent }

// Children lists the nodes below n, oldest first, along the Siblings chain.
func (n *Node) Children() List { return n.children }

// Handle returns the handle of n, which must be the node at i.
func (n *Node) Handle(i Index) Handle { return Handle{n.serial, i} }

// Handle names a node for as long as it lives, and nothing afterwards.
type Handle struct {
	serial uint64
	index  Index
}

// HandleOf returns the handle of the node at i that has this serial.
func HandleOf(serial uint64, i Index) Handle { return Handle{serial, i} }

// Serial is the node's, or was.
func (h Handle) Serial() uint64 { return h.serial }

// Index is where the node is, or was.
func (h Handle) Index() Index { return h.index }

// Pool holds a world's nodes. Its zero value is empty. Nodes never move.
type Pool struct {
	slab    slab.Slab[Node]
	serial  uint64
	fetched uint64 // gives the loads of a prefetch somewhere to go
}

// New returns a node that is in no list.
func (p *Pool) New() (Index, *Node) {
	i, n := p.slab.New()
	p.serial++
	n.serial = p.serial
	return i, n
}

// LastSerial is that of the latest node.
func (p *Pool) LastSerial() uint64 { return p.serial }

// SetLastSerial makes New count on from a serial, so that a node that was saved gets its own again. No two
// nodes may get the same.
func (p *Pool) SetLastSerial(serial uint64) { p.serial = serial }

// Renumber gives a node the serial that a new one would get. Its old handles name nothing from then on.
func (p *Pool) Renumber(n *Node) {
	p.serial++
	n.serial = p.serial
}

// NewChild adds a node after the other children of above, the node at parent. It inherits the
// scope, timing and clock.
func (p *Pool) NewChild(parent Index, above *Node) (Index, *Node) {
	i, n := p.New()
	n.parent, n.Scope, n.Timing, n.Clock = parent, above.Scope, above.Timing, above.Clock
	p.Append(&above.children, i, n, Siblings)
	return i, n
}

// Detach takes n, the node at i, out of its parent's children.
func (p *Pool) Detach(i Index, n *Node) { p.Remove(&p.At(n.parent).children, i, n, Siblings) }

// Free returns a node that is in no list to the pool.
func (p *Pool) Free(i Index) { p.slab.Free(i) }

// At returns the live node at i.
func (p *Pool) At(i Index) *Node { return p.slab.At(i) }

// Find returns the node that h names, or nil if that node has been freed.
func (p *Pool) Find(h Handle) *Node {
	if n := p.slab.Peek(h.index); n != nil && n.serial == h.serial {
		return n
	}
	return nil
}

// End is above the index of every node.
func (p *Pool) End() Index { return p.slab.End() }

// Peek returns the node at any index below End, or nil if that place is free.
func (p *Pool) Peek(i Index) *Node {
	if n := p.slab.Peek(i); n != nil && n.serial != 0 {
		return n
	}
	return nil
}

// Root returns the root of the tree that holds i.
func (p *Pool) Root(i Index) Index {
	for p.At(i).parent != 0 {
		i = p.At(i).parent
	}
	return i
}

// Live is how many nodes are in use.
func (p *Pool) Live() int { return p.slab.Live() }

// Pooled is how many nodes wait to be used again.
func (p *Pool) Pooled() int { return p.slab.Pooled() }

// Trim gives back the memory that was not needed since the last Trim.
func (p *Pool) Trim() { p.slab.Trim() }
