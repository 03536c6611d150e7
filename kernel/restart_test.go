package kernel_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/frametide/frametide/kernel"
)

// TestARestartChangesNothing runs random saved spawns in two worlds, of which one is closed and opened
// again, or copied, at random frames. Every task must start and end in both in the same frame and order.
func TestARestartChangesNothing(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		d := newDice(t)
		config := d.config()
		config.Manual, config.Limits = true, kernel.Limits{BurstTasks: 40, Spawns: 12}
		t.Logf("world %+v", config)
		steady, restarted := newLife(t, config), newLife(t, config)
		both := func(act func(*life)) {
			act(steady)
			act(restarted)
			wantLines(t, restarted.take(), steady.take())
		}
		for range 5 + d.below(25) {
			switch d.below(8) {
			case 0, 1, 2:
				frames := uint64(1 + d.below(4))
				t.Logf("%d frames", frames)
				both(func(l *life) { l.referee.Submit(kernel.Step(frames)) })
			case 3:
				s := d.transactionTask()
				both(func(l *life) { l.submit(s) })
			case 4:
				fails := d.oneIn(3)
				t.Logf("reply, fails=%t", fails)
				both(func(l *life) { l.reply(fails) })
			default:
				s := &spec{kind: "spawn", text: pick(d, "", "", "s", "t"), tasks: []*spec{d.spawned(1 + d.below(3))}}
				s.negate = s.text != ""
				walk(s, nil, 0, func(s *spec, _ []*spec, _ kernel.Clock) {
					if (s.kind == "get" || s.kind == "emit" || s.kind == "done") && d.oneIn(2) {
						s.kind = "job"
					}
				})
				both(func(l *life) { l.submit(s) })
			}
			if d.oneIn(2) {
				restarted.restart(d.oneIn(4))
				both(func(*life) {})
			}
		}
	})
}

// life is a world that keeps a log of its own tasks through its restarts.
type life struct {
	t       *rapid.T
	config  kernel.Config
	disk    *disk
	sources sources
	log     []string

	world   *kernel.World
	referee *kernel.Owner
	calls   []uint64
}

func newLife(t *rapid.T, config kernel.Config) *life {
	l := &life{t: t, config: config, disk: newDisk()}
	l.disk.onApply = func(name string) { l.note("edit ", name) }
	l.config.Spawns = kernel.SpawnConfig{
		Decode:    l.sources.decode,
		OnFailure: func(key string, c *kernel.Completion) { l.note(key, " failed: ", c.Message) },
	}
	l.open(nil)
	return l
}

func (l *life) note(words ...any) {
	l.log = append(l.log, fmt.Sprint(l.world.Now().Frame, ": ", fmt.Sprint(words...)))
}

func (l *life) open(from *kernel.Snapshot) {
	config := l.disk.configure(l.t, l.config, 0)
	if from != nil {
		config.From = from
	}
	l.world, l.calls = newWorld(l.t, config), nil
	noteTask := func(task kernel.TaskInfo, what ...any) {
		if task.Owner == l.world.Self() {
			l.note(task.Key, " ", task.Kind, " of frame ", task.StartedFrame, " ", what)
		}
	}
	l.world.SetTrace(kernel.Trace{
		TaskStarted: func(task kernel.TaskInfo) { noteTask(task, "started") },
		TaskEnded:   func(task kernel.TaskInfo, outcome kernel.Outcome, why kernel.Reason) { noteTask(task, outcome, why) },
	})
	l.referee = l.world.Join(kernel.OwnerConfig{OnEvent: func(e kernel.Event) {
		if call, ok := e.Body.(*kernel.IncomingCall); ok && !call.Cancelled {
			l.calls = append(l.calls, call.Call)
		}
	}})
	// The other methods have no serve, so their calls wait.
	l.referee.Submit(kernel.Serve("a"))
}

func (l *life) restart(copies bool) {
	l.t.Logf("restart, copies=%t", copies)
	var from *kernel.Snapshot
	if copies {
		from = l.world.Snapshot()
	}
	l.world.SetTrace(kernel.Trace{})
	l.world.Close()
	l.disk.flush()
	if copies {
		clear(l.disk.records)
	}
	l.open(from)
}

// submit runs what a client may do without leaving a task of its own, whose loss would show.
func (l *life) submit(s *spec) {
	if !fitsTransaction(s) {
		return
	}
	l.t.Logf("submit %v", s)
	l.referee.Submit(l.bind(s).build())
}

// bind returns a copy of a tree for this world's disk, with every spawn saved.
func (l *life) bind(s *spec) *spec {
	bound := *s
	bound.disk, bound.tasks = l.disk, nil
	for _, task := range s.tasks {
		bound.tasks = append(bound.tasks, l.bind(task))
	}
	if s.kind == "spawn" {
		bound.saved, bound.source = true, l.sources.add(bound.tasks[0].build)
	}
	return &bound
}

func (l *life) reply(fails bool) {
	calls := l.calls
	l.calls = nil
	for _, call := range calls {
		if fails {
			l.referee.Submit(kernel.ReplyError(call, "no"))
		} else {
			l.referee.Submit(kernel.Reply(call, kernel.Value{}))
		}
	}
}

// take returns the log since the last call, and the world as it is.
func (l *life) take() []string {
	l.note(l.world.Now(), slices.Collect(l.world.Variables("")), l.disk.counts, " tasks ", l.world.Self().LiveTasks())
	log := l.log
	l.log = nil
	return log
}
