package kernel

import (
	"math"
	"slices"

	"github.com/frametide/frametide/kernel/internal/clock"
	"github.com/frametide/frametide/kernel/internal/exact"
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/roster"
)

const (
	// fewTasks is the most running tasks that a small owner has. A frame can always afford to look at
	// that many timers of each owner.
	fewTasks = 256
	// foundPerWork is how many timers a frame finds for each unit of its budget before it leaves any owner's
	// to a timerSearch. Ending that many would cost four budgets, so only an overloaded world gets that far.
	foundPerWork = 2
)

// timerSet holds a world's timers. In a world with a budget, a large owner has wheels of its own, so
// that a frame can put off the search of those and still find everybody else's timers.
type timerSet struct {
	shared *clock.Timers
	large  roster.Roster[*Owner] // the owners whose own wheels are in use
}

// ownTimers is an owner's part of its world's timerSet.
type ownTimers struct {
	wheels *clock.Timers // nil until the owner is large
	seat   roster.Seat
}

func (t *ownTimers) shrink() {
	if !t.seat.Taken() {
		t.wheels = nil
	}
}

// wheelsFor returns where an owner's next timer goes.
func (s *timerSet) wheelsFor(o *Owner) *clock.Timers {
	w, own := o.world, &o.timers
	switch {
	case w.budget.PerFrame() == 0 || o.usage.live <= fewTasks || o.member.left:
		return s.shared
	case own.seat.Taken():
		return own.wheels
	case own.wheels == nil:
		own.wheels = w.clocks.NewTimers()
	default:
		w.clocks.Reuse(own.wheels)
	}
	s.large.Add(o, &own.seat)
	return own.wheels
}

// forget stops looking at an owner's own wheels.
func (s *timerSet) forget(o *Owner) { s.large.Remove(&o.timers.seat) }

// collectShared makes due the tasks of the shared wheels whose timers have expired.
func (s *timerSet) collectShared(w *World) {
	expired, _ := w.clocks.ExpireNow(s.shared, math.MaxInt)
	collect(w, expired)
}

// collectLarge does the same for large owners, but puts off the search of one that has more timers to
// look at than the frame has room for, and more than an equal share.
func (s *timerSet) collectLarge(w *World, hasFixedStep bool) {
	owners, room := s.large.All(), foundPerWork*w.budget.PerFrame()
	if len(owners) == 0 {
		return
	}
	if room == 0 {
		room = math.MaxInt
	}
	share := max(room/len(owners), fewTasks)
	var emptied []*Owner
	for _, o := range owners {
		wheels, limit := o.timers.wheels, max(room, share)
		switch {
		case o.work.searching() || w.clocks.Crossed(wheels) > limit:
			o.work.searchLater(hasFixedStep)
		case wheels.Len() == 0:
			emptied = append(emptied, o)
		default:
			expired, handled := w.clocks.ExpireNow(wheels, limit)
			collect(w, expired)
			room -= handled
		}
	}
	for _, o := range emptied {
		s.forget(o)
	}
}

// collect makes due the tasks whose timers have expired, and restarts those that came early. It
// overwrites expired.
func collect(w *World, expired []clock.Expired) {
	unsure := expired[:0]
	for _, e := range expired {
		// A scope may have slowed down since its timer was started.
		if e.Note != 0 && !w.scopes.anyDiverged {
			w.passes.AddNoted(e.Note, e.Value)
		} else {
			unsure = append(unsure, e)
		}
	}
	for some := range slices.Chunk(unsure, node.FetchedTogether) {
		w.nodes.PrefetchExpired(some)
		for _, e := range some {
			if r := w.task(e.Value); r.dueAt(w.clocks.Present()) {
				r.makeDue()
			} else {
				r.startTimer()
			}
		}
	}
}

// idleFrames counts the next frames, up to limit, that have no timer to expire, and no crowded slot of a
// large owner's to move down its wheel. Skipping that work would leave it all to one frame, and make the owner late.
func (s *timerSet) idleFrames(clocks *clock.Set, delta exact.Time, limit uint64) uint64 {
	limit = clocks.IdleFrames(s.shared, delta, limit, math.MaxInt)
	for _, o := range s.large.All() {
		limit = clocks.IdleFrames(o.timers.wheels, delta, limit, fewTasks)
	}
	return limit
}
