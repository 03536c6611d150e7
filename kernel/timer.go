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
	clocks, own := &r.world().clocks, r.ownClock()
	r.Deadline = clocks.Reading(r.Node, own).Add(clocks.Rate().Of(d))
	clocks.StartTimer(r.index, r.Node, own)
}

// awaitDeadline makes the task due once its clock has reached its deadline, which may be at once.
func (r running) awaitDeadline() {
	clocks, own := &r.world().clocks, r.ownClock()
	if clocks.Reached(r.Node, own) {
		r.makeDue()
	} else {
		clocks.StartTimer(r.index, r.Node, own)
	}
}

// makeDue lists the task for the next pass of its kind.
func (r running) makeDue() {
	id := pass.Wait(r.Timing)
	switch r.kind() {
	case kindNextTurn, kindHeldRound:
		id = pass.Yield(r.Timing)
	case kindTimeout:
		id = pass.Timeouts
	default:
	}
	r.world().passes.Add(id, r.handle())
}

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
	if r.Timer != 0 && r.ownClock() != nil {
		r.world().clocks.StopTimer(r.Node)
		r.awaitDeadline()
	}
	for i := r.Children().First(); i != 0; {
		child := r.owner.task(i)
		retime(child)
		i = child.Next(node.Siblings)
	}
}
