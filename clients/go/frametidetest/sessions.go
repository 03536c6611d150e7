package frametidetest

import (
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	frametide "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/internal/connection"
)

func (w *World) dialAdmin() {
	w.t.Helper()
	admin, err := frametide.NewAdmin(w.host.addr, w.host.client...)
	if err != nil {
		w.t.Fatalf("frametidetest: %v", err)
	}
	w.admin = admin
}

func (w *World) connect(clientName string, opts ...frametide.Option) *frametide.Session {
	w.t.Helper()
	ctx, breaker := connection.WithBreaker(w.ctx)
	s, err := w.host.connect(ctx, shorten(clientName), append(opts, frametide.WithoutTurns())...)
	if err != nil {
		w.t.Fatalf("frametidetest: connecting to %s: %v", w.host.addr, err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sessions = append(w.sessions, s)
	w.breakers[s] = breaker
	return s
}

// stepper settles the world, and returns the session that steps it.
func (w *World) stepper() *frametide.Session {
	w.t.Helper()
	open := w.mustSettle()
	if len(w.sessions) == 0 {
		w.t.Fatalf("frametidetest: the world ended with its last session: %v", w.Session.Err())
	}
	i := slices.IndexFunc(open, func(s *frametide.Session) bool { return s.Info().Player == "" })
	if i < 0 {
		w.t.Fatal("frametidetest: no session can step: each is cut or a signed player's; Join another")
	}
	return open[i]
}

// stepTowards runs frames one at a time until done, unless the session can leave the rest
// to the kernel, as a signed player cannot. It returns how many of maxAwaitFrames are left.
func (w *World) stepTowards(s *frametide.Session, done func() bool) (left int) {
	w.t.Helper()
	if s.Info().Player == "" || done() {
		return w.stepSingly(s, maxAwaitFrames, done)
	}
	stepper := w.stepper()
	for left = maxAwaitFrames; left > 0 && !done(); left-- {
		w.step(stepper, frametide.Step(1))
	}
	return left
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
// and no handler is at work. It returns the sessions that are open and not cut.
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
		var err error
		if !w.isCut(s) {
			err = s.Sync(w.ctx)
		}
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
	return slices.DeleteFunc(slices.Clone(open), w.isCut), nil
}

func (w *World) closeSessions() {
	for _, s := range w.sessions {
		w.breakers[s].Restore()
		s.Close()
	}
}
