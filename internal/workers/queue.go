package workers

import (
	"container/heap"
	"time"

	"github.com/frametide/frametide/internal/list"
)

// Payer is told of the time that its jobs take.
type Payer interface{ Spend(took time.Duration) }

// Queue has either jobs, which start in order, or child queues, which share its time equally or wait in line.
// The pool's lock guards it.
type Queue struct {
	pool    *Pool
	parent  *Queue
	onPanic func(error)
	payer   Payer
	// limit, unless it is 0, bounds running: the jobs under the queue that have a worker.
	limit, running int

	tickets list.List[Ticket]
	// ready has the children that could use a worker, the next to have one first.
	ready readyQueues
	// fairTime is about the used of the busy children.
	fairTime time.Duration
	arrivals uint64

	// used is the queue's time, on the scale of its parent's fairTime. arrival breaks ties.
	used    time.Duration
	arrival uint64
	// position is one more than its index in its parent's ready, or 0.
	position int
	// turn is nil unless the queue is in a line. There used stays 0, so arrival decides.
	turn *turn
}

// headStart is how far ahead of its busy siblings a queue that was idle begins. It is all that
// being idle earns, however long that was.
const headStart = 2 * sliceTime

// NewQueue makes a queue at the top of the tree, under which at most limit jobs run at once, or
// any number if that is 0. If one of them panics, the worker calls onPanic and goes on.
func (p *Pool) NewQueue(limit int, onPanic func(error)) *Queue {
	return &Queue{pool: p, parent: &p.equals, limit: limit, onPanic: onPanic, used: -headStart}
}

// NewQueue makes a child of q, with q's payer.
func (q *Queue) NewQueue() *Queue { return q.NewQueueFor(q.payer) }

// NewQueueFor makes a child of q whose jobs are charged to a payer.
func (q *Queue) NewQueueFor(payer Payer) *Queue {
	return &Queue{pool: q.pool, parent: q, onPanic: q.onPanic, payer: payer, used: -headStart}
}

// SetLimit lets at most limit jobs under a new queue run at once. Call it before adding any.
func (q *Queue) SetLimit(limit int) { q.limit = limit }

func (q *Queue) canRun() bool {
	return q.tickets.Len()+len(q.ready) > 0 && (q.limit == 0 || q.running < q.limit)
}

// next returns the ticket that should run next, of a queue that can run.
func (q *Queue) next() *Ticket {
	for q.tickets.Len() == 0 {
		q = q.ready[0]
	}
	return q.tickets.Front()
}

// catchUp is called when q gets a worker. No busy sibling of it, or of an ancestor, has used less.
func (q *Queue) catchUp() {
	for ; q.parent != nil; q = q.parent {
		q.parent.fairTime = max(q.parent.fairTime, q.used)
	}
}

// retire is called when a job of q's has ended. A queue that is left idle takes its time with it, so
// that is shared out here. Otherwise a stream of newcomers could keep the busy queues waiting for good.
func (q *Queue) retire(took time.Duration) {
	for ; q.parent != nil && q.position == 0 && q.running == 0; q = q.parent {
		q.parent.fairTime += took / time.Duration(len(q.parent.ready)+1)
	}
}

// update records jobs that started or stopped under q, and their time. It then puts q and its
// ancestors in their right places among their siblings.
func (q *Queue) update(started int, took time.Duration) {
	for ; q.parent != nil; q = q.parent {
		parent := q.parent
		q.running += started
		ready := q.canRun()
		var moved bool
		if q.turn != nil {
			moved = q.updateTurn(took, ready)
		} else {
			moved = q.updateShare(took, ready)
		}
		switch {
		case ready && q.position == 0:
			heap.Push(&parent.ready, q)
		case !ready && q.position > 0:
			heap.Remove(&parent.ready, q.position-1)
		case ready && moved:
			heap.Fix(&parent.ready, q.position-1)
		}
	}
	q.running += started
}

// updateShare charges a queue for some time, and reports whether that may have changed its place.
func (q *Queue) updateShare(took time.Duration, ready bool) (moved bool) {
	q.used += took
	if ready && q.position == 0 {
		q.parent.arrivals++
		q.used, q.arrival = max(q.used, q.parent.fairTime-headStart), q.parent.arrivals
	}
	return took > 0
}

// readyQueues implements heap.Interface.
type readyQueues []*Queue

func (r readyQueues) Len() int { return len(r) }

func (r readyQueues) Less(i, j int) bool {
	return r[i].used < r[j].used || r[i].used == r[j].used && r[i].arrival < r[j].arrival
}

func (r readyQueues) Swap(i, j int) {
	r[i], r[j] = r[j], r[i]
	r[i].position, r[j].position = i+1, j+1
}

func (r *readyQueues) Push(queue any) {
	q := queue.(*Queue)
	*r = append(*r, q)
	q.position = len(*r)
}

func (r *readyQueues) Pop() any {
	last := len(*r) - 1
	q := (*r)[last]
	(*r)[last], q.position = nil, 0
	*r = (*r)[:last]
	return q
}
