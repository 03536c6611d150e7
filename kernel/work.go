package kernel

import (
	"unsafe"

	"github.com/frametide/frametide/kernel/internal/backlog"
	"github.com/frametide/frametide/kernel/internal/budget"
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/roster"
	"github.com/frametide/frametide/kernel/internal/spare"
)

// Work is counted in the units of package budget. Checking, starting, firing or removing one task
// costs one unit, and so does a continuation.
const (
	jobWork   = 16
	writeWork = 3 // of a variable, besides a unit for each watched prefix that it has

	// The bytes that one unit pays for.
	bytesPerWork         = 32
	reportedBytesPerWork = 4 // a report's bytes are dearer: each is formatted
	comparedBytesPerWork = 2048
)

// continuation is one step of a cascade, to be done later. It has either resume or run.
type continuation struct {
	// resume is called with task, unless task has ended by then.
	resume func(running)
	// run is called whatever has become of task.
	run   func(*Owner, continuation)
	task  node.Handle
	pause pauseRule

	// The arguments of run.
	value  Value
	spared node.Handle // the root that a cancel is part of
	state  any         // a pointer, so that setting it allocates nothing
}

// pausing says whether work stops when its owner is paused.
type pausing bool

const (
	untilPaused  pausing = false
	evenIfPaused pausing = true
)

// workQueue is what an owner has yet to do, and decides when the owner may do it.
//
// One task's end can cause another's, a million deep. So whatever an end causes beyond its own
// tree's depth is pushed on the agenda, a stack, and done from there. A continuation's
// pauseRule says whether the owner can be paused before it. Tasks that come due meanwhile wait in
// the backlog, and the agenda always comes first.
//
// An agenda holds only its own owner's work: refs, ids and keys are an owner's own, writes and signals
// make other tasks due later, and calls go through the world's handoffs.
type workQueue struct {
	owner  *Owner
	meter  budget.Meter
	agenda []continuation
	// deferred joins the agenda when the owner next catches up, so that it never comes between two
	// actions of a root.
	deferred []continuation
	backlog  backlog.Backlog
	// search is nil unless due timers are yet to be found. All that it has comes after the backlog.
	search *timerSearch
	// pass is the number of the pass in which the agenda began. A pause does not change it, or a loop
	// that never waits could keep the agenda from ever being done.
	pass   uint64
	paused bool
	// seat is taken, among the world's owners that are behind, while a pause has put work off.
	seat roster.Seat
}

func (q *workQueue) charge(units int)      { q.meter.Charge(units) }
func (q *workQueue) push(c continuation)   { q.agenda = append(q.agenda, c) }
func (q *workQueue) joinPass(pass uint64)  { q.pass = pass }
func (q *workQueue) setPaused(paused bool) { q.paused = paused }
func (q *workQueue) behind() bool          { return q.seat.Taken() }
func (q *workQueue) searching() bool       { return q.search != nil }
func (q *workQueue) halted() bool          { return q.paused || q.meter.OverShare() }
func (q *workQueue) ticket() Ticket        { return Ticket{q.backlog.End()} }
func (q *workQueue) shrink()               { q.agenda = spare.Slice(q.agenda) }

func (q *workQueue) waitingFor() string {
	switch {
	case q.owner.isWorld && q.owner.world.journal.failing():
		return "the disk, since saving has failed"
	case q.paused:
		return "paused"
	case q.meter.OverShare():
		return "over its share of the frame budget"
	case q.behind():
		return "catching up"
	default:
		return ""
	}
}

// pushForNextFrame adds a continuation from outside the owner's own cascade.
func (q *workQueue) pushForNextFrame(c continuation) {
	c.pause = mayPause
	q.deferred = append(q.deferred, c)
	q.fallBehind()
}

// resume goes on with an agenda that a pause may have interrupted.
func (q *workQueue) resume(mode pausing) {
	q.agenda, q.deferred = append(q.agenda, q.deferred...), nil
	if mode == evenIfPaused || !q.halted() {
		q.run(mode)
	}
}

func (q *workQueue) hasAgenda() bool { return len(q.agenda)+len(q.deferred) > 0 }

// postpone keeps a task that came due while the owner was not ready.
func (q *workQueue) postpone(task node.Handle) {
	if q.searching() {
		q.search.postpone(task, q.owner.world.phase.place)
	} else {
		q.backlog.Push(task)
	}
	q.fallBehind()
}

// searchLater puts off finding the owner's timers that are due in this frame.
func (q *workQueue) searchLater(hasFixedStep bool) {
	if q.search == nil {
		q.search = new(timerSearch)
	}
	q.search.addFrame(&q.owner.world.clocks, hasFixedStep)
	q.backlog.OpenGroup()
	q.fallBehind()
}

