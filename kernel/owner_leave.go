package kernel

// Leave cancels the owner's tasks with ReasonOwnerLeft, reports them, and removes
// the owner. No task reacts to another's end.
func (o *Owner) Leave() {
	if o.world.tape.Records() {
		defer o.record(callLeave, 0).End()
	}
	o.depart(ReasonOwnerLeft)
}

// Drop is Leave for an owner that no longer listens. Nothing is reported, and while
// other owners see it go at once, a real-time world frees its tasks over several
// frames, so that none is late.
func (o *Owner) Drop() {
	if o.world.tape.Records() {
		defer o.record(callDrop, 0).End()
	}
	if o.isWorld {
		return
	}
	w := o.world
	o.config.OnEvent = nil
	if o.member.left || w.config.Manual || o.usage.live <= freedPerFrame {
		o.Leave()
		return
	}
	w.phase.enter()
	defer w.phase.exit()
	o.withdraw()
	for _, h := range o.holders {
		if n := w.nodes.Find(h); n != nil {
			running{o, h.Index(), n}.release()
		}
	}
	w.owners.freeLater(o)
	w.handoffs.runInOwnPass(w)
}

func (o *Owner) depart(reason Reason) {
	if o.member.left || o.isWorld && reason != ReasonWorldClosed {
		return
	}
	o.world.phase.enter()
	defer o.world.phase.exit()
	o.withdraw()
	for o.roots.oldest() != 0 {
		o.task(o.roots.oldest()).discard(reason)
	}
	for _, t := range []*Task{&o.step, &o.successor} {
		if t.kind != kindNone {
			o.reportUnstarted(t, cancellation(reason))
			*t = Task{}
		}
	}
	o.scopes.close()
	// In a world that is closing, the calls that this owner had end with their own owners.
	if reason != ReasonWorldClosed {
		o.world.handoffs.runInOwnPass(o.world)
	}
}

// withdraw makes sure that nothing more of the owner's runs.
func (o *Owner) withdraw() {
	o.world.owners.remove(o)
	o.work.abandon()
	o.world.timers.forget(o)
	o.history = history{}
}
