package frametide

import (
	"crypto/tls"
	"fmt"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/frametide/frametide/internal/credential"
	"github.com/frametide/frametide/internal/liveness"
)

// WithToken sends a bearer token, unless it is empty. Beyond loopback that
// needs [WithTLS] or [WithPlaintextToken].
func WithToken(token string) Option {
	return func(o *options) { o.token = strings.TrimSpace(token) }
}

// WithTLS connects over TLS. A nil config trusts the system's authorities.
func WithTLS(config *tls.Config) Option {
	return WithDialOptions(grpc.WithTransportCredentials(credentials.NewTLS(config)))
}

// WithPlaintextToken lets the token go beyond loopback without TLS, for a
// network that is trusted or encrypted by other means.
func WithPlaintextToken() Option {
	return func(o *options) { o.plaintextToken = true }
}

// newClient is grpc.NewClient with the keepalive, and the token if there is one.
func (o *options) newClient(addr string) (*grpc.ClientConn, error) {
	dial := append(liveness.DialOptions(addr), o.dial...)
	if o.token == "" {
		return grpc.NewClient(addr, dial...)
	}
	if err := credential.CheckToken(o.token); err != nil {
		return nil, err
	}
	bearer := credential.Bearer{Token: o.token, NeedsTLS: !o.plaintextToken && !credential.IsLocal(addr)}
	conn, err := grpc.NewClient(addr, append(dial, grpc.WithPerRPCCredentials(bearer))...)
	if err != nil && bearer.NeedsTLS {
		return nil, &credential.PlaintextError{Target: addr, Err: fmt.Errorf("a token goes beyond loopback only with WithTLS or WithPlaintextToken: %w", err)}
	}
	return conn, err
}
