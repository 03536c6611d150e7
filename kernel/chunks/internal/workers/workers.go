// Package workers runs jobs on a bounded number of goroutines, and shares those by time used.
//
// Queues form a tree, such as world, owner, task. At each level the child that has used the least
// time goes next, and one that was idle goes before those that are busy. A long job calls
// [Worker.Yield], so that it runs in slices and no backlog holds up another queue's next job.
package workers

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/frametide/frametide/kernel/chunks/internal/list"
)

// Config describes a Pool.
type Config struct {
	// Workers is how many jobs may run at once.
	Workers int
	// Now and BeforeJob are for simulations. Now replaces time.Now, and a worker calls BeforeJob,
	// which may block, each time before it looks for a job.
	Now       func() time.Time
	BeforeJob func()
}

// Pool is a set of workers. They start when there are jobs, and end when there are none.
type Pool struct {
	config     Config
	goroutines sync.WaitGroup

	mu   sync.Mutex
	root Queue
	// queued and running list the tickets in the order in which they got there.
	queued, running list.List[Ticket]
	workers         int
	spent           time.Duration
	closed          bool
}

// NewPool makes a pool.
func NewPool(config Config) *Pool {
	if config.Now == nil {
		config.Now = time.Now
	}
	p := &Pool{config: config}
	p.root.pool = p
	return p
}

// Stop drops the jobs that have not started, and makes Yield tell the others to return.
func (p *Pool) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
}

// Close stops the pool, and waits for the jobs that have started.
func (p *Pool) Close() {
	p.Stop()
	p.goroutines.Wait()
}

// Stats is how a Pool is doing.
type Stats struct {
	// Queued includes the long jobs that wait for their next slice.
	Queued, Running int
	// OldestQueued is the longest that a queued job has waited, and OldestRunning the longest
	// since a running one was queued.
	OldestQueued, OldestRunning time.Duration
	// Spent is the time that all jobs have run for.
	Spent time.Duration
}

// Stats returns the pool's figures.
func (p *Pool) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.config.Now()
	s := Stats{Queued: p.queued.Len(), Running: p.running.Len(), Spent: p.spent}
	if t := p.queued.Front(); t != nil {
		s.OldestQueued = now.Sub(t.queuedAt)
	}
	for t := range p.running.All() {
		s.OldestRunning = max(s.OldestRunning, now.Sub(t.queuedAt))
	}
	return s
}

// Job is something for a worker to do.
type Job interface{ Run(w *Worker) }

// Ticket is a job's place in a queue. It is used once, and its zero value is in no queue.
type Ticket struct {
	job             Job
	queue           *Queue
	queuedAt        time.Time
	inQueue, inPool list.Node[Ticket]
	// resume, once the job has yielded, hands it the worker that takes the ticket.
	resume chan struct{}
}

// Add queues a job. The caller bounds how many it adds.
func (q *Queue) Add(t *Ticket, job Job) {
	p := q.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	t.job, t.queue = job, q
	q.tickets.PushBack(&t.inQueue, t)
	p.enqueue(t)
	p.hire()
}

// Remove takes a job out of its queue, unless it has started. It must not race with Add.
func (t *Ticket) Remove() {
	if t.queue == nil {
		return
	}
	p := t.queue.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if t.inQueue.Listed() && t.resume == nil {
		p.dequeue(t)
		t.queue.update(0, 0)
	}
}

func (p *Pool) enqueue(t *Ticket) {
	t.queuedAt = p.config.Now()
	p.queued.PushBack(&t.inPool, t)
	t.queue.update(0, 0)
}

func (p *Pool) dequeue(t *Ticket) {
	t.queue.tickets.Remove(&t.inQueue)
	p.queued.Remove(&t.inPool)
}

// hire starts a worker if there is room for one, and a job that it could take.
func (p *Pool) hire() {
	if !p.closed && p.workers < p.config.Workers && p.root.canRun() {
		p.workers++
		p.goroutines.Go(p.work)
	}
}

