package frametidetest

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	frametide "github.com/frametide/frametide/clients/go"
)

// maxExit is how long a bot may take to end, once it has left the world or been told to stop.
const maxExit = 30 * time.Second

// ErrKilled is what [Bot.Wait] returns after [Bot.Kill].
var ErrKilled = errors.New("frametidetest: the bot was killed")

// A Bot is a participant of a lockstep world: a goroutine or a child process. One
// that is still running when the test ends is stopped, and its tasks are not leaks.
// One that failed without anybody waiting for it fails the test.
type Bot struct {
	world          *World
	name           string
	ownerID        uint64
	joined         bool
	stop           func()
	output, stderr *output // if it is a process
	killed         bool
	waited         bool

	ended chan struct{}
	err   error // set before ended is closed
}

// Play joins a lockstep world under a name, and runs code with that session to its
// end, stepping as far as that takes. It returns the error of code.
func (w *World) Play(name string, code func(context.Context, *frametide.Session) error) error {
	w.t.Helper()
	return w.StartBot(name, code).Wait()
}

// StartBot is [World.Play] without waiting, for several bots at once. The code has
// a goroutine of its own, and its tasks start with the next step.
func (w *World) StartBot(name string, code func(context.Context, *frametide.Session) error) *Bot {
	w.t.Helper()
	return w.startBot(name, code)
}

// StartPlayerBot is [World.StartBot] for the signed player with this id, whom the rules of
// a world made [WithPlayers] bind. Other bots are admins.
func (w *World) StartPlayerBot(id string, code func(context.Context, *frametide.Session) error) *Bot {
	w.t.Helper()
	return w.startBot(id, code, frametide.WithToken(w.sign(id)))
}

func (w *World) startBot(name string, code func(context.Context, *frametide.Session) error, opts ...frametide.Option) *Bot {
	w.t.Helper()
	b := w.newBot(name)
	ctx, cancel := context.WithCancel(w.ctx)
	var (
		session *frametide.Session
		refusal error
	)
	connected := make(chan struct{})
	go func() {
		defer close(b.ended)
		defer cancel()
		// The goroutine that connects is the one that the first turn waits for.
		session, refusal = w.host.connect(ctx, name, append(opts, frametide.WithWorld(w.name))...)
		close(connected)
		if refusal == nil {
			defer session.Close()
			b.run(func() error { return code(ctx, session) })
		}
	}()
	<-connected
	if refusal != nil {
		w.t.Fatalf("frametidetest: connecting bot %q: %v", name, refusal)
	}
	b.ownerID, b.joined = session.Info().OwnerID, true
	b.stop = func() {
		session.Close() // First, so that the code sends nothing out of turn.
		cancel()
	}
	w.bots = append(w.bots, b)
	return b
}

func (w *World) newBot(name string) *Bot {
	w.t.Helper()
	if !w.isLockstep() {
		w.t.Fatalf("frametidetest: bot %q needs a lockstep world; pass WithLockstep to New", name)
	}
	return &Bot{world: w, name: name, ended: make(chan struct{})}
}

func (w *World) isLockstep() bool { return w.Session.Info().Config.Lockstep != nil }

func (b *Bot) run(code func() error) {
	b.err = fmt.Errorf("bot %q ended its goroutine without returning", b.name)
	defer func() {
		if cause := recover(); cause != nil {
			b.err = fmt.Errorf("bot %q panicked: %v\n%s", b.name, cause, debug.Stack())
		}
	}()
	b.err = code()
}

// Wait steps until the bot has finished. It returns the error of its code or, for
// a process that did not exit with 0, one that quotes its standard error. It stops
// the test if that takes more than 216,000 frames.
func (b *Bot) Wait() error {
	w := b.world
	w.t.Helper()
	b.waited = true
	if b.killed {
		return ErrKilled
	}
	s := w.stepper()
	if w.activity.Active() {
		// Handlers of sessions that take no turns act only between steps.
		w.Step(0)
		w.stepSingly(s, maxAwaitFrames, b.hasEnded)
	}
	w.step(s, frametide.StepUntilDone(b.name, 0))
	if !b.awaitEnd() {
		w.t.Fatalf("frametidetest: bot %q has left the world, but is still running after %v", b.name, maxExit)
	}
	return b.err
}

// Kill ends the bot as a crash would, at this exact point between two frames. It
// first runs a step of 0 frames, so all that the bot has sent is applied.
func (b *Bot) Kill() {
	w := b.world
	w.t.Helper()
	w.Step(0)
	b.killed = true
	b.stop()
	err := w.admin.DisconnectOwner(w.ctx, w.name, b.ownerID)
	if err != nil && status.Code(err) != codes.NotFound {
		w.t.Fatalf("frametidetest: disconnecting bot %q: %v", b.name, err)
	}
}

func (b *Bot) hasEnded() bool { return isClosed(b.ended) }

func (b *Bot) awaitEnd() bool {
	timeout := time.NewTimer(maxExit)
	defer timeout.Stop()
	select {
	case <-b.ended:
		return true
	case <-timeout.C:
		return false
	}
}

// checkBots fails the test for each bot that has failed unnoticed.
func (w *World) checkBots() {
	w.t.Helper()
	for _, b := range w.bots {
		if !b.waited && !b.killed && b.hasEnded() && b.err != nil {
			w.t.Errorf("frametidetest: bot %q failed: %v", b.name, b.err)
		}
	}
}

func (w *World) stopBots() {
	w.t.Helper()
	for _, b := range w.bots {
		b.stop()
	}
	for _, b := range w.bots {
		if !b.awaitEnd() {
			w.t.Errorf("frametidetest: bot %q is still running %v after it was stopped", b.name, maxExit)
		}
	}
}
