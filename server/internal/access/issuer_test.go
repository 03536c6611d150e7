package access

import (
	"context"
	"crypto/rsa"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/frametide/frametide/internal/credential/credentialtest"
	"github.com/frametide/frametide/internal/errorinfo"
	"github.com/frametide/frametide/internal/signed/signedtest"
	"github.com/frametide/frametide/server/internal/limits"
)

func openGate(t testing.TB, tokens *Tokens, issuer *Issuer, inForce *limits.Limits) *Gate {
	t.Helper()
	if err := tokens.Load(); err != nil {
		t.Fatal(err)
	}
	if err := issuer.Open(slog.New(slog.DiscardHandler)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(issuer.Close)
	return NewGate(tokens, issuer, inForce)
}

// gateOf returns a Gate whose first fetch from a mock has begun.
func gateOf(t *testing.T, mock *signedtest.Issuer) *Gate {
	server := httptest.NewServer(mock)
	t.Cleanup(server.Close)
	g := openGate(t, &Tokens{}, &Issuer{KeysURL: server.URL}, limits.Default())
	for mock.Fetches() == 0 {
		time.Sleep(time.Millisecond)
	}
	return g
}

// outcome is the player whom a token names, or else the reason for refusing it.
func outcome(ctx context.Context, c Caller) string {
	ctx, err := c.ActAs(ctx, Player)
	if err != nil {
		return errorinfo.Of(err).GetReason()
	}
	return PlayerOf(ctx)
}

func TestWrongSignedTokensAreHeldToTheRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := openGate(t, &Tokens{}, &Issuer{KeyFile: signedtest.KeyFile(t)}, &limits.Limits{WrongTokenRate: 1})
		want := func(remote, token, want string) {
			t.Helper()
			if got := outcome(t.Context(), g.Caller(remote, token)); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
		ann, bob := signedtest.Token(t, "ann"), signedtest.Token(t, "bob")
		want("192.0.2.1:1", ann, "ann")
		for range burstSeconds {
			want("192.0.2.1:1", ann+"AAAA", "UNAUTHENTICATED")
		}
		want("192.0.2.1:1", bob, "RATE_LIMITED")
		want("192.0.2.1:1", ann, "ann")
		want("192.0.2.2:1", bob, "bob")

		time.Sleep(2 * time.Hour) // A token that once worked buys no checks after it has expired.
		for range burstSeconds {
			want("192.0.2.1:1", ann, "UNAUTHENTICATED")
		}
		want("192.0.2.1:1", ann, "RATE_LIMITED")
	})
}

func TestUnknownKeyIDsCauseFewFetches(t *testing.T) {
	t.Parallel()
	var mock signedtest.Issuer
	key := signedtest.RSAKey(0)
	mock.Publish(signedtest.JWKS(signedtest.JWK("a", key)))
	g, began := gateOf(t, &mock), time.Now()
	for i := range 200 {
		token := signedtest.Assemble(signedtest.Object{"alg": "RS256", "kid": fmt.Sprint(i)}, nil, func([]byte) []byte { return nil })
		if got := outcome(t.Context(), g.Caller(fmt.Sprintf("192.0.2.%d:1", i), token)); got != "UNAUTHENTICATED" {
			t.Fatal(got)
		}
	}
	if most := 2 + int(time.Since(began)/(10*time.Second)); mock.Fetches() > most {
		t.Errorf("there were %d fetches", mock.Fetches())
	}
}

func TestACallThatWaitsForKeysHoldsAStrangersSlot(t *testing.T) {
	t.Parallel()
	var mock signedtest.Issuer
	key, answer := signedtest.RSAKey(0), make(chan struct{})
	mock.Answer(func(w http.ResponseWriter, _ *http.Request) {
		<-answer
		_, _ = w.Write([]byte(signedtest.JWKS(signedtest.JWK("a", key))))
	})
	g, token := gateOf(t, &mock), signedtest.RSAToken("a", key, nil)
	held := func() (counts [2]int) {
		for i, slots := range []*Slots{&g.strangers, &g.calls} {
			slots.mu.Lock()
			counts[i] = slots.total
			slots.mu.Unlock()
		}
		return counts
	}
	ctx, end := context.WithCancel(t.Context())
	defer end()
	var waiting []Caller
	for {
		c := g.Caller("192.0.2.1:1", token)
		release, err := g.TakeSlot(c)
		if err != nil {
			if errorinfo.Of(err).GetReason() != "ISSUER_UNAVAILABLE" || held() != [2]int{StrangerCallsPerAddress, 0} {
				t.Errorf("got %v with %v slots", err, held())
			}
			break
		}
		context.AfterFunc(ctx, release)
		waiting = append(waiting, c)
	}
	close(answer)
	for _, c := range waiting {
		if got := outcome(ctx, c); got != "ann" {
			t.Fatal(got)
		}
	}
	if held() != [2]int{0, StrangerCallsPerAddress} {
		t.Errorf("the players hold %v slots", held())
	}
	end()
	for deadline := time.Now().Add(time.Minute); held() != [2]int{}; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%v slots are left", held())
		}
	}
}

func TestANewKeyWorksAtOnce(t *testing.T) {
	t.Parallel()
	var mock signedtest.Issuer
	keys := map[string]*rsa.PrivateKey{"old": signedtest.RSAKey(0), "fresh": signedtest.RSAKey(1)}
	mock.Publish(signedtest.JWKS(signedtest.JWK("old", keys["old"])))
	g := gateOf(t, &mock)
	caller := func(id string) Caller { return g.Caller("192.0.2.1:1", signedtest.RSAToken(id, keys[id], nil)) }
	for caller("old").Refusal != nil {
		time.Sleep(time.Millisecond)
	}
	mock.Publish(signedtest.JWKS(signedtest.JWK("fresh", keys["fresh"])))
	if fresh, old := outcome(t.Context(), caller("fresh")), outcome(t.Context(), caller("old")); fresh != "ann" || old != "UNAUTHENTICATED" {
		t.Errorf("the new key gave %s, and the withdrawn one %s", fresh, old)
	}
}

// BenchmarkIdentify shows that a look-up does not grow with the token file.
func BenchmarkIdentify(b *testing.B) {
	for _, count := range []int{1, 200_000, 1_000_000} {
		b.Run(fmt.Sprint("tokens=", count), func(b *testing.B) {
			var text strings.Builder
			for i := range count {
				fmt.Fprintf(&text, "%064x\r\n", i)
			}
			g := openGate(b, &Tokens{PlayerFile: credentialtest.File(b, text.String())}, &Issuer{}, limits.Default())
			token := fmt.Sprintf("%064x", count-1)
			for b.Loop() {
				if _, err := g.Identify(here, token); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
