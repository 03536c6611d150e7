package frametidetest

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	frametide "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/internal/signed"
	"github.com/frametide/frametide/server"
)

// tokenLifetime outlasts a test, also by the clock of a synctest bubble.
const tokenLifetime = 365 * 24 * time.Hour

// JoinPlayer is [World.Join] for a signed player with this id, in a world made
// [WithPlayers]. Pass [frametide.WithGrace] to test a resume with [World.Cut].
func (w *World) JoinPlayer(id string, opts ...frametide.Option) *frametide.Session {
	w.t.Helper()
	return w.connect(id, slices.Concat([]frametide.Option{frametide.WithWorld(w.name), frametide.WithToken(w.sign(id))}, opts)...)
}

func (w *World) sign(id string) (token string) {
	w.t.Helper()
	own := w.host.own
	if own == nil || own.config.JWTKeyFile == "" {
		w.t.Fatalf("frametidetest: player %q needs a world with rules; pass WithPlayers to New", id)
	}
	keys, err := signed.ReadKeys(own.config.JWTKeyFile)
	if err != nil {
		w.t.Fatalf("frametidetest: %v", err)
	}
	token, err = keys.Sign(id, signed.Scope{Issuer: own.config.JWTIssuer, Audience: own.config.JWTAudience}, tokenLifetime)
	if err != nil {
		w.t.Fatalf("frametidetest: signing a token for %q: %v", id, err)
	}
	return token
}

// admitPlayers gives a server what it lacks of a key and an admin's token. It returns the token, if it made one.
func admitPlayers(t testing.TB, config *server.Config) (adminToken string) {
	t.Helper()
	if config.JWTKeyFile == "" && config.JWKSURL == "" {
		config.JWTKeyFile, _ = writeSecret(t)
	}
	if config.AdminTokenFile == "" {
		config.AdminTokenFile, adminToken = writeSecret(t)
	}
	return adminToken
}

func writeSecret(t testing.TB) (path, secret string) {
	t.Helper()
	path, secret = filepath.Join(t.TempDir(), "secret"), rand.Text()+rand.Text()
	err := os.WriteFile(path, []byte(secret), 0o600)
	if err != nil {
		t.Fatalf("frametidetest: %v", err)
	}
	return path, secret
}
