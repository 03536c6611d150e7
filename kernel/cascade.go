package kernel

// One task's end can cause another's, a million deep. So whatever an end causes
// beyond its own tree's depth is pushed on the owner's agenda, a stack, and done
// from there. Between any two chores the owner can be paused.
//
// A cascade never crosses owners: refs, ids and keys are an owner's own, and a
// write to a variable only makes other tasks due later.

type choreKind uint8

const (
	choreStartGroup     choreKind = iota // start the next task of a when_all or when_any
	choreStartNext                       // start the next task of a sequence or fallback
	choreNextRound                       // start a repeat's next round, or the wait for it
	choreFollowRefs                      // end the next ref to a root that has ended
	choreCancelRoots                     // cancel the next root, of a scope or of all
	choreEndAction                       // end an action whose effects are done
	choreStartSuccessor                  // start a root whose key is now free
	choreRetime                          // translate the deadlines of the next root of a scope anew
	choreWake                            // make due the next few of a variable's many waiters
	choreSendSnapshot                    // send the next piece of what a watch begins with
	choreFlushWatch                      // go on with the changes of a watch that is far behind
)

type chore struct {
	kind choreKind
	task handle
	// value is the result of the action that task names, or where a snapshot goes on.
	value Value
	// shared is the root whose refs are followed.
	shared *sharedResult
	// spared is the root that a cancel is part of, and scope what it hits, or nil.
	spared handle
	scope  *string
	// waiters are those left to wake.
	waiters *line
}

func (o *Owner) push(c chore) { o.agenda = append(o.agenda, c) }

// work does the agenda, unless a pause puts it off.
func (o *Owner) work(evenIfPaused bool) {
	for len(o.agenda) > 0 {
		if !evenIfPaused && o.halted() {
			o.fallBehind()
			return
		}
		top := &o.agenda[len(o.agenda)-1]
		c := *top
		*top = chore{}
		o.agenda = o.agenda[:len(o.agenda)-1]
		o.charge(1)
		o.do(&c)
	}
}

func (o *Owner) do(c *chore) {
	switch c.kind {
	case choreFollowRefs:
		o.followRef(c.shared)
	case choreCancelRoots:
		o.cancelNextRoot(c)
	case choreWake:
		o.wakeSome(c.waiters)
	case choreStartSuccessor:
		task := o.successor
		o.successor = Task{}
		o.startRoot(&task)
	default:
		if n := o.world.find(c.task); n != nil {
			o.resume(c, n)
		}
	}
}

// resume does a chore that matters only while its task runs.
func (o *Owner) resume(c *chore, n *node) {
	switch c.kind {
	case choreStartGroup:
		o.startGroup(c.task.index, n)
	case choreStartNext:
		o.startNextChild(c.task.index, o.world.detail(n))
	case choreNextRound:
		o.nextRound(c.task.index, n)
	case choreRetime:
		o.retimeRoots(c.task.index)
	case choreFlushWatch:
		o.flushWatch(n)
	case choreSendSnapshot:
		o.sendSnapshot(n, c.value.text)
	default:
		o.succeed(c.task.index, c.value)
	}
}

func (o *Owner) succeed(i index, value Value) {
	result := success(value)
	o.end(i, &result, ReasonParentEnded)
}

func (o *Owner) fail(i index, reason Reason, message string) {
	result := failure(reason, message)
	o.end(i, &result, ReasonParentEnded)
}

func (o *Owner) cancel(i index, reason Reason) {
	result := cancellation(reason)
	o.end(i, &result, ReasonParentEnded)
}

// end ends a task: its children are cancelled, it is reported, and then the refs
// to it or its parent react. It may change result.
func (o *Owner) end(i index, result *Completion, childReason Reason) {
	w := o.world
	n := w.node(i)
	if parent, place := n.parent, n.place; parent != 0 {
		o.remove(i, n, result, childReason)
		o.childEnded(parent, place, result)
		return
	}
	var shared *sharedResult
	if n.label != 0 {
		shared = w.labels.At(n.label).result
	}
	o.remove(i, n, result, childReason)
	if shared != nil {
		shared.ended, shared.result = true, *result
		o.push(chore{kind: choreFollowRefs, shared: shared})
	}
}

