//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/frametide/frametide/internal/credential/credentialtest"
	"github.com/frametide/frametide/internal/signed/signedtest"
)

func TestAServerAcceptsWhatTokenSigns(t *testing.T) {
	t.Parallel()
	pair := credentialtest.NewAuthority(t)
	server := startServe(t, []string{"FRAMETIDE_JWT_ISSUER=studio"}, "--jwt-key-file", pair.CertFile, "--jwt-audience", "game",
		"--admin-token-file", credentialtest.File(t, "s3cret"))
	for want, flags := range map[string][]string{
		"the one sent is a player's": {"--jwt-key-file", pair.KeyFile, "--jwt-issuer", "studio", "--jwt-audience", "game", "--lifetime", "24h"},
		`issuer is not "studio"`:     {"--jwt-key-file", pair.KeyFile, "--jwt-audience", "game"},
		`does not include "game"`:    {"--jwt-key-file", pair.KeyFile, "--jwt-issuer", "studio"},
		"signed with HS256":          {"--jwt-key-file", signedtest.KeyFile(t)},
	} {
		token := succeed(t, append([]string{"token", "auth0|123"}, flags...)...)
		wantOutput(t, nil, false, want, "worlds", "list", "--addr", server.grpc, "--token-file", credentialtest.File(t, token))
	}
}

func TestTokenDoesNotTakeAnIDForAnExpression(t *testing.T) {
	t.Parallel()
	secret := "--jwt-key-file=" + signedtest.KeyFile(t)
	for _, id := range []string{"ann@example.com", "twitter|ann", "ann+1", "YW5uMQ==", "CN=ann,OU=staff", "Ann and Bob"} {
		succeed(t, "token", id, secret) // It fails on any warning.
	}
}

func TestWhatTokenWillNotSign(t *testing.T) {
	t.Parallel()
	secret := "--jwt-key-file=" + signedtest.KeyFile(t)
	for want, args := range map[string][]string{
		"give --jwt-key-file":      {"ann"},
		"must be positive":         {"ann", secret, "--lifetime=0"},
		"mistaken for a pattern":   {"ann/*", secret},
		"a public key cannot sign": {"ann", "--jwt-key-file", credentialtest.NewAuthority(t).CertFile},
	} {
		command := newRootCommand()
		command.SetArgs(append([]string{"token"}, args...))
		if err := command.ExecuteContext(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
