// Package frametidetest gives a test a private Frametide world whose frames
// run only when the test steps them:
//
//	func TestFuse(t *testing.T) {
//		w := frametidetest.New(t)
//		fuse := w.Start(frametide.Delay(3 * time.Second))
//		if result, err := w.Await(fuse); err != nil || result.Frame != 180 {
//			t.Errorf("the fuse ended in frame %d: %v", result.Frame, err)
//		}
//	}
//
// The world is on a server inside the test's process, which needs no port and
// works in a [testing/synctest] bubble. [WithAddr], or the environment
// variable FRAMETIDE_TEST_ADDR, puts it on a running server instead.
//
// A task that is still running when the test ends is a leak: it fails the
// test, with a report of what it waits for. The end of the test's own context
// does not cancel tasks, since that would hide every leak. For tasks that are
// meant to run to the end, derive a context and defer its cancel function.
//
// In a world made [WithLockstep], [World.Play], [World.StartBot] and
// [World.SpawnBot] run a game's own code, unchanged, with the same frames in
// every run. [Seeds] tries it in many orders.
package frametidetest

import (
	"context"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	frametide "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/internal/activity"
	"github.com/frametide/frametide/clients/go/internal/outlive"
	"github.com/frametide/frametide/internal/connection"
)

// A World is a manual world that belongs to one test. Its methods stop the
// test if the world cannot be reached, so call them from the test's goroutine.
type World struct {
	// Session is the world's first session, to hand to the code under test.
	Session *frametide.Session

	t     testing.TB
	ctx   context.Context // outlasts the test's own, for the clean-up
	host  *host
	name  string
	admin *frametide.Admin

	allowOutOfTurn bool
	bots           []*Bot
	standIns       int // the participants that Serve has started

	breakers map[*frametide.Session]*connection.Breaker
	activity *activity.Tracker
	referee  *frametide.Session // of Serve, once that has been called

	mu       sync.Mutex
	sessions []*frametide.Session // not yet known to have left, oldest first
}

// New returns a new world, at frame 0 unless it has a source. When the test ends,
// the world is checked for leaked tasks and removed.
func New(t testing.TB, opts ...Option) *World {
	t.Helper()
	o := options{addr: os.Getenv("FRAMETIDE_TEST_ADDR")}
	for _, opt := range opts {
		opt(&o)
	}
	source := frametide.WithFrom(o.from)
	if o.recorded != nil {
		var err error
		source, err = o.loadRecording(t.Context())
		if err != nil {
			t.Fatalf("frametidetest: %v", err)
		}
	}

	w := &World{
		t:              t,
		ctx:            outlive.Mark(context.WithoutCancel(t.Context()), t.Context().Done()),
		host:           o.host,
		allowOutOfTurn: o.allowOutOfTurn,
		breakers:       make(map[*frametide.Session]*connection.Breaker),
	}
	w.ctx, w.activity = activity.Track(w.ctx)
	w.activity.OnStall(maxStall, w.stalled)
	if w.host == nil {
		w.host = newHost(t, o)
	}
	w.dialAdmin()
	t.Cleanup(w.close)
	w.Session = w.connect(t.Name(), frametide.WithCreate(o.worldConfig()), source)
	w.name = w.Session.Info().World
	return w
}

// Copy returns a new world for the test t, on the same server, that starts with
// this one's clocks, cubes and variables. Prepare a level once, and copy it for
// each subtest. Options that choose a server have no effect.
func (w *World) Copy(t testing.TB, opts ...Option) *World {
	t.Helper()
	_, err := w.settle()
	if err != nil {
		t.Fatalf("frametidetest: %v", err)
	}
	return New(t, append(slices.Clip(opts), WithFrom(w.name), func(o *options) { o.host = w.host })...)
}

// Join connects another session to the world: a second player. Close it to
// test a disconnect.
//
// Sessions send independently. Where it matters whose task starts first, call
// Step(0) between the two. Like [World.Session], it takes no turns in a lockstep
// world: see [World.Play].
func (w *World) Join(clientName string) *frametide.Session {
	w.t.Helper()
	return w.connect(clientName, frametide.WithWorld(w.name))
}

// Start starts a task on [World.Session].
func (w *World) Start(task frametide.Task) *frametide.Handle {
	return w.Session.Start(w.ctx, task)
}

// Run starts a task on [World.Session] and awaits it. An action, such as
// [frametide.Get], takes no frame.
func (w *World) Run(task frametide.Task) (frametide.Result, error) {
	w.t.Helper()
	return w.Await(w.Start(task))
}

// Await steps until a task of any of the world's sessions has ended, and
// returns its result. It stops the test, and says what is being waited for, if
// that takes more than 216,000 frames: an hour at the default rate.
func (w *World) Await(h *frametide.Handle) (frametide.Result, error) {
	w.t.Helper()
	w.mustSettle()
	ended := func() bool { return Ended(h) }
	if !ended() && w.isCut(h.Session()) {
		w.t.Fatal("frametidetest: a session that is cut hears of no task's end; restore it first")
	}
	switch left := w.stepTowards(h.Session(), ended); {
	case ended():
	case left == 0:
		running, _ := w.running() // the bound says more than an error would
		w.t.Fatalf("frametidetest: the task has not ended after %d frames\n%s", maxAwaitFrames, running)
	case left == maxAwaitFrames:
		w.step(h.Session(), frametide.StepUntil(h, 0))
	default:
		w.step(h.Session(), frametide.StepUntil(h, left))
	}
	return h.Wait(w.ctx)
}

// Step runs frames. All that the world's sessions started, cancelled or closed
// before the call takes effect first, and all that the frames caused has
// reached them when it returns. Step(0) does only that.
func (w *World) Step(frames int) {
	w.t.Helper()
	s := w.stepper()
	left := w.stepSingly(s, frames, func() bool { return false })
	w.step(s, frametide.Step(left))
}

// StepFor is [World.Step] for as many frames as d of unscaled time takes.
func (w *World) StepFor(d time.Duration) {
	w.t.Helper()
	s := w.stepper()
	if d >= 0 && w.activity.Active() {
		w.Step(w.framesOf(d))
		return
	}
	w.step(s, frametide.StepFor(d))
}

// Ended reports whether a task has ended, as of the latest step.
func Ended(h *frametide.Handle) bool { return isClosed(h.Done()) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (w *World) close() {
	w.t.Helper()
	for _, breaker := range w.breakers {
		breaker.Restore()
	}
	w.checkBots()
	w.checkTurns()
	w.logIfFailed()
	w.stopBots()
	w.checkLeaks()
	w.closeSessions()
	w.admin.Close()
}
