package variable

import (
	"slices"

	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/spare"
)

// Waiters are the tasks that wait for a variable's next change.
type Waiters struct {
	shared  node.Queue
	batches []Batch
}

// Batch is the waiters of one owner that has very many tasks. They are listed apart so that waking
// them can be left to that owner's budget.
type Batch struct {
	Owner any
	Tasks *node.FIFO
}

// Add lists a task among those of all small owners.
func (w *Waiters) Add(nodes *node.Pool, task node.Handle) { nodes.Enqueue(&w.shared, task) }

// BatchOf returns an owner's batch. Before it makes a new batch, it drops those that are stale.
func (w *Waiters) BatchOf(owner any, stale func(Batch) bool) *node.FIFO {
	for _, batch := range w.batches {
		if batch.Owner == owner {
			return batch.Tasks
		}
	}
	tasks := new(node.FIFO)
	w.batches = append(slices.DeleteFunc(w.batches, stale), Batch{owner, tasks})
	return tasks
}

// All returns the waiters, some of which may have ended.
func (w *Waiters) All() (shared node.Queue, batches []Batch) { return w.shared, w.batches }

// Clear forgets the waiters.
func (w *Waiters) Clear() { w.shared, w.batches = spare.Slice(w.shared[:0]), nil }

func (w *Waiters) shrink(nodes *node.Pool) {
	nodes.Shrink(&w.shared)
	for _, batch := range w.batches {
		batch.Tasks.Compact(nodes)
	}
}
