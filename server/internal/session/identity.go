package session

import (
	"context"
	"time"
)

// identity is who a call turned out to be, for the line that its transport logs.
type identity struct {
	world, client string
	owner         uint64
	known         bool
	// resumed says that the call took over a session, and away is the grace that began when it ended.
	resumed bool
	away    time.Duration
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
	i := identityOf(ctx)
	if !i.known {
		return nil
	}
	fields := []any{"world", i.world}
	if i.owner != 0 {
		fields = append(fields, "owner", i.owner)
	}
	fields = append(fields, "client", i.client)
	if i.resumed {
		fields = append(fields, "resumed", true)
	}
	if i.away > 0 {
		fields = append(fields, "grace", i.away)
	}
	return fields
}
