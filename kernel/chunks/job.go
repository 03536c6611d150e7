package chunks

import (
	"errors"
	"strings"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/internal/workers"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/memory"
	"github.com/frametide/frametide/kernel/chunks/internal/schedule"
	"github.com/frametide/frametide/kernel/chunks/internal/work"
)

// task is the state of one kind of job.
type task interface {
	// release lets go of all that the task holds, at once. It is called once, however the task ends.
	release()
	waitingFor() string
}

// What tasks of several kinds wait for.
const (
	waitingForEdits  = "the owner's earlier edits"
	waitingForMemory = "memory"
)

// job is a running task of the driver's.
type job struct {
	kernel.Job
	table  *jobTable
	owner  *owner
	task   task
	memory memory.Reservation
	// entry is nil unless the task is scheduled for deliveries.
	entry *schedule.Entry
	// earlierEdits is how many edits the owner had started before this job, which it must see.
	earlierEdits uint64
	ended        bool
}

// owner is an owner that has jobs, or whose edits some view has yet to hear of.
type owner struct {
	handle *kernel.Owner
	table  *jobTable
	users  int
	// queues are the parents of its tasks' queues. Work in prompt does not wait behind a load's.
	queues, prompt work.Queues
	// inLine is nil until queueInLine makes it.
	inLine *workers.Queue

	deliveries schedule.Owner
	streams    ownerStreams
	edits      ownerEdits
	// unreadBytes is the memory of the notices of its edits.
	unreadBytes int
}

// jobTable has a world's jobs, and their owners.
type jobTable struct {
	queues work.Queues
	// inLine is the world's place in the workers' line. Under it, its owners wait in a line of their own.
	inLine *workers.Queue
	jobs   map[kernel.Job]*job
	owners map[*kernel.Owner]*owner
	// mostJobs is the peak, whose memory a map keeps.
	mostJobs int
}

func newJobTable(queues work.Queues, inLine *workers.Queue) *jobTable {
	return &jobTable{queues: queues, inLine: inLine, jobs: map[kernel.Job]*job{}, owners: map[*kernel.Owner]*owner{}}
}

// retainOwner returns the state of an owner, which the caller must release.
func (t *jobTable) retainOwner(handle *kernel.Owner) *owner {
	o := t.owners[handle]
	if o == nil {
		queues := t.queues.NewQueuesFor(handle.Account())
		o = &owner{handle: handle, table: t, queues: queues, prompt: queues.NewQueues()}
		t.owners[o.handle] = o
	}
	o.retain()
	return o
}

func (t *jobTable) add(handle kernel.Job) *job {
	o := t.retainOwner(handle.Owner())
	j := &job{Job: handle, table: t, owner: o, earlierEdits: o.edits.started}
	j.memory.Open(o.handle.Account())
	t.jobs[handle] = j
	t.mostJobs = max(t.mostJobs, len(t.jobs))
	return j
}

func (t *jobTable) get(handle kernel.Job) *job { return t.jobs[handle] }

func (t *jobTable) remove(j *job) {
	const keptJobs = 1024
	delete(t.jobs, j.Job)
	j.owner.release()
	if len(t.jobs) == 0 && t.mostJobs > keptJobs {
		t.jobs, t.mostJobs = map[kernel.Job]*job{}, 0
	}
}

// abandonAll stops the work, and gives back the memory, of the jobs that a panic has left behind.
func (t *jobTable) abandonAll() {
	for _, j := range t.jobs {
		j.memory.Close()
	}
}

// queueInLine is the parent of the queues of the owner's streams that wait in line.
func (o *owner) queueInLine() *workers.Queue {
	if o.inLine == nil {
		o.inLine = o.table.inLine.NewQueueInLineFor(o.handle.Account())
	}
	return o.inLine
}

func (o *owner) retain() { o.users++ }

func (o *owner) release() {
	o.users--
	if o.users == 0 && o.table.owners[o.handle] == o {
		delete(o.table.owners, o.handle)
	}
}

// deliverer is a task that the scheduler advances.
type deliverer interface {
	task
	schedule.Task
}

// begin gives a job its task, and schedules that.
func (j *job) begin(scheduler *schedule.Scheduler, t deliverer) {
	j.task, j.entry = t, scheduler.Add(&j.owner.deliveries, t)
}

func (j *job) forget() {
	if j.ended {
		return
	}
	j.ended = true
	j.memory.Close()
	if j.task != nil {
		j.task.release()
	}
	if j.entry != nil {
		j.entry.End()
	}
	j.table.remove(j)
}

func (j *job) succeed(value kernel.Value, detail kernel.Detail) {
	j.Succeed(value, detail)
	j.forget()
}

func (j *job) fail(reason kernel.Reason, message string) {
	j.Fail(reason, message)
	j.forget()
}

func (j *job) refuse(problem *kernel.Problem) {
	if problem.Field == "" {
		j.fail(problem.Reason, problem.Message)
	} else {
		j.fail(problem.Reason, problem.Field+": "+problem.Message)
	}
}

func (j *job) failToRead(err error) {
	var detail kernel.Detail
	if errors.Is(err, store.ErrDamaged) {
		detail = Damaged{}
	}
	j.FailWith(reasonOfUnread(err), validText(err), detail)
	j.forget()
}

// seesOwnEdits reports whether every edit that the owner started before j has been applied,
// or never will be.
func (j *job) seesOwnEdits() bool {
	first := j.owner.edits.unapplied.Front()
	return first == nil || first.earlierEdits >= j.earlierEdits
}

// validText words an error for a completion. One from the disk may quote a path, which
// need not be UTF-8.
func validText(err error) string { return strings.ToValidUTF8(err.Error(), "?") }
