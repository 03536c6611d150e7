package frametide_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/internal/cutproxy"
	"github.com/frametide/frametide/internal/signed/signedtest"
	"github.com/frametide/frametide/server"
)

// A tunnel is a faulty network before a host.
type tunnel struct {
	*cutproxy.Proxy
	host
	target atomic.Pointer[bufconn.Listener]
}

func (h host) tunnel(t *testing.T, faults cutproxy.Faults) *tunnel {
	listener := bufconn.Listen(64 << 10)
	n := &tunnel{host: host{listener: listener, dialer: dialer(listener)}}
	n.target.Store(h.listener)
	n.Proxy = cutproxy.Serve(listener, func() (net.Conn, error) { return n.target.Load().Dial() }, faults)
	t.Cleanup(n.Close)
	return n
}

func (n *tunnel) down() {
	n.Refuse(true)
	n.Cut()
	synctest.Wait()
}

func number(t *testing.T, s *ft.Session, variable string) float64 {
	t.Helper()
	result, err := s.Run(t.Context(), ft.Get(variable))
	must(t, err)
	return result.Value.Number()
}

func TestCutsLoseAndRepeatNothing(t *testing.T) {
	for seed := range uint64(3) {
		synctest.Test(t, func(t *testing.T) {
			ctx, h := t.Context(), serve(t, nil)
			n := h.tunnel(t, cutproxy.Faults{Seed: seed, MinBytes: 3000, MaxBytes: 9000, Silent: 0.2})
			s := n.connect(t, ft.WithGrace(time.Minute), ft.WithWorld("w"), ft.WithCreate(ft.WorldConfig{Terrain: ft.Flat}))
			view := s.Start(ctx, ft.OpenView(ft.ViewConfig{Radius: 1})).View()
			must(t, view.Wait(ctx))
			view.TakeChanges()
			heard, err := s.Listen(ctx, "count")
			must(t, err)

			const rounds = 200
			padding := strings.Repeat("x", 200)
			for i := range rounds {
				edit := ft.Edit(ft.FillCube(ft.Int3{X: int32(i % 16), Y: int32(i / 16)}, ft.Cube(1+i%5)))
				must(t, s.Forget(ctx, ft.Sequence(ft.Add("sum", 1), ft.Emit("count", i), edit).Named(padding)))
				time.Sleep(10 * time.Millisecond)
			}
			must(t, s.Forget(ctx, ft.Emit("count", rounds)))
			next := 0.0
			for signal, err := range heard.Signals(ctx) {
				if err != nil || signal.Value.Number() != next {
					t.Fatalf("seed %d: got %v, %v; want signal %v", seed, signal.Value, err, next)
				}
				if next++; next > rounds {
					break
				}
			}
			must(t, waitErr(t, s.Start(ctx, ft.Sequence(ft.Delay(time.Second), view.Ready()))))
			if sum := number(t, s, "sum"); sum != rounds || n.Stats().Cuts < 5 {
				t.Errorf("seed %d: %v adds arrived through %d cuts", seed, sum, n.Stats().Cuts)
			}
			for i := range rounds {
				if cube, _ := view.Cube(ft.Int3{X: int32(i % 16), Y: int32(i / 16)}); cube != ft.Cube(1+i%5) {
					t.Fatalf("seed %d: cube %d is %d", seed, i, cube)
				}
			}
			wantChanges(t, view, "with one chunk edited", 1, 0)
		})
	}
}

