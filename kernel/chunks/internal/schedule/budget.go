package schedule

import (
	"math"
	"time"
)

// Budget bounds one part of what a frame does, in steps and perhaps in time. A step is about what
// it takes to send one chunk.
type Budget struct {
	steps    int
	deadline time.Time
	// untimed is how many more steps may be taken before the clock is read.
	untimed int
}

const (
	// StepsPerFrame bounds a timed budget.
	StepsPerFrame = 16_384
	// stepsPerLook is how often the clock is read, which costs as much as a step.
	stepsPerLook = 16
)

// Timed allows StepsPerFrame, within some time from now.
func Timed(within time.Duration) Budget {
	return Budget{steps: StepsPerFrame, deadline: time.Now().Add(within)}
}

// Counted allows some steps however long they take, so that it does the same on any machine.
func Counted(steps int) Budget { return Budget{steps: steps, untimed: math.MaxInt} }

// Unlimited is never used up.
func Unlimited() Budget { return Counted(math.MaxInt) }

// Guarantee allows at least some more steps, so that what came before cannot starve what follows.
func (b *Budget) Guarantee(steps int) {
	b.steps, b.untimed = max(b.steps, steps), max(b.untimed, steps)
}

// Spend takes some steps, and reports false if the budget was used up already.
func (b *Budget) Spend(steps int) bool {
	if b.steps <= 0 {
		return false
	}
	b.steps -= steps
	b.untimed -= steps
	if b.untimed <= 0 {
		b.untimed = stepsPerLook
		if time.Now().After(b.deadline) {
			b.steps = 0
		}
	}
	return true
}
