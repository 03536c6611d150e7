package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/frametide/frametide/kernel/internal/clock"
	"github.com/frametide/frametide/kernel/internal/pass"
	"github.com/frametide/frametide/kernel/internal/record"
)

// resumer gives a new world the spawns of a Snapshot. Each node gets its old serial, and so its old place
// among its peers. Nothing is fired before the first frame.
type resumer struct {
	world *World
	from  *Snapshot
	// in has the state of the spawn that is being resumed. It fails if that does not fit the spawn's task.
	in record.Reader
	// checked has the parts of a Spawn of it, which is checked as any other is.
	checked struct {
		task [1]Task
		args operands
	}
	// problem is why a hold could not write its variable.
	problem *Problem
	// inOrder are the tasks whose order their serials alone do not keep. They go on once all nodes exist.
	inOrder []running
}

// rebuild makes the nodes, and touches no driver but to check.
func (x *resumer) rebuild() error {
	w, from := x.world, x.from
	w.spawns.byKey, w.spawns.lastNumber = make(map[string]*spawn, len(from.spawns)), from.header.lastNumber
	for i := range from.spawns {
		if err := x.spawn(&from.spawns[i]); err != nil {
			return fmt.Errorf("spawn %s: %w", quote(from.spawns[i].key), err)
		}
	}
	for name, t := range w.tallies {
		t.counts = from.tallies[name]
	}
	for name := range from.tallies {
		if from.stored && w.tallies[name] == nil {
			return fmt.Errorf("%w: the spawn that waits for variable %s is missing", ErrDamaged, quote(name))
		}
	}
	w.nodes.SetLastSerial(from.header.lastSerial)
	return nil
}

func (x *resumer) spawn(copied *copiedSpawn) error {
	w, spec := x.world, copied.spec
	if decode := w.config.Spawns.Decode; spec.source != "" && decode != nil {
		spec.task = new(decode([]byte(spec.source)))
	} else if spec.task == nil {
		return errors.New("it cannot be read without Config.Spawns.Decode")
	}
	c := &w.Self().checker
	c.rank, c.tree = 0, checkedTree{}
	x.checked.task[0], x.checked.args = *spec.task, operands{text: copied.key, spawn: &spec}
	c.task(&Task{kind: kindSpawn, children: x.checked.task[:], operands: &x.checked.args}, Scaled)
	c.treeSize()
	if c.refused() {
		return fmt.Errorf("this world cannot run it: %s", c.failure.Message)
	}
	s := newSpawn(copied.key, &spec)
	s.restored = true
	if problem := w.spawns.overLimit(s, false); problem != nil {
		return fmt.Errorf("it does not fit: %s", problem.Message)
	}

	x.in = record.NewReader(copied.state)
	n := x.next()
	w.nodes.SetLastSerial(n.serial - 1)
	root := w.spawns.add(s)
	if n.role == roleUnstarted {
		root.StartFrame = n.startFrame
		w.passes.Add(pass.Yield(uint8(TimeUpdate)), root.handle())
		x.in.Expect(x.next().role == noMoreChildren)
	} else {
		becomeTask(root, s)
		x.task(root, s.task, n)
	}
	switch {
	case x.problem != nil:
		return fmt.Errorf("it does not fit: %s", x.problem.Message)
	case !x.in.Complete():
		return fmt.Errorf("%w: its state does not fit its task", ErrDamaged)
	}
	return nil
}

func (x *resumer) next() savedNode {
	n := readNode(&x.in)
	x.in.Expect(n.serial <= x.from.header.lastSerial)
	return n
}

