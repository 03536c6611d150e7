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
package frametidetest

import (
	"cmp"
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
	"github.com/frametide/frametide/server"
)

// An Option configures [New].
type Option func(*options)

type options struct {
	addr   string
	assets string
	server *server.Config
	config frametide.WorldConfig
	client []frametide.Option
}

// WithAddr puts the world on the server at addr, or in process if addr is
// empty, whatever FRAMETIDE_TEST_ADDR says.
func WithAddr(addr string) Option {
	return func(o *options) { o.addr = addr }
}

// WithConfig sets the world's rates and terrain. The world is manual whatever
// the config says.
func WithConfig(config frametide.WorldConfig) Option {
	return func(o *options) { o.config = config }
}

// WithAssets gives the world's server an asset folder, such as "testdata". It
// puts the world in process, since a running server has a folder of its own.
func WithAssets(folder string) Option {
	return func(o *options) { o.assets = folder }
}

// WithServer puts the world in process on a server with this config, such as one
// with [server.Config.Functions] to test.
func WithServer(config server.Config) Option {
	return func(o *options) { o.server = &config }
}

// WithClientOptions passes options, such as credentials, to every connection.
func WithClientOptions(opts ...frametide.Option) Option {
	return func(o *options) { o.client = append(o.client, opts...) }
}

// A World is a manual world that belongs to one test. Its methods stop the
// test if the world cannot be reached, so call them from the test's goroutine.
type World struct {
	// Session is the world's first session, to hand to the code under test.
	Session *frametide.Session

	t      testing.TB
	ctx    context.Context // outlasts the test's own, for the clean-up
	addr   string
	name   string
	client []frametide.Option
	admin  *frametide.Admin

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
	o.config.Manual = true

	w := &World{
		t:      t,
		ctx:    outlive.Mark(context.WithoutCancel(t.Context()), t.Context().Done()),
		addr:   o.addr,
		client: o.client,
	}
	w.ctx, w.activity = activity.Track(w.ctx)
	if w.addr == "" || o.assets != "" || o.server != nil {
		config := *cmp.Or(o.server, &server.Config{})
		config.AssetDir = cmp.Or(o.assets, config.AssetDir)
		var dialer frametide.Option
		w.addr, dialer = serve(t, config)
		w.client = append(w.client, dialer)
	}
	var err error
	if w.admin, err = frametide.NewAdmin(w.addr, w.client...); err != nil {
		t.Fatalf("frametidetest: %v", err)
	}
	t.Cleanup(w.close)
	w.Session = w.connect(t.Name(), frametide.WithCreate(o.config))
	w.name = w.Session.Info().World
	return w
}

// Join connects another session to the world: a second player. Close it to
// test a disconnect.
//
// Sessions send independently. Where it matters whose task starts first, call
// Step(0) between the two.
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
func Ended(h *frametide.Handle) bool {
	select {
	case <-h.Done():
		return true
	default:
		return false
	}
}

func (w *World) connect(clientName string, world frametide.Option) *frametide.Session {
	w.t.Helper()
	opts := slices.Concat(w.client, []frametide.Option{world, frametide.WithClientName(shorten(clientName))})
	s, err := frametide.Connect(w.ctx, w.addr, opts...)
	if err != nil {
		w.t.Fatalf("frametidetest: connecting to %s: %v", w.addr, err)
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
	if _, err := s.Run(w.ctx, step); err != nil {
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
	changes, quiet := w.activity.Settle(patience), 0
	for range maxExchanges {
		open, err := w.syncAll()
		if err != nil {
			return nil, err
		}
		quiet++
		if latest := w.activity.Settle(patience); latest != changes {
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
	w.checkLeaks()
	for _, s := range w.sessions {
		s.Close()
	}
	w.admin.Close()
}