func TestStatesFollowALoss(t *testing.T) {
	for name, lose := range map[string]func(*tunnel){"a reset": (*tunnel).down, "silence": func(n *tunnel) {
		n.Refuse(true)
		n.Swallow()
	}} {
		synctest.Test(t, func(t *testing.T) {
			ctx, h := t.Context(), serve(t, nil)
			n := h.tunnel(t, cutproxy.Faults{})
			s := n.connect(t, ft.WithGrace(time.Minute))
			states := make(chan []ft.State)
			go func() { states <- slices.Collect(s.States(ctx)) }()
			smelt := s.Start(ctx, ft.Sequence(ft.Delay(5*time.Second), ft.Add("ingots", 1)))
			time.Sleep(time.Second / 2)

			lose(n)
			time.Sleep(9 * time.Second)
			if s.State() != ft.Reconnecting {
				t.Errorf("9 s after %s it is %s", name, s.State())
			}
			later := s.Start(ctx, ft.Add("ingots", 1))
			time.Sleep(11 * time.Second)
			report, err := h.admin(t).InspectWorld(ctx, "default")
			must(t, err)
			if len(report.Owners) != 1 || !report.Owners[0].Away {
				t.Errorf("after %s the owners are %+v", name, report.Owners)
			}
			n.Refuse(false)
			_, err = s.Ping(ctx)
			must(t, errors.Join(err, waitErr(t, smelt), waitErr(t, later)))
			if ingots := number(t, s, "ingots"); ingots != 2 || s.Info().Grace != time.Minute {
				t.Errorf("%v ingots, with a grace of %v", ingots, s.Info().Grace)
			}
			s.Close()
			if got := fmt.Sprint(<-states, slices.Collect(s.States(ctx))); got != "[connected reconnecting connected closed] [closed]" {
				t.Errorf("after %s: %s", name, got)
			}
		})
	}
}

func TestAFailedResumeSaysWhy(t *testing.T) {
	for text, meanwhile := range map[string]func(*testing.T, host, *tunnel, *ft.Session){
		"grace of 1m0s ran out": func(*testing.T, host, *tunnel, *ft.Session) { time.Sleep(61 * time.Second) },
		"restarted":             func(t *testing.T, _ host, n *tunnel, _ *ft.Session) { n.target.Store(serve(t, nil).listener) },
		"outbox": func(t *testing.T, h host, _ *tunnel, _ *ft.Session) {
			must(t, waitErr(t, h.connect(t).Start(t.Context(), ft.Set("flood", true))))
			time.Sleep(5 * time.Second)
		},
		"admin": func(t *testing.T, h host, _ *tunnel, s *ft.Session) {
			must(t, h.admin(t).DisconnectOwner(t.Context(), "default", s.Info().OwnerID))
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := serve(t, map[string]uint64{"max-stall-seconds": 2, "max-outbox-bytes": 1 << 20})
			n := h.tunnel(t, cutproxy.Faults{})
			s := n.connect(t, ft.WithGrace(time.Minute))
			for range 40 {
				s.Start(t.Context(), ft.Sequence(ft.WaitUntil(ft.Var("flood")), ft.Done(make([]byte, 60<<10))))
			}
			pending := s.Start(t.Context(), ft.Promise())
			must(t, s.Sync(t.Context()))
			n.down()
			meanwhile(t, h, n, s)
			n.Refuse(false)
			if err := waitErr(t, pending); !errors.Is(err, ft.ErrResumeFailed) || !strings.Contains(err.Error(), text) {
				t.Errorf("got %v, want a failed resume that says %q", err, text)
			}
		})
	}
}

func TestEachResumeAsksForAToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, admin := serveSigned(t)
		_, err := admin.CreateWorld(t.Context(), "match", ft.WorldConfig{Players: &ft.PlayerRules{}})
		must(t, err)
		answers := make(chan string, 3)
		token := func(context.Context) (string, error) {
			if player := <-answers; player != "" {
				return signedtest.Token(t, player), nil
			}
			return "", errors.New("the sign-in service is down")
		}
		n := h.tunnel(t, cutproxy.Faults{})
		answers <- "ann"
		s := n.connect(t, ft.WithWorld("match"), ft.WithGrace(time.Minute), ft.WithTokenFunc(token), ft.WithPlaintextToken())
		answers <- ""
		answers <- "ann"
		n.Cut()
		must(t, s.Sync(t.Context()))

		answers <- "bob"
		n.Cut()
		<-s.Done()
		wantErr(t, s.Err(), ft.ErrSessionDenied)
	})
}

