package frametide

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Lockstep makes the frames of a manual world wait for its clients to finish
// reacting, so that they see the same events on every run. Each session is a
// participant, unless it connects [WithoutTurns].
type Lockstep struct {
	// Seed shuffles the order in which participants' requests are applied. With 0
	// they go by client name.
	Seed uint64
	// Patience is how long, in wall time, a client waits for code that it woke to
	// wait for the kernel again. The default is 250 ms. See also [Session.Busy].
	Patience time.Duration
}

func (l *Lockstep) encode() *pb.Lockstep {
	if l == nil {
		return nil
	}
	lockstep := &pb.Lockstep{Seed: l.Seed}
	if l.Patience != 0 {
		lockstep.Patience = durationpb.New(l.Patience)
	}
	return lockstep
}

func decodeLockstep(l *pb.Lockstep) *Lockstep {
	if l == nil {
		return nil
	}
	return &Lockstep{Seed: l.GetSeed(), Patience: l.GetPatience().AsDuration()}
}

// WithoutTurns keeps the session from being a participant of a [Lockstep] world.
// It then acts at once between steps, and may step.
func WithoutTurns() Option {
	return func(o *options) { o.hello.TakesTurns = false }
}

// StepUntilDone is [Step] until the participant with this client name has joined
// a [Lockstep] world and left it. It fails with [ErrLimit] after maxFrames, where
// 0 means 216,000.
func StepUntilDone(participant string, maxFrames int) Task {
	if maxFrames < 0 {
		return invalid("StepUntilDone: maxFrames is %d; it must be 0 or more", maxFrames)
	}
	return step(&pb.Step{Length: &pb.Step_UntilDone{UntilDone: participant}, MaxFrames: uint64(maxFrames)})
}

// Participants makes a step of a [Lockstep] world begin only once clients of
// these names have joined.
func (t Task) Participants(names ...string) Task {
	return t.changeStep("Participants", func(s *pb.Step) { s.Participants = slices.Clone(names) })
}

// MaxWait fails a step of a [Lockstep] world with [ErrTimeout] if a participant
// keeps it waiting for d of wall time. The default is 30 seconds.
func (t Task) MaxWait(d time.Duration) Task {
	return t.changeStep("MaxWait", func(s *pb.Step) { s.MaxWait = durationpb.New(d) })
}

func (t Task) changeStep(method string, change func(*pb.Step)) Task {
	t = t.fork()
	if t.spec.GetStep() != nil {
		changed := proto.CloneOf(t.spec.GetStep())
		change(changed)
		t.spec.Kind = &pb.TaskSpec_Step{Step: changed}
	} else if t.problem == "" {
		t.problem = method + " is only for a step"
	}
	return t
}
