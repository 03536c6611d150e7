package frametidetest

import (
	"slices"
	"time"

	frametide "github.com/frametide/frametide/clients/go"
)

const (
	// maxNotice is how long the server may take to notice that a connection was cut.
	maxNotice = 30 * time.Second
	// noticePoll is how often the kit looks whether it has.
	noticePoll = time.Millisecond
)

// Cut drops the connection of one of the world's sessions, as a network would, after all
// that it has started. A session without a grace ends. One with a grace is away, while the
// test steps, until it calls restore, which returns once the session has resumed and
// caught up, or has failed to. The grace is in wall time.
func (w *World) Cut(s *frametide.Session) (restore func()) {
	w.t.Helper()
	breaker := w.breakers[s]
	if breaker == nil {
		w.t.Fatal("frametidetest: Cut needs World.Session, or a session from Join or JoinPlayer")
	}
	w.mustSettle()
	breaker.Cut()
	deadline := time.Now().Add(maxNotice)
	for s.State() == frametide.Connected || w.isPresent(s) {
		if time.Now().After(deadline) {
			w.t.Fatalf("frametidetest: the server has not noticed the cut after %v", maxNotice)
		}
		time.Sleep(noticePoll)
	}
	w.mustSettle()
	return func() {
		w.t.Helper()
		breaker.Restore()
		w.mustSettle()
	}
}

// isPresent reports whether the server takes a session for connected. A world that has gone has nobody.
func (w *World) isPresent(s *frametide.Session) bool {
	report, err := w.admin.InspectWorld(w.ctx, w.name)
	return err == nil && slices.ContainsFunc(report.Owners, func(owner frametide.OwnerReport) bool {
		return owner.OwnerID == s.Info().OwnerID && !owner.Away
	})
}

func (w *World) isCut(s *frametide.Session) bool { return w.breakers[s].IsCut() }

// Restart stops the kit's server and starts it again on its data, to test what a
// [frametide.WorldConfig.Persistent] world saves. Every session and bot on that server
// ends, those of copies too, and [World.Session] becomes a new one.
func (w *World) Restart() {
	w.t.Helper()
	if w.host.own == nil || !w.Session.Info().Config.Persistent {
		w.t.Fatal("frametidetest: Restart needs a persistent world on the kit's own server; see WithConfig and WithAddr")
	}
	w.mustSettle()
	w.checkBots()
	w.stopBots()
	w.host.own.stop()
	w.host.own.start()
	w.closeSessions()
	w.mu.Lock()
	w.sessions, w.bots = nil, nil
	w.mu.Unlock()
	w.admin.Close()
	w.dialAdmin()
	w.Session = w.connect(w.t.Name(), frametide.WithWorld(w.name))
}
