// Package backlog keeps the tasks that came due while their owner was paused, and says when a
// request that arrived among them may go.
package backlog

import "github.com/frametide/frametide/kernel/internal/node"

// Backlog is one owner's overdue tasks, oldest first. Its zero value is empty.
type Backlog struct {
	tasks node.FIFO
	taken uint64 // how many have ever been popped
	// A group is tasks that are due, but are yet to be found and pushed. groupEnds has the position
	// after each closed group that is not counted in groupsTaken.
	groupsOpened, groupsTaken uint64
	groupEnds                 []uint64
	// heldIn is a frame in which the owner finishes its current cascade but starts no backlog, so
	// that a waiting request can be admitted.
	heldIn uint64
}

// Len is how many tasks wait.
func (b *Backlog) Len() int { return b.tasks.Len() }

// Push adds a task at the end.
func (b *Backlog) Push(task node.Handle) { b.tasks.Push(task) }

// Oldest returns some of the oldest tasks of a backlog that is not empty, up to limit.
func (b *Backlog) Oldest(limit int) node.Queue { return b.tasks.Oldest(limit) }

// Pop takes the oldest task of a backlog that is not empty.
func (b *Backlog) Pop() node.Handle {
	b.taken++
	b.countTakenGroups()
	return b.tasks.Pop()
}

// Clear forgets the tasks, and gives back their memory.
func (b *Backlog) Clear() { b.tasks, b.groupEnds, b.groupsTaken = node.FIFO{}, nil, b.groupsOpened }

// OpenGroup makes End count some tasks that will be pushed later.
func (b *Backlog) OpenGroup() { b.groupsOpened++ }

// CloseGroup says that the tasks of the oldest open group have been pushed.
func (b *Backlog) CloseGroup() {
	b.groupEnds = append(b.groupEnds, b.End().tasks)
	b.countTakenGroups()
}

func (b *Backlog) countTakenGroups() {
	for len(b.groupEnds) > 0 && b.groupEnds[0] <= b.taken {
		b.groupEnds = b.groupEnds[1:]
		b.groupsTaken++
	}
}

// Position is a place in a Backlog.
type Position struct{ tasks, groups uint64 }

// End returns the position after the newest task, and after the open groups.
func (b *Backlog) End() Position { return Position{b.taken + uint64(b.tasks.Len()), b.groupsOpened} }

// Reached reports whether every task before a position has been popped.
func (b *Backlog) Reached(p Position) bool { return b.taken >= p.tasks && b.groupsTaken >= p.groups }

// HoldIn asks that nothing be popped in a frame.
func (b *Backlog) HoldIn(frame uint64) { b.heldIn = frame }

// HeldIn reports whether the last HoldIn named this frame.
func (b *Backlog) HeldIn(frame uint64) bool { return b.heldIn == frame }
