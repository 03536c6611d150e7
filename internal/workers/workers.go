// Package workers runs jobs on a bounded number of goroutines, and shares those by time used.
//
// Queues form a tree, such as world, owner, task. At each level the child that has used the least
// time goes next, and one that was idle goes before those that are busy. A long job calls
// [Worker.Yield], so that it runs in slices and no backlog holds up another queue's next job.
// Queues of work that is of use only once it is all done can instead wait in a line.
package workers

import (
	"sync"
	"time"

	"github.com/frametide/frametide/internal/list"
)

// Config describes a Pool.
type Config struct {
	// Workers is how many jobs may run at once.
	Workers int
	// Now and BeforeJob are for simulations. Now replaces the monotonic clock, and a worker calls BeforeJob,
	// which may block, each time before it looks for a job.
	Now       func() time.Duration
	BeforeJob func()
}

// Pool is a set of workers. A job that has yielded keeps its goroutine, but is no worker meanwhile.
type Pool struct {
	config     Config
	goroutines sync.WaitGroup

	mu sync.Mutex
	// root has two children: equals, whose children share its time equally, and line.
	root, equals, line Queue
	// queued and running list the tickets in the order in which they got there.
	queued, running list.List[Ticket]
	workers         int
	// parked counts the goroutines that wait for unpark to make them workers. They are kept because
	// a new one would have to grow its stack again.
	parked int
	unpark chan struct{}
	spent  time.Duration
	closed bool
}

// NewPool makes a pool.
func NewPool(config Config) *Pool {
	if config.Now == nil {
		began := time.Now()
		config.Now = func() time.Duration { return time.Since(began) }
	}
	p := &Pool{config: config, unpark: make(chan struct{}, config.Workers)}
	p.root.pool = p
	p.equals, p.line = Queue{pool: p, parent: &p.root}, Queue{pool: p, parent: &p.root}
	return p
}

// Stop drops the jobs that have not started, and makes Yield tell the others to return.
func (p *Pool) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.closed, p.parked = true, 0
		close(p.unpark)
	}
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
		s.OldestQueued = now - t.queuedAt
	}
	for t := range p.running.All() {
		s.OldestRunning = max(s.OldestRunning, now-t.queuedAt)
	}
	return s
}

// Job is something for a worker to do.
type Job interface{ Run(w *Worker) }

// Ticket is a job's place in a queue. It is used once, and its zero value is in no queue.
type Ticket struct {
	job             Job
	queue           *Queue
	queuedAt        time.Duration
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

// Remove takes a job out of its queue, unless it has started. It must not race with Add, and takes nil too.
func (t *Ticket) Remove() {
	if t == nil || t.queue == nil {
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
	if !p.closed {
		p.hireEvenIfStopped()
	}
}

// hireEvenIfStopped is for the jobs that have started, which must get to return.
func (p *Pool) hireEvenIfStopped() {
	if p.workers < p.config.Workers && p.root.canRun() {
		p.workers++
		p.startWorker()
	}
}

func (p *Pool) startWorker() {
	if p.parked > 0 {
		p.parked--
		p.unpark <- struct{}{}
		return
	}
	p.goroutines.Go(func() {
		w, idle := &Worker{pool: p}, time.NewTimer(longestPark)
		defer idle.Stop()
		for working := true; working; working = p.park(idle) {
			w.work()
		}
	})
}

// longestPark is how long a goroutine waits to be needed again, so that a pool at rest has none.
const longestPark = 500 * time.Millisecond

// park reports whether the goroutine has been made a worker again.
func (p *Pool) park(idle *time.Timer) (unparked bool) {
	p.mu.Lock()
	wanted := !p.closed && p.parked+len(p.unpark) < p.config.Workers
	if wanted {
		p.parked++
	}
	p.mu.Unlock()
	if !wanted {
		return false
	}
	idle.Reset(longestPark)
	select {
	case _, unparked = <-p.unpark:
		return unparked
	case <-idle.C:
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case _, unparked = <-p.unpark: // It was needed just then.
	default:
		p.parked--
	}
	return unparked
}

// work runs jobs until there is none, or another goroutine takes over as this worker.
func (w *Worker) work() {
	p := w.pool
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
		w.shareProcessor()
	}
}

// take returns the next ticket, or else nil, and then the caller is a worker no more.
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
