package kernel

import "github.com/frametide/frametide/kernel/internal/node"

func (r running) succeed(value Value) {
	result := success(value)
	r.end(&result, ReasonParentEnded)
}

func (r running) fail(reason Reason, message string) {
	result := failure(reason, message)
	r.end(&result, ReasonParentEnded)
}

func (r running) cancel(reason Reason) {
	result := cancellation(reason)
	r.end(&result, ReasonParentEnded)
}

// settle ends a task with a problem if there is one, and otherwise with a value.
func (r running) settle(value Value, problem *Problem) {
	result := success(value)
	if problem != nil {
		result = problem.completion("")
	}
	r.end(&result, ReasonParentEnded)
}

// refuse fails a task with a detail that could not take hold of anything.
func (r running) refuse(problem *Problem) {
	r.detail().released = true
	r.settle(Value{}, problem)
}

// end ends a task: its children are cancelled with childReason, it is reported, and then the refs
// to it or its parent react. It may change result.
func (r running) end(result *Completion, childReason Reason) {
	o := r.owner
	if parent, place := r.Parent(), r.Place; parent != 0 {
		r.remove(result, childReason)
		childEnded(o.task(parent), place, result)
		return
	}
	shared := o.world.extras.sharedResult(r.Node)
	r.remove(result, childReason)
	if shared != nil {
		shared.publish(o, result)
	}
}

// discard cancels a task, and lets nothing react. Inlined into the loop of remove, its result
// would escape to the heap.
//
//go:noinline
func (r running) discard(reason Reason) {
	result := cancellation(reason)
	r.remove(&result, ReasonParentEnded)
}

// remove takes a task and everything below it out of the world, and reports them.
// It recurses only as deep as one tree.
func (r running) remove(result *Completion, childReason Reason) {
	o, w := r.owner, r.world()
	for r.Children().First() != 0 {
		o.task(r.Children().First()).discard(childReason)
	}
	w.clocks.StopTimer(r.index, r.Node)
	if r.kind().hidden() {
		o.usage.sizeBytes -= nodeBytes
		w.nodes.Detach(r.index, r.Node)
		w.nodes.Free(r.index)
		return
	}
	if r.Detail != 0 {
		r.release()
		d := r.detail()
		o.usage.sizeBytes -= d.heldBytes
		if r.kind() == kindJob || r.kind() == kindTransaction {
			result.Revision = d.result.Revision
		} else if r.kind() == kindCall {
			o.calls.unfinished--
		}
	}
	result.ID, result.Name = r.ID, ""
	if r.Named {
		result.Name = r.name()
	}
	if w.trace.TaskEnded != nil {
		w.trace.endTask(r, result)
	}
	o.usage.live--
	o.work.charge(1)
	if r.Parent() == 0 {
		removeRoot(r)
		o.reportRoot(result, r.Forget)
		if o.calls.lastSubmitted && r.kind() != kindServe {
			o.endServesIfCannotReply()
		}
	} else {
		w.nodes.Detach(r.index, r.Node)
		if r.ID != 0 {
			o.roots.setInnerID(r.ID, 0)
			o.report(result)
		}
	}
	if r.Detail != 0 {
		w.extras.details.Free(r.Detail)
	}
	w.nodes.Free(r.index)
}

// removeRoot undoes startRoot.
func removeRoot(r running) {
	o, w := r.owner, r.world()
	var key string
	if r.Label != 0 {
		l := w.extras.labels.At(r.Label)
		key = l.key
		if l.spawn != nil {
			w.spawns.remove(l.spawn)
		}
		o.usage.sizeBytes -= l.heapBytes()
		w.extras.labels.Free(r.Label)
	}
	o.roots.remove(r, key)
	w.nodes.Remove(&w.scopes.at(r.Scope).roots, r.index, r.Node, node.InScope)
	o.scopes.freeIfUnused(r.Scope)
	if r.Detail == 0 {
		w.owners.countTree(o, -1)
		return
	}
	d := r.detail()
	w.owners.countTree(o, -d.treeTasks)
	if d.hasInnerIDs {
		o.roots.releaseInnerIDs(d.children)
	}
	for _, target := range d.targets {
		target.unpin(&o.usage)
	}
}

// release lets go of what a task with a detail holds outside itself. It may be called again.
func (r running) release() {
	d := r.detail()
	if release := kinds[r.Kind].release; release != nil && (!d.released || d.aborted) {
		d.released, d.aborted = true, false
		release(r)
	}
	d.unreserve(r.owner.Account(), d.reservedBytes)
}
