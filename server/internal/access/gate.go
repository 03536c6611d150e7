package access

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/netip"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/limits"
)

// Address is a peer, as far as limits go. Its zero value stands for any that is not on IP.
type Address struct{ ip netip.Addr }

// AddressOf returns the Address of a HOST:PORT. One IPv6 customer has a whole /64.
func AddressOf(hostPort string) Address {
	parsed, _ := netip.ParseAddrPort(hostPort)
	ip := parsed.Addr().Unmap()
	if ip.Is6() && !ip.IsLoopback() {
		ip = netip.PrefixFrom(ip, 64).Masked().Addr()
	}
	return Address{ip}
}

const (
	// burstSeconds is how much of a rate an address may save up.
	burstSeconds = 5
	// mostWait is how long a session waits to be within the rate. A loop that goes past the rate is
	// thus slowed to it, and only a crowd is refused.
	mostWait = 100 * time.Millisecond
	// generationPeers is half of the most addresses that a Gate remembers.
	generationPeers = 16_384
	knownTokens     = 16
)

// peer is what a Gate remembers of an address.
type peer struct {
	sessions, failures *rate.Limiter
	// known is the last tokens that worked from here. They still do while a neighbour guesses.
	known []digest
}

// Gate checks tokens, and holds each address to its rates.
type Gate struct {
	tokens *Tokens
	issuer *Issuer
	limits *limits.Limits
	// calls counts those with a valid token, and strangers the rest.
	calls, strangers Slots

	mu sync.Mutex
	// When recent is full it replaces older, whose addresses start afresh. A flood of
	// addresses thus locks nobody out.
	recent, older map[Address]*peer
	// playerCalls counts the open calls of each signed player that has any.
	playerCalls map[string]int
}

// NewGate returns a Gate for tokens that have been loaded, and an issuer that has been opened.
func NewGate(tokens *Tokens, issuer *Issuer, inForce *limits.Limits) *Gate {
	return &Gate{
		tokens: tokens, issuer: issuer, limits: inForce, recent: map[Address]*peer{}, playerCalls: map[string]int{},
		calls:     Slots{PerAddress: inForce.AddressCalls, Total: inForce.Sessions + inForce.AddressCalls},
		strangers: Slots{PerAddress: StrangerCallsPerAddress, Total: strangerCalls},
	}
}

// peer finds or makes an address's record. The caller holds mu.
func (g *Gate) peer(address Address) *peer {
	p := g.recent[address]
	if p != nil {
		return p
	}
	if p = g.older[address]; p == nil {
		p = &peer{sessions: perSecond(g.limits.SessionRate), failures: perSecond(g.limits.WrongTokenRate)}
	}
	if len(g.recent) == generationPeers {
		g.recent, g.older = map[Address]*peer{}, g.recent
	}
	g.recent[address] = p
	return p
}

func perSecond(n int) *rate.Limiter { return rate.NewLimiter(rate.Limit(n), n*burstSeconds) }

var everyone = &Grant{Role: Admin}

// Open reports whether the server has no tokens of either kind, so that everyone is an admin.
func (g *Gate) Open() bool { return !g.tokens.Enabled() && !g.issuer.Enabled() }

// Identify returns the grant of a token, where "" is none. It never waits.
func (g *Gate) Identify(address Address, token string) (*Grant, error) {
	return g.identify(address, token, false)
}

func (g *Gate) identify(address Address, token string, askedForKeys bool) (*Grant, error) {
	if g.Open() {
		return everyone, nil
	}
	if token == "" {
		return nil, ending.Unauthenticated.Errorf("this server needs a token, sent as 'authorization: Bearer TOKEN'")
	}
	d := digest(sha256.Sum256([]byte(token)))
	if !g.mayTry(address, d) { // Even if it is right, or a guesser would lose nothing.
		return nil, ending.RateLimited.Errorf("too many wrong tokens came from this address; the limit is %d a second (max-wrong-token-rate)",
			g.limits.WrongTokenRate)
	}
	grant, err := g.tokens.find(d)
	if err != nil && g.issuer.Enabled() {
		grant, err = g.issuer.verify(token, askedForKeys)
	}
	if !errors.Is(err, errKeyMissing) { // The token may be right, and no signature was checked.
		g.record(address, d, err == nil)
	}
	return grant, err
}

// mayTry reports whether an address is within its rate of wrong tokens, or this token has worked from there.
func (g *Gate) mayTry(address Address, d digest) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	p := g.peer(address)
	return slices.Contains(p.known, d) || p.failures.Tokens() >= 1
}

// record remembers a right token, or charges for a wrong one.
func (g *Gate) record(address Address, d digest, right bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch p := g.peer(address); {
	case !right:
		p.known = slices.DeleteFunc(p.known, func(known digest) bool { return known == d })
		p.failures.Reserve() // Unlike Allow it runs up a debt, so tokens that were checked in parallel are all paid for.
	case !slices.Contains(p.known, d):
		p.known = slices.Insert(p.known[:min(len(p.known), knownTokens-1)], 0, d)
	}
}

// AwaitRate counts a new session against its address's rate, and fails with [Gate.TooFast] if
// it would have to wait too long.
func (g *Gate) AwaitRate(ctx context.Context, address Address) error {
	g.mu.Lock()
	now := time.Now()
	reservation := g.peer(address).sessions.ReserveN(now, 1)
	wait := reservation.DelayFrom(now)
	if wait > mostWait {
		reservation.CancelAt(now)
	}
	g.mu.Unlock()
	if wait > mostWait {
		return g.TooFast()
	}
	if wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done(): // The session will say so.
		}
	}
	return nil
}

// TooFast is the ending of a session that goes past the rate.
func (g *Gate) TooFast() error {
	return ending.RateLimited.Errorf("this address opens sessions too fast; the limit is %d a second (max-session-rate)", g.limits.SessionRate)
}
