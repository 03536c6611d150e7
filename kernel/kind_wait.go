package kernel

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/frametide/frametide/kernel/internal/clock"
	"github.com/frametide/frametide/kernel/internal/exact"
)

// Delay waits this long, and at least until the next frame.
func Delay(d time.Duration) Task { return Task{kind: kindDelay, number: uint64(d)} }

// DelayFrames waits this many frames. With 0 it may end in the current frame.
func DelayFrames(frames uint64) Task { return Task{kind: kindDelayFrames, number: frames} }

// NextTurn waits for its timing's next yield pass, perhaps in the current frame.
func NextTurn() Task { return Task{kind: kindNextTurn} }

// NextFrame waits for its timing in a later frame.
func NextFrame() Task { return Task{kind: kindNextFrame} }

// AtFrame waits for a frame number, which may be past.
func AtFrame(frame uint64) Task { return Task{kind: kindAtFrame, number: frame} }

// AtTime waits until the world's scaled or unscaled clock reads t.
func AtTime(t time.Duration) Task { return Task{kind: kindAtTime, number: uint64(t)} }

func init() {
	kinds[kindDelay] = behavior{
		name:       "delay",
		check:      func(c *checker, t spec) { c.duration("delay", time.Duration(t.number)) },
		begin:      func(r running, d uint64, _ *operands) { r.startDelay(time.Duration(d)) },
		waitingFor: describeWait,
	}
	kinds[kindDelayFrames] = behavior{
		name:       "delay_frames",
		begin:      func(r running, frames uint64, _ *operands) { awaitFrames(r, frames) },
		waitingFor: describeWait,
	}
	kinds[kindNextTurn] = behavior{
		name:       "next_turn",
		begin:      func(r running, _ uint64, _ *operands) { r.makeDue() },
		waitingFor: describeWait,
	}
	kinds[kindNextFrame] = behavior{
		name:       "next_frame",
		begin:      func(r running, _ uint64, _ *operands) { awaitFrames(r, 1) },
		waitingFor: describeWait,
	}
	kinds[kindAtFrame] = behavior{
		name:       "at_frame",
		begin:      func(r running, frame uint64, _ *operands) { awaitFrame(r, frame) },
		waitingFor: describeWait,
	}
	kinds[kindAtTime] = behavior{name: "at_time", check: checkAtTime, begin: beginAtTime, waitingFor: describeWait}
	kinds[kindTimeout] = behavior{fire: timeOut}
}

func timeOut(timeout running) {
	r, message := timeout.parent(), stockMessages[ReasonTimeout]
	if r.world().config.ExplainTimeouts {
		message += "; it was waiting for " + describeLateness(oldestLeaf(r))
	}
	r.fail(ReasonTimeout, message)
}

func describeLateness(leaf running) string {
	// What a driver says may depend on how far its workers have got, which a manual world's events must not.
	if leaf.kind() == kindJob && leaf.world().config.Manual && delayedBegin(leaf) == "" {
		return "its " + leaf.detail().operands.request.Kind() + " to end"
	}
	return leaf.waitingFor(!leaf.owner.config.InspectOwnOnly)
}

func awaitFrames(r running, frames uint64) {
	now := r.world().clocks.Frame()
	awaitFrame(r, now+min(frames, math.MaxUint64-now))
}

func awaitFrame(r running, frame uint64) {
	r.Clock, r.Deadline = clock.Frames, exact.FromTick(frame)
	r.awaitDeadline()
}

func checkAtTime(c *checker, t spec) {
	c.duration(t.field(), time.Duration(t.number))
	if t.clock == Real {
		c.refuse(ReasonInvalid, t.field(), "cannot use CLOCK_REAL; use CLOCK_SCALED or CLOCK_UNSCALED")
	}
}

func beginAtTime(r running, t uint64, _ *operands) {
	r.Deadline = r.world().clocks.Rate().Of(time.Duration(t))
	r.awaitDeadline()
}

func describeWait(r running) string {
	w, timing := r.world(), Timing(r.Timing)
	waiting := w.clocks.HasTimer(r.index, r.Node)
	var text string
	switch {
	case !waiting:
		text = "the next " + timing.String()
	case r.Clock == clock.Frames:
		text = fmt.Sprint("frame ", r.Deadline.Tick())
	default:
		left := timeOf(w.clocks.Rate(), r.Deadline.Sub(w.clocks.Reading(r.Node, r.ownClock()))).Duration().Round(time.Microsecond)
		text = strconv.FormatFloat(left.Seconds(), 'f', -1, 64) + "s of " + Clock(r.Clock).String() + " time"
	}
	scale := w.clocks.Scale().Value()
	if waiting && r.Clock == clock.Scaled {
		if r.kind() != kindAtTime {
			scale *= w.scopes.at(r.Scope).clock.Scale().Value()
		}
	} else if !timing.fixed() {
		return text
	}
	if scale != 1 {
		text += "; the scale is " + Number(scale).String()
	}
	return text
}
