package kernel

import "github.com/frametide/frametide/kernel/internal/node"

// running is a task that has started and not ended. It is what the code of each kind works with. It
// is passed by value, and is not valid once the task has ended: keep a handle instead.
type running struct {
	owner *Owner
	index index
	*node.Node
}

func (r running) world() *World       { return r.owner.world }
func (r running) kind() kind          { return kind(r.Kind) }
func (r running) handle() node.Handle { return r.Handle(r.index) }
func (r running) detail() *detail     { return r.owner.world.extras.details.At(r.Detail) }
func (r running) parent() running     { return r.owner.task(r.Parent()) }
func (r running) root() running       { return r.owner.task(r.world().nodes.Root(r.index)) }

// task returns the running task at i, whoever owns it.
func (w *World) task(i index) running {
	n := w.nodes.At(i)
	return running{w.scopes.ownerOf(n), i, n}
}

func (r running) name() string {
	switch {
	case !r.Named:
		return ""
	case r.Parent() != 0:
		return r.parent().detail().children[r.Place].name
	default:
		return r.world().extras.labels.At(r.Label).name
	}
}

// then calls resume once all that is pushed later has been done, unless the task has ended by then.
func (r running) then(resume func(running)) {
	r.owner.work.push(continuation{resume: resume, task: r.handle()})
}

// thenMayPause is then for work that is no part of a run of actions.
func (r running) thenMayPause(resume func(running)) {
	r.owner.work.push(continuation{resume: resume, task: r.handle(), pause: mayPause})
}

// thenSucceed is then for an action that ends once its effects are done.
func (r running) thenSucceed(value Value) {
	r.owner.work.push(continuation{run: succeedIfRunning, task: r.handle(), value: value, pause: r.pauseRule(neverPause)})
}

func succeedIfRunning(o *Owner, c continuation) {
	if n := o.world.nodes.Find(c.task); n != nil {
		running{o, c.task.Index(), n}.succeed(c.value)
	}
}

// keep counts memory as the owner's until the task, which must have a detail, ends.
func (r running) keep(sizeBytes int) {
	r.detail().heldBytes += sizeBytes
	r.owner.usage.sizeBytes += sizeBytes
}

// reportProgress sends a Progress if the task has an id, or is a root that is not forgotten.
func (r running) reportProgress(progress Progress) {
	if r.ID != 0 || r.Parent() == 0 && !r.Forget {
		body := &r.world().bodies.progress
		*body = progress
		body.ID = r.ID
		r.owner.emit(body)
	}
}

// fire acts on a task that its pass has reached.
func (r running) fire() {
	o := r.owner
	o.work.joinPass(o.world.passes.Number())
	o.work.charge(1)
	if o.isWorld && interceptSpawned(r) {
		return
	}
	r.Timed = false // It has expired, and asking the wheels would cost a cache miss.
	if fire := kinds[r.Kind].fire; fire != nil {
		fire(r)
	} else {
		r.succeed(Value{})
	}
}
