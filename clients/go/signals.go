package frametide

import (
	"context"
	"fmt"
	"iter"

	"google.golang.org/protobuf/proto"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Emit sends a signal, with a value of any type that [Value] lists, to all who
// listen to its topic. It succeeds at once.
func Emit(topic string, value any) Task {
	v, err := encodeValue(value)
	if err != nil {
		return invalid("Emit(%q): %v", topic, err)
	}
	return Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_Emit{Emit: &pb.Emit{Topic: topic, Value: v}}}}
}

// Listen delivers the signals of a topic to [Handle.Signals], until it is
// cancelled. A topic that ends in a slash stands for all that begin with it.
func Listen(topic string) Task { return listen(topic, false) }

// NextSignal waits for the next signal of a topic, as [Listen] matches them. Its
// value is the signal's.
func NextSignal(topic string) Task { return listen(topic, true) }

func listen(topic string, once bool) Task {
	return Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_Listen{Listen: &pb.Listen{Topic: topic, Once: once}}}}
}

// Listen starts a [Listen], and returns once the kernel has it, so that no
// signal that anyone emits afterwards is missed.
func (s *Session) Listen(ctx context.Context, topic string) (*Handle, error) {
	return s.register(ctx, Listen(topic))
}

// A Signal is what an [Emit] sent.
type Signal struct {
	Name   string // of the Listen
	Frame  uint64 // at whose end it was delivered
	Topic  string
	Value  Value
	Sender Sender
}

// Signals yields what the listens in the task's tree deliver: each signal once,
// in the one order in which the world's signals were emitted.
//
// If unread signals outgrow the bound of [WithBacklog], the task is stopped and
// fails with [ErrLimit]. The iterator yields that after the signals that were
// kept, so a reader never sees a gap.
func (h *Handle) Signals(ctx context.Context) iter.Seq2[Signal, error] {
	return deliveries(ctx, h, &h.lockedFeeds().signals, func(d delivery) (Signal, error) {
		return Signal{
			Name:   d.name,
			Frame:  d.event.GetFrame(),
			Topic:  d.signal.GetTopic(),
			Value:  decodeValue(d.signal.GetValue()),
			Sender: decodeSender(d.signal.GetSender()),
		}, nil
	})
}

// receiveSignals queues each signal by itself, so that a loop can stop between
// any two. The caller holds s.mu.
func (s *Session) receiveSignals(event *pb.TaskEvent, signals *pb.Signals) {
	h, name := s.route(signals.GetId())
	if h == nil {
		return
	}
	f := &h.openFeeds().signals
	if f.bytes > s.backlogBytes {
		message := fmt.Sprintf("more than %d bytes of signals were left unread (WithBacklog)", s.backlogBytes)
		s.cancel(h, nil)
		s.finish(h, nil, &TaskError{Name: h.name, Reason: ErrLimit, Message: message})
		return
	}
	for _, signal := range signals.GetSignals() {
		f.add(delivery{event: event, signal: signal, name: name, bytes: proto.Size(signal) + messageBytes})
	}
	f.changed.broadcast()
}
