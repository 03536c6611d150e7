package workers

import (
	"fmt"
	"iter"
	"runtime"
	"runtime/debug"
	"time"
)

// sliceTime is how long a job runs before Yield lets another go first.
const sliceTime = 500 * time.Microsecond

// leastCharge makes jobs that take no time, on a coarse clock, go round-robin.
const leastCharge = time.Microsecond

// Worker is a running job's handle on its pool.
type Worker struct {
	pool   *Pool
	ticket *Ticket
	payer  Payer
	// The slice began at began, and the payer has been charged up to charged.
	began, charged time.Duration
	// ranFor is the time since the worker last let other goroutines run.
	ranFor time.Duration
}

func (w *Worker) run(t *Ticket) {
	w.ticket, w.payer = t, t.queue.payer
	w.beginSlice()
	defer func() {
		if cause := recover(); cause != nil {
			t.queue.onPanic(fmt.Errorf("a worker panicked: %v\n%s", cause, debug.Stack()))
		}
		took := w.charge() - w.began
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
	w.ranFor += took
	p.running.Remove(&t.inPool)
	t.queue.update(-1, max(took, leastCharge))
}

// shareProcessor lets other goroutines run about twice in a slice's time. With every processor busy, a
// frame's timer would otherwise wait for the scheduler to preempt a worker, which takes 10 ms.
func (w *Worker) shareProcessor() {
	if w.ranFor >= sliceTime/2 {
		w.ranFor = 0
		runtime.Gosched()
	}
}

func (w *Worker) charge() (now time.Duration) {
	now = w.pool.config.Now()
	if w.payer != nil {
		w.payer.Spend(now - w.charged)
	}
	w.charged = now
	return now
}

// ChargeTo has another payer than the queue's pay for the rest of the job.
func (w *Worker) ChargeTo(payer Payer) {
	w.charge()
	w.payer = payer
}

// Upcoming yields up to limit of the jobs that wait in the running job's own queue, in order. The pool is
// locked meanwhile, so the caller must not wait or use it.
func (w *Worker) Upcoming(limit int) iter.Seq[Job] {
	return func(yield func(Job) bool) {
		w.pool.mu.Lock()
		defer w.pool.mu.Unlock()
		t := w.ticket.queue.tickets.Front()
		for left := limit; t != nil && left > 0 && yield(t.job); left-- {
			t = t.inQueue.Next()
		}
	}
}

// Yield is what a long job calls often. Once the slice is used up, it waits for the queue's next
// one. It reports false if the pool has stopped, and the job should then return.
func (w *Worker) Yield() bool {
	p, t := w.pool, w.ticket
	if p.config.Now()-w.began < sliceTime {
		return true
	}
	took := w.charge() - w.began
	if w.endSliceAndRequeue(took) {
		<-t.resume
	} else {
		w.shareProcessor()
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
	p.requeue(t)
	p.startWorker()
	return true
}

// requeue puts a job that has started at the front of its queue, so that the queue finishes what it
// has begun before it begins more.
func (p *Pool) requeue(t *Ticket) {
	if t.resume == nil {
		t.resume = make(chan struct{})
	}
	t.queue.tickets.PushFront(&t.inQueue, t)
	p.enqueue(t)
}

// Await gives the worker up while wait runs, which is not charged for, and then waits for the queue's
// next slice. The caller bounds how many of its jobs can be waiting.
func (w *Worker) Await(wait func()) {
	p, t := w.pool, w.ticket
	took := w.charge() - w.began
	p.mu.Lock()
	w.endSlice(took)
	p.workers--
	p.hireEvenIfStopped()
	p.mu.Unlock()

	wait()

	p.mu.Lock()
	p.requeue(t)
	p.hireEvenIfStopped()
	p.mu.Unlock()
	<-t.resume
	w.beginSlice()
}
