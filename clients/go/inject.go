package frametide

import (
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A Fault says which tasks an [Inject] hits, and what it does to them.
type Fault struct {
	// Kind is "call", or the contract's name of a load, a view, an edit or a read
	// of chunks, such as "load_asset".
	Kind string
	// Prefix selects those whose path or method begins with it.
	Prefix string
	// DelayFrames is how many frames late they start.
	DelayFrames uint64
	// Fail, if it is set, is the message with which they then fail: a call with
	// [ErrUnavailable], and any other with [ErrStorage].
	Fail string
	// Count is how many are hit before the Inject succeeds; 0 for no end.
	Count uint64
}

// Inject delays or fails the tasks that any session of the world starts while it
// runs, to test how a game copes. It needs a manual world, and the right to
// step it.
func Inject(fault Fault) Task {
	inject := &pb.Inject{Kind: fault.Kind, Prefix: fault.Prefix, DelayFrames: fault.DelayFrames, Fail: fault.Fail, Count: fault.Count}
	return Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_Inject{Inject: inject}}}
}
