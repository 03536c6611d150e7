package kernel

import (
	"unsafe"

	"github.com/frametide/frametide/kernel/internal/budget"
	"github.com/frametide/frametide/kernel/internal/clock"
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/pass"
)

// maxLateFrames is how far a search may fall behind. Past that, it leaves the oldest frame's timers for a
// later frame to find, so that the list of frames and the wait of the owner's requests stay bounded.
const maxLateFrames = 1024

// timerSearch finds and sorts an owner's due timers a slice at a time, when they are too many for one
// frame. The owner's wheels stand still meanwhile, and each frame only notes the clocks' readings and
// the owner's other tasks that came due. The search then goes through those frames, oldest first, and
// fills the backlog in the order that their passes would have.
type timerSearch struct {
	frames []lateFrame
	// stage, due and early are about frames[0].
	stage searchStage
	due   pass.Sorter
	// early has the timers that were not due. They restart once the wheels are emptied, or the search
	// would find them again.
	early node.FIFO
	// othersHeld counts the tasks in the others of all the frames.
	othersHeld int
}

type searchStage uint8

const (
	notBegun searchStage = iota
	emptyingWheels
	restartingEarly
	fillingBacklog
)

// lateFrame is a frame that has not been searched.
type lateFrame struct {
	at           clock.Instant
	hasFixedStep bool
	scaleIsZero  bool
	// others are the owner's tasks that came due in the frame without a timer in its own wheels.
	others []postponed
}

// postponed is a task that came due, and how far its frame had got by then.
type postponed struct {
	task  node.Handle
	place pass.Place
}

// addFrame adds the frame that is running.
func (s *timerSearch) addFrame(clocks *clock.Set, hasFixedStep bool) {
	s.frames = append(s.frames, lateFrame{at: *clocks.Present(), hasFixedStep: hasFixedStep, scaleIsZero: clocks.Scale().Value() == 0})
}

// postpone adds a task to the latest frame.
func (s *timerSearch) postpone(task node.Handle, place pass.Place) {
	f := &s.frames[len(s.frames)-1]
	f.others = append(f.others, postponed{task, place})
	s.othersHeld++
}

// step does a slice of the search at the owner's cost, and reports whether there was any to do. A
// frame that is still running is left alone, since more may come due in it.
func (s *timerSearch) step(o *Owner) bool {
	w, work := o.world, 0
	for work < budget.LeastShare && len(s.frames) > 0 {
		f := &s.frames[0]
		if f.at.Frame() == w.clocks.Frame() && w.phase.timing != BetweenFrames {
			break
		}
		switch s.stage {
		case notBegun:
			work++
			s.stage = emptyingWheels
			if len(s.frames) > maxLateFrames {
				s.stage = fillingBacklog
			}
		case emptyingWheels:
			work += s.emptyWheels(o, f)
		case restartingEarly:
			work += s.restartEarly(o, f)
		case fillingBacklog:
			work += s.fillBacklog(o, f)
		}
	}
	o.work.charge(work)
	return work > 0
}

func (s *timerSearch) emptyWheels(o *Owner, f *lateFrame) (work int) {
	w := o.world
	expired, handled := w.clocks.Expire(o.timers.wheels, &f.at, node.FetchedTogether)
	w.nodes.PrefetchExpired(expired)
	for _, e := range expired {
		r := o.task(e.Value)
		id := r.duePass()
		passRan := f.hasFixedStep || id == pass.Timeouts || !Timing(r.Timing).fixed()
		switch due := r.dueAt(&f.at); {
		case due && passRan:
			s.due.Add(pass.Place{Task: r.handle(), Pass: id})
		case due && f.scaleIsZero:
			r.makeDue() // No fixed step is coming, so it would be found again in every frame.
		default:
			s.early.Push(r.handle())
		}
	}
	if handled < node.FetchedTogether {
		s.stage = restartingEarly
	}
	return handled
}

func (s *timerSearch) restartEarly(o *Owner, f *lateFrame) (work int) {
	if s.early.Len() == 0 {
		s.stage = fillingBacklog
		return 0
	}
	h := s.early.Pop()
	if n := o.world.nodes.Find(h); n != nil {
		running{o, h.Index(), n}.startTimerIn(o.timers.wheels, &f.at)
	}
	return 1
}

// fillBacklog moves the frame's next task to the backlog, or else ends the frame.
func (s *timerSearch) fillBacklog(o *Owner, f *lateFrame) (work int) {
	limit := pass.End
	if len(f.others) > 0 {
		limit = f.others[0].place
	}
	timer, found := s.due.TakeBefore(limit)
	switch {
	case found:
		o.work.backlog.Push(timer.Task)
	case len(f.others) > 0:
		o.work.backlog.Push(f.others[0].task)
		f.others = f.others[1:]
		s.othersHeld--
	default:
		o.work.backlog.CloseGroup()
		*f = lateFrame{}
		s.frames, s.stage = s.frames[1:], notBegun
	}
	return 1
}

// heldBytes is the memory of what waits.
func (s *timerSearch) heldBytes() int {
	return len(s.frames)*int(unsafe.Sizeof(lateFrame{})) + s.othersHeld*int(unsafe.Sizeof(postponed{})) +
		(s.due.Len()+s.early.Len())*int(unsafe.Sizeof(pass.Place{}))
}
