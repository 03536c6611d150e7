package world

import (
	"context"
	"time"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/recent"
	"github.com/frametide/frametide/server/internal/trace"
	"github.com/frametide/frametide/server/internal/wire"
)

const (
	lookAttempts = 4
	// lookPause follows each look, so that any number of them take little of a loop's time.
	lookPause = 5 * time.Millisecond
)

// Sight is a world between two frames. It is valid only during the look that it is given to. The next look
// at a replay may have another Kernel.
type Sight struct {
	Config   wire.WorldConfig
	Kernel   *kernel.World
	Frames   *recent.Frames
	Failures *recent.Failures
	// UsageOf returns what an owner uses, and why its work waits.
	UsageOf func(ownerID uint64) wire.OwnerUsage
	// Summary reports on the world without its owners.
	Summary func() *pb.Report
	// StepWaitsFor says whose turn, or whose joining, holds up a step of a lockstep world, or is empty.
	StepWaitsFor string
}

// Look runs f on the loop. It must change nothing, and take well under a millisecond.
func (w *World) Look(ctx context.Context, f func(Sight)) error {
	return w.look(ctx, func() {
		o := w.observer
		o.startTiming()
		summary := func() *pb.Report { return w.encoder.Report(w.kernel.Summary(), w.usage(nil)) }
		f(Sight{
			Config: w.Config(), Kernel: w.kernel, Frames: o.frames, Failures: &o.failures,
			UsageOf: w.ownerUsage, Summary: summary, StepWaitsFor: w.rounds.awaited(),
		})
	})
}

// look is a call that can wait: it lets a frame that is nearly due go first.
func (w *World) look(ctx context.Context, f func()) error {
	looking := w.observer.looking
	select {
	case looking <- struct{}{}:
	case <-ctx.Done():
		return ending.OfContext(ctx)
	}
	defer time.AfterFunc(lookPause, func() { <-looking })
	for attempt := 1; ; attempt++ {
		var wait time.Duration
		err := w.mailbox.call(ctx, func() {
			w.flush() // A frame that has just run must not wait for its events to be sent.
			if w.pacer != nil && attempt < lookAttempts {
				wait = w.pacer.frameNearlyDue()
			}
			if wait == 0 {
				f()
			}
		})
		if err != nil || wait == 0 {
			return err
		}
		time.Sleep(wait)
	}
}

// BeginTrace returns a recorder of at most so many bytes, which hears what the kernel does until EndTrace.
func (w *World) BeginTrace(ctx context.Context, mostBytes int, withTasks bool) (recorder *trace.Recorder, _ error) {
	if err := w.CheckLive(); err != nil {
		return nil, err
	}
	err := w.look(ctx, func() {
		if w.observer.recorder != nil {
			return
		}
		recorder = trace.NewRecorder(w.Name(), mostBytes)
		w.observer.record(recorder, recorder.Hooks(w.kernel, withTasks))
		if withTasks {
			recorder.ListRunning(w.kernel)
		}
	})
	if err == nil && recorder == nil {
		err = ending.WrongState.Errorf("world %q is being traced already; wait for that trace to end", w.Name())
	}
	return recorder, err
}

// EndTrace ends what BeginTrace began.
func (w *World) EndTrace() {
	// The call fails only if the world has stopped.
	_ = w.mailbox.call(context.Background(), func() { w.observer.record(nil, kernel.Trace{}) })
}
