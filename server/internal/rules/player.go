package rules

import (
	"slices"
	"strings"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/names"
)

// Caller is who wants to be in a world.
type Caller struct {
	Admin bool
	// Player is the subject of its signed token, or "". An admin has none.
	Player string
}

// Admit says why a caller may not be in a world that has these rules, which may be nil. It does not count
// the players.
func (r *Rules) Admit(world string, c Caller) error {
	switch {
	case c.Admin, r == nil && c.Player == "":
		return nil
	case r == nil:
		return ending.Denied.Errorf("world %q has no player rules, and a signed player joins only worlds that have", world)
	case c.Player == "":
		return ending.Denied.Errorf("world %q has player rules, so it admits only signed players and admins", world)
	case len(r.allowed) > 0 && !slices.Contains(r.allowed, c.Player):
		return ending.Denied.Errorf("world %q does not allow player %q", world, c.Player)
	}
	if err := names.CheckID(c.Player); err != nil {
		return ending.Denied.Errorf("the player's id %v", err)
	}
	return nil
}

// MaxPlayers is 0 for no limit.
func (r *Rules) MaxPlayers() int { return int(r.maxPlayers) }

// PresencePrefix is "" if these rules, which may be nil, ask for no presence.
func (r *Rules) PresencePrefix() string {
	if r == nil {
		return ""
	}
	return r.presencePrefix
}

// Presence returns the name of a player's presence variable, or "" if these rules, which may be nil, ask for none.
func (r *Rules) Presence(player string) string {
	if r.PresencePrefix() == "" {
		return ""
	}
	return r.presencePrefix + player
}

// ShownToPlayers returns the rules without the ids of those who may join. It returns nil for nil.
func (r *Rules) ShownToPlayers() *Rules {
	if r == nil {
		return nil
	}
	shown := *r
	shown.allowed = nil
	return &shown
}

// For returns what one player may do.
func (r *Rules) For(player string) kernel.Rules {
	own := *r
	own.read, own.write, own.listen, own.emit, own.call = r.read.For(player), r.write.For(player), r.listen.For(player), r.emit.For(player), r.call.For(player)
	return own.allows
}

// allows is for rules whose lists are one player's.
func (r *Rules) allows(access kernel.Access) bool {
	switch access.Kind {
	case kernel.ReadAccess:
		return covers(r.read, access)
	case kernel.WriteAccess:
		isPresence := r.presencePrefix != "" && strings.HasPrefix(access.Name, r.presencePrefix)
		return !isPresence && covers(r.write, access)
	case kernel.ListenAccess:
		return covers(r.listen, access)
	case kernel.EmitAccess:
		return covers(r.emit, access)
	case kernel.CallAccess:
		return covers(r.call, access)
	case kernel.DriverAccess:
		return r.allowsRequest(access.Name)
	default:
		return false
	}
}

func covers(list names.List, access kernel.Access) bool {
	if access.Prefix {
		return list.HasAll(access.Name)
	}
	return list.Has(access.Name)
}

// allowsRequest is about a driver's tasks. A kind that is not listed is denied.
func (r *Rules) allowsRequest(kind string) bool {
	switch kind {
	case "load_chunks", "view", "move_view", "get_cube", "raycast", "get_materials", "load_asset":
		return true
	case "edit":
		return r.edit
	default:
		return false
	}
}
