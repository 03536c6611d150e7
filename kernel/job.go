package kernel

import (
	"fmt"

	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/pass"
)

// Job is a driver's handle on a running task. It can be compared and used as a map
// key. Once the task has ended, its methods do nothing. They may be called only
// from the world's goroutine.
type Job struct {
	owner *Owner
	task  node.Handle
	id    uint64
}

func jobOf(r running) Job { return Job{owner: r.owner, task: r.handle(), id: r.ID} }

// Owner is whose task it is.
func (j Job) Owner() *Owner { return j.owner }

// ID is the task's id, or 0.
func (j Job) ID() uint64 { return j.id }

// state returns the task's detail, or nil if the task has ended or the driver has ended it.
func (j Job) state() *detail {
	if j.owner == nil {
		return nil
	}
	n := j.owner.world.nodes.Find(j.task)
	if n == nil {
		return nil
	}
	if d := j.owner.world.extras.details.At(n.Detail); !d.released {
		return d
	}
	return nil
}

// HasRoom reports whether the owner can take this many bytes of bulk now. In a
// manual world it always can.
func (j Job) HasRoom(sizeBytes int) bool {
	o, d := j.owner, j.state()
	switch {
	case d == nil || !o.Ready():
		return false
	case o.world.config.Manual || o.config.HasRoom == nil:
		return true
	}
	frame := o.world.clocks.Frame()
	claimed := o.window.claim(d.operands.driver, frame)
	if !claimed {
		return false
	}
	room := o.config.HasRoom(sizeBytes)
	o.window.record(room, frame)
	return room
}

// Emit sends the owner an event with this body. A body that is nil or a *Completion fails the task
// instead, and so does any event of a call.
func (j Job) Emit(body any) {
	if j.state() == nil {
		return
	}
	if _, ends := body.(*Completion); ends || body == nil || j.isCall() {
		j.abort(fmt.Sprintf("emitted a %T", body))
		return
	}
	if j.records() {
		defer j.record(callEmit, 0).End()
	}
	j.owner.work.charge(jobWork)
	j.owner.emit(body)
}

// isCall reports whether the task, which must be running, is a call. That can carry only what a Reply can.
func (j Job) isCall() bool { return j.owner.task(j.task.Index()).kind() == kindCall }

// Progress sends the owner a Progress, with the task's id, if the task has one or
// is a root that is not forgotten.
func (j Job) Progress(progress Progress) {
	if j.records() {
		defer j.recordProgress(progress).End()
	}
	if j.state() != nil {
		j.owner.task(j.task.Index()).reportProgress(progress)
	}
}

// SetRevision puts a number in the Completion of the task, and of its transaction if it is in one,
// however they end. It is for an effect that cancelling does not undo.
func (j Job) SetRevision(revision uint64) {
	if j.records() {
		defer j.record(callSetRevision, revision).End()
	}
	if d := j.state(); d != nil {
		d.result.Revision = revision
		if t, ok := j.transaction(); ok {
			t.detail().result.Revision = revision
		}
	}
}

// Succeed ends the task with a value and a detail, either of which may be none.
// The end takes effect after the drivers' pumps, in this frame or else the next, so
// nothing that it causes interrupts the driver.
func (j Job) Succeed(value Value, detail Detail) {
	j.end(Completion{Outcome: Succeeded, Value: value, Detail: detail})
}

// Fail ends the task as Succeed does, but as failed or, for a reason of that kind,
// as cancelled.
func (j Job) Fail(reason Reason, message string) { j.FailWith(reason, message, nil) }

// FailWith is Fail with a detail.
func (j Job) FailWith(reason Reason, message string, detail Detail) {
	result := (&Problem{Reason: reason, Message: message}).completion("")
	result.Detail = detail
	if result.Reason >= ReasonRequested {
		result.Outcome = Cancelled
	}
	j.end(result)
}

func (j Job) end(result Completion) {
	if j.records() {
		defer j.recordEnd(result).End()
	}
	d := j.state()
	switch {
	case d == nil:
		return
	case !result.Value.finite():
		result = driverFault(d.operands.request, "gave a number that is not finite").completion("")
	case result.Detail != nil && result.Detail.SizeBytes() < 0:
		result = driverFault(d.operands.request, "gave a detail of a negative size").completion("")
	case j.isCall() && result.Detail != nil:
		result = driverFault(d.operands.request, fmt.Sprintf("gave a detail, a %T, which a call cannot carry", result.Detail)).completion("")
	case j.isCall():
		if problem := answerProblem(&result, &j.owner.world.config.Limits); problem != nil {
			result = problem.completion("")
		}
	}
	result.Revision = d.result.Revision
	d.interrupted = interruptsJob(j, &result)
	d.result, d.released = result, true
	j.owner.world.passes.Add(pass.Jobs, j.task)
}

// abort fails a job whose driver has broken a rule, and still thinks that the job runs. The driver
// hears of it when the end takes effect.
func (j Job) abort(what string) {
	if j.records() {
		defer withRecordedText(j.record(callAbort, 0), what).End()
	}
	d := j.state()
	j.end(driverFault(d.operands.request, what).completion(""))
	d.aborted = true
}
