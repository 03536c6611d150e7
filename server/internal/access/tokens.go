// Package access decides who gets in: tokens and their roles, certificates, and how much one
// address may ask for. It knows nothing of what a caller does afterwards.
package access

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/frametide/frametide/internal/credential"
	"github.com/frametide/frametide/server/internal/ending"
)

// digest stands for a token. The time that a look-up takes may tell of a digest, but not of its token.
type digest [sha256.Size]byte

// Grant is the role of a token, for as long as the token keeps it.
type Grant struct {
	Role Role
	// Player is the subject of a signed token, or else "".
	Player string

	// revoked is nil for a grant that cannot be revoked, such as a signed token's.
	revoked context.Context
	revoke  context.CancelFunc
}

// Bind returns a context that ends with TOKEN_REVOKED if the grant does. ctx must end some time.
func (g *Grant) Bind(ctx context.Context) context.Context {
	if g.revoked == nil {
		return ctx
	}
	ctx, cancel := context.WithCancelCause(ctx)
	forget := context.AfterFunc(g.revoked, func() {
		cancel(ending.TokenRevoked.Errorf("the token was removed from the server, or is no longer an admin's"))
	})
	context.AfterFunc(ctx, func() { forget() })
	return ctx
}

// Tokens is the tokens of two files, either of which may be unnamed.
type Tokens struct {
	AdminFile, PlayerFile string

	grants atomic.Pointer[map[digest]*Grant]
}

// Enabled reports whether either file is named.
func (t *Tokens) Enabled() bool { return t.AdminFile != "" || t.PlayerFile != "" }

// Load reads the files and revokes the grants that they no longer bear out. If it fails it
// changes nothing. Calls must not overlap.
func (t *Tokens) Load() error {
	roles, err := t.read()
	if err != nil {
		return err
	}
	grants := make(map[digest]*Grant, len(roles))
	var lost []*Grant
	if old := t.grants.Load(); old != nil {
		for d, g := range *old {
			if role := roles[d]; role >= g.Role {
				grants[d] = &Grant{Role: role, revoked: g.revoked, revoke: g.revoke}
				delete(roles, d)
			} else {
				lost = append(lost, g)
			}
		}
	}
	for d, role := range roles {
		g := &Grant{Role: role}
		g.revoked, g.revoke = context.WithCancel(context.Background())
		grants[d] = g
	}
	t.grants.Store(&grants)
	for _, g := range lost {
		g.revoke()
	}
	return nil
}

func (t *Tokens) read() (map[digest]Role, error) {
	roles := map[digest]Role{}
	for _, file := range []struct {
		flag, path string
		role       Role
	}{{"--admin-token-file", t.AdminFile, Admin}, {"--player-token-file", t.PlayerFile, Player}} {
		if file.path == "" {
			continue
		}
		tokens, err := credential.ReadTokens(file.path)
		// At the start an empty file is a mistake. Later it is how the last token is revoked.
		if emptied := errors.Is(err, credential.ErrNoTokens) && t.grants.Load() != nil; err != nil && !emptied {
			return nil, fmt.Errorf("%s: %w", file.flag, err)
		}
		for _, token := range tokens {
			d := sha256.Sum256([]byte(token.Secret))
			if roles[d] > file.role {
				return nil, fmt.Errorf("%s: %s, line %d: the token is also in %s; a token has one role", file.flag, file.path, token.Line, t.AdminFile)
			}
			roles[d] = file.role
		}
	}
	return roles, nil
}

var errUnknownToken = ending.Unauthenticated.Errorf("the server does not know this token")

func (t *Tokens) find(d digest) (*Grant, error) {
	if grant := (*t.grants.Load())[d]; grant != nil {
		return grant, nil
	}
	return nil, errUnknownToken
}
