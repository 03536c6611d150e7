package kernel

// spawnOf returns the spawn that one of the world's own tasks is part of.
func spawnOf(r running) *spawn { return r.world().extras.labels.At(r.root().Label).spawn }

// becomeTask turns a root that has yet to start into its spawn's task, which has yet to begin.
func becomeTask(root running, s *spawn) {
	root.Kind = uint8(s.task.kind)
	root.owner.usage.live--
	if s.task.kind.hasDetail() {
		root.addDetail(s.task).treeTasks = s.tasks
		root.world().owners.countTree(root.owner, s.tasks-1)
	}
}

func startSpawned(root running) {
	s := spawnOf(root)
	becomeTask(root, s)
	root.world().nodes.Renumber(root.Node)
	s.root, root.StartFrame = root.handle(), root.world().clocks.Frame()
	root.begin(s.task)
}

// interceptSpawned comes before one of the world's own tasks is fired, and reports whether it has
// taken the place of that. Nearly every change of a spawned tree begins here.
func interceptSpawned(r running) (intercepted bool) {
	s := spawnOf(r)
	if s.cancelled {
		r.root().discard(ReasonRequested)
		return true
	}
	r.world().journal.touch(s)
	if r.Detail == 0 || !r.detail().interrupted {
		return false
	}
	d := r.detail()
	d.interrupted, d.result = false, Completion{}
	if d.committed {
		r.succeed(Value{})
	} else {
		awaitFrames(r.addChild(kindRetryDelay), uint64(r.world().config.FrameRate))
	}
	return true
}

// tookEffect notes that a task of the world's own has done what it waited for, and must not do it again
// after a restart, though it has yet to end.
func tookEffect(r running) {
	r.detail().committed = true
	r.world().journal.touch(spawnOf(r))
}

// interruptsJob reports whether a job's failure is one that the world's own tasks outlast. No client is
// there to try again, and a store or generator that is away for a moment must not end them for good.
func interruptsJob(j Job, result *Completion) bool {
	ofStore := result.Reason == ReasonStorage
	if !j.owner.isWorld || !ofStore && result.Reason != ReasonUnavailable || result.Detail != nil || j.isCall() {
		return false
	}
	d := j.state()
	_, transactional := d.operands.request.(Transactional)
	return ofStore && j.owner.world.journal.failing() || transactional && !d.committed
}
