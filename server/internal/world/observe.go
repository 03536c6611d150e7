package world

import (
	"time"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/recent"
	"github.com/frametide/frametide/server/internal/trace"
)

// watchedFor is how long after the last look frames are still timed.
const watchedFor = time.Minute

// observer is what a world keeps for the inspector and for traces.
type observer struct {
	kernel *kernel.World
	// looking has an element during a look, and the pause after it. Only the loop touches the rest.
	looking chan struct{}

	failures recent.Failures
	// frames is nil unless someone has looked lately.
	frames   *recent.Frames
	lastLook time.Time

	recorder      *trace.Recorder
	recorderHooks kernel.Trace
}

func newObserver(world *kernel.World) *observer {
	return &observer{kernel: world, looking: make(chan struct{}, 1)}
}

// setHooks gives the kernel only the hooks that someone wants.
func (o *observer) setHooks() {
	frames, recorded := o.frames, o.recorderHooks
	hooks := recorded
	switch {
	case frames == nil:
	case o.recorder == nil:
		hooks.FrameBegan, hooks.FrameEnded = frames.Begin, frames.End
	default:
		hooks.FrameBegan = func() { frames.Begin(); recorded.FrameBegan() }
		hooks.FrameEnded = func() { recorded.FrameEnded(); frames.End() }
	}
	o.kernel.SetTrace(hooks)
}

func (o *observer) startTiming() {
	o.lastLook = time.Now()
	if o.frames == nil {
		o.frames = recent.NewFrames()
		o.setHooks()
	}
}

func (o *observer) stopTimingIfUnwatched(now time.Time) {
	if o.frames != nil && now.Sub(o.lastLook) > watchedFor {
		o.frames = nil
		o.setHooks()
	}
}

// record replaces the recorder, with nil for none.
func (o *observer) record(recorder *trace.Recorder, hooks kernel.Trace) {
	o.recorder, o.recorderHooks = recorder, hooks
	o.setHooks()
}

func (o *observer) noteFailure(owner *kernel.Owner, frame uint64, c *kernel.Completion) {
	o.failures.Add(owner, frame, c)
	if o.recorderHooks.TaskEnded != nil {
		o.recorder.Failure(owner, c)
	}
}