func (p *Pool) work() {
	w := &Worker{pool: p}
	for {
		if p.config.BeforeJob != nil {
			p.config.BeforeJob()
		}
		t := p.take()
		switch {
		case t == nil:
			return
		case t.resume != nil:
			t.resume <- struct{}{} // The job's own goroutine goes on as this worker.
			return
		}
		w.run(t)
		// With every processor busy, a frame's timer would otherwise wait for the scheduler
		// to preempt a worker, which takes 10 ms.
		runtime.Gosched()
	}
}

// take returns the next ticket, or else nil, and then the worker must end.
func (p *Pool) take() *Ticket {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.root.canRun() {
		t := p.root.next()
		t.queue.catchUp()
		p.dequeue(t)
		if p.closed && t.resume == nil {
			t.queue.update(0, 0)
			continue
		}
		p.running.PushBack(&t.inPool, t)
		t.queue.update(1, 0)
		p.hire() // A queue's limit may have kept Add from doing so.
		return t
	}
	p.workers--
	return nil
}

// SliceTime is how long a job runs before Yield lets another go first.
const SliceTime = 500 * time.Microsecond

// leastCharge makes jobs that take no time, on a coarse clock, go round-robin.
const leastCharge = time.Microsecond

// Worker is a running job's handle on its pool.
type Worker struct {
	pool   *Pool
	ticket *Ticket
	payer  Payer
	// The slice began at began, and the payer has been charged up to charged.
	began, charged time.Time
}

func (w *Worker) run(t *Ticket) {
	w.ticket, w.payer = t, t.queue.payer
	w.beginSlice()
	defer func() {
		if cause := recover(); cause != nil {
			t.queue.onPanic(fmt.Errorf("a worker panicked: %v\n%s", cause, debug.Stack()))
		}
		took := w.charge().Sub(w.began)
		w.pool.mu.Lock()
		defer w.pool.mu.Unlock()
		w.endSlice(took)
		t.queue.retire(max(took, leastCharge))
		w.ticket, w.payer = nil, nil
	}()
	t.job.Run(w)
}

func (w *Worker) beginSlice() {
	w.began = w.pool.config.Now()
	w.charged = w.began
}

func (w *Worker) endSlice(took time.Duration) {
	p, t := w.pool, w.ticket
	p.spent += took
	p.running.Remove(&t.inPool)
	t.queue.update(-1, max(took, leastCharge))
}

func (w *Worker) charge() (now time.Time) {
	now = w.pool.config.Now()
	if w.payer != nil {
		w.payer.Spend(now.Sub(w.charged))
	}
	w.charged = now
	return now
}

// ChargeTo has another payer than the queue's pay for the rest of the job.
func (w *Worker) ChargeTo(payer Payer) {
	w.charge()
	w.payer = payer
}

// Yield is what a long job calls often. Once the slice is used up, it waits for the queue's next
// one. It reports false if the pool has stopped, and the job should then return.
func (w *Worker) Yield() bool {
	p, t := w.pool, w.ticket
	if p.config.Now().Sub(w.began) < SliceTime {
		return true
	}
	took := w.charge().Sub(w.began)
	if w.endSliceAndRequeue(took) {
		<-t.resume
	} else {
		runtime.Gosched()
	}
	p.mu.Lock()
	closed := p.closed
	p.mu.Unlock()
	w.beginSlice()
	return !closed
}

// endSliceAndRequeue gives the worker up, unless no other job could use it.
func (w *Worker) endSliceAndRequeue(took time.Duration) (requeued bool) {
	p, t := w.pool, w.ticket
	p.mu.Lock()
	defer p.mu.Unlock()
	w.endSlice(took)
	if !p.root.canRun() {
		t.queuedAt = w.charged
		t.queue.catchUp()
		p.running.PushBack(&t.inPool, t)
		t.queue.update(1, 0)
		return false
	}
	if t.resume == nil {
		t.resume = make(chan struct{})
	}
	// At the front, so that a queue has no more jobs half done than the pool has workers.
	t.queue.tickets.PushFront(&t.inQueue, t)
	p.enqueue(t)
	p.goroutines.Go(p.work)
	return true
}