func TestAResumeFollowsARedirect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := serve(t, nil).tunnel(t, cutproxy.Faults{})
		var moved atomic.Bool
		const elsewhere = "127.0.0.1:3"
		before := serveRefuser(t, ft.ErrWorldElsewhere, map[string]string{"address": neighbour})
		after := serveRefuser(t, ft.ErrWorldElsewhere, map[string]string{"address": elsewhere})
		route := grpc.WithContextDialer(func(ctx context.Context, addr string) (net.Conn, error) {
			switch {
			case addr == near && moved.Load():
				return after.DialContext(ctx)
			case addr == near:
				return before.DialContext(ctx)
			case (addr == elsewhere) == moved.Load():
				return n.listener.DialContext(ctx)
			}
			return nil, errors.New("nobody is there")
		})
		s, err := ft.Connect(t.Context(), near, ft.WithDialOptions(route), ft.WithGrace(time.Minute))
		must(t, err)
		defer s.Close()
		moved.Store(true)
		n.Cut()
		must(t, s.Sync(t.Context()))
	})
}

func TestWhatWaitsForAResumeIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := serve(t, nil).tunnel(t, cutproxy.Faults{})
		s := n.connect(t, ft.WithGrace(time.Minute))
		n.down()
		big := ft.Sequence(ft.Done(make([]byte, 60<<10)), ft.Add("sum", 1))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		started := 0.0
		for ; s.Forget(ctx, big) == nil; started++ {
			if started > 200 {
				t.Fatal("there is no bound")
			}
		}
		n.Refuse(false)
		for range 100 { // More than the session keeps unconfirmed.
			must(t, s.Forget(t.Context(), big))
		}
		if sum := number(t, s, "sum"); sum != started+100 {
			t.Errorf("%v of %v arrived", sum, started+100)
		}
	})
}

func TestHeartbeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := serveConfig(t, server.Config{Heartbeat: time.Second}).tunnel(t, cutproxy.Faults{})
		s := n.connect(t)
		time.Sleep(time.Minute)
		must(t, s.Err())
		n.Swallow()
		began := time.Now()
		<-s.Done()
		if took := time.Since(began); !errors.Is(s.Err(), ft.ErrDisconnected) || took < 2*time.Second || took > 4*time.Second {
			t.Errorf("after %v: %v", took, s.Err())
		}
	})
}

func TestCloseDeliversWhatWasStarted(t *testing.T) {
	for _, grace := range []time.Duration{0, time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			h := serve(t, nil)
			n := h.tunnel(t, cutproxy.Faults{Latency: 50 * time.Millisecond})
			s := n.connect(t, ft.WithGrace(grace))
			if grace > 0 {
				n.Cut()
			}
			for range 20 {
				must(t, s.Forget(t.Context(), ft.Add("sum", 1)))
			}
			pending := s.Start(t.Context(), ft.Promise())
			began := time.Now()
			s.Close()
			took := time.Since(began)
			wantErr(t, waitErr(t, pending), ft.ErrClosed)
			report, err := h.admin(t).InspectWorld(t.Context(), "default")
			must(t, err)
			if sum := number(t, h.connect(t), "sum"); sum != 20 || report.OwnerCount != 0 || took > time.Second {
				t.Errorf("with a grace of %v, %v adds arrived in %v, and %d owners stay", grace, sum, took, report.OwnerCount)
			}
		})
	}
}

func TestCloseGivesUpOnADeadNetwork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := serve(t, nil).tunnel(t, cutproxy.Faults{})
		var log strings.Builder
		s := n.connect(t, ft.WithGrace(time.Minute), ft.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		n.down()
		began := time.Now()
		s.Close()
		if took := time.Since(began); took != 5*time.Second || !strings.Contains(log.String(), "may not have reached") {
			t.Errorf("it took %v, and logged %q", took, log.String())
		}
	})
}
