package kernel

import (
	"time"

	"github.com/frametide/frametide/kernel/internal/clock"
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/pass"
)

// ownClock returns the scope's clock that measures the task, or nil if one of the world's does.
func (r running) ownClock() *clock.Local {
	if !r.owner.world.scopes.anyDiverged || r.Clock != clock.Scaled || r.kind() == kindAtTime {
		return nil
	}
	if own := &r.owner.world.scopes.at(r.Scope).clock; own.Diverged() {
		return own
	}
	return nil
}

// startDelay makes the task due after d, and no sooner than in the next frame.
func (r running) startDelay(d time.Duration) {
	clocks := &r.world().clocks
	r.Deadline = clocks.Reading(r.Node, r.ownClock()).Add(clocks.Rate().Of(d))
	r.startTimer()
}

// awaitDeadline makes the task due once its clock has reached its deadline, which may be at once.
func (r running) awaitDeadline() {
	if clocks := &r.world().clocks; clocks.Reached(clocks.Present(), r.Node, r.ownClock()) {
		r.makeDue()
	} else {
		r.startTimer()
	}
}

// startTimer makes the task due in the first later frame that has reached its deadline.
func (r running) startTimer() {
	w := r.world()
	r.startTimerIn(w.timers.wheelsFor(r.owner), w.clocks.Present())
}

func (r running) startTimerIn(wheels *clock.Timers, at *clock.Instant) {
	r.world().clocks.StartTimer(wheels, at, r.index, r.Node, r.ownClock(), pass.Note(r.duePass(), r.Serial()))
}

// dueAt reports whether a task whose timer has expired was due in the frame that began at an instant.
func (r running) dueAt(at *clock.Instant) bool {
	return r.StartFrame < at.Frame() && r.world().clocks.Reached(at, r.Node, r.ownClock())
}

// duePass is the pass that ends the task.
func (r running) duePass() pass.ID {
	switch r.kind() {
	case kindNextTurn, kindHeldRound:
		return pass.Yield(r.Timing)
	case kindTimeout:
		return pass.Timeouts
	default:
		return pass.Wait(r.Timing)
	}
}

// makeDue lists the task for the next pass of its kind.
func (r running) makeDue() { r.world().passes.Add(r.duePass(), r.handle()) }

// retimeRoots restarts the timers of a root whose scope has changed speed, and then those of the
// roots after it in the scope. None of them can end meanwhile, since the agenda comes before all
// else of an owner's.
func retimeRoots(root running) {
	if next := root.Next(node.InScope); next != 0 {
		root.owner.task(next).thenMayPause(retimeRoots)
	}
	retime(root)
}

func retime(r running) {
	r.owner.work.charge(1)
	// A timer that a search has yet to find keeps its place in the order.
	if clocks := &r.world().clocks; r.ownClock() != nil && clocks.HasTimer(r.index, r.Node) && !clocks.TimerIsLate(r.index, r.Node) {
		clocks.StopTimer(r.index, r.Node)
		r.awaitDeadline()
	}
	for i := r.Children().First(); i != 0; {
		child := r.owner.task(i)
		retime(child)
		i = child.Next(node.Siblings)
	}
}
