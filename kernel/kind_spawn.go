package kernel

// SpawnOptions says how the world is to run a spawned task.
type SpawnOptions struct {
	// Key names the task among the world's own. Without one, the world makes one up, such as "#7".
	Key string
	// Replace cancels the task that has the key. Otherwise that makes the spawn fail with ReasonDuplicate.
	Replace bool
	// Saved puts the task in the world's [Journal], if it has one, to go on after a restart.
	Saved bool
	// Source is what [SpawnConfig.Decode] makes the task from again. A task needs it to be saved, and to be
	// copied to a world that has other drivers.
	Source []byte
}

// Spawn succeeds at once, and has the world run a task as its own, whoever leaves. The task starts once
// the actions that follow the spawn are done. It may hold nothing that needs a client, and no ids.
func Spawn(task Task, options SpawnOptions) Task {
	tasks := []Task{task}
	spec := &spawnSpec{task: &tasks[0], source: string(options.Source), saved: options.Saved}
	return Task{kind: kindSpawn, children: tasks, operands: &operands{text: options.Key, present: options.Replace, spawn: spec}}
}

// CancelSpawned cancels the spawned task that has a key, and results in 1, or in 0 if there is none.
func CancelSpawned(key string) Task { return withText(kindCancelSpawned, key, Value{}) }

// spawnSpec is the part of a spawned task that never changes.
type spawnSpec struct {
	task   *Task
	source string
	saved  bool
}

func init() {
	kinds[kindSpawn] = behavior{name: "spawn", check: checkSpawn, begin: commitAlone, stage: stageSpawn}
	kinds[kindCancelSpawned] = behavior{name: "cancel", frees: true, check: checkCancelSpawned, begin: commitAlone, stage: stageCancelSpawned}
	kinds[kindRetryDelay] = behavior{fire: endDelayedBegin}
	kinds[kindUnstarted] = behavior{name: "spawn", fire: startSpawned, waitingFor: func(running) string { return "its turn to start" }}
}

func checkSpawn(c *checker, t spec) {
	spec := t.args.spawn
	c.name("spawn", "key", t.args.text)
	c.tree.sizeBytes += len(spec.source)
	switch {
	case t.args.present && t.args.text == "":
		c.refuse(ReasonInvalid, "spawn.replace", "needs a key, which says what to replace")
	case spec.saved && spec.source == "" && spec.task.kind != kindNone && c.owner.world.config.Journal != nil:
		c.refuse(ReasonInvalid, "spawn.saved", "needs a Source, from which the task can be made again")
	case !c.owner.maySpawn():
		c.refuse(ReasonDenied, "spawn", "only an admin may spawn a task")
	}
}

func checkCancelSpawned(c *checker, t spec) {
	c.name("cancel", "spawned", t.args.text)
	switch {
	case t.args.text == "":
		c.refuse(ReasonInvalid, "cancel.spawned", "is empty; give the key of a spawn")
	case !c.owner.maySpawn():
		c.refuse(ReasonDenied, "cancel.spawned", "only an admin may cancel a spawned task")
	}
}

func (o *Owner) maySpawn() bool { return !o.config.NotAdmin || o.isWorld }

// checkSpawned examines a task that is somewhere in a spawn.
func checkSpawned(c *checker, t *Task) {
	field, why := kinds[t.kind].name, ""
	const unheard, ownersOwn = "no client would get what it delivers", "it is about a client's own tasks"
	switch t.kind {
	case kindPromise:
		why = "no client could resolve it; use wait_until, or listen with once"
	case kindWatch, kindServe, kindInspect:
		why = unheard
	case kindListen:
		if once := t.operands.present; !once {
			why = unheard + "; set once"
		}
	case kindJob:
		if request := t.operands.request; request != nil && request.NeedsID() != IDOptional {
			field, why = request.Kind(), unheard
		}
	case kindRef, kindResolve, kindReject, kindReply, kindInject:
		why = ownersOwn
	case kindCancelID, kindCancelKey, kindCancelScope, kindCancelAll:
		why = ownersOwn + "; use cancel.spawned"
	case kindSetScale, kindHoldScale:
		if scoped := t.operands.present; scoped {
			field, why = field+".scope", ownersOwn
		}
	default:
	}
	if why == "" && t.id != 0 {
		field, why = "id", "no client hears of the task; give the spawn a key"
	}
	if why != "" {
		c.refuse(ReasonInvalid, field, "may not be in a spawn, since "+why)
	}
}

// actor is the owner that will run the task that is being examined.
func (c *checker) actor() *Owner {
	if c.spawns > 0 {
		return c.owner.world.Self()
	}
	return c.owner
}

// commitAlone runs a task as a transaction of its own, but for waiting for the disk.
func commitAlone(r running, _ uint64, args *operands) {
	w := r.world()
	value, problem := kinds[r.Kind].stage(r.owner, args)
	if problem == nil {
		w.spawns.commitDraft()
	}
	w.discardDraft()
	r.settle(value, problem)
}

func stageSpawn(o *Owner, args *operands) (Value, *Problem) {
	w := o.world
	s, old := newSpawn(args.text, args.spawn), w.spawns.findInDraft(args.text)
	o.work.charge(spawnWork + s.tasks)
	if old != nil && !args.present {
		return Value{}, &Problem{ReasonDuplicate, "spawn.key", quote(s.key) + " is held by a spawned task; set replace to cancel that one"}
	}
	problem := w.spawns.admit(s, old != nil)
	if problem == nil && (s.saved || old != nil && old.saved) {
		problem = w.journal.admit(o)
	}
	if problem == nil {
		w.spawns.addToDraft(s.key, old, s)
	}
	return Value{}, problem
}

func stageCancelSpawned(o *Owner, args *operands) (Value, *Problem) {
	w := o.world
	old := w.spawns.findInDraft(args.text)
	if old == nil {
		return Number(0), nil
	}
	if old.saved {
		problem := w.journal.admit(o)
		if problem != nil {
			return Value{}, problem
		}
	}
	o.work.charge(spawnWork)
	w.spawns.addToDraft(old.key, old, nil)
	return Number(1), nil
}
