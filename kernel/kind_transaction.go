package kernel

import (
	"github.com/frametide/frametide/kernel/internal/variable"
)

// Transaction runs Check, Set, Add, Emit, Spawn and CancelSpawned tasks in order, all or none. If one fails, nothing has
// happened, and the transaction fails as that task did, with its Index. Otherwise it succeeds with
// their Results. The tasks take no id, timeout or timing. If they change something that the world's
// [Journal] keeps, the transaction succeeds only once that is on disk, and nothing undoes it meanwhile.
//
// One of the tasks may be a driver's, if its request is [Transactional]. The others then run at the
// instant at which the driver applies it. Like a group, a transaction keeps the slice that it is given.
func Transaction(tasks ...Task) Task { return Task{kind: kindTransaction, children: tasks} }

func init() {
	kinds[kindTransaction] = behavior{name: "transaction", begin: beginTransaction, fire: endJob, waitingFor: describeTransaction}
}

// checkInTransaction examines one of a transaction's tasks.
func checkInTransaction(c *checker, t *Task, transaction *pathStep) {
	const allowed = "may not be in a transaction, which takes check, set, add, emit, spawn and cancel.spawned, and at most one edit"
	switch {
	case t.kind == kindNone, t.kind == kindRefused, t.kind == kindJob && t.operands.request == nil:
		return // Its own check says what is wrong.
	case t.kind == kindJob:
		request := t.operands.request
		if _, ok := request.(Transactional); !ok {
			c.refuse(ReasonInvalid, request.Kind(), allowed)
		} else if transaction.hasJob {
			c.refuse(ReasonInvalid, request.Kind(), "is the second in this transaction, which may have only one")
		}
		transaction.hasJob = true
	case kinds[t.kind].stage == nil:
		c.refuse(ReasonInvalid, kinds[t.kind].name, allowed)
	}
	const notHere = "is not allowed on a task of a transaction; put it on the transaction"
	switch {
	case t.id != 0:
		c.refuse(ReasonInvalid, "id", notHere)
	case t.hasTimeout:
		c.refuse(ReasonInvalid, "timeout", notHere)
	case t.timing != 0:
		c.refuse(ReasonInvalid, "timing", notHere)
	}
}

// beginTransaction gives a node to none of the tasks but a driver's.
func beginTransaction(r running, _ uint64, _ *operands) {
	tasks := r.detail().children
	for place := range tasks {
		if tasks[place].kind == kindJob {
			beginTransactionJob(r, place)
			return
		}
	}
	result, batch := commit(r.owner, tasks)
	noteTransaction(r, &result)
	if batch == 0 {
		r.end(&result, ReasonParentEnded)
		return
	}
	d := r.detail()
	d.result, d.committed = result, true
	r.keep(len(tasks) * completionBytes)
	r.world().journal.endOrWait(r, false)
}

// commit runs a transaction's tasks, all or none, and returns how the transaction ends. A driver's
// task counts as having succeeded. batch is the journal's that it must wait for, or 0.
func commit(o *Owner, tasks []Task) (result Completion, batch uint64) {
	w := o.world
	var results []Completion
	if len(tasks) > 0 {
		results = make([]Completion, len(tasks))
	}
	sizeBytes, hasEffects := 0, false
	for place := range tasks {
		t, staged := &tasks[place], &results[place]
		value, problem := stage(o, t)
		if problem != nil {
			w.discardDraft()
			return failureAt(place, problem), 0
		}
		// Field by field, since writing an empty string costs a write barrier while the collector runs.
		staged.Outcome, staged.Value.kind, staged.Value.number = Succeeded, value.kind, value.number
		if t.name != "" {
			staged.Name = t.name
		}
		if t.kind == kindJob {
			staged.Revision = unknownRevision
		}
		sizeBytes += staged.sizeBytes()
		hasEffects = hasEffects || kinds[t.kind].commit != nil
	}
	result = gather("transaction", results, sizeBytes, &w.config.Limits)
	if result.Outcome != Succeeded {
		w.discardDraft()
		return result, 0
	}
	prefixes := w.variables.CommitDraft(func(waiters *variable.Waiters) { wakeWaiters(w, waiters) })
	o.work.charge(prefixes)
	for place := 0; hasEffects && place < len(tasks); place++ {
		if commit := kinds[tasks[place].kind].commit; commit != nil {
			commit(o, tasks[place].operands)
		}
	}
	if len(w.spawns.draft.changes) > 0 {
		w.spawns.commitDraft()
		w.spawns.discardDraft()
	}
	return result, w.journal.takeDraft()
}

// discardDraft forgets what tasks have staged.
func (w *World) discardDraft() {
	w.variables.DiscardDraft()
	w.spawns.discardDraft()
	w.journal.takeDraft()
}

// unknownRevision stands for a job's revision until the job ends, so that the limit on results allows for one.
const unknownRevision = 1

// rehearse returns the failure of the first of some tasks that would fail now. It changes nothing.
func rehearse(o *Owner, tasks []Task) (failed Completion, ok bool) {
	defer o.world.discardDraft()
	for place := range tasks {
		_, problem := stage(o, &tasks[place])
		if problem != nil {
			return failureAt(place, problem), false
		}
	}
	return Completion{}, true
}

// stage runs a task against the draft. Its value is a number or none.
func stage(o *Owner, t *Task) (Value, *Problem) {
	o.work.charge(1)
	if t.kind == kindJob {
		return Value{}, nil
	}
	return kinds[t.kind].stage(o, t.operands)
}

func failureAt(place int, problem *Problem) Completion {
	failed := problem.completion("")
	failed.Index, failed.HasIndex = uint32(place), true
	return failed
}

func stageCheck(o *Owner, args *operands) (Value, *Problem) {
	if unmet := expect(o, &args.condition, readDraft(o, args.condition.variable)); unmet != "" {
		return Value{}, &Problem{Reason: ReasonCondition, Message: unmet}
	}
	return Value{}, nil
}

func stageSet(o *Owner, args *operands) (Value, *Problem) {
	return Value{}, writeDraft(o, args.text, args.value)
}

func stageAdd(o *Owner, args *operands) (Value, *Problem) {
	sum, problem := sumOf(readDraft(o, args.text), args)
	if problem == nil {
		problem = writeDraft(o, args.text, sum)
	}
	return sum, problem
}

func readDraft(o *Owner, name string) Value { return valueOf(o.world.variables.ReadDraft(name)) }

func writeDraft(o *Owner, name string, value Value) *Problem {
	o.work.charge(writeWork + len(value.text)/comparedBytesPerWork)
	if journal := o.world.journal; journal.covers(name) {
		problem := journal.admit(o)
		if problem != nil {
			return problem
		}
	}
	o.world.tape.Occasion(askQuota)
	if err := o.world.variables.WriteDraft(name, value.stored(), o.payer); err != nil {
		return writeRefused(o.world, err, o.payer)
	}
	return nil
}
