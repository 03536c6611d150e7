package chunks

import (
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/schedule"
)

// load is a load_chunks: a stream that ends once its shape is sent.
type load struct{ stream }

func (r loadRequest) start(d *Driver, j *job) *kernel.Problem {
	l := &load{newStream(d, j, r.content)}
	problem := l.aimAt(r.Kind(), r.shape, 0)
	if problem == nil {
		l.startPlanning()
		j.begin(d.scheduler, l)
	}
	return problem
}

func (l *load) Advance() int {
	switch {
	case l.outgoing.open():
		return steps(l.emit())
	case l.planning != nil:
		return steps(l.finishPlanning())
	case !l.seesOwnEdits():
		return 0
	}
	if cost := l.requestRun(); cost > 0 {
		return cost
	}
	return l.deliverRun(func(*item) bool { return true }, func(item) {}, l.failToRead)
}

func (l *load) Conclude() schedule.Need {
	if l.planning != nil {
		return l.need()
	}
	total := l.target.Count()
	done := total - l.plan.Missing - steps(l.outgoing.open())
	if done > 0 {
		l.report(done, total)
	}
	if done == total {
		l.succeed(kernel.Number(float64(total)), nil)
		return schedule.Nothing
	}
	if !l.settleCost() {
		return schedule.Nothing
	}
	return l.need()
}
