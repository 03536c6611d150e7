package work

import (
	"sync"
	"sync/atomic"

	"github.com/frametide/frametide/internal/workers"
)

// Inputs are the chunks that some work needs.
type Inputs interface {
	Len() int
	// NeedsRead reports, on the loop, whether Read may have anything to do.
	NeedsRead() bool
	// Read gets the chunks that are stored, and Generate makes the rest. They run on workers,
	// perhaps on several at once, and report false if they gave up.
	Read(w *workers.Worker) bool
	Generate(w *workers.Worker) bool
	// Release runs on the loop once the work is collected or dropped.
	Release()
}

// Spec describes work. Any part but Kind may be missing.
type Spec struct {
	Kind   string
	Inputs Inputs
	// Compute runs on a worker, unless the inputs gave up. If it is long it must call Yield, and
	// return when its task's reservation is abandoned.
	Compute func(w *workers.Worker)
	// After runs on the loop once the work is collected or dropped.
	After func(done bool)
}

// Work is something for the workers to do, once, for any number of tasks.
type Work struct {
	tracker *Tracker
	spec    Spec
	// taken is set by the worker that computes it or, once nobody requests it, by the loop.
	// Whichever comes first decides.
	taken    atomic.Bool
	done     bool
	requests int32
}

// Launch returns new work, which runs once it is requested.
func (t *Tracker) Launch(spec Spec) *Work {
	t.inFlight++
	return &Work{tracker: t, spec: spec}
}

// Done reports whether the work has been collected, so that the loop may read what it wrote.
func (w *Work) Done() bool { return w.done }

func (w *Work) retire() {
	if w.spec.Inputs != nil {
		w.spec.Inputs.Release()
	}
	if w.spec.After != nil {
		w.spec.After(w.done)
	}
	w.spec = Spec{}
	w.tracker.inFlight--
}

// Queues are where a task's work waits. Read is needed only for work with Inputs.
type Queues struct{ Read, Compute *workers.Queue }

// NewQueues makes a child of each queue.
func (q Queues) NewQueues() Queues { return Queues{q.Read.NewQueue(), q.Compute.NewQueue()} }

// Request is one task's claim on some work. A nil Request is ready, and cancelling it does nothing.
type Request struct {
	work         *Work
	kind         string
	inputs       Inputs
	computeQueue *workers.Queue
	// span and unread pass from the reader to the worker that computes.
	span   *Span
	unread bool

	mu                 sync.Mutex
	reading, cancelled bool
	read               *workers.Ticket // nil if there is nothing to read
	compute            workers.Ticket
}

// Request queues the work. Work that is in several queues runs when the first of them gets to it.
func (w *Work) Request(queues Queues) *Request {
	w.requests++
	r := &Request{work: w, kind: w.spec.Kind, inputs: w.spec.Inputs, computeQueue: queues.Compute}
	switch {
	case w.taken.Load():
	case r.inputs != nil && r.inputs.NeedsRead():
		r.reading, r.read = true, new(workers.Ticket)
		queues.Read.Add(r.read, (*readJob)(r))
	default:
		queues.Compute.Add(&r.compute, (*computeJob)(r))
	}
	return r
}

// Ready is Tracker.Ready for the requested work.
func (r *Request) Ready() bool { return r == nil || r.work.tracker.Ready(r.work) }

// Done is Ready without the waiting.
func (r *Request) Done() bool { return r == nil || r.work.done }

// What a request can wait for.
const (
	ForStore  = "the store"
	ForWorker = "a worker"
)

// WaitingFor says what a request that is not done waits for, and is empty otherwise.
func (r *Request) WaitingFor() string {
	if r.Done() {
		return ""
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reading && !r.work.taken.Load() {
		return ForStore
	}
	return ForWorker
}

// Cancel withdraws the request. Work that nobody requests is dropped, unless it is being computed.
func (r *Request) Cancel() {
	if r == nil || r.cancelled {
		return
	}
	r.mu.Lock()
	r.cancelled = true
	r.mu.Unlock()
	w := r.work
	if w.requests > 1 || !w.done { // Or else the one ticket has been used.
		r.read.Remove()
		r.compute.Remove()
	}
	w.requests--
	if w.requests == 0 && w.taken.CompareAndSwap(false, true) {
		w.retire()
	}
}

func (r *Request) beginSpan() {
	chunks := 0
	if r.inputs != nil {
		chunks = r.inputs.Len()
	}
	r.span = r.work.tracker.Begin(r.kind, chunks)
}

type readJob Request

func (j *readJob) Run(w *workers.Worker) {
	r := (*Request)(j)
	if r.work.taken.Load() {
		return
	}
	r.beginSpan()
	r.unread = !r.inputs.Read(w)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reading = false
	if !r.cancelled {
		r.computeQueue.Add(&r.compute, (*computeJob)(r))
	}
}

type computeJob Request

func (j *computeJob) Run(w *workers.Worker) {
	r := (*Request)(j)
	if !r.work.taken.CompareAndSwap(false, true) {
		return
	}
	if r.span == nil {
		r.beginSpan()
	}
	loaded := true
	if r.inputs != nil {
		loaded = !r.unread && r.inputs.Generate(w)
		r.span.loaded()
	}
	if compute := r.work.spec.Compute; loaded && compute != nil {
		compute(w)
	}
	r.span.End()
	r.work.tracker.finish(r.work)
}
