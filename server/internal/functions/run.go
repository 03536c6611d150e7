package functions

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/frametide/frametide/internal/workers"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

// Run is one call of a function. Any goroutine may use its exported methods.
type Run struct {
	driver  *Driver
	call    *call // only to name it to the loop
	request *kernel.CallRequest
	account kernel.Account
	ctx     context.Context
	cancel  context.CancelFunc
	ticket  workers.Ticket
	begun   atomic.Bool
	// outcome is the loop's to read once it has heard that the function has returned.
	outcome outcome

	// mu is held for the whole of Yield and Cubes, since the run has only one worker to give up.
	mu            sync.Mutex
	worker        *workers.Worker
	reservedBytes int
}

func newRun(d *Driver, c *call) *Run {
	r := &Run{driver: d, call: c, request: c.request, account: c.caller.owner.Account()}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	return r
}

// Run implements workers.Job.
func (r *Run) Run(w *workers.Worker) {
	r.worker = w
	r.begun.Store(true)
	// The function has a goroutine of its own, so that runtime.Goexit cannot take the worker's, and so
	// that this one can watch the account: a manual world cancels nothing while its frame waits.
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		r.invoke()
	}()
	select {
	case <-returned:
	case <-r.account.Done():
	}
	r.cancel()
	<-returned

	r.mu.Lock()
	r.account.Release(r.reservedBytes)
	r.mu.Unlock()
	r.driver.inbox.put(message{call: r.call})
}

func (r *Run) invoke() {
	r.outcome = failure(kernel.ReasonWrongState, "call: its function ended its goroutine without returning")
	defer func() {
		if cause := recover(); cause != nil {
			r.driver.logger.Error("function panicked", "method", r.request.Method, "panic", cause, "stack", string(debug.Stack()))
			r.outcome = failure(kernel.ReasonWrongState, "call: its function panicked; the server's log has the cause")
		}
	}()
	var result any
	err := r.Reserve(runBytes)
	if err == nil {
		result, err = r.driver.methods[r.request.Method](r.ctx, r, r.request)
	}
	r.outcome = outcomeOf(result, err, r.driver.pool.messageBytes)
}

var errNoRun = errors.New("this Call was not made by a server")

// use calls f with the worker, unless the call has ended. The context is cancelled before the run
// lets go of its worker, so a goroutine that outlives the function never gets that far.
func (r *Run) use(f func() error) error {
	if r == nil {
		return errNoRun
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx.Err() != nil {
		return r.ctx.Err()
	}
	return f()
}

// Reserve charges the owner for memory until the function returns.
func (r *Run) Reserve(sizeBytes int) error {
	return r.use(func() error {
		const mostBytes = 1 << 50 // beyond any limit, and far from overflow
		if sizeBytes < 0 || uint64(sizeBytes) > mostBytes {
			return &reasonedError{kernel.ReasonLimit, fmt.Sprintf("cannot reserve %d bytes", sizeBytes)}
		}
		problem := r.account.Reserve(sizeBytes)
		if problem != nil {
			return errorOf(problem)
		}
		r.reservedBytes += sizeBytes
		return nil
	})
}

// Yield lets other work go first once the run has used up its slice, and returns the context's error.
func (r *Run) Yield() error {
	return r.use(func() error {
		r.worker.Yield() // The pool stops only after every context has ended.
		return r.ctx.Err()
	})
}

// Cubes has the loop read a box, and gives up the worker meanwhile.
func (r *Run) Cubes(low, high chunks.Point) (box *chunks.Box, err error) {
	err = r.use(func() error {
		read := &cubeRead{low: low, high: high, done: make(chan struct{})}
		r.driver.inbox.put(message{call: r.call, read: read})
		r.worker.Await(func() {
			select {
			case <-read.done:
			case <-r.ctx.Done():
			}
		})
		switch {
		case r.ctx.Err() != nil:
			return r.ctx.Err()
		case read.problem != nil:
			return errorOf(read.problem)
		}
		box = read.box
		return nil
	})
	return box, err
}
