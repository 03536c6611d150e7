// Package schedule shares a frame's time for deliveries: round-robin between owners, and between
// the tasks of each owner.
package schedule

import "github.com/frametide/frametide/kernel/chunks/internal/fifo"

// Task is something that is delivered in small steps.
type Task interface {
	// Advance takes one step, and returns its cost in steps of the Budget, or 0 if the task can
	// take none in this frame.
	Advance() (cost int)
	// Conclude is called once in each frame in which Advance was, after all steps.
	Conclude() Need
}

// Need is what a task needs before it can go on.
type Need uint8

const (
	// Nothing is needed by a task that has ended, or that rests until its Entry is woken.
	Nothing Need = iota
	// Worker means that a frame is of no use to it until some work has been collected.
	Worker
	// Frame means the next one.
	Frame
)

// WorkerIf returns Worker if a task waits for one, and otherwise Frame.
func WorkerIf(waits bool) Need {
	if waits {
		return Worker
	}
	return Frame
}

// ItemsPerManualFrame is how many places a manual frame delivers to each owner.
const ItemsPerManualFrame = 256

// Scheduler runs the tasks of one world.
type Scheduler struct {
	manual bool
	// Owners that can go on in this frame are in active, and those that wait for the next in waiting.
	active, waiting fifo.Queue[*Owner]
	// The entries that have been advanced in this frame, and those of them that can do no more.
	visited, stalled []*Entry
	// live counts the entries that have not ended, and ended those that have since the last Sweep.
	live, ended int
	// frameNeeded says that some task in waiting needs more than a Worker.
	frameNeeded bool
}

// New makes a scheduler.
func New(manual bool) *Scheduler { return &Scheduler{manual: manual} }

// Owner is one owner's tasks. Its zero value has none.
type Owner struct {
	active, waiting fifo.Queue[*Entry]
	scheduled       bool
	// full says that the owner takes no more bulk in this frame, and items how much it has taken.
	full  bool
	items int
}

// Full reports whether the owner takes no more bulk in this frame.
func (o *Owner) Full() bool { return o.full }

// Served reports whether the owner has been given room for bulk in this frame.
func (o *Owner) Served() bool { return o.items > 0 }

// Entry is a task's place in a Scheduler.
type Entry struct {
	scheduler *Scheduler
	owner     *Owner
	task      Task // nil once it has ended

	scheduled, visited bool
	need               Need // what Conclude last reported
	// refused says that the task found no room for bulk, and has had none since.
	refused bool
}

// Add schedules a new task.
func (s *Scheduler) Add(owner *Owner, task Task) *Entry {
	e := &Entry{scheduler: s, owner: owner, task: task}
	s.live++
	e.Wake()
	return e
}

// Wake schedules a task that had nothing to do.
func (e *Entry) Wake() {
	e.scheduler.frameNeeded = true
	if !e.scheduled {
		e.scheduled = true
		e.owner.active.Push(e)
		e.scheduler.schedule(e.owner)
	}
}

func (s *Scheduler) schedule(o *Owner) {
	if !o.scheduled {
		o.scheduled = true
		s.waiting.Push(o)
	}
}

// End forgets the task.
func (e *Entry) End() {
	e.task = nil
	e.scheduler.live--
	e.scheduler.ended++
}

// Sweep drops the entries of ended tasks, if they outnumber the rest, so that they do not pile up
// in a world that has no frames. It must not be called during Run.
func (s *Scheduler) Sweep() {
	if s.ended <= s.live {
		return
	}
	s.ended = 0
	ended := func(e *Entry) bool { return e.task == nil }
	idle := func(o *Owner) bool {
		o.active.DeleteFunc(ended)
		o.waiting.DeleteFunc(ended)
		o.scheduled = o.active.Len()+o.waiting.Len() > 0
		return !o.scheduled
	}
	s.active.DeleteFunc(idle)
	s.waiting.DeleteFunc(idle)
}

// HasRoom is how a task asks whether its owner may take more bulk in this frame.
func (e *Entry) HasRoom() bool {
	e.refused = e.refused || e.owner.full
	return !e.owner.full
}

// TakeRoom claims room for one item of bulk, given whether the owner's window has that. An owner
// that has none gets nothing else in this frame, so that small items cannot keep a large one out.
func (e *Entry) TakeRoom(windowHasRoom bool) bool {
	o := e.owner
	o.full = o.full || !windowHasRoom
	e.refused = o.full
	if e.refused {
		return false
	}
	o.items++
	o.full = e.scheduler.manual && o.items == ItemsPerManualFrame
	return true
}

// Busy reports whether any task needs the next frame.
func (s *Scheduler) Busy() bool { return s.active.Len()+s.waiting.Len() > 0 }

// OnlyWaits reports whether no task can go on until some work has been collected.
func (s *Scheduler) OnlyWaits() bool {
	return s.active.Len() == 0 && (s.waiting.Len() == 0 || !s.frameNeeded)
}

// Run advances the tasks until none can go on or the budget is spent. The owners that it did not
// reach are first in the next frame.
func (s *Scheduler) Run(budget Budget) {
	s.waiting.MoveTo(&s.active)
	s.frameNeeded = false
	for i := range s.active.Len() {
		o := *s.active.At(i)
		o.waiting.MoveTo(&o.active)
		o.full, o.items = false, 0
	}
	for cost := 1; s.active.Len() > 0 && budget.Spend(cost); {
		o := s.active.Pop()
		if o.active.Len() == 0 {
			o.scheduled = false
			continue
		}
		cost = max(s.advance(o), 1)
		s.active.Push(o)
	}
	s.conclude()
}

func (s *Scheduler) advance(o *Owner) (cost int) {
	e := *o.active.At(0)
	if e.task == nil {
		o.active.Pop()
		return 0
	}
	if !e.visited {
		e.visited = true
		s.visited = append(s.visited, e)
	}
	cost = e.task.Advance()
	switch {
	case cost == 0:
		s.stalled = append(s.stalled, o.active.Pop())
	case !e.refused:
		// One that was refused stays first, or another task could always take the room while it
		// was getting its item ready.
		o.active.Push(o.active.Pop())
	}
	return cost
}

// conclude queues tasks for the next frame in the order in which they stalled, which puts the one
// that had the last of the window behind those that had none.
func (s *Scheduler) conclude() {
	for _, e := range s.visited {
		e.visited, e.need = false, Nothing
		if e.task != nil {
			e.need = e.task.Conclude()
		}
	}
	for _, e := range s.stalled {
		e.scheduled = e.need != Nothing && e.task != nil
		if e.scheduled {
			s.frameNeeded = s.frameNeeded || e.need == Frame
			e.owner.waiting.Push(e)
			s.schedule(e.owner)
		}
	}
	clear(s.visited)
	clear(s.stalled)
	s.visited, s.stalled = s.visited[:0], s.stalled[:0]
}
