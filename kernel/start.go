package kernel

import "github.com/frametide/frametide/kernel/internal/node"

// startRoot starts the root that the owner's checker has just passed.
func startRoot(o *Owner, t *Task) {
	w, tree := o.world, &o.checker.tree
	i, n := w.nodes.New()
	r := running{o, i, n}
	n.Kind, n.ID, n.Forget, n.StartFrame = uint8(t.kind), t.id, t.forget, w.clocks.Frame()
	n.Timing, n.Clock = uint8(inherit(t.timing, Update)), uint8(inherit(t.clock, Scaled))
	n.Named = t.name != ""
	n.Scope = o.scopes.get(t.scope)
	w.nodes.Append(&w.scopes.at(n.Scope).roots, i, n, node.InScope)
	o.roots.add(r, t.key)
	if t.name != "" || t.key != "" {
		l := w.extras.labelOf(n)
		l.name, l.key = t.name, t.key
		o.usage.sizeBytes += l.heapBytes()
	}
	w.owners.countTree(o, tree.tasks)
	if t.kind.hasDetail() {
		d := r.addDetail(t)
		d.treeTasks, d.hasInnerIDs = tree.tasks, len(tree.innerIDs) > 0
		d.targets, tree.targets = tree.targets, nil
		r.keep(tree.sizeBytes - len(t.name)) // The label has counted the name.
		for id := range tree.innerIDs {
			o.roots.setInnerID(id, 0)
		}
		for _, target := range d.targets {
			target.pin(&o.usage)
		}
	}
	r.begin(t)
}

// startSuccessor starts a root whose key is now free.
func startSuccessor(o *Owner, _ continuation) {
	task := o.successor
	o.successor = Task{}
	if task.kind != kindNone { // New rules may have denied it meanwhile.
		startRoot(o, &task)
	}
}

// startChild starts the task at a place among r's children.
func (r running) startChild(place uint32) {
	t := &r.detail().children[place]
	child := r.addChild(t.kind)
	child.ID, child.Place, child.Named = t.id, place, t.name != ""
	child.Timing, child.Clock = uint8(inherit(t.timing, Timing(r.Timing))), uint8(inherit(t.clock, Clock(r.Clock)))
	if t.id != 0 {
		r.owner.roots.setInnerID(t.id, child.index)
	}
	if t.kind.hasDetail() {
		child.addDetail(t)
	}
	child.begin(t)
}

func (r running) addChild(k kind) running {
	w := r.world()
	i, n := w.nodes.NewChild(r.index, r.Node)
	n.Kind, n.StartFrame = uint8(k), w.clocks.Frame()
	if k.hidden() {
		r.owner.usage.sizeBytes += nodeBytes
	}
	return running{r.owner, i, n}
}

func (r running) addDetail(t *Task) *detail {
	var d *detail
	r.Detail, d = r.world().extras.details.New()
	d.children, d.operands, d.heldBytes = t.children, t.operands, detailBytes
	r.owner.usage.sizeBytes += detailBytes
	return d
}

// begin does what every task does when it starts, and then what its kind does.
func (r running) begin(t *Task) {
	o, w := r.owner, r.world()
	o.usage.live++
	o.work.charge(1)
	if w.trace.TaskStarted != nil {
		w.trace.startTask(r)
	}
	if t.hasTimeout {
		timeout := r.addChild(kindTimeout)
		timeout.Clock = uint8(inherit(t.timeoutClock, Unscaled))
		timeout.startDelay(t.timeout)
	}
	b := &kinds[t.kind]
	if b.holds {
		w.nodes.Enqueue(&o.holders, r.handle())
	}
	if len(w.drivers.injects) > 0 && hitByInject(r) {
		return
	}
	b.begin(r, t.number, t.operands)
}
