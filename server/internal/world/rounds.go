package world

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/lockstep"
)

// defaultMaxWait is how long one round waits for its participants, unless the step says otherwise.
const defaultMaxWait = 30 * time.Second

// rounds applies the requests of a lockstep world's participants, during steps.
type rounds struct {
	world *World
	table *lockstep.Table[*Member, *Batch]
	// leavers counts the participants whose clients have gone, and that have yet to leave.
	leavers int
	// playing is set during play, when a participant's requests may have left the table but not been applied.
	playing bool
	// waiting says that a step is in awaitTurns, and required has the names that it wants to have joined.
	waiting  bool
	required []string
}

// play is the kernel's Config.Rounds. It applies rounds until one is empty.
func (r *rounds) play(stepper *kernel.Owner, step kernel.Lockstep) (done bool, _ *kernel.Problem) {
	w, required := r.world, step.Participants
	if step.UntilDone != "" {
		required = append(slices.Clip(required), step.UntilDone)
	}
	r.playing = true
	defer func() { r.playing = false }()
	stopped := func() bool { return w.Err() != nil || w.members.find(stepper.ID()) == nil }
	for played := 0; ; played++ {
		// A participant that has half-closed leaves with its last task, and not at whichever flush comes next.
		w.members.endFinished()
		if problem := r.awaitTurns(required, cmp.Or(step.MaxWait, defaultMaxWait), stopped); problem != nil || stopped() {
			return true, problem
		}
		if limit := w.env.Limits.LockstepRounds; played >= limit {
			if names := r.table.Pending(); len(names) > 0 {
				return true, &kernel.Problem{Reason: kernel.ReasonLimit, Field: "step", Message: fmt.Sprintf(
					"the requests of %s keep frame %d from ending; the limit is %d rounds (max-lockstep-rounds)",
					lockstep.List(names), w.kernel.Now().Frame, limit)}
			}
		}
		// Before TakeRound, or the last requests of one that leaves in between would miss the step.
		done = step.UntilDone != "" && r.table.IsDone(step.UntilDone)
		round := r.table.TakeRound()
		if len(round) == 0 {
			return done, nil
		}
		for _, move := range round {
			move.Owner.play(move.Requests, move.Leaves)
		}
	}
}

// awaitTurns waits until every participant that was woken has ended its turn.
func (r *rounds) awaitTurns(required []string, maxWait time.Duration, stopped func() bool) *kernel.Problem {
	if r.table.Ready(required) {
		return nil
	}
	w, deadline := r.world, time.Now().Add(maxWait)
	defer time.AfterFunc(maxWait, w.mailbox.wake).Stop()
	r.waiting, r.required = true, required
	defer func() { r.waiting, r.required = false, nil }()
	for {
		w.flush()
		switch {
		case r.table.Ready(required):
			return nil
		case stopped():
			w.stepper.closeIfStopped()
			return nil
		case !time.Now().Before(deadline):
			return &kernel.Problem{Reason: kernel.ReasonTimeout, Field: "step.max_wait", Message: fmt.Sprintf(
				"the step has waited %v in frame %d for %s", maxWait, w.kernel.Now().Frame, r.table.Awaited(required))}
		}
		w.stepper.waitBetweenFrames()
	}
}

// awaited says who a step is waiting for. It is empty if none waits, or if r is nil.
func (r *rounds) awaited() string {
	if r == nil || !r.waiting {
		return ""
	}
	return r.table.Awaited(r.required)
}
