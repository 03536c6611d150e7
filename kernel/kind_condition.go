package kernel

import (
	"github.com/frametide/frametide/kernel/internal/budget"
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/pass"
	"github.com/frametide/frametide/kernel/internal/variable"
)

// WaitUntil waits until a condition holds, and results in the variable's value.
func WaitUntil(condition Condition) Task {
	return Task{kind: kindWaitUntil, operands: &operands{condition: condition}}
}

// WaitChanged waits until a write changes a variable, and results in its value.
func WaitChanged(variable string) Task { return withText(kindWaitChanged, variable, Value{}) }

func init() {
	kinds[kindWaitUntil] = behavior{
		name: "wait_until", check: checkCondition, release: releaseVariable,
		begin: func(r running, _ uint64, args *operands) {
			useVariable(r, args.condition.variable)
			r.makeDue()
		},
		fire: func(r running) {
			if d := r.detail(); d.satisfied || testCondition(r) {
				r.succeed(d.result.Value)
			}
		},
		waitingFor: func(r running) string {
			d := r.detail()
			return d.operands.condition.describe(valueOf(d.variable.Value()))
		},
	}
	kinds[kindWaitChanged] = behavior{
		name: "wait_changed", check: checkWrite,
		begin: func(r running, _ uint64, args *operands) {
			awaitChange(r, useVariable(r, args.text))
			joinTally(r)
		},
		release: func(r running) {
			leaveTally(r)
			releaseVariable(r)
		},
		fire:       func(r running) { r.succeed(valueOf(r.detail().variable.Value())) },
		waitingFor: func(r running) string { return "a change of " + quote(r.detail().operands.text) },
	}
}

// testConditions keeps, of the wait_untils that are due in a pass, those whose condition holds now.
// Those of a paused owner are tested when they are fired.
func testConditions(w *World, id pass.ID) {
	w.passes.Filter(id, func(h node.Handle) (drop bool) {
		n := w.nodes.Find(h)
		if n == nil || kind(n.Kind) != kindWaitUntil {
			return n == nil
		}
		o := w.scopes.ownerOf(n)
		return o.member.left || o.Ready() && !testCondition(running{o, h.Index(), n})
	})
}

// testCondition reports whether a wait_until's condition holds. If not, the task waits for the
// variable's next change.
func testCondition(r running) bool {
	d := r.detail()
	condition, value := &d.operands.condition, valueOf(d.variable.Value())
	r.owner.work.charge(1 + condition.work())
	d.satisfied = condition.holds(value)
	if d.satisfied {
		d.result.Value = value
	} else {
		awaitChange(r, d.variable)
	}
	return d.satisfied
}

// work is what a test costs beyond the first unit.
func (c *Condition) work() int { return len(c.operand.text) / comparedBytesPerWork }

// manyWaiters is more waiters than one frame's budget can wake, test and end, or 0 if frames have
// no budget.
func manyWaiters(w *World) int { return w.budget.PerFrame() / 3 }

// awaitChange makes a task due at the next change of a variable.
func awaitChange(r running, v *variable.Variable) {
	o, w := r.owner, r.world()
	if many := manyWaiters(w); many == 0 || o.LiveTasks() <= many {
		v.Waiters().Add(&w.nodes, r.handle())
		return
	}
	batch := v.Waiters().BatchOf(o, func(b variable.Batch) bool { return b.Owner.(*Owner).member.left })
	if batch.Len() > 2*o.LiveTasks() {
		batch.Compact(&w.nodes)
	}
	batch.Push(r.handle())
}

func wakeWaiters(w *World, waiters *variable.Waiters) {
	shared, batches := waiters.All()
	for _, h := range shared {
		wake(w, h)
	}
	for _, batch := range batches {
		switch o := batch.Owner.(*Owner); {
		case o.member.left:
		case batch.Tasks.Len() <= manyWaiters(w) && o.Ready():
			o.work.charge(batch.Tasks.Len())
			for batch.Tasks.Len() > 0 {
				wake(w, batch.Tasks.Pop())
			}
		default:
			o.work.pushForNextFrame(continuation{run: wakeSome, state: batch.Tasks})
		}
	}
	waiters.Clear()
}

func wake(w *World, h node.Handle) {
	if n := w.nodes.Find(h); n != nil {
		w.passes.Add(pass.Wait(n.Timing), h)
	}
}

// wakeSome wakes the next few waiters of a large batch.
func wakeSome(o *Owner, c continuation) {
	batch := c.state.(*node.FIFO)
	for range min(batch.Len(), budget.LeastShare) {
		// The charge covers the test too, or a frame could wake more than it can afford to look at.
		o.work.charge(2)
		wake(o.world, batch.Pop())
	}
	if batch.Len() > 0 {
		o.work.push(c)
	}
}
