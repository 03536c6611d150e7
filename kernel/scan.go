package kernel

import "iter"

// TaskScan visits a world's running tasks a few at a time, in no order. Frames may run between two
// calls of Next, so that a large world holds none up. A task that runs throughout is visited exactly
// once; one that starts or ends meanwhile may be missed.
type TaskScan struct {
	world     *World
	next, end index
}

// ScanTasks begins a scan. It keeps nothing in the world, so it may be abandoned.
func (w *World) ScanTasks() *TaskScan { return &TaskScan{world: w, end: w.nodes.End()} }

// Next yields the tasks in the next so many places of the pool. The world must not be changed meanwhile.
func (s *TaskScan) Next(places int) iter.Seq[ScannedTask] {
	return func(yield func(ScannedTask) bool) {
		for left := places; left > 0 && s.next < s.end; left-- {
			i, n := s.next, s.world.nodes.Peek(s.next)
			s.next++
			if n == nil || kind(n.Kind).hidden() {
				continue
			}
			// The tasks of an owner that was dropped are freed over several frames.
			if o := s.world.scopes.ownerOf(n); !o.member.left && !yield(ScannedTask{running{o, i, n}}) {
				return
			}
		}
	}
}

// Progress is the share of the pool that has been scanned. It is 1 at the end, and only then.
func (s *TaskScan) Progress() float64 {
	if s.next == s.end {
		return 1
	}
	return float64(s.next) / float64(s.end)
}

// ScannedTask is a running task. It is valid until the world is changed.
type ScannedTask struct{ task running }

// Owner is the task's.
func (t ScannedTask) Owner() *Owner { return t.task.owner }

// Serial is as in [TaskInfo].
func (t ScannedTask) Serial() uint64 { return t.task.Serial() }

// Parent returns the task above, or false for a root.
func (t ScannedTask) Parent() (ScannedTask, bool) {
	if t.task.Parent() == 0 {
		return ScannedTask{}, false
	}
	return ScannedTask{t.task.parent()}, true
}

// Describe says what the task is and what it waits for. It costs far more than the other methods.
func (t ScannedTask) Describe() RunningTask {
	described := RunningTask{TaskInfo: t.task.info(), WaitingFor: t.task.waitingForInFull()}
	for above, ok := t.Parent(); ok; above, ok = above.Parent() {
		described.Depth++
	}
	return described
}
