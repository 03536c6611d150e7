package kernel

import (
	"github.com/frametide/frametide/kernel/internal/exact"
	"github.com/frametide/frametide/kernel/internal/slab"
	"github.com/frametide/frametide/kernel/internal/wheel"
)

// index is a place in one of a world's slabs, or 0 for none.
type index = slab.Index

// node is a running task: the pooled promise. It holds no pointer, so the
// garbage collector never looks inside a slab of them.
type node struct {
	// serial counts the world's starts. It is both the start order and the version
	// of this place in the slab.
	serial     uint64
	id         uint64
	startFrame uint64
	deadline   exact.Time

	parent     index
	firstChild index
	siblings   links // the parent's children or, for a root, the owner's roots
	inScope    links // the roots of its scope
	nextByID   index // the chain of its bucket in the owner's rootTable
	scope      index
	label      index
	detail     index
	timer      wheel.Timer
	place      uint32 // among the tasks of its parent

	kind   kind
	timing Timing
	clock  Clock
	forget bool
}

func (n *node) reportsProgress() bool { return n.id != 0 || n.parent == 0 && !n.forget }

// label holds what only some roots have.
type label struct {
	name   string
	key    string
	result *sharedResult // made when a ref or a step first names the root
}

// detail is the state of a task that is more than a plain wait.
type detail struct {
	children []Task
	operands *operands
	// result is how the task will end, where that is known before it does.
	result Completion

	// Groups and repeats.
	started  uint64 // tasks or rounds
	total    uint64 // rounds, or 0 for no end; of a ref, the id that it names
	running  int
	starting bool
	results  []Completion
	lastPass uint64 // the pass that started the latest round

	// Roots.
	treeTasks int
	innerIDs  bool
	targets   map[uint64]*sharedResult // of the tree's refs

	variable *variable
	written  uint64 // which write of the variable was this hold's
	holds    bool   // a wait_until's condition has been found to hold
	scale    *scale
	watch    *watch
	// reservedBytes is what a job has claimed from its owner's Account.
	reservedBytes int
	// released says that what the task held outside itself has been let go.
	released bool
}

// handle names a node for as long as it lives, and nothing afterwards.
type handle struct {
	serial uint64
	index  index
}

func (w *World) node(i index) *node { return w.nodes.At(i) }

func (w *World) handle(i index) handle { return handle{w.node(i).serial, i} }

// find returns the node that h names, or nil if that has ended.
func (w *World) find(h handle) *node {
	if n := w.nodes.Peek(h.index); n != nil && n.serial == h.serial {
		return n
	}
	return nil
}

func (w *World) detail(n *node) *detail { return w.details.At(n.detail) }

func (w *World) ownerOf(n *node) *Owner { return w.scopes.At(n.scope).owner }

func (w *World) rootOf(i index) index {
	for w.node(i).parent != 0 {
		i = w.node(i).parent
	}
	return i
}

func (w *World) nameOf(n *node) string {
	switch {
	case n.parent != 0:
		return w.detail(w.node(n.parent)).children[n.place].name
	case n.label != 0:
		return w.labels.At(n.label).name
	default:
		return ""
	}
}

func (w *World) labelOf(n *node) *label {
	if n.label == 0 {
		n.label, _ = w.labels.New()
	}
	return w.labels.At(n.label)
}

func (w *World) newNode(k kind, scope index) (index, *node) {
	i, n := w.nodes.New()
	w.serial++
	n.serial, n.startFrame, n.kind, n.scope = w.serial, w.frame, k, scope
	return i, n
}

// newChild adds a node after the other children of a parent.
func (w *World) newChild(k kind, parent index) (index, *node) {
	p := w.node(parent)
	i, n := w.newNode(k, p.scope)
	n.parent, n.timing, n.clock = parent, p.timing, p.clock
	w.pushBack(&p.firstChild, i, bySibling)
	return i, n
}

// links chains nodes into a list. The last has no next, and the first has the
// last as its prev, so that one index stands for a whole list.
type links struct{ prev, next index }

// chain picks one of the two lists that a node can be in.
type chain bool

const (
	bySibling chain = false
	byScope   chain = true
)

func (w *World) links(i index, c chain) *links {
	if c == byScope {
		return &w.nodes.At(i).inScope
	}
	return &w.nodes.At(i).siblings
}

func (w *World) pushBack(first *index, i index, c chain) {
	if *first == 0 {
		*first = i
		*w.links(i, c) = links{prev: i}
		return
	}
	head := w.links(*first, c)
	*w.links(i, c) = links{prev: head.prev}
	w.links(head.prev, c).next = i
	head.prev = i
}

func (w *World) unlink(first *index, i index, c chain) {
	own := *w.links(i, c)
	if *first == i {
		*first = own.next
	} else {
		w.links(own.prev, c).next = own.next
	}
	switch {
	case own.next != 0:
		w.links(own.next, c).prev = own.prev
	case *first != 0:
		w.links(*first, c).prev = own.prev
	}
}
