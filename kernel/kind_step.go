package kernel

import (
	"cmp"
	"fmt"
	"time"

	"github.com/frametide/frametide/kernel/internal/clock"
	"github.com/frametide/frametide/kernel/internal/exact"
)

// Step runs frames of a manual world before Submit returns. Like the other
// steps, it must be a root.
func Step(frames uint64, options ...StepOption) Task { return step(kindStepFrames, frames, options) }

// StepFor runs as many frames as an unscaled Delay of this length takes.
func StepFor(d time.Duration, options ...StepOption) Task {
	return step(kindStepFor, uint64(d), options)
}

// StepUntil runs frames until the owner's root with this id has ended.
func StepUntil(id uint64, options ...StepOption) Task { return step(kindStepUntil, id, options) }

// StepOption changes how a step runs.
type StepOption func(*operands)

// Delta makes each frame of a step last d instead of one period, to stage a
// stall.
func Delta(d time.Duration) StepOption {
	return func(o *operands) { o.duration, o.present = d, true }
}

// MaxFrames fails a StepUntil with ReasonLimit after this many frames, instead of
// after 216,000.
func MaxFrames(frames uint64) StepOption {
	return func(o *operands) { o.maxFrames = frames }
}

func step(k kind, length uint64, options []StepOption) Task {
	t := Task{kind: k, number: length, operands: &operands{}}
	for _, option := range options {
		option(t.operands)
	}
	return t
}

func init() {
	// A step has no begin, since it never gets a node: see runStep.
	for k := kindStepFrames; k <= kindStepUntilDone; k++ {
		kinds[k] = behavior{name: "step", check: checkStep, frees: true}
	}
}

const (
	defaultMaxFrames = 216_000
	// maxAgeYears keeps every clock far from overflow, at a scale of 100 in a scope
	// with a scale of 100.
	maxAgeYears = 100_000
)

// stepFrames returns the length of a step's frames, and the most that it runs.
func stepFrames(w *World, k kind, number uint64, args *operands) (delta exact.Time, frames uint64) {
	rate, limits := w.clocks.Rate(), &w.config.Limits
	delta = exact.Period
	if args.present {
		delta = rate.Of(min(args.duration, limits.StepDelta))
	}
	switch k {
	case kindStepFor:
		return delta, max(rate.Of(max(time.Duration(number)-clock.Tolerance, 0)).Steps(delta), 1)
	case kindStepUntil, kindStepUntilDone:
		return delta, cmp.Or(args.maxFrames, min(defaultMaxFrames, uint64(limits.StepFrames)))
	default:
		return delta, number
	}
}

func checkStep(c *checker, t spec) {
	args := t.args
	if t.hasTimeout {
		c.refuse(ReasonInvalid, "timeout", "a step cannot have one; use step.max_frames")
	}
	if args.present && args.duration <= 0 {
		c.refuse(ReasonInvalid, "step.delta", fmt.Sprint("is ", args.duration, "; it must be more than 0s"))
		return
	}
	if args.duration > c.limits.StepDelta {
		c.refuse(ReasonLimit, "step.delta", overLimit("is too long", c.limits.StepDelta, "max-step-delta-seconds"))
	}
	if c.owner.config.DenyTimeControl {
		c.refuse(ReasonDenied, "step", "this owner may not step this world")
	}
	checkLockstep(c, t)
	field := "step.frames"
	switch t.kind {
	case kindStepFor:
		field = "step.duration"
		c.duration(field, time.Duration(t.number))
	case kindStepUntil:
		field = "step.max_frames"
		checkTarget(c, "step.until", t.number)
	case kindStepUntilDone:
		field = "step.max_frames"
	default:
	}
	if _, frames := stepFrames(c.owner.world, t.kind, t.number, args); frames > uint64(c.limits.StepFrames) {
		c.refuse(ReasonLimit, field, overLimit("is too many frames", c.limits.StepFrames, "max-step-frames"))
	}
}

// runStep runs a step that has passed its check. It has no node: its owner submits nothing meanwhile
// that could name it.
func runStep(o *Owner, t *Task) {
	w := o.world
	until := o.checker.tree.targets[t.number]
	o.checker.tree.targets = nil
	delta, frames := stepFrames(w, t.kind, t.number, t.operands)
	result, refused := refuseStep(w, delta.Times(frames))
	if !refused {
		o.step = *t
		if holder := o.roots.withKey(t.key); holder != 0 {
			w.phase.enter()
			o.task(holder).cancel(ReasonReplaced)
			o.work.run(evenIfPaused)
			w.phase.exit()
		}
		done, problem := runFrames(o, delta, frames, until, t.operands.lockstep)
		if o.member.left {
			return
		}
		o.step, result = Task{}, success(Value{})
		switch {
		case problem != nil:
			result = problem.completion("")
		case t.kind == kindStepUntilDone && !done:
			result = failure(ReasonLimit, fmt.Sprintf("step.max_frames: %s is not done after %d frames", quote(t.operands.lockstep.UntilDone), frames))
		case until != nil && !until.ended:
			result = failure(ReasonLimit, fmt.Sprintf("step.max_frames: root %d has not ended after %d frames; it waits for %s",
				t.number, frames, oldestLeaf(o.task(o.roots.withID(t.number))).waitingFor(!o.config.InspectOwnOnly)))
		}
	}
	w.phase.enter()
	o.reportUnstarted(t, result)
	w.phase.exit()
}

func refuseStep(w *World, length exact.Time) (result Completion, refused bool) {
	switch {
	case !w.config.Manual:
		return failure(ReasonWrongState, "step: this world runs in real time; create one with manual set"), true
	case w.phase.timing != BetweenFrames:
		return failure(ReasonWrongState, "step: a frame is running"), true
	case w.phase.inRounds:
		return failure(ReasonWrongState, "step: a participant of a lockstep world cannot step it; use a session that takes no turns"), true
	case w.clocks.Rate().Of(year).Times(maxAgeYears).Before(w.clocks.Now(clock.Unscaled).Add(length)):
		return failure(ReasonLimit, fmt.Sprint("step: the world would be more than ", maxAgeYears, " years old")), true
	}
	return Completion{}, false
}

// runFrames runs frames, and stops early if the owner leaves, if until ends, or if the rounds of a
// lockstep world say that the step is done. Until and lockstep may be nil.
func runFrames(o *Owner, delta exact.Time, frames uint64, until *sharedResult, lockstep *Lockstep) (done bool, problem *Problem) {
	w := o.world
	w.phase.stepping = true
	defer func() { w.phase.stepping = false }()

	done, problem = playRounds(o, lockstep)
	over := func() bool { return done || o.member.left || until != nil && until.ended }
	for left := frames; left > 0 && !over(); {
		if idle := w.idleFrames(delta, left); idle > 0 {
			w.skipFrames(delta, idle)
			left -= idle
			continue
		}
		w.runFrame(delta)
		left--
		if left > 0 && !over() && w.config.BetweenFrames != nil {
			w.config.BetweenFrames()
		}
		done, problem = playRounds(o, lockstep)
	}
	return done, problem
}

func oldestLeaf(r running) running {
	for child := firstTask(r.owner, r.Children().First()); child != 0; child = firstTask(r.owner, r.Children().First()) {
		r = r.owner.task(child)
	}
	return r
}
