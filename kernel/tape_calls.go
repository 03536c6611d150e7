package kernel

import (
	"errors"
	"io"
	"time"

	"github.com/frametide/frametide/internal/tape"
)

// The calls of a recording: all that the host, which is the code that runs a world, can do to change it. Their numbers
// and arguments are stored in recordings, so add a new one at the end of its group. A method records itself with one
// of the record functions, and replayer.apply plays it.
const (
	callNew = tape.FirstCall + iota
	callClose
	callSetWallTime
	callSetFrameBudget
	callRunFrame
	callSkipFrames
	callTend
	callTrim
	callPost
	callPoll
	callHoldVariable
	callJoin
	callNeedFrame
)

// The calls of a Journal.
const (
	callSetSaved tape.Op = 64 + iota
	callTake
	callDone
)

// The calls of an Owner.
const (
	callSubmit tape.Op = 128 + iota
	callCatchUp
	callMakeWay
	callPause
	callResume
	callLeave
	callDrop
	callFinishSubmitting
	callSetRules
)

// The calls of a Job.
const (
	callEmit tape.Op = 192 + iota
	callAbort
	callProgress
	callSetRevision
	callEnd
	callCommit
	callCanCommit
)

// record begins the entry of a call that takes a number.
func (w *World) record(call tape.Op, number uint64) *tape.Tape {
	w.tape.Begin(call).Number(number)
	return w.tape
}

// record begins the entry of one of the owner's calls. It names the owner by its id plus 1, or by 0 if it has left,
// since calls have no effect on any such owner.
func (o *Owner) record(call tape.Op, number uint64) *tape.Tape {
	who := o.ID() + 1
	if o.member.left {
		who = 0
	}
	t := o.world.record(call, who)
	t.Number(number)
	return t
}

func (o *Owner) recordSubmit(task *Task) {
	t := o.record(callSubmit, 0)
	defer t.End()
	codeTask(&t.Coder, o.world, task)
	o.submit(task)
}

// records reports whether a call of the job needs an entry. Once the job has ended, its calls have no effect.
func (j Job) records() bool {
	return j.owner != nil && j.owner.world.tape.Records() && j.state() != nil
}

// record begins the entry of one of the job's calls. It names the job by the number that startJob gave it.
func (j Job) record(call tape.Op, number uint64) *tape.Tape {
	t := j.owner.world.record(call, j.state().total)
	t.Number(number)
	return t
}

func (j Job) recordProgress(progress Progress) *tape.Tape {
	t := j.record(callProgress, 0)
	codeProgress(&t.Coder, &progress)
	return t
}

func (j Job) recordEnd(result Completion) *tape.Tape {
	t := j.record(callEnd, 0)
	if result.Detail != nil {
		result.Detail = t.DetailOf(result.Detail)
	}
	codeJobResult(&t.Coder, &result)
	return t
}

func withRecordedText(t *tape.Tape, text string) *tape.Tape {
	t.Text(&text)
	return t
}

func (w *World) recordHold(name string, value Value) *tape.Tape {
	t := withRecordedText(w.record(callHoldVariable, 0), name)
	codeValue(&t.Coder, &value)
	return t
}

func (w *World) recordJoin(config *OwnerConfig) *tape.Tape {
	t := w.record(callJoin, 0)
	codeOwnerConfig(&t.Coder, config)
	return t
}

func (j *Journal) records() bool { return j.world != nil && j.world.tape.Records() }

func (j *Journal) recordDone(err error) *tape.Tape {
	if err == nil {
		return j.world.record(callDone, 0)
	}
	return withRecordedText(j.world.record(callDone, 1), err.Error())
}

func oneIf(condition bool) uint64 {
	if condition {
		return 1
	}
	return 0
}

// mostFramesAtOnce is decades at any frame rate, and keeps a damaged recording from overflowing the clocks.
const mostFramesAtOnce = 1 << 40

