package kernel

import "slices"

// Work is counted in units of about 100 ns: checking, starting, firing or removing one task,
// or one chore. Counting instead of timing means that a slow moment of the machine pauses
// nobody, and that a test can say exactly who is paused.
//
// A budget covers one period, of which there are two to a frame: the frame itself, and the gap
// after it, in which tasks are submitted.

const (
	// leastShare is what an owner may do in a period however many others are busy.
	leastShare = 64
	// gapBudgets is how many budgets a gap has, so that the largest tree starts in one.
	gapBudgets = 2

	jobWork          = 16
	writeWork        = 3 // of a variable, besides a unit for each length of watched prefix
	bytesPerWork     = 32
	reportedBytesPer = 4 // a report's bytes are dearer: each is formatted
)

// ledger is a world's account of the current period.
type ledger struct {
	perFrame int // 0 for no budget
	period   uint64
	budget   int
	spent    int
	// active counts the owners that have worked, and activeBefore those of the last frame and
	// of the last gap, most of which will again.
	active       int
	activeBefore [2]int
}

// SetFrameBudget bounds the work of each frame, in units of about 100 ns, and allows
// twice as much between two frames. Once a budget is spent, owners that have had more than an
// equal share are paused until the next. 0, the default, is no bound. A manual world has none.
func (w *World) SetFrameBudget(units int) {
	if !w.config.Manual {
		w.ledger.perFrame = max(units, 0)
		w.ledger.setBudget()
	}
}

// nextPeriod moves on by some periods. Odd ones are frames.
func (l *ledger) nextPeriod(periods uint64) {
	l.activeBefore[l.period%2] = l.active
	l.period += periods
	l.spent, l.active = 0, 0
	l.setBudget()
}

func (l *ledger) setBudget() {
	if l.budget = l.perFrame; l.period%2 == 0 {
		l.budget *= gapBudgets
	}
}

func (o *Owner) charge(units int) {
	l := &o.world.ledger
	if o.period != l.period {
		o.spent, o.period = o.debt(), l.period
		l.active++
	}
	o.spent += units
	l.spent += units
}

// debt is what the owner overran earlier budgets by. Some work cannot be split, and paying for
// it afterwards keeps an owner from doing it in every frame.
func (o *Owner) debt() int {
	l := &o.world.ledger
	const forgottenAfter = 1 << 10
	if periods := l.period - o.period; periods < forgottenAfter && l.perFrame > 0 {
		return max(o.spent-int(periods+1)*l.perFrame, 0)
	}
	return 0
}

// overShare reports whether the owner has done all that it may in this period.
func (o *Owner) overShare() bool {
	l := &o.world.ledger
	switch {
	case l.budget == 0:
		return false
	case o.period != l.period:
		return o.debt() >= l.budget
	case l.spent < l.budget:
		return o.spent >= l.budget
	}
	return o.spent >= max(l.budget/max(l.active, l.activeBefore[l.period%2], 1), leastShare)
}

func (o *Owner) halted() bool { return o.paused || o.overShare() }

// Pause puts off the owner's work, even in the middle of a cascade, while other
// owners go on. Nothing is lost: after Resume the work is done in order, at the
// start of the next frame. Submit does it too, paused or not.
func (o *Owner) Pause() { o.paused = true }

// Resume ends a Pause.
func (o *Owner) Resume() { o.paused = false }

// Ready reports whether the owner is not paused, by Pause or for overload, and has no work
// that was put off.
func (o *Owner) Ready() bool { return !o.behind && !o.halted() }

// WaitingFor says why the owner's work is put off, or is "" if the owner is [Owner.Ready].
func (o *Owner) WaitingFor() string {
	switch {
	case o.paused:
		return "paused"
	case o.overShare():
		return "over its share of the frame budget"
	case o.behind:
		return "catching up"
	default:
		return ""
	}
}

// Ticket is a request's place in line behind an owner's work that was put off.
type Ticket struct{ backlog uint64 }

// Ticket returns the place of a request that arrives now.
func (o *Owner) Ticket() Ticket { return Ticket{o.caughtUp + uint64(o.backlog.length)} }

// TrySubmit is Submit for an owner that must not hold up others. It does nothing, and reports
// false, while the owner is paused or has work to do from before the ticket. So even an owner
// that can never catch up gets to cancel.
func (o *Owner) TrySubmit(task Task, ticket Ticket) bool {
	hadAgenda := len(o.agenda) > 0
	if o.behind && !o.halted() {
		o.world.enter()
		o.work(false)
		o.world.leave()
	}
	if !o.left && (len(o.agenda) > 0 || o.caughtUp < ticket.backlog || o.halted()) {
		if hadAgenda && o.caughtUp >= ticket.backlog {
			o.awaitedIn = o.world.frame + 1
		}
		return false
	}
	o.submit(&task)
	return true
}

func (o *Owner) fallBehind() {
	if !o.behind {
		o.behind = true
		o.world.behind = append(o.world.behind, o)
	}
}

// catchUp does what a pause put off, in order.
func (o *Owner) catchUp(evenIfPaused bool) {
	w := o.world
	w.pass++
	o.work(evenIfPaused)
	if o.awaitedIn == w.frame && !evenIfPaused {
		return
	}
	for o.backlog.length > 0 && (evenIfPaused || !o.halted()) {
		h := o.backlog.pop()
		o.caughtUp++
		if n := w.find(h); n != nil {
			o.fire(h.index, n)
			o.work(evenIfPaused)
		}
	}
	if len(o.agenda) == 0 && o.backlog.length == 0 {
		o.behind, o.backlog = false, line{}
		w.behind = slices.DeleteFunc(w.behind, func(other *Owner) bool { return other == o })
	}
}

func (w *World) catchUpOwners() {
	// The first in line gets a whole budget and the others a share, so they take turns at that.
	owners := slices.Clone(w.behind)
	for i := range owners {
		owners[(i+int(w.frame%uint64(len(owners))))%len(owners)].catchUp(false)
	}
}

// Load is what a world holds and how it copes, for metrics. It costs a step for each owner.
type Load struct {
	LiveTasks, PooledTasks int
	// PausedOwners counts those that are paused, or have work that a pause put off.
	PausedOwners int
}

// Load returns the world's load.
func (w *World) Load() Load {
	load := Load{PooledTasks: w.nodes.Pooled()}
	for _, o := range w.owners {
		load.LiveTasks += o.live
		if !o.Ready() {
			load.PausedOwners++
		}
	}
	return load
}

// Tasks counts the tasks of all unfinished trees, started or not, as Limits.OwnerTasks does.
func (w *World) Tasks() int { return w.reserved }