// searchSome does a slice of the search for due timers, and reports whether there was any to do.
func (q *workQueue) searchSome() bool {
	if q.search == nil {
		return false
	}
	worked := q.search.step(q.owner)
	if len(q.search.frames) == 0 {
		q.search = nil
	}
	return worked
}

func (q *workQueue) fallBehind() { q.owner.world.owners.behind.Add(q.owner, &q.seat) }

// abandon forgets all work.
func (q *workQueue) abandon() {
	q.agenda, q.deferred, q.search = nil, nil, nil
	q.caughtUp()
}

func (q *workQueue) caughtUp() {
	q.backlog.Clear()
	q.owner.world.owners.behind.Remove(&q.seat)
}

// run does the agenda, and then what that has handed to other tasks.
func (q *workQueue) run(mode pausing) {
	if len(q.agenda) > 0 {
		q.runAgenda(mode)
	}
	if w := q.owner.world; len(w.handoffs.tasks) > 0 {
		w.handoffs.run(w)
	}
}

func (q *workQueue) runAgenda(mode pausing) {
	o := q.owner
	var extra overtime
	for len(q.agenda) > 0 {
		if mode == untilPaused && q.halted() && extra.over(q) {
			q.fallBehind()
			return
		}
		top := &q.agenda[len(q.agenda)-1]
		q.agenda = q.agenda[:len(q.agenda)-1]
		q.charge(1)
		if top.run != nil {
			c := *top
			*top = continuation{} // Its arguments must not outlive it.
			c.run(o, c)
		} else if n := o.world.nodes.Find(top.task); n != nil {
			top.resume(running{o, top.task.Index(), n})
		}
	}
}

// catchUp does what a pause put off, in order.
func (q *workQueue) catchUp(mode pausing) {
	w := q.owner.world
	w.passes.BeginExtra()
	q.resume(mode)
	held := mode == untilPaused && q.backlog.HeldIn(w.clocks.Frame())
	// The search and the backlog take turns, so that neither starves. The search reports nothing, so
	// Pause does not stop it.
	for {
		fired := !held && q.fireSome(mode)
		searched := q.searchSome()
		if !fired && !searched || mode == untilPaused && q.meter.OverShare() {
			break
		}
	}
	if !held && !q.hasAgenda() && q.backlog.Len() == 0 && !q.searching() {
		q.caughtUp()
	}
}

// firedPerTurn is how many tasks of the backlog cost about as much as a slice of the search.
const firedPerTurn = min(budget.LeastShare/2, node.FetchedTogether)

// fireSome fires the next few tasks of the backlog, and reports whether it took any.
func (q *workQueue) fireSome(mode pausing) bool {
	w, taken := q.owner.world, 0
	for ; taken < firedPerTurn && q.backlog.Len() > 0 && (mode == evenIfPaused || !q.halted()); taken++ {
		if taken == 0 && q.backlog.Len() > firedPerTurn {
			w.nodes.PrefetchEnds(q.backlog.Oldest(firedPerTurn), w.scopes.idTable)
		}
		h := q.backlog.Pop()
		if n := w.nodes.Find(h); n != nil {
			running{q.owner, h.Index(), n}.fire()
			q.run(mode)
		}
	}
	return taken > 0
}

// makeWayFor does what it can of the agenda, and reports whether the request with this ticket may
// be submitted now.
func (q *workQueue) makeWayFor(ticket Ticket) bool {
	w := q.owner.world
	hadAgenda := q.hasAgenda()
	if q.behind() && !q.halted() {
		w.phase.enter()
		q.resume(untilPaused)
		w.phase.exit()
	}
	reached := q.backlog.Reached(ticket.backlog)
	if w.tape != nil { // A recording has this answer in place of the ticket, whose form may change.
		reached = !askFlag(w.tape, askTicket, func() bool { return !reached })
	}
	if reached && !q.hasAgenda() && !q.halted() {
		return true
	}
	if reached && hadAgenda {
		// Otherwise later work could leave a cascade half done after every frame.
		q.backlog.HoldIn(w.clocks.Frame() + 1)
	}
	return false
}

// heldBytes is the memory of the work that waits.
func (q *workQueue) heldBytes() int {
	size := (len(q.agenda)+len(q.deferred))*int(unsafe.Sizeof(continuation{})) + q.backlog.Len()*int(unsafe.Sizeof(node.Handle{}))
	if q.searching() {
		size += q.search.heldBytes()
	}
	return size
}
