package generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/internal/workers"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

const (
	// BatchChunks is the most chunks that one call asks for.
	BatchChunks = 64
	// Deadline is how long a batch may take, retries included.
	Deadline = 10 * time.Second
)

// retryPauses come before the second and third calls for a batch.
var retryPauses = [...]time.Duration{50 * time.Millisecond, 200 * time.Millisecond}

// Func is a generator with its seed.
type Func func(ctx context.Context, positions []voxel.Pos) ([]Result, error)

// Result is a chunk's cubes, or why there are none. Its fields are hidden, since generators hold it.
type Result struct {
	cubes *voxel.Chunk
	err   *error // a pointer, so that a batch is smaller
}

// Valid returns the result of a chunk that has been checked.
func Valid(cubes *voxel.Chunk) Result { return Result{cubes: cubes} }

// Invalid returns the result of a chunk that has not passed its check.
func Invalid(err error) Result { return Result{err: &err} }

// Error is why a generator gave no cubes.
type Error struct {
	generator string
	cause     error
}

func (e *Error) Error() string {
	return fmt.Sprintf("generator %q failed: %.512v", e.generator, e.cause)
}

// panicError keeps the cause of a panic for the log, and from clients.
type panicError struct{ details string }

func (panicError) Error() string { return "it panicked; the log has the cause" }

func (p panicError) LogValue() slog.Value { return slog.StringValue(p.details) }

var (
	errTimeout = fmt.Errorf("it did not answer within %v", Deadline)
	errMissing = errors.New("it has no cubes")
)

// Caller calls a generator for one world. It is safe for concurrent use.
type Caller struct {
	shared   *Shared
	generate Func
	queue    *workers.Queue
	timeout  atomic.Pointer[Error]
}

// NewCaller returns the caller of one world.
func (s *Shared) NewCaller(generate Func) *Caller {
	return &Caller{shared: s, generate: generate, queue: s.calls.NewQueue(0, nil)}
}

// Name is that of the generator.
func (c *Caller) Name() string { return c.shared.name }

// LastTimeout returns the error of the latest batch that missed its deadline, or nil. Each has its own.
func (c *Caller) LastTimeout() *Error { return c.timeout.Load() }

// Generate calls deliver with the index of each position, and its cubes or else an *Error. If the whole
// batch fails it delivers nothing, and returns why.
func (c *Caller) Generate(ctx context.Context, positions []voxel.Pos, deliver func(int, *voxel.Chunk, error)) *Error {
	began := time.Now()
	results, err := c.callWithRetries(ctx, positions)
	if err == nil && len(results) != len(positions) {
		err = fmt.Errorf("it returned %d chunks for %d positions", len(results), len(positions))
	}
	if err != nil {
		failure := &Error{c.Name(), err}
		if errors.Is(err, errTimeout) {
			c.timeout.Store(failure)
		}
		if ctx.Err() == nil { // A world that closes is not the generator's fault.
			c.shared.record(time.Since(began), failure)
		}
		return failure
	}
	var firstInvalid *Error
	for i, r := range results {
		if r.cubes != nil {
			deliver(i, r.cubes, nil)
			continue
		}
		invalid := &Error{c.Name(), fmt.Errorf("its chunk %v is invalid: %w", positions[i], *cmp.Or(r.err, &errMissing))}
		firstInvalid = cmp.Or(firstInvalid, invalid)
		deliver(i, nil, invalid)
	}
	c.shared.record(time.Since(began), firstInvalid)
	return nil
}

func (c *Caller) callWithRetries(ctx context.Context, positions []voxel.Pos) ([]Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, Deadline, errTimeout)
	defer cancel()
	for retries := 0; ; retries++ {
		results, err := c.call(ctx, positions)
		_, panicked := errors.AsType[panicError](err)
		switch {
		case err != nil && ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err == nil || panicked || retries == len(retryPauses):
			return results, err
		}
		select {
		case <-time.After(retryPauses[retries]):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (c *Caller) call(ctx context.Context, positions []voxel.Pos) ([]Result, error) {
	job := &call{ctx: ctx, generate: c.generate, positions: positions, returned: make(chan struct{})}
	c.queue.Add(&job.ticket, job)
	select {
	case <-job.returned:
		return job.results, job.err
	case <-ctx.Done():
		job.ticket.Remove()
		return nil, ctx.Err()
	}
}

// call is one call of a generator.
type call struct {
	ctx       context.Context
	generate  Func
	positions []voxel.Pos
	ticket    workers.Ticket
	// returned is closed once results and err are written.
	returned chan struct{}
	results  []Result
	err      error
}

// Run implements workers.Job.
func (c *call) Run(*workers.Worker) {
	panicked := true
	defer func() {
		if panicked {
			cause := recover()
			c.err = panicError{fmt.Sprintf("it panicked: %v\n%s", cause, debug.Stack())}
		}
		close(c.returned)
	}()
	c.results, c.err = c.generate(c.ctx, c.positions)
	panicked = false
}
