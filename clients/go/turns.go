package frametide

import (
	"context"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// maxQueuedResponses bounds the responses that wait for a turn to end.
const maxQueuedResponses = 16

// turns is what a session has besides if it is a participant of a lockstep world.
type turns struct {
	patience time.Duration
	// leaving ends once the session has queued its last request, or has ended.
	leaving context.Context
	leave   context.CancelFunc
	open    bool // guarded by Session.mu

	// Turns have a goroutine of their own, so that pongs are read while one is open.
	responses chan *pb.SessionResponse
	finished  chan struct{}
}

// newTurns returns nil unless the session is a participant. Its first turn is open.
func newTurns(hello *pb.Hello, welcome *pb.Welcome) *turns {
	lockstep := welcome.GetConfig().GetLockstep()
	if lockstep == nil || !hello.GetTakesTurns() {
		return nil
	}
	t := &turns{patience: lockstep.GetPatience().AsDuration(), open: true}
	t.responses, t.finished = make(chan *pb.SessionResponse, maxQueuedResponses), make(chan struct{})
	t.leaving, t.leave = context.WithCancel(context.Background())
	return t
}

func (t *turns) isOpen() bool    { return t != nil && t.open }
func (t *turns) isLeaving() bool { return t != nil && t.leaving.Err() != nil }

// Busy runs work, and keeps the session's turn in a lockstep world open for as
// long as that takes. It is for work outside the kernel, such as a query, that
// may outlast [Lockstep.Patience]. In any other world it only runs work.
func (s *Session) Busy(work func()) { s.activity.Busy(work) }

func (s *Session) turnLoop(welcome *pb.SessionResponse) {
	defer s.loops.Done()
	defer close(s.turns.finished)
	s.takeTurn(welcome)
	for response := range s.turns.responses {
		s.takeTurn(response)
	}
}

// finish returns once the responses of a stream that has ended are handed out.
func (t *turns) finish() {
	close(t.responses)
	<-t.finished
}

// takeTurn hands out a response's events one at a time, and lets the code that
// each wakes run until it waits again. So goroutines that share the session send
// their requests in one order, however the events were batched.
func (s *Session) takeTurn(response *pb.SessionResponse) {
	if s.turns.isLeaving() {
		return
	}
	s.mu.Lock()
	s.receiveHeader(response)
	wakes := len(response.Events) > 0 || response.Welcome != nil
	s.turns.open = wakes
	s.mu.Unlock()
	if !wakes {
		return
	}
	gaveUp := response.Welcome != nil && s.settle()
	for _, event := range response.Events {
		if s.turns.isLeaving() {
			return
		}
		s.mu.Lock()
		unobserved := s.receiveEvent(event, response.Sequence)
		s.mu.Unlock()
		s.logUnobserved(unobserved)
		gaveUp = s.settle() || gaveUp
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.expireEnded()
	s.turns.open = false
	s.conclude(&pb.SessionRequest{Turn: &pb.Turn{After: response.Sequence, GaveUp: gaveUp}})
}

// settle waits for the code that is at work, and cancels the tasks of the
// contexts that it has ended.
func (s *Session) settle() (gaveUp bool) {
	gaveUp = s.activity.Settle(s.turns.patience, s.turns.leaving.Done())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expireEnded()
	return gaveUp
}

// conclude sends what is queued with the fields of trailer. The caller holds s.mu.
func (s *Session) conclude(trailer *pb.SessionRequest) {
	if !s.turns.isLeaving() {
		s.outbox.seal(trailer, s.limits.batchBytes())
		s.conn.Wake()
	}
}
