package kernel

import (
	"github.com/frametide/frametide/kernel/internal/exact"
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/pass"
)

// Post calls f once, at the end of the timing's next yield pass. Like a function
// given to Poll, f may submit tasks.
func (w *World) Post(timing Timing, f func()) {
	if w.tape != nil {
		f = w.tapedPost(timing, f)
	}
	w.passes.Post(timing.inFrame(), f)
}

// Poll calls f at the end of each of the timing's wait passes, until it returns
// false. While anything is polled, no frame is idle.
func (w *World) Poll(timing Timing, f func() (again bool)) {
	if w.tape != nil {
		f = w.tapedPoll(timing, f)
	}
	w.passes.Poll(timing.inFrame(), f)
}

// RunFrame runs one frame whose delta is this many periods: 1, unless the caller
// has fallen behind its grid of wall time.
func (w *World) RunFrame(periods uint64) {
	if w.tape.Records() {
		defer w.record(callRunFrame, periods).End()
	}
	w.phase.mustBeAtRest()
	w.runFrame(exact.Period.Times(max(periods, 1)))
}

func (w *World) runFrame(delta exact.Time) {
	if w.tape != nil {
		w.endTapedFrame()
	}
	w.phase.enter()
	w.trace.beginFrame()
	w.budget.Advance(1)
	w.scopes.applyScales(&w.clocks)
	fixedSteps := w.clocks.Advance(delta, 1)
	w.timers.collectShared(w)
	w.phase.timing = TimeUpdate
	w.owners.catchUp(w.clocks.Frame())
	w.timers.collectLarge(w, fixedSteps > 0)
	w.phase.place = pass.Place{}

	w.runTimings(TimeUpdate, LastInitialization)
	w.phase.timing, w.phase.place = EarlyUpdate, pass.Place{Pass: pass.Yield(uint8(EarlyUpdate))}
	w.trace.beginPart("drivers")
	w.drivers.pump()
	w.handoffs.runAfterDrivers(w)
	w.runPass(pass.Jobs)
	w.trace.endPart("drivers")
	w.runTimings(EarlyUpdate, LastEarlyUpdate)
	for ; fixedSteps > 0 && !fixedTimingsIdle(&w.passes); fixedSteps-- {
		w.runTimings(FixedUpdate, LastFixedUpdate)
	}
	w.runTimings(PreUpdate, LastPostLateUpdate)

	w.phase.timing = LastPostLateUpdate
	w.runClosingPass("timeouts", pass.Timeouts)
	w.runClosingPass("watches", pass.Watches)
	w.phase.timing, w.phase.place = BetweenFrames, pass.End
	w.journal.capture()
	w.owners.freeDropped()
	w.budget.Advance(1)
	w.trimIfDue()
	w.trace.endFrame()
	w.phase.exit()
}

func fixedTimingsIdle(passes *pass.Queues) bool {
	return passes.Idle(uint8(FixedUpdate)) && passes.Idle(uint8(LastFixedUpdate))
}

func (w *World) runTimings(first, last Timing) {
	for timing := first; timing <= last && !w.passes.AllIdle(); timing++ {
		if !w.passes.Idle(uint8(timing)) {
			w.phase.timing = timing
			w.trace.beginPart(timingNames[timing])
			w.runTiming(uint8(timing))
			w.trace.endPart(timingNames[timing])
		}
	}
}

// runTiming runs a timing's two passes. Functions added during a pass wait for its next run.
func (w *World) runTiming(timing uint8) {
	posted := w.passes.Posted(timing)
	w.runPass(pass.Yield(timing))
	if posted > 0 {
		w.phase.exit()
		w.passes.RunPosted(timing, posted)
		w.phase.enter()
	}

	polled := w.passes.Polled(timing)
	if !w.variables.Empty() {
		testConditions(w, pass.Wait(timing))
	}
	w.runPass(pass.Wait(timing))
	if polled > 0 {
		w.phase.exit()
		w.passes.RunPolled(timing, polled)
		w.phase.enter()
	}
}

func (w *World) runClosingPass(part string, id pass.ID) {
	if !w.passes.Empty(id) {
		w.trace.beginPart(part)
		w.runPass(id)
		w.trace.endPart(part)
	}
}

// runPass fires the tasks that are due in a pass. Those of a paused owner go to its backlog.
func (w *World) runPass(id pass.ID) {
	if w.passes.Empty(id) {
		return
	}
	due, firing := w.passes.Begin(id), true
	for place, h := range due {
		if place%node.FetchedTogether == 0 && len(due) > node.FetchedTogether {
			if next := due[place:min(place+node.FetchedTogether, len(due))]; firing {
				w.nodes.PrefetchEnds(next, w.scopes.idTable)
			} else {
				w.nodes.PrefetchQueue(next) // Postponing a task reads only its node.
			}
		}
		if id != pass.Jobs {
			w.phase.place = pass.Place{Task: h, Pass: id}
		}
		if n := w.nodes.Find(h); n != nil {
			firing = w.fireOrPostpone(h, n)
		}
	}
}

// fireOrPostpone acts on a task that is due, and reports whether its owner was ready.
func (w *World) fireOrPostpone(h node.Handle, n *node.Node) (ready bool) {
	o := w.scopes.ownerOf(n)
	ready = o.Ready()
	switch {
	case o.member.left:
	case ready:
		running{o, h.Index(), n}.fire()
		o.work.run(untilPaused)
	default:
		o.work.postpone(h)
	}
	return ready
}

// IdleFrames returns how many of the next frames, up to limit, are certain to do
// nothing unless the world is called meanwhile. A pacer can sleep through them.
func (w *World) IdleFrames(limit uint64) uint64 { return w.idleFrames(exact.Period, limit) }

func (w *World) idleFrames(delta exact.Time, limit uint64) uint64 {
	if w.drivers.busy || w.scopes.anyRescaled() || w.owners.needFrame() || w.journal.needsFrame() || len(w.handoffs.tasks) > 0 ||
		!w.passes.Empty(pass.Jobs) || !w.passes.Empty(pass.Timeouts) || !w.passes.Empty(pass.Watches) {
		return 0
	}
	for timing := TimeUpdate; timing < timingCount; timing++ {
		if !w.passes.Idle(uint8(timing)) && !timing.fixed() {
			return 0
		}
	}
	next := w.clocks.Frame() + 1
	limit = min(limit, max(w.drivers.neededFrame, next)-next)
	if !fixedTimingsIdle(&w.passes) {
		limit = w.clocks.FramesBeforeFixedStep(delta, limit)
	}
	return w.timers.idleFrames(&w.clocks, delta, limit)
}

// SkipFrames passes frames of one period each at no cost. It must not be given
// more than IdleFrames last returned, or what was due in them is late.
func (w *World) SkipFrames(frames uint64) {
	if w.tape.Records() {
		defer w.record(callSkipFrames, frames).End()
	}
	w.phase.mustBeAtRest()
	w.skipFrames(exact.Period, frames)
}

func (w *World) skipFrames(delta exact.Time, frames uint64) {
	if w.tape != nil && frames > 0 {
		w.endTapedFrame()
	}
	w.budget.Advance(2 * frames)
	w.scopes.applyScales(&w.clocks)
	if w.replay != nil && frames > 0 {
		frames = w.replay.pauseInSkip(delta, frames)
	}
	w.clocks.Advance(delta, frames)
	w.journal.capture()
	w.trimIfDue()
}
