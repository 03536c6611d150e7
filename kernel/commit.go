package kernel

// Transactional is a Request that may be in a [Transaction]. Its driver must call [Job.Commit] just
// before the request takes effect, and have no effect unless that returns true. The transaction's
// Results have the job's revision, but no value or detail.
type Transactional interface {
	Request
	// Transactional only marks the type.
	Transactional()
}

// Commit runs the other tasks of the job's transaction, all or none, and reports whether the job is
// to take effect. Call it once nothing else can refuse the job, since nothing undoes it.
//
// If it returns false, the job has ended, and the driver must forget it. For a running job that is in
// no transaction, or has committed already, it does nothing and returns true.
func (j Job) Commit() bool {
	if j.records() {
		defer j.record(callCommit, 0).End()
	}
	if j.state() == nil {
		return false
	}
	job := j.owner.task(j.task.Index())
	if j.owner.isWorld && spawnOf(job).cancelled {
		j.end(cancellation(ReasonRequested))
		return false
	}
	committed := j.commitTransaction()
	if committed && j.owner.isWorld && !j.isCall() {
		tookEffect(job)
	}
	return committed
}

func (j Job) commitTransaction() bool {
	t, ok := j.transaction()
	if !ok || t.detail().committed {
		return true
	}
	d := t.detail()
	result, batch := commit(j.owner, d.children)
	noteTransaction(t, &result)
	result.Revision = d.result.Revision
	d.result, d.committed, d.written = result, result.Outcome == Succeeded, batch
	if d.committed {
		j.owner.work.charge(-d.emitWork)
	} else {
		j.end(result)
	}
	return d.committed
}

// CanCommit reports whether the other tasks of the job's transaction would all succeed now. It
// changes nothing. A driver that works ahead can use it to guess what Commit will return.
func (j Job) CanCommit() bool {
	if j.records() {
		defer j.record(callCanCommit, 0).End()
	}
	t, ok := j.transaction()
	if !ok || t.detail().committed {
		return j.state() != nil
	}
	_, ok = rehearse(j.owner, t.detail().children)
	return ok
}

// CommitTasks is how many tasks Commit runs, so that a driver can bound what it commits in one frame.
// An emit counts as more than one, by its size.
func (j Job) CommitTasks() int {
	if t, ok := j.transaction(); ok {
		return len(t.detail().children) - 1 + t.detail().emitWork
	}
	return 0
}

// transaction returns the transaction that a running job is in.
func (j Job) transaction() (t running, ok bool) {
	if j.state() == nil {
		return running{}, false
	}
	job := j.owner.task(j.task.Index())
	if job.Parent() == 0 {
		return running{}, false
	}
	return job.parent(), job.parent().kind() == kindTransaction
}

// beginTransactionJob starts the driver's task at a place in a transaction. The transaction's result
// has no outcome until the driver calls Commit.
func beginTransactionJob(r running, place int) {
	prepareTransactionJob(r, place)
	r.startChild(uint32(place))
}

func prepareTransactionJob(r running, place int) {
	d := r.detail()
	d.started = uint64(place)
	r.keep(len(d.children) * completionBytes)
	// No pause holds back a commit, so a flood of signals has to be paid for here.
	for i := range d.children {
		if t := &d.children[i]; t.kind == kindEmit {
			d.emitWork += (len(t.operands.text) + len(t.operands.value.text)) / emittedBytesPerWork
		}
	}
	r.owner.work.charge(len(d.children) + d.emitWork)
}

func transactionJobEnded(r running, place uint32, job *Completion) {
	d := r.detail()
	result := d.result
	switch {
	case result.Outcome == Failed: // Commit refused.
	case d.committed && job.Outcome == Succeeded:
		// Commit has measured the results, which cannot grow now that nothing undoes them.
		result.Results[place].Revision = job.Revision
		if journal := r.world().journal; d.written != 0 && d.written > journal.durable {
			journal.endOrWait(r, false)
			return
		}
	case job.Outcome == Succeeded:
		result = failureAt(int(place), driverFault(d.children[place].operands.request, "did not call Commit"))
	default:
		result = *job
		result.Index, result.HasIndex = place, true
		if !d.committed {
			// The tasks run in order, so the failure of an earlier one comes first.
			if earlier, ok := rehearse(r.owner, d.children[:place]); !ok {
				result = earlier
			}
		}
	}
	r.end(&result, ReasonParentEnded)
}

func describeTransaction(r running) string {
	d := r.detail()
	if firstTask(r.owner, r.Children().First()) == 0 {
		return "the disk; it has taken effect"
	}
	kind := d.children[d.started].operands.request.Kind()
	if d.committed {
		return "its " + kind + " to end; it has taken effect"
	}
	return "its " + kind + " to be applied"
}
