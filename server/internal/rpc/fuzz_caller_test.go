package rpc

import (
	"context"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/internal/errorinfo"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/wire"
)

// halfClose is a request that says only that.
const halfClose = "\x20\x01"

// caller is a Stream that checks what any session must keep to.
type caller struct {
	trial    *trial
	ctx      context.Context
	hangUp   context.CancelFunc
	requests chan []byte
	ended    chan struct{}
	status   error

	// reported counts, by id, the roots whose ends must be heard, and forgotten those whose ends may be.
	reported, forgotten map[uint64]int
	// unreadable says that the protobuf library refuses a request, so that the counts lack its roots.
	closed, closedEarly, unreadable bool

	mu sync.Mutex
	// deaf, unless it is nil, holds up each response until it is closed.
	deaf        chan struct{}
	last        *pb.SessionResponse
	frame       uint64
	progress    uint64
	completions map[uint64]int
	// participant says that it takes turns in a lockstep world, where only a step applies its requests.
	participant bool
	// cancelled has the calls that were delivered, and says which have been cancelled since.
	cancelled map[uint64]bool
}

func (tr *trial) call(player bool) *caller {
	c := &caller{
		trial: tr, requests: make(chan []byte, 128), ended: make(chan struct{}),
		reported: map[uint64]int{}, forgotten: map[uint64]int{}, completions: map[uint64]int{}, cancelled: map[uint64]bool{},
	}
	c.ctx, c.hangUp = context.WithCancel(asAdmin(tr))
	if player {
		c.ctx = access.WithRole(c.ctx, access.Player)
	}
	go func() {
		defer close(c.ended)
		defer c.hangUp()
		c.status = tr.host.Serve(c.ctx, c)
	}()
	tr.callers = append(tr.callers, c)
	return c
}

func (c *caller) say(encoded []byte) {
	if c.closedEarly = c.closed; c.closed {
		return
	}
	var request pb.SessionRequest
	c.unreadable = proto.Unmarshal(encoded, &request) != nil || c.unreadable
	for _, task := range request.GetTasks() {
		if task.GetForget() {
			c.forgotten[task.GetId()]++
		} else {
			c.reported[task.GetId()]++
		}
	}
	header, _ := wire.ReadHeader(encoded)
	c.closed = header.HalfClose || header.Leave
	c.requests <- encoded
}

func (c *caller) listen(listens bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if listens && c.deaf != nil {
		close(c.deaf)
		c.deaf = nil
	} else if !listens && c.deaf == nil {
		c.deaf = make(chan struct{})
	}
}

func (c *caller) hasEnded() bool { return c.ctx.Err() != nil }

func (c *caller) takesTurns() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.participant
}

func (c *caller) ticks() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.progress
}

func (c *caller) Recv() ([]byte, error) {
	select {
	case request := <-c.requests:
		return request, nil
	case <-c.ctx.Done():
		return nil, status.FromContextError(c.ctx.Err()).Err()
	}
}

func (c *caller) Send(encoded []byte) error {
	c.mu.Lock()
	deaf := c.deaf
	c.mu.Unlock()
	if deaf != nil {
		select {
		case <-deaf:
		case <-c.ctx.Done():
			return status.FromContextError(c.ctx.Err()).Err()
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	response := new(pb.SessionResponse)
	if err := proto.Unmarshal(encoded, response); err != nil || len(encoded) > c.trial.host.Env.Limits.ResponseBytes {
		c.trial.Errorf("a response of %d bytes reads with %v", len(encoded), err)
	}
	if response.GetSequence() != c.last.GetSequence()+1 || (response.GetWelcome() != nil) != (c.last == nil) {
		c.trial.Errorf("{%.200v} came after {%.200v}", response, c.last)
	}
	for _, event := range response.GetEvents() {
		if event.GetFrame() < c.frame || event.GetFrame() > response.GetNow().GetFrame() || event.GetKind() == nil {
			c.trial.Errorf("{%.200v} came after frame %d, in a response of {%v}", event, c.frame, response.GetNow())
		}
		c.frame, c.progress = event.GetFrame(), max(c.progress, event.GetProgress().GetDone())
		if call := event.GetCall(); call != nil {
			if cancelled, delivered := c.cancelled[call.GetCall()]; cancelled || delivered != call.GetCancelled() {
				c.trial.Errorf("{%.200v} is neither a new call nor the first cancel of one", call)
			}
			c.cancelled[call.GetCall()] = call.GetCancelled()
		}
		if end := event.GetCompletion(); end != nil {
			c.completions[end.GetId()]++
			if (end.GetOutcome() == pb.Outcome_OUTCOME_SUCCEEDED) != (end.GetReason() == 0) {
				c.trial.Errorf("the outcome and the reason disagree in {%.200v}", end)
			}
		}
	}
	c.last, c.participant = response, c.participant || response.GetWelcome().GetOwnerId() >= 1<<32
	return nil
}

// checkEnd checks that a session that ended well heard the end of each root.
func (c *caller) checkEnd() {
	if c.trial.checkStatus(c.status); c.status != nil || c.unreadable || c.takesTurns() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, roots := range c.reported {
		// A task below a root is reported only if it has an id.
		if ends := c.completions[id]; ends < roots || id == 0 && ends > roots+c.forgotten[0] {
			c.trial.Errorf("%d roots with id %d had %d ends", roots, id, ends)
		}
	}
}

// checkStatus allows success, the caller's own leaving, a task's failure, and an ending that is not
// the server's fault.
func (tr *trial) checkStatus(err error) {
	s := status.Convert(err)
	switch code := s.Code(); {
	case code == codes.OK, code == codes.Canceled, code == codes.DeadlineExceeded:
	case code == codes.Internal, code == codes.Unknown, len(s.Details()) == 0:
		tr.Errorf("a call ended with %v, and the reason %q", err, errorinfo.Of(err).GetReason())
	}
	if _, err := proto.Marshal(s.Proto()); err != nil {
		tr.Errorf("the status %q cannot be sent: %v", s.Message(), err)
	}
}
