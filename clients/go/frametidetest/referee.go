package frametidetest

import (
	"context"
	"fmt"
	"time"

	frametide "github.com/frametide/frametide/clients/go"
)

const (
	// patience is how long a step waits for a handler that neither returns nor waits for the kernel.
	patience = 2 * time.Second
	// maxExchanges bounds the round trips that handlers may make between two frames.
	maxExchanges = 10_000
	// maxAwaitFrames is the kernel's own bound on a step until a task has ended.
	maxAwaitFrames = 216_000
)

// Serve stands in for a referee: handler answers the world's calls of a method,
// in place of whoever served it before, until the handle is cancelled or the test
// ends. It runs in a session of its own, whose tasks are not leaks.
//
// While any of the world's sessions serves a method, frames run one at a time,
// and each waits until every handler has returned or is waiting for a task. So a
// call takes the same frames in every run. A handler that blocks on something
// else is left behind after 2 seconds.
//
// In a lockstep world the session is a participant instead, so cancelling the
// handle from the test is out of turn.
func (w *World) Serve(method string, handler frametide.Handler) *frametide.Handle {
	w.t.Helper()
	if w.isLockstep() {
		return w.serveInTurn(method, handler)
	}
	w.mustSettle()
	if w.referee == nil || w.referee.Err() != nil {
		w.referee = w.Join("frametidetest referee")
	}
	h, err := w.referee.Serve(w.ctx, method, handler)
	if err != nil {
		w.t.Fatalf("frametidetest: serving %q: %v", method, err)
	}
	return h
}

func (w *World) serveInTurn(method string, handler frametide.Handler) *frametide.Handle {
	w.t.Helper()
	w.standIns++
	served := make(chan *frametide.Handle, 1)
	referee := w.StartBot(fmt.Sprint("frametidetest referee ", w.standIns), func(ctx context.Context, s *frametide.Session) error {
		h, err := s.Serve(ctx, method, handler)
		if err != nil {
			return err
		}
		served <- h
		_, _ = h.Wait(ctx) // How the serve ends is for the test to check.
		return nil
	})
	w.Step(0)
	select {
	case h := <-served:
		return h
	case <-referee.ended:
		w.t.Fatalf("frametidetest: serving %q: %v", method, referee.Wait())
		return nil
	}
}

// stepSingly runs up to this many frames one at a time, for as long as a handler
// might act between two and done is false. It returns how many are left.
func (w *World) stepSingly(s *frametide.Session, frames int, done func() bool) int {
	w.t.Helper()
	for ; frames > 0 && w.activity.Active() && !done(); frames-- {
		w.step(s, frametide.Step(1))
	}
	return frames
}

// framesOf returns how many frames the kernel's step for d runs.
func (w *World) framesOf(d time.Duration) int {
	const tolerance = time.Microsecond // by which a delay may end early
	const second = int64(time.Second)
	rate, nanos := int64(w.Session.Info().Config.FrameRate), int64(max(d-tolerance, 0))
	return max(int(nanos/second*rate+(nanos%second*rate+second-1)/second), 1)
}