// task makes a node, which has its kind and detail, what a saved one was.
func (x *resumer) task(r running, t *Task, n savedNode) {
	if !x.in.Expect(n.role == roleTask || n.role == roleTookEffect) {
		return
	}
	r.owner.usage.live++
	spawnOf(r).journal.nodes++
	if kinds[t.kind].holds {
		x.world.nodes.Enqueue(&r.owner.holders, r.handle())
	}
	child := x.next()
	if t.hasTimeout && x.in.Expect(child.role == roleTimeout) {
		timeout := x.addChild(r, kindTimeout, child)
		timeout.Clock = uint8(inherit(t.timeoutClock, Unscaled))
		x.timer(timeout, child)
		child = x.next()
	}
	if t.kind == kindDelayFrames || t.kind == kindNextFrame || t.kind == kindAtFrame {
		r.Clock = clock.Frames
	}
	x.setTimes(r, n)
	switch {
	case n.role == roleTookEffect:
		x.succeedSoon(r)
	case t.kind == kindRepeat:
		child = x.repeat(r, t, n.count, child)
	case len(t.children) > 0 && t.kind != kindSpawn:
		child = x.group(r, child)
	default:
		x.leaf(r, t, n.count)
	}
	x.in.Expect(child.role == noMoreChildren)
}

func (x *resumer) addChild(parent running, k kind, n savedNode) running {
	x.world.nodes.SetLastSerial(n.serial - 1)
	return parent.addChild(k)
}

func (x *resumer) setTimes(r running, n savedNode) {
	r.StartFrame, r.Deadline = n.startFrame, x.world.clocks.Convert(&x.from.header.clocks, r.Clock, n.deadline)
}

// timer resumes a hidden node.
func (x *resumer) timer(r running, n savedNode) {
	x.setTimes(r, n)
	if n.role == roleHeldRound {
		r.makeDue()
	} else {
		r.awaitDeadline()
	}
	x.in.Expect(x.next().role == noMoreChildren)
}

func (x *resumer) child(parent running, n savedNode) {
	tasks := parent.detail().children
	if !x.in.Expect(int(n.place) < len(tasks) && n.role != noMoreChildren) {
		return
	}
	t := &tasks[n.place]
	r := x.addChild(parent, t.kind, n)
	r.Place, r.Named = n.place, t.name != ""
	r.Timing, r.Clock = uint8(inherit(t.timing, Timing(parent.Timing))), uint8(inherit(t.clock, Clock(parent.Clock)))
	if t.kind.hasDetail() {
		r.addDetail(t)
	}
	x.task(r, t, n)
}

// group resumes the children of a task from the first on, and returns the node that follows them.
func (x *resumer) group(r running, n savedNode) (next savedNode) {
	d := r.detail()
	x.child(r, n)
	switch d.started = uint64(n.place); r.kind() {
	case kindSequence, kindFallback:
		d.started++
	case kindIfElse:
	case kindTransaction:
		if x.in.Expect(int(n.place) < len(d.children) && d.children[n.place].kind == kindJob) {
			prepareTransactionJob(r, int(n.place))
		}
	default:
		d.started, d.unfinished = uint64(len(d.children)), 1
		for next = x.next(); next.role != noMoreChildren && x.in.Expect(next.place > n.place); n, next = next, x.next() {
			x.child(r, next)
			d.unfinished++
		}
		x.in.Expect(r.kind() != kindWhenAny || d.unfinished == len(d.children))
		return next
	}
	return x.next()
}

// repeat is group for a repeat, whose one child is a round or the wait for the next.
func (x *resumer) repeat(r running, t *Task, rounds uint64, n savedNode) (next savedNode) {
	prepareRepeat(r, t.number, t.operands)
	r.detail().started = rounds
	total, wait := cmp.Or(t.number, math.MaxUint64), roleHeldRound
	if periodic := t.operands.present; periodic {
		wait = roleNextPeriod
	}
	if n.role == wait {
		x.in.Expect(rounds < total)
		x.timer(x.addChild(r, roleKinds[wait], n), n)
	} else {
		x.in.Expect(rounds > 0 && rounds <= total)
		x.child(r, n)
	}
	return x.next()
}
