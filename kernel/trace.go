package kernel

// Trace has the functions that hear what a world does, for a profiler. Any may be nil, and
// then costs only that test. Of the world they may call only Now and Tasks.
type Trace struct {
	// FrameBegan and FrameEnded surround each frame that runs, but not those that are skipped.
	FrameBegan, FrameEnded func()
	// PartBegan and PartEnded surround each part of a frame that has something to do: a
	// timing, by its name, "drivers", "timeouts" or "watches".
	PartBegan, PartEnded func(part string)
	// TaskStarted and TaskEnded are called for tasks at every level of their trees, but not for
	// steps or for roots that fail their check. A task ends after its children.
	TaskStarted func(TaskInfo)
	TaskEnded   func(task TaskInfo, outcome Outcome, reason Reason)
}

// TaskInfo says which task a Trace or [Owner.Running] speaks of.
type TaskInfo struct {
	Owner *Owner
	// Serial is unique in the world, and rises in start order. Parent is the serial of the
	// task above, or 0.
	Serial, Parent uint64
	ID             uint64
	Name, Scope    string
	// Kind is the task's name on the wire, such as "when_all".
	Kind         string
	StartedFrame uint64
	// Subject is the method of a call or a serve, or the topic of a listen.
	Subject string
	// Callee is the id of the owner that a call has gone to, or 0. A call has none yet as it starts.
	Callee uint64
	// Key is that of a root, or of its spawn. Saved says that a root was spawned to be saved.
	Key   string
	Saved bool
}

func (r running) info() TaskInfo {
	info := TaskInfo{
		Owner: r.owner, Serial: r.Serial(), ID: r.ID, Name: r.name(), Scope: r.world().scopes.at(r.Scope).name,
		Kind: kinds[r.Kind].name, StartedFrame: r.StartFrame,
	}
	switch r.kind() {
	case kindJob:
		info.Kind = r.detail().operands.request.Kind()
	case kindCall, kindServe, kindListen:
		d := r.detail()
		info.Subject = d.operands.text
		if d.call != nil {
			info.Callee = d.call.callee
		}
	default:
	}
	if r.Parent() != 0 {
		info.Parent = r.parent().Serial()
	}
	if r.Label != 0 {
		l := r.world().extras.labels.At(r.Label)
		info.Key = l.key
		if l.spawn != nil {
			info.Key, info.Saved = l.spawn.key, l.spawn.saved
		}
	}
	return info
}

// tracer calls the functions of a Trace.
type tracer Trace

// The callers of these two test for nil themselves, and keep a TaskInfo off their stack.

//go:noinline
func (t *tracer) startTask(r running) { t.TaskStarted(r.info()) }

//go:noinline
func (t *tracer) endTask(r running, result *Completion) {
	t.TaskEnded(r.info(), result.Outcome, result.Reason)
}

func (t *tracer) beginFrame() {
	if t.FrameBegan != nil {
		t.FrameBegan()
	}
}

func (t *tracer) endFrame() {
	if t.FrameEnded != nil {
		t.FrameEnded()
	}
}

func (t *tracer) beginPart(part string) {
	if t.PartBegan != nil {
		t.PartBegan(part)
	}
}

func (t *tracer) endPart(part string) {
	if t.PartEnded != nil {
		t.PartEnded(part)
	}
}
