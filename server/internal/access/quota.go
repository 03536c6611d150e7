package access

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/frametide/frametide/server/internal/capacity"
)

type addressKey struct{}

// RemoteOf returns a HOST:PORT from which [AddressOf] gives the Address of a call.
func RemoteOf(ctx context.Context) string {
	address, _ := ctx.Value(addressKey{}).(Address)
	return netip.AddrPortFrom(address.ip, 0).String()
}

// QuotaHolder returns whose quotas a call uses: a signed player's own, or else those of its address.
func QuotaHolder(ctx context.Context) capacity.Player {
	address, _ := ctx.Value(addressKey{}).(Address)
	switch id := PlayerOf(ctx); {
	case RoleOf(ctx) == Admin:
		return capacity.Admin
	case id != "":
		return capacity.Player(fmt.Sprintf("player %q", id))
	case address.ip.IsValid():
		return capacity.Player("the players at " + address.ip.String())
	default:
		return "the players without an address"
	}
}
