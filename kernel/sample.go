package kernel

import (
	"cmp"
	"iter"
	"strconv"
	"strings"

	"github.com/frametide/frametide/kernel/internal/node"
)

// Sample says which of an owner's tasks [Owner.Running] yields.
type Sample struct {
	// NewestFirst orders the roots. Children always come oldest first.
	NewestFirst bool
	// Children is the most to yield of any one task's.
	Children int
}

// RunningTask is one line of an owner's task trees.
type RunningTask struct {
	TaskInfo
	// Depth is 0 for a root.
	Depth int
	// WaitingFor says why it is still running.
	WaitingFor string
	// MoreSiblings says that the sample leaves out the children that follow it.
	MoreSiblings bool
}

// Running yields the owner's tasks, each before its children. It costs only what it yields,
// however many there are. The world must not be changed meanwhile.
func (o *Owner) Running(sample Sample) iter.Seq[RunningTask] {
	return func(yield func(RunningTask) bool) {
		if o.roots.oldest() == 0 {
			return
		}
		i, last := o.roots.oldest(), o.world.nodes.Last(o.roots.list, node.Siblings)
		if sample.NewestFirst {
			i, last = last, i
		}
		for yieldTree(o.task(i), RunningTask{}, sample.Children, yield) && i != last {
			if sample.NewestFirst {
				i = o.task(i).Prev(node.Siblings)
			} else {
				i = o.task(i).Next(node.Siblings)
			}
		}
	}
}

func yieldTree(r running, t RunningTask, children int, yield func(RunningTask) bool) bool {
	t.TaskInfo, t.WaitingFor = r.info(), r.waitingForInFull()
	if !yield(t) {
		return false
	}
	o := r.owner
	child := firstTask(o, r.Children().First())
	for left := children; left > 0 && child != 0; left-- {
		next := firstTask(o, o.task(child).Next(node.Siblings))
		if !yieldTree(o.task(child), RunningTask{Depth: t.Depth + 1, MoreSiblings: left == 1 && next != 0}, children, yield) {
			return false
		}
		child = next
	}
	return true
}

// waitingForInFull is waitingFor with the whole name of the variable, method or topic, which a message cuts short.
func (r running) waitingForInFull() string {
	wait := r.waitingFor(true)
	if r.Detail == 0 || r.detail().operands == nil {
		return wait
	}
	args := r.detail().operands
	if name := cmp.Or(args.condition.variable, args.text); len(name) > quotedBytes {
		return strings.Replace(wait, quote(name), strconv.Quote(name), 1)
	}
	return wait
}

// firstTask returns the first of the siblings from i on that is not hidden, or 0.
func firstTask(o *Owner, i index) index {
	for i != 0 && o.task(i).kind().hidden() {
		i = o.task(i).Next(node.Siblings)
	}
	return i
}

// Serves yields, in no order, the Serve that takes the calls of each method. It costs only what it
// yields, and one step for each method that a driver takes instead. The world must not be changed meanwhile.
func (w *World) Serves() iter.Seq[TaskInfo] {
	return func(yield func(TaskInfo) bool) {
		for method := range w.methods.serves {
			s := w.methods.newest(method)
			if w.drivers.methods[method] == nil && !yield(s.owner.task(s.task.Index()).info()) {
				return
			}
		}
	}
}
