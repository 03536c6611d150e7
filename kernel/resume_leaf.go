package kernel

import (
	"cmp"
	"math"
	"slices"

	"github.com/frametide/frametide/kernel/internal/clock"
	"github.com/frametide/frametide/kernel/internal/pass"
)

func (x *resumer) succeedSoon(r running) {
	if x.in.Expect(r.kind() == kindListen || r.kind() == kindJob || r.kind() == kindTransaction) {
		d := r.detail()
		d.committed, d.interrupted, d.released = true, true, true
		x.inOrder = append(x.inOrder, r)
	}
}

// leaf has a task without children wait again for what it waited for.
func (x *resumer) leaf(r running, t *Task, count uint64) {
	args := t.operands
	switch k := t.kind; {
	case k == kindDelay || k == kindAtTime || r.Clock == clock.Frames:
		r.awaitDeadline()
	case k == kindNextTurn || k == kindWaitUntil:
		kinds[k].begin(r, 0, args)
	case k == kindListen:
		listen(r, args)
	case k == kindWaitChanged || k == kindHold:
		x.tallied(r, args, count)
	case k == kindHoldScale || k == kindCall || k == kindJob:
		x.inOrder = append(x.inOrder, r)
	default:
		x.in.Expect(false) // No other kind outlasts its cascade.
	}
}

// tallied resumes a hold or a wait_changed, which began when its variable's tally had this count.
func (x *resumer) tallied(r running, args *operands, count uint64) {
	w, d := x.world, r.detail()
	v, untouched := useVariable(r, args.text), count == x.from.tallies[args.text].of(r.kind())
	joinTally(r)
	d.started = count
	switch {
	case r.kind() == kindWaitChanged && untouched:
		awaitChange(r, v)
	case r.kind() == kindWaitChanged:
		r.makeDue()
	case untouched:
		_, _, err := w.variables.Write(v, args.value.stored(), nil)
		if err != nil {
			x.problem = writeRefused(w, err, nil)
		}
		v.Hold()
		d.written = v.Writes()
	default:
		d.written = math.MaxUint64 // The variable is no longer this hold's to remove.
	}
}

// goOn is for a world whose drivers are attached.
func (x *resumer) goOn() {
	slices.SortFunc(x.inOrder, func(a, b running) int { return cmp.Compare(a.Serial(), b.Serial()) })
	for _, r := range x.inOrder {
		w, d := x.world, r.detail()
		switch args := d.operands; {
		case d.committed && r.kind() == kindListen:
			w.passes.Add(pass.Watches, r.handle())
		case d.committed && r.kind() == kindTransaction && w.journal != nil:
			w.journal.endOrWait(r, false)
		case d.committed:
			w.passes.Add(pass.Jobs, r.handle())
		case r.kind() == kindHoldScale:
			w.clocks.Scale().Hold(r.Serial(), args.value.number)
		case r.kind() == kindJob:
			restartJob(r, args)
		case w.drivers.methods[args.text] != nil:
			r.owner.calls.unfinished++
			restartJob(r, becomeJob(r, w.drivers.methods[args.text], args))
		default:
			beginCall(r, 0, args) // It is patient, and nobody serves yet.
		}
	}
}

func restartJob(r running, args *operands) {
	problem := startJob(r, args)
	if problem != nil {
		jobOf(r).end(problem.completion(""))
	}
}
