package kernel

import (
	"fmt"
	"time"
)

// Lockstep is what a step asks of a world whose [Config.Rounds] is set. The kernel passes it on as it is.
type Lockstep struct {
	// Participants names the clients that must have joined before the step begins.
	Participants []string
	// UntilDone names the one whose end is the end of the step. See [StepUntilDone].
	UntilDone string
	// MaxWait is how long one round may wait for a participant, in wall time, or 0 for the default.
	MaxWait time.Duration
}

// StepUntilDone runs the frames of a lockstep world until a participant is done.
func StepUntilDone(participant string, options ...StepOption) Task {
	t := step(kindStepUntilDone, 0, options)
	t.operands.forLockstep().UntilDone = participant
	return t
}

// Participants makes a step of a lockstep world wait until clients of these names have joined.
func Participants(names ...string) StepOption {
	return func(o *operands) { o.forLockstep().Participants = names }
}

// MaxWait fails a step of a lockstep world if a participant keeps it waiting for this long.
func MaxWait(d time.Duration) StepOption {
	return func(o *operands) { o.forLockstep().MaxWait = d }
}

func (o *operands) forLockstep() *Lockstep {
	if o.lockstep == nil {
		o.lockstep = new(Lockstep)
	}
	return o.lockstep
}

func checkLockstep(c *checker, t spec) {
	l := t.args.lockstep
	if l == nil {
		return
	}
	if c.owner.world.config.Rounds == nil {
		c.refuse(ReasonInvalid, "step", "participants, max_wait and until_done are for a lockstep world; create one with lockstep set")
	}
	c.duration("step.max_wait", l.MaxWait)
	c.name("step", "until_done", l.UntilDone)
	if t.kind == kindStepUntilDone && l.UntilDone == "" {
		c.refuse(ReasonInvalid, "step.until_done", "is empty; give the client name of a participant")
	}
	for i, name := range l.Participants {
		if len(name) > c.limits.NameBytes {
			c.name("step", fmt.Sprintf("participants[%d]", i), name)
		}
	}
}

// playRounds lets a lockstep world's participants act, and reports whether that ends the step.
func playRounds(o *Owner, l *Lockstep) (done bool, problem *Problem) {
	w := o.world
	if w.config.Rounds == nil || o.member.left {
		return false, nil
	}
	if l == nil {
		l = new(Lockstep)
	}
	w.phase.inRounds = true
	defer func() { w.phase.inRounds = false }()
	done, problem = w.config.Rounds(o, *l)
	return done || problem != nil, problem
}
