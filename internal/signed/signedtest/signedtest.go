// Package signedtest signs players' tokens for tests.
package signedtest

import (
	"testing"
	"time"

	"github.com/frametide/frametide/internal/credential/credentialtest"
	"github.com/frametide/frametide/internal/signed"
)

// Secret is the shared secret of KeyFile and Token.
const Secret = "a secret for tests, which protects nothing"

// KeyFile returns a file for --jwt-key-file, with which a server accepts the tokens of Token.
func KeyFile(t testing.TB) string { return credentialtest.File(t, Secret) }

// Token returns a player's token, which lasts an hour.
func Token(t testing.TB, player string) string {
	t.Helper()
	keys, err := signed.ReadKeys(KeyFile(t))
	if err != nil {
		t.Fatal(err)
	}
	token, err := keys.Sign(player, signed.Scope{}, time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	return token
}
