package server_test

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/frametide/frametide/internal/credential/credentialtest"
	"github.com/frametide/frametide/internal/signed/signedtest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// openToSignedPlayers makes a world with rules, and returns the hello that joins it.
func (f *fixture) openToSignedPlayers() *pb.Hello {
	f.Helper()
	_, err := f.worlds.CreateWorld(f.Context(), &pb.CreateWorldRequest{World: "match", Config: &pb.WorldConfig{Players: &pb.PlayerRules{}}})
	f.must(err)
	return &pb.Hello{World: "match"}
}

func TestASessionOutlivesItsSignedTokenAndItsKey(t *testing.T) {
	config := server.Config{JWTKeyFile: signedtest.KeyFile(t)}
	eachTransport(t, config, func(f *fixture, config server.Config, open func(string) *peer) {
		credentialtest.Rewrite(f, config.JWTKeyFile, signedtest.Secret)
		f.must(f.server.Reload())
		hello, token := f.openToSignedPlayers(), signedtest.Token(f, "auth0|123")
		time.Sleep(55 * time.Minute)
		player := open(token)
		f.must(player.greet(hello))
		player.submit(delaySpec(1, 7*time.Minute))
		player.wantSuccess(1)
		f.wantEnding(open(token).greet(hello), codes.Unauthenticated, "UNAUTHENTICATED", "expired 2m0s ago")

		credentialtest.Rewrite(f, config.JWTKeyFile, "short")
		if f.server.Reload() == nil {
			f.Error("a short secret was loaded")
		}
		f.must(open(signedtest.Token(f, "bob")).greet(hello))
		credentialtest.Rewrite(f, config.JWTKeyFile, "not "+signedtest.Secret)
		f.must(f.server.Reload())
		f.wantEnding(open(signedtest.Token(f, "bob")).greet(hello), codes.Unauthenticated, "UNAUTHENTICATED", "signature is wrong")
		player.submit(delaySpec(2, time.Second))
		player.wantSuccess(2)
		f.must(open(playerToken).greet(nil))
	})
}

func TestWithOnlyJWTKeysNobodyIsAnAdmin(t *testing.T) {
	var log sharedText
	var token string
	config := server.Config{JWTKeyFile: signedtest.KeyFile(t), Insecure: true, Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))}
	withServer(t, config, func(f *fixture) {
		token = signedtest.Token(f, "admin")
		list := pb.WorldService_ListWorlds_FullMethodName
		f.wantEnding(f.call(f.conn, list), codes.Unauthenticated, "UNAUTHENTICATED", "needs a token")
		f.wantEnding(f.call(f.dialAs(signedtest.Secret[:8]), list), codes.Unauthenticated, "UNAUTHENTICATED", "not a signed JWT")
		f.wantEnding(f.call(f.dialAs(token), list), codes.PermissionDenied, "DENIED", "admin")
		f.must(f.call(f.conn, healthpb.Health_Check_FullMethodName))
		for path, want := range map[string][3]int{"/metrics": {401, 401, 403}, "/debug/pprof/": {401, 401, 403}} {
			for i, header := range []http.Header{nil, bearer(token + "AAAA"), bearer(token)} {
				if code, _, err := f.getWith(path, header); code != want[i] {
					f.Errorf("%s with token %d gave %d, %v", path, i, code, err)
				}
			}
		}
		for _, open := range transports {
			f.wantEnding(open(f, token+"AAAA").greet(nil), codes.Unauthenticated, "UNAUTHENTICATED", "signature")
		}
	})
	text := log.text.String()
	if !strings.Contains(text, "nobody is an admin") || !strings.Contains(text, "signature is wrong") {
		t.Errorf("the log is %s", text)
	}
	for _, secret := range append(strings.Split(token, "."), signedtest.Secret) {
		if strings.Contains(text, secret) {
			t.Errorf("the log has %q", secret)
		}
	}
}

func TestJWTSettingsThatMakeNoSense(t *testing.T) {
	for text, config := range map[string]server.Config{
		"not both":            {JWTKeyFile: signedtest.KeyFile(t), JWKSURL: "http://127.0.0.1:1/keys"},
		"need --jwt-key-file": {JWTAudience: "game"},
		"--jwt-jwks-url: the": {JWKSURL: "keys.json"},
		"needs at least 32":   {JWTKeyFile: credentialtest.File(t, "short")},
	} {
		if _, err := server.New(config); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
}

func TestASignedTokenIsNoKeyToTheMetrics(t *testing.T) {
	config := server.Config{
		JWTKeyFile: signedtest.KeyFile(t), AdminTokenFile: credentialtest.File(t, adminToken), PlayerTokenFile: credentialtest.File(t, playerToken),
	}
	withServer(t, config, func(f *fixture) {
		for token, want := range map[string]int{adminToken: 200, playerToken: 200, signedtest.Token(f, "ann"): 403} {
			code, body, err := f.getWith("/metrics", bearer(token))
			if code != want || strings.Contains(body, "frametide_worlds") != (want == 200) {
				f.Errorf("%.10s gave %d, %.80q, %v; want %d", token, code, body, err, want)
			}
		}
	})
}
