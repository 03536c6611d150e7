package access

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"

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
	// retry is set if the refusal is for lack of a key, which ActAs may wait for.
	retry *retry
}

// retry is a token to check again once the issuer's keys have been fetched. gRPC identifies a caller on the
// goroutine that reads its connection, where waiting would hold up the connection's other calls.
type retry struct {
	gate  *Gate
	token string
	// releaseSlot frees the stranger's slot in which the call waits, if it took one.
	releaseSlot func()
}

// Caller identifies the sender of a token, where "" is none, from a HOST:PORT.
func (g *Gate) Caller(remote, token string) Caller {
	c := Caller{Address: AddressOf(remote)}
	c.Grant, c.Refusal = g.Identify(c.Address, token)
	if errors.Is(c.Refusal, errKeyMissing) {
		c.retry = &retry{gate: g, token: token}
	}
	return c
}

// afterFetch waits for the issuer's keys, and returns the caller that they make of c.
func (c Caller) afterFetch(ctx context.Context) Caller {
	g, again := c.retry.gate, Caller{Address: c.Address}
	fetched := g.issuer.awaitKeys(ctx)
	again.Grant, again.Refusal = g.identify(c.Address, c.retry.token, fetched)
	if again.Refusal != nil || c.retry.releaseSlot == nil {
		return again
	}
	c.retry.releaseSlot()
	release, err := g.TakeSlot(again)
	if err != nil {
		return Caller{Address: c.Address, Refusal: err}
	}
	context.AfterFunc(ctx, release)
	return again
}

// BearerToken returns the token in a request's Authorization header, or "".
func BearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// ActAs returns the context of a call that needs at least some role. It has the caller's own role and player, and
// ends if the token is revoked. ActAs may wait for the issuer's keys. ctx must end with the call.
func (c Caller) ActAs(ctx context.Context, least Role) (context.Context, error) {
	if least == Anyone {
		return ctx, nil
	}
	if c.retry != nil {
		c = c.afterFetch(ctx)
	}
	if c.Refusal != nil {
		return nil, c.Refusal
	}
	ctx = context.WithValue(ctx, addressKey{}, c.Address)
	ctx = WithRole(ctx, c.Grant.Role)
	if c.Grant.Player != "" {
		ctx = withPlayer(ctx, c.Grant.Player)
	}
	if err := Require(ctx, least); err != nil {
		return nil, err
	}
	return c.Grant.Bind(context.WithValue(ctx, grantKey{}, c.Grant)), nil
}

// TakeSlot counts an open call or WebSocket, whether or not it ever sends a request.
func (g *Gate) TakeSlot(c Caller) (release func(), err error) {
	slots, reserve := &g.calls, 0
	if c.Refusal != nil {
		slots = &g.strangers
	} else if c.Grant.Role >= Admin && !g.Open() {
		reserve = slots.PerAddress
	}
	if taken := slots.take(c.Address, reserve); taken {
		release = func() { slots.Release(c.Address) }
		if c.Refusal == nil && c.Grant.Player != "" {
			return g.takePlayerSlot(c.Grant.Player, release)
		}
		if c.retry != nil {
			release = sync.OnceFunc(release)
			c.retry.releaseSlot = release
		}
		return release, nil
	} else if c.Refusal != nil {
		return nil, c.Refusal
	}
	return nil, ending.OverLimit.Errorf("too many calls are open; the limit is %d from one address (max-address-calls), "+
		"and that many more than max-sessions in all", slots.PerAddress)
}

// takePlayerSlot holds a signed player to the calls of one address, or with a few addresses it could take every
// slot. No quota counts a call that sends no request.
func (g *Gate) takePlayerSlot(player string, releaseAddress func()) (release func(), _ error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if limit := g.limits.AddressCalls; g.playerCalls[player] >= limit {
		releaseAddress()
		return nil, ending.OverLimit.Errorf("player %q has too many calls open; the limit is %d (max-address-calls)", player, limit)
	}
	g.playerCalls[player]++
	return func() {
		releaseAddress()
		g.mu.Lock()
		defer g.mu.Unlock()
		g.playerCalls[player]--
		if g.playerCalls[player] == 0 {
			delete(g.playerCalls, player)
		}
	}, nil
}
