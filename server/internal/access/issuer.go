package access

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/internal/signed"
	"github.com/frametide/frametide/server/internal/ending"
)

// mostKeyWait is how long a call waits for the issuer's keys. The fetch goes on without it.
const mostKeyWait = 3 * time.Second

// Issuer is whoever signs players' tokens. With neither a file nor a URL there is none.
type Issuer struct {
	KeyFile, KeysURL string
	Scope            signed.Scope

	fromFile atomic.Pointer[signed.Keys]
	remote   *signed.Remote
}

// Enabled reports whether the server accepts signed tokens.
func (i *Issuer) Enabled() bool { return i.KeyFile != "" || i.KeysURL != "" }

// Open reads the key file, or starts to fetch the keys. The caller must call Close.
func (i *Issuer) Open(logger *slog.Logger) (err error) {
	switch {
	case i.KeyFile != "" && i.KeysURL != "":
		return errors.New("give --jwt-key-file or --jwt-jwks-url, not both")
	case !i.Enabled() && i.Scope != signed.Scope{}:
		return errors.New("--jwt-issuer and --jwt-audience need --jwt-key-file or --jwt-jwks-url")
	case i.KeysURL == "":
		return i.Reload(logger)
	}
	i.remote, err = signed.NewRemote(i.KeysURL, logger)
	if err != nil {
		return fmt.Errorf("--jwt-jwks-url: %w", err)
	}
	if i.Scope.Audience == "" {
		logger.Warn("tokens that the issuer signs for other games will be accepted too; give --jwt-audience")
	}
	return nil
}

// Reload reads the key file again, or asks for a fetch. If it fails it changes nothing.
func (i *Issuer) Reload(logger *slog.Logger) error {
	if i.remote != nil {
		i.remote.Refresh()
	}
	if i.KeyFile == "" {
		return nil
	}
	keys, err := signed.ReadKeys(i.KeyFile)
	if err != nil {
		return fmt.Errorf("--jwt-key-file: %w", err)
	}
	if keys.HasPrivate() {
		logger.Warn("--jwt-key-file has a private key, though the server needs only the public key; 'openssl pkey -pubout' writes that")
	}
	i.fromFile.Store(&keys)
	return nil
}

// Close stops fetching keys.
func (i *Issuer) Close() {
	if i.remote != nil {
		i.remote.Close()
	}
}

// errKeyMissing refuses a token whose key the issuer may have, though the server has not.
var errKeyMissing = ending.IssuerUnavailable.Errorf("the server lacks this token's key, and cannot get the issuer's keys at the moment; try again")

// verify returns the grant of a signed token, and never waits. Unless the keys have just been asked
// for, with awaitKeys, a key that is not among them may be a new one.
func (i *Issuer) verify(token string, asked bool) (*Grant, error) {
	var keys signed.Keys
	current := true
	if i.remote != nil {
		var stale bool
		keys, stale = i.remote.Keys()
		current = asked && !stale
	} else {
		keys = *i.fromFile.Load()
	}
	switch player, err := keys.Verify(token, i.Scope); {
	case err == nil:
		return &Grant{Role: Player, Player: player}, nil
	case errors.Is(err, signed.ErrNotJWT):
		return nil, ending.Unauthenticated.Errorf("the server does not know this token, and it is not a signed JWT")
	case errors.Is(err, signed.ErrUnknownKey) && !current:
		return nil, errKeyMissing
	default:
		return nil, ending.Unauthenticated.Errorf("%v", err)
	}
}

// awaitKeys asks for the keys again, and reports whether it saw the end of that. If they were
// asked for a moment ago, that answer stands.
func (i *Issuer) awaitKeys(ctx context.Context) bool {
	select {
	case <-i.remote.Refresh():
		return true
	case <-time.After(mostKeyWait):
	case <-ctx.Done():
	}
	return false
}
