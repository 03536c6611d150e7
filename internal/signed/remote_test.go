package signed_test

import (
	"encoding/base64"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/frametide/frametide/internal/signed"
	"github.com/frametide/frametide/internal/signed/signedtest"
)

// inProcess takes every request to a handler, so a fake clock can be used and no URL reaches a network.
type inProcess struct{ http.Handler }

func (p inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	p.ServeHTTP(recorder, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}

// fetchOnLoopback returns what a Remote gets from a handler over real HTTP, and what it logs.
func fetchOnLoopback(t *testing.T, handler http.Handler) (signed.Keys, string) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	var log strings.Builder
	remote := must(signed.NewRemote(server.URL+"/keys?key=s3cret", slog.New(slog.NewTextHandler(&log, nil))))
	<-remote.Refresh()
	remote.Close()
	keys, _ := remote.Keys()
	return keys, log.String()
}

func TestKeysFollowTheIssuer(t *testing.T) {
	t.Parallel()
	old, fresh := signedtest.RSAKey(0), signedtest.RSAKey(1)
	synctest.Test(t, func(t *testing.T) {
		var issuer signedtest.Issuer
		remote := must(signed.NewRemoteOver("https://issuer.test", slog.New(slog.DiscardHandler), inProcess{&issuer}))
		defer remote.Close()
		oldToken, freshToken := signedtest.RSAToken("old", old, nil), signedtest.RSAToken("fresh", fresh, nil)
		after := func(d time.Duration, fetches int, want [3]bool) {
			t.Helper()
			time.Sleep(d)
			synctest.Wait()
			keys, stale := remote.Keys()
			_, oldErr := keys.Verify(oldToken, signed.Scope{})
			_, freshErr := keys.Verify(freshToken, signed.Scope{})
			if got := [3]bool{oldErr == nil, freshErr == nil, stale}; got != want || issuer.Fetches() != fetches {
				t.Fatalf("after %d fetches, old, fresh and stale are %v; want %d and %v", issuer.Fetches(), got, fetches, want)
			}
		}
		after(0, 1, [3]bool{false, false, true})
		issuer.Publish(signedtest.JWKS(signedtest.JWK("old", old)))
		after(10*time.Second, 2, [3]bool{true, false, false})

		issuer.Hang()
		after(5*time.Minute, 3, [3]bool{true, false, false})
		after(10*time.Second, 3, [3]bool{true, false, true})
		issuer.Publish(`{"keys": []}`)
		after(10*time.Second, 4, [3]bool{true, false, true})

		issuer.Publish(signedtest.JWKS(signedtest.JWK("fresh", fresh)))
		after(10*time.Second, 5, [3]bool{false, true, false})
		issuer.Publish(signedtest.JWKS(signedtest.JWK("old", old)))
		after(5*time.Minute, 6, [3]bool{true, false, false})

		for range 600 {
			remote.Refresh()
			time.Sleep(99 * time.Millisecond)
		}
		after(0, 6+6, [3]bool{true, false, false})
	})
}

func TestAnswersThatGiveNoKeys(t *testing.T) {
	t.Parallel()
	key := signedtest.RSAKey(0)
	token := signedtest.RSAToken("a", key, nil)
	text := func(body string) http.Handler {
		issuer := &signedtest.Issuer{}
		issuer.Publish(body)
		return issuer
	}
	for want, handler := range map[string]http.Handler{
		"HTTP status 404":       http.NotFoundHandler(),
		"not valid JSON":        text("<html>s3cret"),
		"not a JWKS":            text(`{"jwks_uri": "s3cret"}`),
		"more than 3 redirects": http.RedirectHandler("/keys", http.StatusFound),
		"is a secret":           text(signedtest.JWKS(object{"kty": "oct", "kid": "a", "k": base64.RawURLEncoding.EncodeToString([]byte(signedtest.Secret))})),
		"or a private key":      text(signedtest.JSON(jose.JSONWebKey{Key: key, KeyID: "a"})),
		"more than 1048576 bytes": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 64<<10))
			}
		}),
	} {
		keys, log := fetchOnLoopback(t, handler)
		wantRefusal(t, keys, token, signed.Scope{}, "does not know")
		if !strings.Contains(log, want) || strings.Contains(log, "s3cret") {
			t.Errorf("the log is %q, want %q", log, want)
		}
	}
}

func TestKeysDoNotCrossANetworkInPlainText(t *testing.T) {
	t.Parallel()
	jwks, quiet := signedtest.JWKS(signedtest.JWK("a", signedtest.RSAKey(0))), slog.New(slog.DiscardHandler)
	for _, address := range []string{"http://issuer.test", "http://localhost.test", "issuer.test/keys", "file:///keys", "https://", "https://:s3cret@%"} {
		if _, err := signed.NewRemoteOver(address, quiet, inProcess{http.NotFoundHandler()}); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s gave %v", address, err)
		}
	}
	for route, followed := range map[[2]string]bool{
		{"https://a.test", "https://b.test"}:         true,
		{"https://a.test", "http://a.test"}:          false,
		{"https://a.test", "http://localhost"}:       false,
		{"http://localhost:1", "http://localhost:1"}: true,
		{"http://localhost:1", "http://localhost:2"}: false,
		{"http://localhost:1", "http://a.test"}:      false,
	} {
		var issuer signedtest.Issuer
		issuer.Publish(jwks)
		routes := http.NewServeMux()
		routes.Handle("/moved", http.RedirectHandler(route[1]+"/keys", http.StatusFound))
		routes.Handle("/keys", &issuer)
		remote := must(signed.NewRemoteOver(route[0]+"/moved", quiet, inProcess{routes}))
		<-remote.Refresh()
		remote.Close()
		if _, stale := remote.Keys(); stale == followed || (issuer.Fetches() > 0) != followed {
			t.Errorf("%v: stale is %v after %d fetches", route, stale, issuer.Fetches())
		}
	}
}

func TestAnIssuersCertificateIsChecked(t *testing.T) {
	t.Parallel()
	var issuer signedtest.Issuer
	server := httptest.NewUnstartedServer(&issuer)
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelInfo)
	server.StartTLS()
	defer server.Close()
	var log strings.Builder
	remote := must(signed.NewRemote(server.URL, slog.New(slog.NewTextHandler(&log, nil))))
	<-remote.Refresh()
	remote.Close()
	if !strings.Contains(log.String(), "certificate") || issuer.Fetches() != 0 {
		t.Errorf("after %d fetches the log is %q", issuer.Fetches(), log.String())
	}
}
