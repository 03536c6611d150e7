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
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	frametide "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/internal/activity"
	"github.com/frametide/frametide/clients/go/internal/outlive"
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

	activity *activity.Tracker
	referee  *frametide.Session // of Serve, once that has been called

	mu       sync.Mutex
	sessions []*frametide.Session // not yet known to have left, oldest first
}

// New returns a new world at frame 0. When the test ends, the world is checked
// for leaked tasks and removed.
func New(t testing.TB, opts ...Option) *World {
	t.Helper()
	o := options{addr: os.Getenv("FRAMETIDE_TEST_ADDR")}
	for _, opt := range opts {
		opt(&o)
	}

	w := &World{
		t:              t,
		ctx:            outlive.Mark(context.WithoutCancel(t.Context()), t.Context().Done()),
		host:           o.host,
		allowOutOfTurn: o.allowOutOfTurn,
	}
	w.ctx, w.activity = activity.Track(w.ctx)
	w.activity.OnStall(maxStall, w.stalled)
	if w.host == nil {
		w.host = newHost(t, o)
	}
	var err error
	if w.admin, err = frametide.NewAdmin(w.host.addr, w.host.client...); err != nil {
		t.Fatalf("frametidetest: %v", err)
	}
	t.Cleanup(w.close)
	w.Session = w.connect(t.Name(), frametide.WithCreate(o.worldConfig()), frametide.WithFrom(o.from))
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
	switch left := w.stepSingly(h.Session(), maxAwaitFrames, ended); {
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

func (w *World) connect(clientName string, opts ...frametide.Option) *frametide.Session {
	w.t.Helper()
	s, err := w.host.connect(w.ctx, shorten(clientName), append(opts, frametide.WithoutTurns())...)
	if err != nil {
		w.t.Fatalf("frametidetest: connecting to %s: %v", w.host.addr, err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sessions = append(w.sessions, s)
	return s
}

// stepper settles the world, and returns the session that steps it.
func (w *World) stepper() *frametide.Session {
	w.t.Helper()
	open := w.mustSettle()
	if len(open) == 0 {
		w.t.Fatalf("frametidetest: the world ended with its last session: %v", w.Session.Err())
	}
	return open[0]
}

func (w *World) step(s *frametide.Session, step frametide.Task) {
	w.t.Helper()
	w.awaitJoins(s)
	_, err := s.Run(w.ctx, step)
	if err != nil {
		running, _ := w.running() // the step's error says more than a second one would
		w.t.Fatalf("frametidetest: stepping: %v\n%s", err, running)
	}
	w.mustSettle()
}

func (w *World) mustSettle() []*frametide.Session {
	w.t.Helper()
	open, err := w.settle()
	if err != nil {
		w.t.Fatalf("frametidetest: %v", err)
	}
	return open
}

// settle waits until nothing is in flight between the kernel and any session,
// and no handler is at work. It returns the sessions that are open.
func (w *World) settle() ([]*frametide.Session, error) {
	// One pass gets all that was sent to the kernel, and a second gets all that this
	// caused to the sessions. Whatever a handler does meanwhile needs both again.
	w.activity.Settle(patience, nil)
	changes, quiet := w.activity.Changes(), 0
	for range maxExchanges {
		open, err := w.syncAll()
		if err != nil {
			return nil, err
		}
		quiet++
		w.activity.Settle(patience, nil)
		if latest := w.activity.Changes(); latest != changes {
			changes, quiet = latest, 0
		}
		if quiet == 2 || quiet == 1 && len(open) < 2 && !w.activity.Active() {
			return open, nil
		}
	}
	return nil, fmt.Errorf("handlers are still at work after %d round trips with no frame between them", maxExchanges)
}

func (w *World) syncAll() ([]*frametide.Session, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var open []*frametide.Session
	for _, s := range w.sessions {
		err := s.Sync(w.ctx)
		if s.Err() == nil {
			open = append(open, s)
		} else {
			// The server notices a disconnect in its own time; this waits for it.
			err = w.admin.DisconnectOwner(w.ctx, w.name, s.Info().OwnerID)
		}
		if err != nil && status.Code(err) != codes.NotFound {
			return nil, err
		}
	}
	w.sessions = open
	return slices.Clone(open), nil
}

func (w *World) close() {
	w.t.Helper()
	w.checkBots()
	w.checkTurns()
	w.logIfFailed()
	w.stopBots()
	w.checkLeaks()
	for _, s := range w.sessions {
		s.Close()
	}
	w.admin.Close()
}
