package frametide

import (
	"context"
	"fmt"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Call asks whoever serves a method, with a value of any type that [Value]
// lists, and ends with the reply: its value, or [ErrRaised] and its message. It
// fails with [ErrUnavailable] if nobody serves the method, or if the one who has
// the call stops. See [Session.Serve].
func Call(method string, value any) Task {
	v, err := encodeValue(value)
	if err != nil {
		return invalid("Call(%q): %v", method, err)
	}
	return Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_Call{Call: &pb.Call{Method: method, Value: v}}}}
}

// A Sender says who made a call or emitted a signal. The server fills it in.
type Sender struct {
	OwnerID uint64 // as in the sender's Info
	Player  string // the subject of its signed token, if it has one
	Admin   bool
}

func decodeSender(s *pb.Sender) Sender {
	return Sender{OwnerID: s.GetOwnerId(), Player: s.GetPlayer(), Admin: s.GetAdmin()}
}

// A Handler answers a [Call] with a result of any type that [Value] lists. If
// it returns an error or panics, or its result cannot be sent, the call fails
// with [ErrRaised] and a message that says why.
//
// Its context ends when the call is cancelled, times out or loses its session,
// when the serve ends, and when the handler returns.
type Handler func(ctx context.Context, value Value, from Sender) (any, error)

// Typed makes a [Handler] of a function with types of its own. A call whose
// value [Value.Decode] cannot store in an In fails without reaching it.
func Typed[In, Out any](handler func(ctx context.Context, value In, from Sender) (Out, error)) Handler {
	return func(ctx context.Context, value Value, from Sender) (any, error) {
		var in In
		err := value.Decode(&in)
		if err != nil {
			return nil, fmt.Errorf("the call's value does not fit: %w", err)
		}
		return handler(ctx, in, from)
	}
}

// Serve answers the world's calls of a method until ctx ends or the handle is
// cancelled. It returns once calls reach the handler, or else with why they
// cannot, such as [ErrDenied] without an admin's token. The newest serve of a
// method gets its calls, while an older one finishes those that it has.
//
// Each call's handler has a goroutine of its own. They start in the order of
// the calls: each once the one before has returned, or has asked for its
// context's Done channel, as starting a task and most waits do. A handler that
// blocks in another way holds a later call back for at most 20 ms.
func (s *Session) Serve(ctx context.Context, method string, handler Handler) (*Handle, error) {
	task := Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_Serve{Serve: &pb.Serve{Method: method}}}}
	if handler == nil {
		task = invalid("Serve(%q): the handler is nil", method)
	}
	task.service = newService(ctx, s, method, handler)
	return s.register(ctx, task)
}

// register starts a task that runs until it is cancelled, and returns once the
// kernel has accepted it.
func (s *Session) register(ctx context.Context, task Task) (*Handle, error) {
	h := s.Start(ctx, task)
	err := s.Sync(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && h.ended {
		err = h.result().Err
	}
	if err != nil {
		s.cancel(h, nil)
		return nil, err
	}
	return h, nil
}
