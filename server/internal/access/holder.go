package access

import "context"

type grantKey struct{}

// Holder is who made a call, for a session that outlives that call.
type Holder struct {
	player string
	grant  *Grant
}

// HolderOf returns who made a call.
func HolderOf(ctx context.Context) Holder {
	grant, ok := ctx.Value(grantKey{}).(*Grant)
	if !ok {
		grant = new(Grant)
	}
	return Holder{player: PlayerOf(ctx), grant: grant}
}

// Is reports whether two calls came from one signed player, or else with one static token.
func (h Holder) Is(other Holder) bool {
	// A reload gives a static token a new Grant, but keeps its context.
	return h.player == other.player && h.grant.revoked == other.grant.revoked
}

// Bind is [Grant.Bind] for the holder's grant.
func (h Holder) Bind(ctx context.Context) context.Context { return h.grant.Bind(ctx) }