// discard cancels a task, and lets nothing react.
func (o *Owner) discard(i index, reason Reason) {
	result := cancellation(reason)
	o.remove(i, o.world.node(i), &result, ReasonParentEnded)
}

// remove takes a task and everything below it out of the world, and reports them.
// It recurses only as deep as one tree.
func (o *Owner) remove(i index, n *node, result *Completion, childReason Reason) {
	w := o.world
	for n.firstChild != 0 {
		o.discard(n.firstChild, childReason)
	}
	w.stopTimer(n)
	if n.kind.hidden() {
		w.unlink(&w.node(n.parent).firstChild, i, bySibling)
		w.nodes.Free(i)
		return
	}
	if n.detail != 0 {
		w.release(i, n)
		if n.kind == kindJob {
			d := w.detail(n)
			result.Revision = d.result.Revision
			o.releaseReserved(d, d.reservedBytes)
		}
	}
	result.ID, result.Name = n.id, w.nameOf(n)
	if w.trace.TaskEnded != nil {
		w.traceEnd(n, result)
	}
	o.live--
	o.charge(1)
	if n.parent == 0 {
		o.removeRoot(i, n)
		o.reportRoot(result, n.forget)
	} else {
		w.unlink(&w.node(n.parent).firstChild, i, bySibling)
		if n.id != 0 {
			o.innerIDs[n.id] = 0
			o.report(result)
		}
	}
	if n.detail != 0 {
		w.details.Free(n.detail)
	}
	w.nodes.Free(i)
}

// removeRoot gives back what a root took from its owner.
func (o *Owner) removeRoot(i index, n *node) {
	w := o.world
	w.unlink(&o.firstRoot, i, bySibling)
	w.unlink(&w.scopes.At(n.scope).firstRoot, i, byScope)
	o.tidyScope(n.scope)
	if n.id != 0 {
		o.unindexRoot(i, n)
	}
	if n.label != 0 {
		delete(o.keys, w.labels.At(n.label).key)
		w.labels.Free(n.label)
	}
	if n.detail == 0 {
		o.reserve(-1)
		return
	}
	d := w.detail(n)
	o.reserve(-d.treeTasks)
	if d.innerIDs {
		o.releaseInnerIDs(d.children)
	}
}

// release lets go of what a task holds outside itself.
func (w *World) release(i index, n *node) {
	d := w.detail(n)
	if d.released {
		return
	}
	d.released = true
	switch {
	case d.variable != nil:
		w.releaseVariable(n, d)
	case d.scale != nil:
		w.releaseScale(d.scale)
	case d.watch != nil:
		w.removeWatch(d.watch)
	case n.kind == kindJob:
		d.operands.driver.Cancel(w.job(i))
	}
}

// followRef ends the oldest ref that still waits for a root.
func (o *Owner) followRef(shared *sharedResult) {
	for len(shared.waiters) > 0 {
		h := shared.waiters[0]
		shared.waiters = shared.waiters[1:]
		if o.world.find(h) != nil {
			o.push(chore{kind: choreFollowRefs, shared: shared})
			result := shared.result
			o.end(h.index, &result, ReasonParentEnded)
			return
		}
	}
	shared.waiters = nil
}

// cancelNextRoot cancels the oldest root that a cancel hits. No root can start
// during a cascade, so those that are left are those that it listed at first.
func (o *Owner) cancelNextRoot(c *chore) {
	w := o.world
	target, along := o.firstRoot, bySibling
	if c.scope != nil {
		target, along = 0, byScope
		if s := o.scopes[*c.scope]; s != 0 {
			target = w.scopes.At(s).firstRoot
		}
	}
	if target != 0 && w.handle(target) == c.spared {
		target = w.links(target, along).next
	}
	if target == 0 {
		o.push(chore{kind: choreEndAction, task: c.task, value: c.value})
		return
	}
	c.value.number++
	o.push(*c)
	o.cancel(target, ReasonRequested)
}
