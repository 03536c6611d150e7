package access

import (
	"context"
	"net/http"
	"strings"

	"github.com/frametide/frametide/server/internal/ending"
)

// Calls without a valid token get little room: only health checks have a use for it, and gRPC buffers a
// request for each.
const (
	StrangerCallsPerAddress = 32
	strangerCalls           = 128
)

// Caller is who is at the other end of a call, over any transport.
type Caller struct {
	Address Address
	// It has either a grant or the reason why not.
	Grant   *Grant
	Refusal error
}

// Caller identifies the sender of a token, where "" is none, from a HOST:PORT.
func (g *Gate) Caller(remote, token string) Caller {
	c := Caller{Address: AddressOf(remote)}
	c.Grant, c.Refusal = g.Identify(c.Address, token)
	return c
}

// BearerToken returns the token in a request's Authorization header, or "".
func BearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// ActAs returns the context of a call that needs at least some role. It has the caller's own role, and
// ends if the token is revoked.
func (c Caller) ActAs(ctx context.Context, least Role) (context.Context, error) {
	if least == Anyone {
		return ctx, nil
	} else if c.Refusal != nil {
		return nil, c.Refusal
	}
	ctx = WithRole(ctx, c.Grant.Role)
	if err := Require(ctx, least); err != nil {
		return nil, err
	}
	return c.Grant.Bind(ctx), nil
}

// TakeSlot counts an open call or WebSocket, whether or not it ever sends a request.
func (g *Gate) TakeSlot(c Caller) (release func(), err error) {
	slots := &g.calls
	if c.Refusal != nil {
		slots = &g.strangers
	}
	if taken := slots.Take(c.Address); taken {
		return func() { slots.Release(c.Address) }, nil
	} else if c.Refusal != nil {
		return nil, c.Refusal
	}
	return nil, ending.OverLimit.Errorf("too many calls are open; the limit is %d from one address (max-address-calls), "+
		"and that many more than max-sessions in all", slots.PerAddress)
}