// apply reads the arguments of a call, and makes it.
func (r *replayer) apply(call tape.Op) {
	t := r.tape
	number := t.Number(0)
	t.Expect((call == callNew) == (r.world == nil))
	t.MustBeSound()
	switch {
	case call == callNew:
		r.newWorld()
	case call >= callEmit:
		r.applyToJob(call, r.job(number), t.Number(0))
	case call >= callSubmit:
		r.applyToOwner(call, r.owner(number), t.Number(0))
	case call >= callSetSaved:
		r.applyToJournal(call, r.world.journal, number != 0)
	default:
		r.applyToWorld(call, r.world, number)
	}
}

func (r *replayer) text() (text string) {
	r.tape.Text(&text)
	r.tape.MustBeSound()
	return text
}

func (r *replayer) applyToWorld(call tape.Op, w *World, number uint64) {
	t := r.tape
	switch call {
	case callClose:
		r.pauseIfDue()
		if r.StopBeforeClose {
			t.Halt(io.EOF)
		}
		w.Close()
	case callSetWallTime:
		w.SetWallTime(time.Duration(number))
	case callSetFrameBudget:
		w.SetFrameBudget(int(number))
	case callRunFrame:
		w.RunFrame(min(number, mostFramesAtOnce))
	case callSkipFrames:
		w.SkipFrames(min(number, mostFramesAtOnce))
	case callTend:
		w.Tend()
	case callTrim:
		w.Trim()
	case callPost:
		w.Post(Timing(number), func() {})
	case callPoll:
		w.Poll(Timing(number), func() bool { return false })
	case callHoldVariable:
		name, value := r.text(), Value{}
		codeValue(&t.Coder, &value)
		t.MustBeSound()
		w.HoldVariable(name, value)
	case callJoin:
		var config OwnerConfig
		codeOwnerConfig(&t.Coder, &config)
		t.MustBeSound()
		o := w.Join(config)
		r.owners[o.ID()] = o
	case callNeedFrame:
		Loop{world: w}.NeedFrame(number)
	default:
		t.Malformed()
	}
}

func (r *replayer) applyToJournal(call tape.Op, j *Journal, given bool) {
	switch {
	case call == callTake:
		j.Take()
	case call == callSetSaved && given:
		j.SetSaved(savesNothing)
	case call == callSetSaved:
		j.SetSaved(nil)
	case call == callDone && given:
		j.Done(errors.New(r.text()))
	case call == callDone:
		j.Done(nil)
	default:
		r.tape.Malformed()
	}
}

func (r *replayer) applyToOwner(call tape.Op, o *Owner, number uint64) {
	r.tape.MustBeSound()
	switch call {
	case callSubmit:
		var task Task
		codeTask(&r.tape.Coder, r.world, &task)
		r.tape.MustBeSound()
		o.submit(&task)
	case callCatchUp:
		o.catchUp()
	case callMakeWay:
		o.makeWayFor(Ticket{})
	case callPause:
		o.Pause()
	case callResume:
		o.Resume()
	case callLeave:
		o.Leave()
	case callDrop:
		o.Drop()
	case callFinishSubmitting:
		o.FinishSubmitting()
	case callSetRules:
		if number == 0 {
			o.SetRules(nil)
		} else {
			o.SetRules(allowsAll)
		}
	default:
		r.tape.Malformed()
	}
	if o.member.left && r.owners[o.ID()] == o {
		delete(r.owners, o.ID())
	}
}

func (r *replayer) applyToJob(call tape.Op, j Job, number uint64) {
	t := r.tape
	t.MustBeSound()
	switch call {
	case callEmit:
		j.Emit(bulk{})
	case callAbort:
		j.abort(r.text())
	case callProgress:
		var progress Progress
		codeProgress(&t.Coder, &progress)
		t.MustBeSound()
		j.Progress(progress)
	case callSetRevision:
		j.SetRevision(number)
	case callEnd:
		var result Completion
		codeJobResult(&t.Coder, &result)
		t.MustBeSound()
		j.end(result)
	case callCommit:
		j.Commit()
	case callCanCommit:
		j.CanCommit()
	default:
		t.Malformed()
	}
}
