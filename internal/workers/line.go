package workers

import "time"

// The queues in a line are served one after another. When many have a long piece of work, equal
// shares would finish all of them last, and hold the memory of all until then.
const (
	// firstTurn is how long a queue that joins the line may stay ahead of those that came after it.
	firstTurn = 200 * time.Millisecond
	// laterTurn is what it gets each time after that, so that endless work delays a newcomer little.
	laterTurn = 5 * time.Millisecond
	// keptFor is how long an idle queue keeps its place. It covers a frame of the slowest world, whose
	// work comes a frame's worth at a time.
	keptFor = 2 * time.Second
)

// turn is a queue's state in the line.
type turn struct {
	left time.Duration
	// keptUntil is when the queue, if it is idle, loses its place.
	keptUntil time.Duration
}

// NewQueueInLine makes a queue at the top of the tree that waits in line. The whole line gets as much
// time as all the queues of NewQueue together. If a job panics, the worker calls onPanic and goes on.
func (p *Pool) NewQueueInLine(onPanic func(error)) *Queue {
	return &Queue{pool: p, parent: &p.line, onPanic: onPanic, turn: new(turn)}
}

// NewQueueInLineFor makes a child of q that waits in line with its siblings, which must all be made this way.
func (q *Queue) NewQueueInLineFor(payer Payer) *Queue {
	return &Queue{pool: q.pool, parent: q, onPanic: q.onPanic, payer: payer, turn: new(turn)}
}

// updateTurn charges a queue in line for some time, and reports whether that has sent it to the back.
func (q *Queue) updateTurn(took time.Duration, ready bool) (moved bool) {
	t := q.turn
	t.left -= took
	switch wasReady := q.position > 0; {
	case wasReady && !ready:
		t.keptUntil = q.pool.config.Now() + keptFor
	case !wasReady && ready && q.pool.config.Now() >= t.keptUntil:
		t.left, moved = firstTurn, true
	}
	if t.left <= 0 {
		t.left, moved = laterTurn, true
	}
	if moved {
		q.parent.arrivals++
		q.arrival = q.parent.arrivals
	}
	return moved
}
