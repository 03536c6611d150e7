package chunks

import (
	"errors"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/fifo"
	"github.com/frametide/frametide/kernel/chunks/internal/workers"
)

// task is the state of one kind of job.
type task interface {
	// release lets go of what the task holds. It is called once, however the task ends.
	release()
	waitingFor() string
}

// turnTaker is a task that gets on by turns.
type turnTaker interface {
	task
	// advance takes one small step, and returns its cost in steps of the budget, or 0 if
	// the task can take none in this frame.
	advance() int
	// conclude is called once in each frame in which the task had a turn, after all turns.
	// It reports whether the task needs the next frame.
	conclude() (busy bool)
}

// job is a running task of the driver's.
type job struct {
	kernel.Job
	driver *Driver
	owner  *owner
	task   task
	// edits is how many edits the owner had started before this job, which it must see.
	edits     uint64
	ended     bool
	scheduled bool
	visited   bool
	busy      bool // what conclude last reported
	// refused says that it found no room for bulk, and has had none since.
	refused bool
}

// owner is an owner that has jobs.
type owner struct {
	jobs  int
	group *workers.Group
	// prompt is for small work, which must not wait behind a load's.
	prompt         *workers.Queue
	turns, resting fifo.Queue[*job]
	scheduled      bool

	views  map[uint64]*view
	places int // in its loads and views
	ahead  int // items that those have requested and not delivered

	editCount uint64
	unapplied fifo.Queue[*edit]

	// blocked says that the owner takes no more bulk in this frame.
	blocked bool
	quota   int
}

// itemsPerManualFrame is how many places a manual frame delivers to each owner.
const itemsPerManualFrame = 256

func (d *Driver) newJob(handle kernel.Job) *job {
	o := d.owners[handle.Owner()]
	if o == nil {
		o = &owner{group: d.newGroup(d.engine.pool), views: map[uint64]*view{}}
		o.prompt = o.group.NewQueue()
		d.owners[handle.Owner()] = o
	}
	o.jobs++
	j := &job{Job: handle, driver: d, owner: o, edits: o.editCount}
	d.jobs[handle] = j
	return j
}

// begin gives a job its task and its first turn.
func (j *job) begin(t turnTaker) *kernel.Problem {
	j.task = t
	j.wake()
	return nil
}

func (j *job) wake() {
	if j.scheduled {
		return
	}
	o := j.owner
	j.scheduled = true
	o.turns.Push(j)
	j.driver.schedule(o)
}

func (d *Driver) schedule(o *owner) {
	if !o.scheduled {
		o.scheduled = true
		d.resting.Push(o)
	}
}

func (j *job) forget() {
	if j.ended {
		return
	}
	j.ended = true
	if j.task != nil {
		j.task.release()
	}
	delete(j.driver.jobs, j.Job)
	if j.owner.jobs--; j.owner.jobs == 0 {
		j.owner.prompt.Clear()
		delete(j.driver.owners, j.Owner())
	}
}

func (j *job) succeed(value kernel.Value, detail kernel.Detail) {
	j.Succeed(value, detail)
	j.forget()
}

func (j *job) fail(reason kernel.Reason, message string) {
	j.Fail(reason, message)
	j.forget()
}

func (j *job) failToRead(err error) {
	var detail kernel.Detail
	if errors.Is(err, store.ErrDamaged) {
		detail = Damaged{}
	}
	j.FailWith(kernel.ReasonStorage, validText(err), detail)
	j.forget()
}

// seesOwnEdits reports whether every edit that the owner started before j has been applied,
// or never will be.
func (j *job) seesOwnEdits() bool {
	unapplied := &j.owner.unapplied
	for unapplied.Len() > 0 && (*unapplied.At(0)).over() {
		unapplied.Pop()
	}
	return unapplied.Len() == 0 || (*unapplied.At(0)).edits >= j.edits
}

// takeRoom claims room for one item of bulk. An owner that has none for it gets nothing
// else in this frame either, so that small items cannot keep a large one out for good.
func (j *job) takeRoom(sizeBytes int) bool {
	o := j.owner
	o.blocked = o.blocked || !j.HasRoom(sizeBytes)
	if j.refused = o.blocked; j.refused {
		return false
	}
	o.quota--
	o.blocked = j.driver.config.Manual && o.quota == 0
	return true
}

// takeTurns advances the owners in turn, and each owner's tasks in turn, until none can go
// on or the budget is spent. Those that it did not reach are first in the next frame.
func (d *Driver) takeTurns() {
	d.resting.MoveTo(&d.turns)
	if d.turns.Len() == 0 {
		return
	}
	for i := range d.turns.Len() {
		o := *d.turns.At(i)
		o.resting.MoveTo(&o.turns)
		o.blocked, o.quota = false, itemsPerManualFrame
	}
	const shareOfPeriod = 6
	for b, cost := d.newBudget(shareOfPeriod), 1; d.turns.Len() > 0 && b.spend(cost); {
		o := d.turns.Pop()
		if o.turns.Len() == 0 {
			o.scheduled = false
			continue
		}
		cost = max(d.turn(o), 1)
		d.turns.Push(o)
	}
	d.concludeTurns()
}

func (d *Driver) turn(o *owner) (cost int) {
	j := *o.turns.At(0)
	if j.ended {
		o.turns.Pop()
		return 0
	}
	if !j.visited {
		j.visited = true
		d.visited = append(d.visited, j)
	}
	switch cost = j.task.(turnTaker).advance(); {
	case cost == 0:
		d.rested = append(d.rested, o.turns.Pop())
	case !j.refused:
		// One that was refused keeps the turn, or another task could always take the room
		// while it was getting its item ready.
		o.turns.Push(o.turns.Pop())
	}
	return cost
}

// concludeTurns queues tasks for the next frame in the order in which they came to rest,
// which puts the one that had the last of the window behind those that had none.
func (d *Driver) concludeTurns() {
	for _, j := range d.visited {
		j.visited, j.busy = false, !j.ended && j.task.(turnTaker).conclude()
	}
	for _, j := range d.rested {
		if j.scheduled = j.busy && !j.ended; j.scheduled {
			j.owner.resting.Push(j)
			d.schedule(j.owner)
		}
	}
	clear(d.visited)
	clear(d.rested)
	d.visited, d.rested = d.visited[:0], d.rested[:0]
}
