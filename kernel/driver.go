package kernel

import (
	"math"
	"slices"

	"github.com/frametide/frametide/internal/tape"
	"github.com/frametide/frametide/kernel/internal/node"
)

// Driver carries out the tasks of a kind that the kernel knows nothing about, such
// as loads. The world calls it from its own goroutine. A driver may use the Jobs
// that it is given, and nothing else of the world.
type Driver interface {
	// Check returns why a request cannot start, or nil. It is called when the
	// request's root is submitted, which may be long before Start.
	Check(owner *Owner, request Request) *Problem
	// Start takes on a job, or returns why the job fails at once.
	Start(job Job, request Request) *Problem
	// Cancel says that a job has ended without the driver ending it. The driver
	// must forget it.
	Cancel(job Job)
	// Pump runs in each frame at EarlyUpdate, before that timing's passes, and is
	// where a driver emits and ends jobs. It may block only in a manual world. It
	// reports whether it needs the next frame: if no driver does, and no job starts,
	// frames may be skipped, up to any that [Loop.NeedFrame] has asked for.
	Pump() (busy bool)
	// WaitingFor says why a job is still running, for a report.
	WaitingFor(job Job) string
}

// Gauger is a Driver that has figures to add to reports.
type Gauger interface {
	Gauges(report map[string]uint64)
}

// Request is what a task asks of a driver. A request that can be large should also have a method
// SizeBytes() int, by which [Owner.HeldBytes] counts it.
type Request interface {
	// Kind names the task in messages and reports, such as "load_chunks".
	Kind() string
	NeedsID() IDRule
}

// IDRule says when a task is invalid without an id.
type IDRule uint8

const (
	// IDOptional is for a task that only ends.
	IDOptional IDRule = iota
	// IDBelowRoot is for a task that delivers something before it ends.
	IDBelowRoot
	// IDAlways is for a task that other tasks must be able to name.
	IDAlways
)

// driverSet is a world's drivers.
type driverSet struct {
	all     []Driver
	tenders []Tender
	// methods has the MethodDriver of each method.
	methods map[string]Driver
	// injects are the running Inject tasks that may still hit, oldest first.
	injects []node.Handle
	// busy says that a driver needs the next frame.
	busy bool
	// neededFrame is the first that Loop.NeedFrame has asked for since the last pump, or else noFrame.
	neededFrame uint64
	// pumping is set during a Pump or a Tend, when no cascade is half done. A panic clears it.
	pumping bool
	// started counts the jobs, which a recording names by number.
	started uint64
	tape    *tape.Tape
}

const noFrame = math.MaxUint64

func (s *driverSet) attach(loop Loop) {
	s.neededFrame = noFrame
	tell(s.tape, askAttach, func() {
		for _, driver := range s.all {
			if tender, ok := driver.(Tender); ok {
				s.tenders = append(s.tenders, tender)
				tender.Attach(loop)
			}
		}
	})
}

func (s *driverSet) has(driver Driver) bool { return slices.Contains(s.all, driver) }

func (s *driverSet) pump() {
	s.busy, s.neededFrame, s.pumping = false, noFrame, true
	defer func() { s.pumping = false }()
	if s.tape != nil {
		s.busy = askFlag(s.tape, askPump, s.pumpAll)
	} else {
		s.pumpAll()
	}
}

func (s *driverSet) pumpAll() bool {
	for _, driver := range s.all {
		busy := driver.Pump()
		s.busy = s.busy || busy
	}
	return s.busy
}

func (s *driverSet) tend() {
	s.pumping = true
	defer func() { s.pumping = false }()
	if s.tape != nil {
		tell(s.tape, askTend, s.tendAll)
	} else {
		s.tendAll()
	}
}

func (s *driverSet) tendAll() {
	for _, tender := range s.tenders {
		tender.Tend()
	}
}

func (s *driverSet) gauges() map[string]uint64 {
	gauges := map[string]uint64{}
	askGaugesOf(s.tape, gauges, func() {
		for _, driver := range s.all {
			if gauger, ok := driver.(Gauger); ok {
				gauger.Gauges(gauges)
			}
		}
	})
	return gauges
}
