// Package pass keeps what is due in each pass of a frame, and hands it out in start order.
package pass

import (
	"slices"

	"github.com/frametide/frametide/kernel/internal/node"
)

// timingCount covers the kernel's timings, which count from 1.
const timingCount = 17

// ID names one of a frame's passes.
type ID uint8

// The passes that belong to no timing.
const (
	// Jobs ends what drivers have ended. It alone keeps the order of Add.
	Jobs ID = 2*timingCount + iota
	Timeouts
	Watches

	count
)

// Yield is the first pass of a timing.
func Yield(timing uint8) ID { return ID(2 * timing) }

// Wait is the second pass of a timing.
func Wait(timing uint8) ID { return ID(2*timing + 1) }

// Queues holds what waits for each pass.
type Queues struct {
	nodes  *node.Pool
	due    [count]node.Queue
	posted [timingCount][]func()
	polled [timingCount][]func() bool
	// used has a bit for each timing that may have something to do.
	used   uint32
	number uint64

	// Buffers, so that a pass allocates nothing.
	running, sorting node.Queue
}

// New returns empty queues for the nodes of a pool.
func New(nodes *node.Pool) Queues { return Queues{nodes: nodes} }

// Add makes a task due in the next run of a pass.
func (q *Queues) Add(id ID, task node.Handle) {
	q.used |= 1 << (id / 2 % 32)
	q.nodes.Enqueue(&q.due[id], task)
}

// Empty reports whether no task is due in a pass.
func (q *Queues) Empty(id ID) bool { return len(q.due[id]) == 0 }

// Idle reports whether a timing has neither tasks nor functions.
func (q *Queues) Idle(timing uint8) bool { return q.used&(1<<(timing%32)) == 0 || q.settle(timing) }

// AllIdle reports whether every timing is known to be idle.
func (q *Queues) AllIdle() bool { return q.used&(1<<timingCount-1) == 0 }

// settle clears a timing's bit if the timing has nothing to do, and reports whether it did.
func (q *Queues) settle(timing uint8) bool {
	idle := len(q.due[Yield(timing)])+len(q.due[Wait(timing)])+len(q.posted[timing])+len(q.polled[timing]) == 0
	if idle {
		q.used &^= 1 << timing
	}
	return idle
}

// Filter removes from a pass the tasks for which drop returns true. drop must not call Add.
func (q *Queues) Filter(id ID, drop func(node.Handle) bool) {
	// slices.DeleteFunc would make the caller's closure escape to the heap.
	kept := q.due[id][:0]
	for _, task := range q.due[id] {
		if !drop(task) {
			kept = append(kept, task)
		}
	}
	q.due[id] = kept
}

// Begin starts a pass, and returns its tasks. They are valid until the next Begin. Tasks that are
// added meanwhile wait for the next run.
func (q *Queues) Begin(id ID) node.Queue {
	due := q.due[id]
	if id != Jobs {
		due, q.sorting = node.SortByStart(due, q.sorting)
	}
	q.number++
	q.running, q.due[id] = due, q.running[:0]
	return due
}

// BeginExtra counts work outside the queues as a pass, such as the start of a submitted root.
func (q *Queues) BeginExtra() { q.number++ }

// Number identifies the latest pass that began.
func (q *Queues) Number() uint64 { return q.number }

// Shrink gives back the memory of a peak. No pass may be running.
func (q *Queues) Shrink() {
	q.running, q.sorting = nil, nil
	for id := range q.due {
		q.nodes.Shrink(&q.due[id])
	}
}

// Post adds a function that RunPosted calls once.
func (q *Queues) Post(timing uint8, f func()) {
	q.used |= 1 << timing
	q.posted[timing] = append(q.posted[timing], f)
}

// Posted counts a timing's posted functions.
func (q *Queues) Posted(timing uint8) int { return len(q.posted[timing]) }

// RunPosted calls and removes the oldest n of a timing's posted functions.
func (q *Queues) RunPosted(timing uint8, n int) {
	for i := range n {
		q.posted[timing][i]()
	}
	q.posted[timing] = slices.Delete(q.posted[timing], 0, n)
}

// Poll adds a function that RunPolled calls until it returns false.
func (q *Queues) Poll(timing uint8, f func() bool) {
	q.used |= 1 << timing
	q.polled[timing] = append(q.polled[timing], f)
}

// Polled counts a timing's polled functions.
func (q *Queues) Polled(timing uint8) int { return len(q.polled[timing]) }

// RunPolled calls the oldest n of a timing's polled functions, and removes those that are done.
func (q *Queues) RunPolled(timing uint8, n int) {
	kept := 0
	for i := range n {
		f := q.polled[timing][i]
		again := f()
		if again {
			q.polled[timing][kept] = f
			kept++
		}
	}
	q.polled[timing] = slices.Delete(q.polled[timing], kept, n)
}
