package frametide

import (
	"context"
	"iter"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
)

// WithGrace keeps the session's tasks running for up to d after its connection is
// lost, while the session resumes by itself. No request or event is then lost or
// repeated. The server may grant less: see [Info.Grace].
func WithGrace(d time.Duration) Option {
	return func(o *options) { o.hello.Grace = durationpb.New(d) }
}

// A State says whether a session can reach its world.
type State string

// The states of a session. Only one that has a grace is ever Reconnecting.
const (
	Connected    State = "connected"
	Reconnecting State = "reconnecting" // tasks that are started meanwhile wait
	Closed       State = "closed"       // Session.Err says why
)

// stateAfter returns the state of an open session after a number of losses and resumes, which alternate.
func stateAfter(changes uint64) State {
	if changes%2 == 1 {
		return Reconnecting
	}
	return Connected
}

// State returns the session's present state.
func (s *Session) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return Closed
	}
	return stateAfter(s.changes)
}

// States yields the session's present state, and then each change, however slow the
// loop is. It stops after [Closed], or when ctx ends.
func (s *Session) States(ctx context.Context) iter.Seq[State] {
	return func(yield func(State) bool) {
		s.mu.Lock()
		next := s.changes
		if s.err != nil {
			next++
		}
		s.mu.Unlock()
		for ; ; next++ {
			state := s.awaitState(ctx, next)
			if ctx.Err() != nil || !yield(state) || state == Closed {
				return
			}
		}
	}
}

// awaitState returns the state after a number of changes, or Closed if there will not be so many.
func (s *Session) awaitState(ctx context.Context, changes uint64) State {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.changes < changes && s.err == nil && ctx.Err() == nil {
		s.await(ctx, &s.changed)
	}
	if s.changes < changes {
		return Closed
	}
	return stateAfter(changes)
}

func (s *Session) changeState() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.changes++
		s.changed.broadcast()
	}
}
