package access

import (
	"context"

	"github.com/frametide/frametide/server/internal/ending"
)

// Role is what a caller may do. Each may do all that a lower one may.
type Role int

// The roles.
const (
	// Anyone has no rights: it may only ask whether the server is healthy.
	Anyone Role = iota
	Player
	Admin
)

type roleKey struct{}

// WithRole returns the context of a call that is made in a role.
func WithRole(ctx context.Context, role Role) context.Context {
	return context.WithValue(ctx, roleKey{}, role)
}

// RoleOf returns the role of a call. A context that was given none has no rights, so a path that
// forgets to check a token refuses everyone.
func RoleOf(ctx context.Context) Role {
	role, _ := ctx.Value(roleKey{}).(Role)
	return role
}

// Require fails with DENIED unless a call has at least this role.
func Require(ctx context.Context, least Role) error {
	switch role := RoleOf(ctx); {
	case role >= least:
		return nil
	case role == Player:
		return ending.Denied.Errorf("this needs an admin's token, and the one sent is a player's")
	default:
		return ending.Denied.Errorf("this call has no role")
	}
}

type playerKey struct{}

// withPlayer returns the context of a call whose signed token names a player.
func withPlayer(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, playerKey{}, id)
}

// PlayerOf returns the subject of a call's signed token, or "" if its token is not signed.
func PlayerOf(ctx context.Context) string {
	id, _ := ctx.Value(playerKey{}).(string)
	return id
}
