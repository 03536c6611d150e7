package frametide

import (
	"context"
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
	return func(o *options) { o.token, o.tokenFunc = strings.TrimSpace(token), nil }
}

// WithTokenFunc is [WithToken] for a token that expires. The function is asked at every
// connect and resume, and for every call of an [Admin]. It must return when its context
// ends. If it fails during a resume, it is asked again until the grace has run out.
func WithTokenFunc(token func(context.Context) (string, error)) Option {
	return func(o *options) { o.token, o.tokenFunc = "", token }
}

// freshBearer is a credential.Bearer that asks for its token at each call.
type freshBearer struct {
	credential.Bearer
	token func(context.Context) (string, error)
}

func (b freshBearer) GetRequestMetadata(ctx context.Context, _ ...string) (map[string]string, error) {
	token, err := b.token(ctx)
	if err != nil {
		return nil, fmt.Errorf("getting a token: %w", err)
	}
	b.Token = strings.TrimSpace(token)
	if err := credential.CheckToken(b.Token); err != nil {
		return nil, err
	}
	return b.Bearer.GetRequestMetadata(ctx)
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
	// A redirect's target is a HOST:PORT too, and needs the same patience with packet loss.
	dial := append(liveness.DialOptions(strings.TrimPrefix(addr, "dns:///")), o.dial...)
	bearer := credential.Bearer{Token: o.token, NeedsTLS: !o.plaintextToken && !credential.IsLocal(addr)}
	var perCall credentials.PerRPCCredentials = bearer
	switch {
	case o.tokenFunc != nil:
		perCall = freshBearer{bearer, o.tokenFunc}
	case o.token == "":
		return grpc.NewClient(addr, dial...)
	default:
		if err := credential.CheckToken(o.token); err != nil {
			return nil, err
		}
	}
	conn, err := grpc.NewClient(addr, append(dial, grpc.WithPerRPCCredentials(perCall))...)
	if err != nil && bearer.NeedsTLS {
		return nil, &credential.PlaintextError{Target: addr, Err: fmt.Errorf("a token goes beyond loopback only with WithTLS or WithPlaintextToken: %w", err)}
	}
	return conn, err
}
