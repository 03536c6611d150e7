package kernel

import (
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/slab"
	"github.com/frametide/frametide/kernel/internal/topic"
	"github.com/frametide/frametide/kernel/internal/variable"
)

// index is a place in one of a world's slabs, or 0 for none.
type index = slab.Index

// extras pools the parts of running tasks that hold pointers, and that most tasks do without.
type extras struct {
	labels  slab.Slab[label]
	details slab.Slab[detail]
}

// label holds what only some roots have.
type label struct {
	name   string
	key    string
	result *sharedResult // made when a ref or a step first names the root
	spawn  *spawn
}

// detail is the state of a task that is more than a plain wait.
type detail struct {
	children []Task
	operands *operands
	// result is how the task will end, where that is known before it does.
	result Completion
	// heldBytes is the task's part of its owner's usage.sizeBytes.
	heldBytes int
	// reservedBytes is what the task has claimed from its owner's Account.
	reservedBytes int

	// Groups and repeats.
	started     uint64 // tasks or rounds
	total       uint64 // rounds, or 0 for no end; of a ref, the id that it names; of a job, its number
	unfinished  int
	results     []Completion
	resultBytes int    // their size in a message
	lastPass    uint64 // the pass that started the latest round
	roundTasks  int    // the size of a round's tree, in a repeat that bursts
	emitWork    int    // what a transaction with a job has paid in advance for its signals

	// Roots.
	treeTasks int
	targets   map[uint64]*sharedResult // of the tree's refs

	variable *variable.Variable
	written  uint64 // which write of the variable was this hold's; of a transaction, the batch that saves it
	watch    *variable.Watch
	call     *call // nil if the call has gone to a driver
	serve    *serve
	listener *topic.Listener[Signal]
	scaled   index // the scope whose scale is held, or 0 for the world's

	starting    bool // a group has tasks left to start
	hasInnerIDs bool
	satisfied   bool // a wait_until's condition has been found to hold
	aborted     bool // the kernel has failed a job, and has yet to tell its driver
	// committed says that a transaction, or a job or a listen of the world's own, has taken effect.
	committed bool
	// interrupted says that a restart or a failing store has cut off a task of the world's own. When it is
	// fired it succeeds if it is committed, and otherwise begins again a second later.
	interrupted bool
	// released says that what the task held outside itself has been let go.
	released bool
}

// labelOf returns a root's label, making it if need be.
func (e *extras) labelOf(n *node.Node) *label {
	if n.Label == 0 {
		n.Label, _ = e.labels.New()
	}
	return e.labels.At(n.Label)
}

// sharedResult returns what the refs to a root share, or nil if none has named it.
func (e *extras) sharedResult(n *node.Node) *sharedResult {
	if n.Label == 0 {
		return nil
	}
	return e.labels.At(n.Label).result
}

func (e *extras) trim() {
	e.labels.Trim()
	e.details.Trim()
}

// heapBytes is the memory of a root's name and key.
func (l *label) heapBytes() int {
	switch {
	case l.key != "":
		return labelBytes + len(l.name) + len(l.key) + mapEntryBytes
	case l.name != "":
		return labelBytes + len(l.name)
	default:
		return 0
	}
}
