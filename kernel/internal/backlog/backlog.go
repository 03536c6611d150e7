// Package backlog keeps the tasks that came due while their owner was paused, and says when a
// request that arrived among them may go.
package backlog

import "github.com/frametide/frametide/kernel/internal/node"

// Backlog is one owner's overdue tasks, oldest first. Its zero value is empty.
type Backlog struct {
	tasks node.FIFO
	taken uint64 // how many have ever been popped
	// heldIn is a frame in which the owner finishes its current cascade but starts no backlog, so
	// that a waiting request can be admitted.
	heldIn uint64
}

// Len is how many tasks wait.
func (b *Backlog) Len() int { return b.tasks.Len() }

// Push adds a task at the end.
func (b *Backlog) Push(task node.Handle) { b.tasks.Push(task) }

// Pop takes the oldest task of a backlog that is not empty.
func (b *Backlog) Pop() node.Handle {
	b.taken++
	return b.tasks.Pop()
}

// Clear forgets the tasks, and gives back their memory.
func (b *Backlog) Clear() { b.tasks = node.FIFO{} }

// End returns the position after the newest task.
func (b *Backlog) End() uint64 { return b.taken + uint64(b.tasks.Len()) }

// Reached reports whether every task before a position has been popped.
func (b *Backlog) Reached(position uint64) bool { return b.taken >= position }

// HoldIn asks that nothing be popped in a frame.
func (b *Backlog) HoldIn(frame uint64) { b.heldIn = frame }

// HeldIn reports whether the last HoldIn named this frame.
func (b *Backlog) HeldIn(frame uint64) bool { return b.heldIn == frame }
