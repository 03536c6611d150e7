package access

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/frametide/frametide/internal/credential/credentialtest"
	"github.com/frametide/frametide/internal/errorinfo"
	"github.com/frametide/frametide/server/internal/limits"
)

var here, there = AddressOf("192.0.2.1:1"), AddressOf("192.0.2.2:1")

func newGate(t *testing.T) *Gate {
	tokens := &Tokens{AdminFile: credentialtest.File(t, "ann\nbob")}
	if err := tokens.Load(); err != nil {
		t.Fatal(err)
	}
	return NewGate(tokens, &Issuer{}, &limits.Limits{SessionRate: 2, WrongTokenRate: 1})
}

func TestWhatCountsAsOneAddress(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{"192.0.2.1:1", "[::ffff:192.0.2.1]:2"}:     true,
		{"192.0.2.1:1", "192.0.2.2:1"}:              false,
		{"[2001:db8::1]:1", "[2001:db8::ffff:2]:1"}: true,
		{"[2001:db8::1]:1", "[2001:db8:0:1::1]:1"}:  false,
	} {
		if (AddressOf(pair[0]) == AddressOf(pair[1])) != same {
			t.Errorf("%v: want %v", pair, same)
		}
	}
}

func TestAGuesserHoldsUpOnlyNewTokensAtItsOwnAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(t)
		want := func(address Address, token, reason string) {
			t.Helper()
			if grant, err := g.Identify(address, token); errorinfo.Of(err).GetReason() != reason || (grant != nil) != (reason == "") {
				t.Fatalf("%q gave %v, want %q", token, err, reason)
			}
		}
		want(here, "ann", "")
		for _, guess := range []string{"an", "anna", "Ann", "ann\x00", "ann\nbob"} {
			want(here, "", "UNAUTHENTICATED") // No token is no guess.
			want(here, guess, "UNAUTHENTICATED")
		}
		want(here, "eve", "RATE_LIMITED")
		want(here, "bob", "RATE_LIMITED")
		want(here, "ann", "")
		want(there, "bob", "")
		time.Sleep(time.Second)
		want(here, "bob", "")
		want(here, "eve", "UNAUTHENTICATED")
		want(here, "eve", "RATE_LIMITED")
	})
}

func TestSessionsAreSlowedToTheRateOrRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, start := newGate(t), time.Now()
		admitted := func(address Address) (count int) {
			for range 20 {
				if g.AwaitRate(t.Context(), address) == nil {
					count++
				}
			}
			return count
		}
		if a, b := admitted(here), admitted(there); a != 10 || b != 10 || time.Since(start) != 0 {
			t.Errorf("the bursts were %d and %d, in %v", a, b, time.Since(start))
		}
		time.Sleep(400 * time.Millisecond)
		if n := admitted(here); n != 1 || time.Since(start).Round(time.Millisecond) != 500*time.Millisecond {
			t.Errorf("%d more were admitted by %v", n, time.Since(start))
		}
	})
}

func TestAGateRemembersABoundedNumberOfAddresses(t *testing.T) {
	g := newGate(t)
	for i := range 3 * generationPeers {
		if err := g.AwaitRate(t.Context(), AddressOf(fmt.Sprintf("10.0.%d.%d:1", i>>8, i&255))); err != nil {
			t.Fatal(err)
		}
	}
	if n := len(g.recent) + len(g.older); n > 2*generationPeers {
		t.Errorf("it remembers %d", n)
	}
}

func TestSlots(t *testing.T) {
	s, loopback := Slots{PerAddress: 2, Total: 3}, AddressOf("127.0.0.1:1")
	got := [...]bool{s.Take(here), s.Take(here), s.Take(here), s.Take(there), s.Take(there), s.Take(loopback), s.Take(loopback), s.Take(loopback)}
	if want := [...]bool{true, true, false, true, false, true, true, false}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	for _, address := range []Address{here, here, there, loopback, loopback} {
		s.Release(address)
	}
	if len(s.held) != 0 || s.total != 0 {
		t.Errorf("%d are left, in %v", s.total, s.held)
	}
}

func TestAListenerClosesConnectionsPastItsLimit(t *testing.T) {
	inner, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	complaints := make(lines, 1000)
	listener, accepted := LimitListener(inner, 4, slog.New(slog.NewTextHandler(complaints, nil))), make(chan net.Conn, 4)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = conn.Write([]byte{1}) // The client's read would fail too.
			accepted <- conn
		}
	}()
	admitted := func() bool {
		conn, err := net.Dial("tcp", inner.Addr().String())
		if err == nil {
			t.Cleanup(func() { conn.Close() })
			_, err = conn.Read(make([]byte, 1))
		}
		if err != nil && !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
		return err == nil
	}
	if got := [...]bool{admitted(), admitted(), admitted()}; got != [...]bool{true, true, false} || len(complaints) != 1 {
		t.Fatalf("got %v, with %d complaints", got, len(complaints))
	}
	(<-accepted).Close()
	if !admitted() || admitted() {
		t.Error("closing one did not make room for just one")
	}
}

func TestAReloadRevokesWhatTheFilesNoLongerGrant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tokens := &Tokens{AdminFile: credentialtest.File(t, "stays\ngoes\nfalls"), PlayerFile: credentialtest.File(t, "rises")}
		g := NewGate(tokens, &Issuer{}, limits.Default())
		if err := tokens.Load(); err != nil {
			t.Fatal(err)
		}
		calls := map[string]context.Context{}
		for _, token := range []string{"stays", "goes", "falls", "rises"} {
			grant, _ := g.Identify(here, token)
			calls[token] = grant.Bind(t.Context())
		}
		reload := func(admins, players string, fails bool, want map[string]Role) {
			t.Helper()
			credentialtest.Rewrite(t, tokens.AdminFile, admins)
			credentialtest.Rewrite(t, tokens.PlayerFile, players)
			if err := tokens.Load(); (err != nil) != fails {
				t.Fatalf("loading gave %v", err)
			}
			synctest.Wait()
			for token, call := range calls {
				role := Anyone
				if grant, _ := g.Identify(here, token); grant != nil {
					role = grant.Role
				}
				lost := role == Anyone || token == "falls" && role == Player
				if role != want[token] || (errorinfo.Of(context.Cause(call)).GetReason() == "TOKEN_REVOKED") != lost {
					t.Errorf("%q has the role %d, and its call %v", token, role, context.Cause(call))
				}
			}
		}
		before := map[string]Role{"stays": Admin, "goes": Admin, "falls": Admin, "rises": Player}
		reload("stays", "two words", true, before)
		reload("stays", "stays", true, before)
		reload("stays\nrises", "falls", false, map[string]Role{"stays": Admin, "rises": Admin, "falls": Player})
		reload("", "# nobody", false, nil)
	})
}

type lines chan string

func (l lines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

type starvedListener struct{ net.Listener }

func (starvedListener) Accept() (net.Conn, error) {
	return nil, &net.OpError{Op: "accept", Err: os.NewSyscallError("accept4", syscall.EMFILE)}
}

func TestALackOfFileDescriptorsIsLoggedOnceASecond(t *testing.T) {
	complaints := make(lines, 10)
	listener := LimitListener(starvedListener{}, 4, slog.New(slog.NewTextHandler(complaints, nil)))
	for range 5 {
		if _, err := listener.Accept(); !errors.Is(err, syscall.EMFILE) {
			t.Fatalf("got %v", err)
		}
	}
	if len(complaints) != 1 || !strings.Contains(<-complaints, "lack of file descriptors") {
		t.Error("it was not logged exactly once")
	}
}
