package session

import "context"

// identity is who a call turned out to be, for the line that its transport logs.
type identity struct {
	world, client string
	owner         uint64
	known         bool
}

type identityKey struct{}

// WithIdentity returns the context of a call whose session, if it has one, fills in what LogFields returns.
func WithIdentity(ctx context.Context) context.Context {
	return context.WithValue(ctx, identityKey{}, new(identity))
}

func identityOf(ctx context.Context) *identity {
	if found, ok := ctx.Value(identityKey{}).(*identity); ok {
		return found
	}
	return new(identity)
}

func (i *identity) set(world string, owner uint64, client string) {
	*i = identity{world: world, owner: owner, client: client, known: true}
}

// LogFields returns the world, owner and client of a call that has ended, as far as it had them.
func LogFields(ctx context.Context) []any {
	switch i := identityOf(ctx); {
	case !i.known:
		return nil
	case i.owner == 0:
		return []any{"world", i.world, "client", i.client}
	default:
		return []any{"world", i.world, "owner", i.owner, "client", i.client}
	}
}
