package chunks_test

import (
	"slices"
	"time"

	"github.com/frametide/frametide/kernel"
)

// What the simulator's players do that others must see whole or not at all.

const (
	// midRun is 1 in the middle of a run of actions, and sawMidRun is set by a run that finds it so.
	midRun, sawMidRun = "mid-run", "saw-mid-run"
	// Transactions move bricks from stocked to built, with an edit for each.
	bricks, stocked, built = "bricks", "stocked", "built"
)

func (s *sim) useAtomics(p *player) {
	r := s.rand
	switch n := r.IntN(10); {
	case n < 3:
		s.startRuns(p)
	case n < 5:
		p.start(&rule{size: 3}, kernel.Transaction(kernel.Add(bricks, 2), kernel.Add(stocked, 2)))
	default:
		for range oneOf(r, 1, 1, 4) {
			s.purchase(p)
		}
	}
}

// startRuns starts loops whose rounds are runs, each with a different kind of task in its middle.
func (s *sim) startRuns(p *player) {
	const loops = 20
	nothing, inner := kernel.Done(kernel.Value{}), kernel.Add(s.noise(), 1)
	// Each has three tasks.
	middle := oneOf(s.rand,
		kernel.WhenAllSettled(inner, inner), kernel.Fallback(kernel.Fail("on purpose"), nothing), kernel.Sequence(kernel.CancelScope("slow"), nothing),
		kernel.WhenAny(kernel.Delay(time.Hour), nothing), kernel.Repeat(1, kernel.Sequence(nothing)), kernel.Transaction(kernel.Add(spins, 0), kernel.Add(spins, 0)),
	)
	run := kernel.Sequence(
		kernel.IfElse(kernel.Truthy(midRun), kernel.Set(sawMidRun, kernel.Flag(true)), nothing),
		kernel.Add(midRun, 1), middle, kernel.Add(midRun, -1),
	)
	loop := kernel.RepeatEvery(5*time.Millisecond, 0, run).WithMissed(kernel.Missed(s.rand.IntN(3)))
	p.start(&rule{size: 1 + 10*loops}, kernel.WhenAll(slices.Repeat([]kernel.Task{loop}, loops)...).InScope("flood"))
}

// purchase starts an edit that costs a brick. The check that there is one may come before or after it.
func (s *sim) purchase(p *player) {
	fills := s.fills()
	pay, build, edit := kernel.Add(bricks, -1), kernel.Add(built, 1), s.driver.Edit(fills...)
	p.purchases[uint64(len(p.tasks)+1)] = true
	t := p.start(fills, oneOf(s.rand,
		kernel.Transaction(kernel.Check(kernel.AtLeast(bricks, 1)), edit, pay, build),
		kernel.Transaction(pay, build, edit, kernel.Check(kernel.AtLeast(bricks, 0))),
	))
	if s.rand.IntN(10) == 0 {
		t.cancel()
	}
}

// sizeOf counts the tasks of a root's tree.
func (p *player) sizeOf(t *task) int {
	if p.purchases[t.id] {
		return 5
	}
	return ruleOf(t).size
}

func (s *sim) checkAtomic(variables map[string]kernel.Value) {
	if variables[midRun].Number() != 0 || variables[sawMidRun].Flag() {
		s.breachf(s.bystander, "a run of actions was split")
	}
	applied := s.builtBefore
	for _, revision := range s.purchases {
		applied += float64(min(revision(), 1))
	}
	if left := variables[bricks].Number(); variables[built].Number() != applied || left != variables[stocked].Number()-applied || left < 0 {
		s.breachf(s.bystander, "%v purchases were applied, and %v of %v bricks are left, with %v built", applied, left, variables[stocked], variables[built])
	}
}
