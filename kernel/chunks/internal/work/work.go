package work

import (
	"iter"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/frametide/frametide/internal/workers"
)

// Inputs are the chunks that some work needs.
type Inputs interface {
	Len() int
	// NeedsRead reports, on the loop, whether Read may have anything to do.
	NeedsRead() bool
	// FetchesFrom names the generator, on the loop, if Fetch may have anything to do.
	FetchesFrom() (generator string)
	// Read gets the chunks that are stored. Of the rest, Fetch gets those of a generator that may wait,
	// and Generate makes the built-in ones. They run on workers, perhaps on several at once, and report
	// false if they gave up. Fetch may also get chunks for upcoming work, which has done its Read.
	Read(w *workers.Worker) bool
	Fetch(w *workers.Worker, upcoming iter.Seq[Inputs]) bool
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
	t.stirred = true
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

// Queues are where a task's work waits. Read is needed only for work with Inputs, and Fetch only
// if those fetch.
type Queues struct{ Read, Fetch, Compute *workers.Queue }

// NewQueues makes a child of each queue.
func (q Queues) NewQueues() Queues { return q.children(q.Compute.NewQueue()) }

// NewQueuesFor makes children whose computing is charged to a payer. Waiting is not a worker's time, so
// it is not charged.
func (q Queues) NewQueuesFor(payer workers.Payer) Queues {
	return q.children(q.Compute.NewQueueFor(payer))
}

func (q Queues) children(compute *workers.Queue) Queues {
	children := Queues{Read: q.Read.NewQueue(), Compute: compute}
	if q.Fetch != nil {
		children.Fetch = q.Fetch.NewQueue()
	}
	return children
}

// Request is one task's claim on some work. A nil Request is ready, and cancelling it does nothing.
type Request struct {
	work         *Work
	kind         string
	inputs       Inputs
	computeQueue *workers.Queue
	// span and unread pass from stage to stage, up to the worker that computes.
	span   *Span
	unread bool

	mu        sync.Mutex
	stage     stage
	cancelled bool
	read      *workers.Ticket // nil if there is nothing to read
	fetch     *fetchJob       // nil if there is nothing to fetch
	compute   workers.Ticket
}

// stage says which of its queues a request has got to.
type stage uint8

const (
	computing stage = iota
	reading
	fetching
)

// Request queues the work. Work that is in several queues runs when the first of them gets to it.
func (w *Work) Request(queues Queues) *Request {
	w.requests++
	r := &Request{work: w, kind: w.spec.Kind, inputs: w.spec.Inputs, computeQueue: queues.Compute}
	if w.taken.Load() {
		return r
	}
	if r.inputs != nil && queues.Fetch != nil {
		if generator := r.inputs.FetchesFrom(); generator != "" {
			r.fetch = &fetchJob{request: r, generator: generator, queue: queues.Fetch}
		}
	}
	switch {
	case r.inputs != nil && r.inputs.NeedsRead():
		r.stage, r.read = reading, new(workers.Ticket)
		queues.Read.Add(r.read, (*readJob)(r))
	case r.fetch != nil:
		r.advance(fetching)
	default:
		queues.Compute.Add(&r.compute, (*computeJob)(r))
	}
	return r
}

// advance queues the request for a later stage, unless it has been cancelled.
func (r *Request) advance(to stage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stage = to
	switch {
	case r.cancelled:
	case to == fetching:
		r.fetch.queue.Add(&r.fetch.ticket, r.fetch)
	default:
		r.computeQueue.Add(&r.compute, (*computeJob)(r))
	}
}

// Ready is Tracker.Ready for the requested work.
func (r *Request) Ready() bool { return r == nil || r.work.tracker.Ready(r.work) }

// Done is Ready without the waiting.
func (r *Request) Done() bool { return r == nil || r.work.done }

// What a request can wait for, beside a generator.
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
	switch {
	case r.stage == computing || r.work.taken.Load():
		return ForWorker
	case r.stage == reading:
		return ForStore
	}
	return "generator " + strconv.Quote(r.fetch.generator)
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
		if r.fetch != nil {
			r.fetch.ticket.Remove()
		}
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
	if r.fetch != nil && !r.unread {
		r.advance(fetching)
	} else {
		r.advance(computing)
	}
}

type fetchJob struct {
	request   *Request
	generator string
	queue     *workers.Queue
	ticket    workers.Ticket
}

func (j *fetchJob) Run(w *workers.Worker) {
	r := j.request
	if r.work.taken.Load() {
		return
	}
	if r.span == nil {
		r.beginSpan()
	}
	r.unread = !r.inputs.Fetch(w, func(yield func(Inputs) bool) {
		const mostJobs = 1024
		for later := range w.Upcoming(mostJobs) {
			if !yield(later.(*fetchJob).request.inputs) {
				return
			}
		}
	})
	r.advance(computing)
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
