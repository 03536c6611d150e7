package kernel

import (
	"fmt"
	"time"

	"github.com/frametide/frametide/kernel/internal/node"
)

// Repeat runs a task count times, or without end if count is 0.
func Repeat(count uint64, task Task) Task {
	return Task{kind: kindRepeat, number: count, children: []Task{task}, operands: &operands{}}
}

// RepeatEvery is Repeat with round n starting n periods after the repeat did.
func RepeatEvery(period time.Duration, count uint64, task Task) Task {
	t := Ticker(period, count)
	t.children = []Task{task}
	return t
}

// Ticker is RepeatEvery with nothing to run: it only reports Progress.
func Ticker(period time.Duration, count uint64) Task {
	return Task{kind: kindRepeat, number: count, operands: &operands{present: true, duration: period}}
}

func init() {
	kinds[kindRepeat] = behavior{name: "repeat", check: checkRepeat, begin: beginRepeat, waitingFor: describeRepeat}
	kinds[kindNextPeriod] = behavior{fire: endWaitForRound}
	kinds[kindHeldRound] = behavior{fire: endWaitForRound}
}

func checkRepeat(c *checker, t spec) {
	c.duration("repeat.every", t.args.duration)
	checkMissed(c, t.args)
	if c.repeats >= c.limits.RepeatDepth {
		c.refuse(ReasonLimit, t.field(), overLimit("is nested in too many repeats", c.limits.RepeatDepth, "max-repeat-depth"))
	}
}

func beginRepeat(r running, rounds uint64, args *operands) {
	prepareRepeat(r, rounds, args)
	r.Deadline = r.world().clocks.Reading(r.Node, r.ownClock())
	r.then(nextRound)
}

func prepareRepeat(r running, rounds uint64, args *operands) {
	d := r.detail()
	d.total = rounds
	if args.missed == MissedBurst {
		d.roundTasks = 1 + countTasks(d.children)
		r.owner.work.charge(d.roundTasks)
	}
}

// nextRound starts a repeat's next round, or the wait that comes before it. A repeat's own deadline
// is that of its latest round.
func nextRound(r running) {
	clocks := &r.world().clocks
	switch d := r.detail(); {
	case d.operands.present:
		r.Deadline = r.Deadline.Add(clocks.Rate().Of(d.operands.duration))
		if d.operands.missed == MissedBurst && burstGoesOn(r) {
			startRound(r)
			return
		}
		wait := r.addChild(kindNextPeriod)
		wait.Deadline = r.Deadline
		wait.startTimer()
	case d.lastPass == r.owner.work.pass:
		r.addChild(kindHeldRound).makeDue()
	default:
		startRound(r)
	}
}

func endWaitForRound(wait running) {
	repeat := wait.parent()
	wait.discard(ReasonParentEnded)
	if repeat.detail().operands.missed == MissedSkip {
		skipMissed(repeat)
	}
	startRound(repeat)
}

func startRound(r running) {
	d := r.detail()
	d.started++
	d.lastPass = r.owner.work.pass
	if len(d.children) == 0 {
		result := success(Value{})
		roundEnded(r, &result)
		return
	}
	r.startChild(0)
}

func roundEnded(r running, result *Completion) {
	if d := r.detail(); result.Outcome == Succeeded {
		r.reportProgress(Progress{Done: d.started, Total: d.total})
		if d.started != d.total {
			r.then(nextRound)
			return
		}
	}
	result.Index, result.HasIndex = 0, false
	r.end(result, ReasonParentEnded)
}

func describeRepeat(r running) string {
	d := r.detail()
	round, before := d.started, ""
	if i := r.world().nodes.Last(r.Children(), node.Siblings); i != 0 {
		if last := r.owner.task(i); last.kind() == kindNextPeriod || last.kind() == kindHeldRound {
			round, before = round+1, ", after "+describeWait(last)
		}
	}
	if d.total == 0 {
		return fmt.Sprintf("round %d%s", round, before)
	}
	return fmt.Sprintf("round %d of %d%s", round, d.total, before)
}
