package session

import (
	"cmp"
	"context"
	"strings"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/wire"
	"github.com/frametide/frametide/server/internal/world"
)

// Result is how the one task of a session ended.
type Result struct {
	Root kernel.Completion
	// Encoded is the same, as the contract's Completion.
	Encoded []byte
	// Ended is the session's own final status, which says more about a task that was cancelled.
	Ended error

	events []byte
	now    kernel.Now
}

// RunResponse encodes the result of a Run that succeeded.
func (r *Result) RunResponse() []byte { return wire.FinishRun(r.events, r.Encoded, r.now) }

// Run serves an encoded RunRequest. It fails unless its task was reported.
func (h Host) Run(ctx context.Context, encoded []byte) (*Result, error) {
	if err := h.checkSize(ctx, encoded, runRequestType); err != nil {
		return nil, err
	}
	run, err := wire.ReadRun(encoded)
	if err != nil {
		return nil, unreadable(err)
	}
	if run.Forget {
		result := &Result{Root: kernel.Completion{
			ID: run.ID, Outcome: kernel.Failed, Reason: kernel.ReasonInvalid,
			Message: "forget: a Run exists to return its completion; leave forget out, or use a Session",
		}}
		result.Encoded, err = new(wire.Encoder).AppendCompletion(nil, &result.Root)
		return result, err
	}
	header, err := wire.ReadHeader(run.Request)
	if err != nil {
		return nil, unreadable(err)
	}
	c := &collector{rootID: run.ID}
	c.onEvent = c.keep
	return h.runOne(ctx, header.Hello, c, func(ctx context.Context, s *session) (*world.Batch, error) {
		return s.decode(ctx, s.seat.World.NewDecoder(), run.Request)
	})
}

// RunTask runs a task that the server builds itself, which must have no id. It gives the task's other
// events to onEvent, on the loop. It fails unless the task was reported.
func (h Host) RunTask(ctx context.Context, hello *pb.Hello, build func(*world.World) kernel.Task, onEvent func(kernel.Event)) (*Result, error) {
	c := &collector{onEvent: func(event kernel.Event) error {
		onEvent(event)
		return nil
	}}
	return h.runOne(ctx, hello, c, func(_ context.Context, s *session) (*world.Batch, error) {
		return &world.Batch{Tasks: []kernel.Task{build(s.seat.World)}}, nil
	})
}

func (h Host) runOne(ctx context.Context, hello *pb.Hello, c *collector, build func(context.Context, *session) (*world.Batch, error)) (*Result, error) {
	ended := c.serve(ctx, h, hello, build)
	h.Env.Metrics.SessionEnded(ended)
	if c.result.Encoded == nil {
		return nil, cmp.Or(ended, ending.Internal.Errorf("the session ended before its task"))
	}
	// A root that was reported decides the call, whatever happened to the session afterwards.
	c.result.Ended = ended
	return &c.result, nil
}

// collector is the world.Output of a session of one task.
type collector struct {
	rootID  uint64
	onEvent func(kernel.Event) error

	session *session
	closed  chan error
	// The loop writes these until the session has ended.
	result    Result
	unflushed bool
}

func (c *collector) serve(ctx context.Context, h Host, hello *pb.Hello, build func(context.Context, *session) (*world.Batch, error)) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.closed = make(chan error, 1)
	if c.session, err = h.open(ctx, hello, true); err != nil {
		return err
	}
	s := c.session
	if err := s.join(ctx, c); err != nil {
		return err
	}
	defer func() { s.account.Release(len(c.result.events)) }()
	defer s.abandon()
	b, err := build(ctx, s)
	if err != nil {
		return err
	}
	b.Last = true
	if err := s.member.Submit(ctx, b); err != nil {
		return err
	}
	select {
	case err := <-c.closed:
		return err
	case <-ctx.Done():
		return ending.OfContext(ctx)
	}
}

func (c *collector) Add(event kernel.Event) (flushNow bool, err error) {
	c.unflushed = true
	root, ok := event.Body.(*kernel.Completion)
	if !ok || root.ID != c.rootID {
		return false, c.onEvent(event)
	}
	c.result.Root = *root
	if root.Outcome != kernel.Succeeded {
		// It will travel in a header, which clients hold to a few kilobytes.
		const mostMessageBytes = 1024
		if len(root.Message) > mostMessageBytes {
			c.result.Root.Message = strings.ToValidUTF8(root.Message[:mostMessageBytes], "") + "..."
		}
	}
	encoded, err := c.session.seat.World.Encoder().AppendCompletion(nil, &c.result.Root)
	if err != nil {
		return false, c.session.unsendable(err)
	}
	if err := c.checkSize(len(encoded)); err != nil {
		return false, err
	}
	c.result.Encoded = encoded
	return false, nil
}

// keep encodes an event for a RunResponse.
func (c *collector) keep(event kernel.Event) error {
	events, _, err := c.session.seat.World.Encoder().AppendEvent(c.result.events, event)
	if err != nil {
		return c.session.unsendable(err)
	}
	c.session.account.Charge(len(events) - len(c.result.events))
	c.result.events = events
	// A session would be paused here. A Run cannot be, since nothing is read until it ends.
	if env := c.session.host.Env; len(events) > cutBytes && env.Capacity.Memory.Short() {
		return ending.OverLimit.Errorf("the server is too short of memory (max-memory-bytes) to keep the task's events; use a Session")
	}
	return c.checkSize(0)
}

func (c *collector) checkSize(rootBytes int) error {
	const mostOtherBytes = 72 // the time, and the root's own tag
	if limit := c.session.host.Env.Limits.ResponseBytes; len(c.result.events)+rootBytes+mostOtherBytes > limit {
		return ending.OverLimit.Errorf("the task's events do not fit one response of %d bytes (max-response-bytes); use a Session", limit)
	}
	return nil
}

func (c *collector) Flush(now kernel.Now) (full bool) {
	if c.unflushed {
		c.result.now, c.unflushed = now, false
	}
	return false
}

func (c *collector) Close(final error) { c.closed <- final }
func (c *collector) SizeBytes() int    { return len(c.result.events) }

// It has no window and is never full: past one response's worth, the session ends.

func (*collector) Begin(uint64) error { return nil }
func (*collector) Sequence() uint64   { return 0 }
func (*collector) HasRoom(int) bool   { return true }
func (*collector) IsCongested() bool  { return false }
func (*collector) IsFull() bool       { return false }
func (*collector) IsOverfull() bool   { return false }
