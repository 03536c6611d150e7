package functions

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/frametide/frametide/internal/list"
	"github.com/frametide/frametide/internal/workers"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

// Func answers a call.
type Func func(ctx context.Context, run *Run, request *kernel.CallRequest) (any, error)

const (
	// maxOwnerRuns bounds an owner's functions that have begun and not returned, each of which holds
	// goroutines and cubes. Its other calls wait in order.
	maxOwnerRuns = 16
	// callBytes is the memory of a call that waits, beside its value.
	callBytes = 256
	// runBytes is about that of a run's goroutines.
	runBytes = 16 << 10
)

// Driver is the kernel.MethodDriver of one world's functions.
type Driver struct {
	pool    *Pool
	logger  *slog.Logger
	manual  bool
	methods map[string]Func
	queue   *workers.Queue
	inbox   inbox
	reads   cubeReads

	calls map[kernel.Job]*call
	// ordered has the same calls, oldest first.
	ordered list.List[call]
	// answered has those whose functions have returned, in a real-time world.
	answered list.List[call]
	callers  map[*kernel.Owner]*caller
}

// call is a running task.
type call struct {
	job     kernel.Job
	request *kernel.CallRequest
	caller  *caller
	// run is nil while the call waits behind its owner's others.
	run      *Run
	returned bool
	boxes    []*chunks.BoxRead
	// reading is the latest request for cubes, until that has its answer.
	reading *cubeRead

	inOrder, inWaiting, inAnswered list.Node[call]
}

// caller is an owner that has calls, or functions that have yet to return.
type caller struct {
	owner   *kernel.Owner
	queue   *workers.Queue
	runs    int
	waiting list.List[call]
}

// NewDriver makes the driver of one world.
func (p *Pool) NewDriver(world string, manual bool, methods map[string]Func) *Driver {
	d := &Driver{
		pool: p, logger: p.logger.With("world", world), manual: manual, methods: methods,
		inbox: inbox{ready: make(chan struct{}, 1)}, calls: map[kernel.Job]*call{}, callers: map[*kernel.Owner]*caller{},
	}
	d.queue = p.workers.NewQueue(0, func(err error) { d.logger.Error("function's worker failed", "error", err) })
	return d
}

// Link finds the chunk driver among the world's.
func (d *Driver) Link(all []kernel.Driver) {
	for _, driver := range all {
		if source, ok := driver.(*chunks.Driver); ok {
			d.reads.source = source
		}
	}
}

// Close cancels the functions that a panic of the world has left behind.
func (d *Driver) Close() error {
	for c := range d.ordered.All() {
		if c.run != nil {
			c.run.cancel()
		}
	}
	return nil
}

// Methods implements kernel.MethodDriver.
func (d *Driver) Methods() []string { return slices.Sorted(maps.Keys(d.methods)) }

// Attach implements kernel.Tender.
func (d *Driver) Attach(loop kernel.Loop) { d.inbox.loop = loop }

// Check implements kernel.Driver.
func (*Driver) Check(*kernel.Owner, kernel.Request) *kernel.Problem { return nil }

// Start implements kernel.Driver.
func (d *Driver) Start(job kernel.Job, request kernel.Request) *kernel.Problem {
	problem := job.Reserve(callBytes)
	if problem != nil {
		return problem
	}
	owner := job.Owner()
	from := d.callers[owner]
	if from == nil {
		from = &caller{owner: owner, queue: d.queue.NewQueueFor(owner.Account())}
		from.queue.SetLimit(d.pool.ownerWorkers)
		d.callers[owner] = from
	}
	c := &call{job: job, request: request.(*kernel.CallRequest), caller: from}
	d.calls[job] = c
	d.ordered.PushBack(&c.inOrder, c)
	from.waiting.PushBack(&c.inWaiting, c)
	d.advance(from)
	return nil
}

// advance begins as many of a caller's waiting calls as it may, and forgets a caller that has none left.
func (d *Driver) advance(from *caller) {
	for from.runs < maxOwnerRuns && from.waiting.Len() > 0 {
		c := from.waiting.Front()
		from.waiting.Remove(&c.inWaiting)
		from.runs++
		c.run = newRun(d, c)
		from.queue.Add(&c.run.ticket, c.run)
	}
	if from.runs == 0 {
		delete(d.callers, from.owner)
	}
}

// Cancel implements kernel.Driver.
func (d *Driver) Cancel(job kernel.Job) { d.forget(d.calls[job]) }

// forget ends a call. Its function, if that is still running, counts for its owner until it returns.
func (d *Driver) forget(c *call) {
	delete(d.calls, c.job)
	d.ordered.Remove(&c.inOrder)
	d.answered.Remove(&c.inAnswered)
	c.caller.waiting.Remove(&c.inWaiting)
	d.reads.release(c)
	if c.run != nil {
		c.run.cancel()
	}
}

// Tend implements kernel.Tender. It takes in what the runs have sent.
func (d *Driver) Tend() {
	for _, m := range d.inbox.take() {
		c := m.call
		live := c.inOrder.Listed()
		if m.read != nil {
			if live {
				d.reads.add(c, m.read)
			}
			continue
		}
		c.returned = true
		d.reads.release(c)
		if live {
			c.run.outcome.reserve(c.job)
		}
		if live && !d.manual {
			d.answered.PushBack(&c.inAnswered, c)
		}
		c.caller.runs--
		d.advance(c.caller)
	}
}

// Pump implements kernel.Driver.
func (d *Driver) Pump() (busy bool) {
	d.Tend()
	if d.manual {
		d.awaitAll()
		return false
	}
	d.reads.serve(withinFrameBudget)
	for c := range d.answered.All() {
		d.end(c)
	}
	return d.ordered.Len() > 0
}

// awaitAll ends every call in the order in which they started. Cubes are read only here, where no
// edit can come between two reads, so the results do not depend on timing.
func (d *Driver) awaitAll() {
	for c := range d.ordered.All() {
		for !c.returned {
			d.reads.serve(withoutBudget)
			open := d.inbox.loop.Await(d.inbox.ready)
			if !open {
				return
			}
			d.Tend()
		}
		d.end(c)
	}
}

func (d *Driver) end(c *call) {
	c.run.outcome.end(c.job)
	d.forget(c)
}

// WaitingFor implements kernel.Driver.
func (d *Driver) WaitingFor(job kernel.Job) string {
	c := d.calls[job]
	what := fmt.Sprintf("the function %q", c.request.Method)
	switch {
	case c.run == nil:
		return what + ", behind the owner's earlier calls"
	case d.manual: // How far it has got is a matter of timing.
	case c.reading != nil:
		return what + ", which waits for cubes"
	case !c.run.begun.Load():
		return what + ", which waits for a worker"
	}
	return what
}
