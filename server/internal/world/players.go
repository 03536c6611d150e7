package world

import (
	"maps"
	"slices"
	"strings"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/names"
	"github.com/frametide/frametide/server/internal/rules"
	"github.com/frametide/frametide/server/internal/wire"
)

// players keeps a world's members within its rules, and holds the presence of its signed players. Only the
// loop touches it, which is what makes max_players exact.
type players struct {
	world  string
	kernel *kernel.World
	rules  *rules.Rules
	byID   map[string]*player
}

// player is a signed player that has a session, a Run or both.
type player struct {
	// members includes session, which may be nil.
	members []*Member
	session *Member
	away    bool
}

func (p *player) presence() kernel.Value {
	switch {
	case p.session == nil:
		return kernel.Value{}
	case p.away:
		return kernel.Text("away")
	default:
		return kernel.Text("here")
	}
}

func newPlayers(world string, k *kernel.World, r *rules.Rules) *players {
	return &players{world: world, kernel: k, rules: r, byID: map[string]*player{}}
}

// enter admits a member that is about to join, and returns the rules of its owner. A player's new session
// ends the old one, and takes over its place and its presence without a gap.
func (ps *players) enter(m *Member, oneTask bool) (kernel.Rules, error) {
	id := m.caller.Player
	if err := ps.rules.Admit(ps.world, m.caller); err != nil || id == "" {
		return nil, err
	}
	p := ps.byID[id]
	if p == nil {
		if limit := ps.rules.MaxPlayers(); limit > 0 && len(ps.byID) >= limit {
			return nil, ending.WorldFull.Errorf("world %q is full; the limit is %d players (players.max_players)", ps.world, limit)
		}
		p = new(player)
	}
	var replaced *Member
	if !oneTask {
		arrived := &player{members: p.members, session: m}
		if err := ps.hold(ps.rules.Presence(id), arrived.presence()); err != nil {
			return nil, err
		}
		replaced, p = p.session, arrived
	}
	p.members, ps.byID[id] = append(p.members, m), p
	if replaced != nil {
		replaced.dismiss(ending.Replaced.Errorf("player %q has joined world %q again, in a newer session", id, ps.world))
	}
	return ps.rules.For(id), nil
}

// leave undoes enter.
func (ps *players) leave(m *Member) {
	id := m.caller.Player
	p := ps.byID[id]
	if p == nil {
		return
	}
	p.members = slices.DeleteFunc(p.members, func(other *Member) bool { return other == m })
	if len(p.members) == 0 {
		delete(ps.byID, id)
	}
	if p.session == m {
		p.session = nil
		ps.release(ps.rules.Presence(id))
	}
}

// showPresence says whether a member is within a grace, if it is a player's session.
func (m *Member) showPresence(away bool) {
	ps, id := m.world.players, m.caller.Player
	if p := ps.byID[id]; p != nil && p.session == m {
		p.away = away
		// Both values have one size, so only an admin's overwriting the variable can make this fail.
		_ = ps.hold(ps.rules.Presence(id), p.presence())
	}
}

// hold writes a presence variable, unless name is empty.
func (ps *players) hold(name string, value kernel.Value) error {
	if name == "" {
		return nil
	}
	problem := ps.kernel.HoldVariable(name, value)
	if problem != nil {
		return ending.OverLimit.Errorf("world %q has no room for the presence variable %q: %s", ps.world, name, problem.Message)
	}
	return nil
}

func (ps *players) release(name string) {
	_ = ps.hold(name, kernel.Value{}) // A removal passes no limit.
}

// dismiss ends a player's session and Runs, and reports whether there were any.
func (ps *players) dismiss(id string, final error) bool {
	p := ps.byID[id]
	if p == nil {
		return false
	}
	for _, m := range slices.Clone(p.members) {
		m.dismiss(final)
	}
	return true
}

// forgetAll is for a world whose kernel must not be touched again.
func (ps *players) forgetAll() { clear(ps.byID) }

// setRules applies new rules to the members that are here. If it fails, the old ones stay. A lower max_players
// ends no session.
func (ps *players) setRules(config wire.WorldConfig, members *roster) error {
	r := config.Players
	if r == ps.rules {
		return nil
	}
	if err := ps.checkPrefix(config); err != nil {
		return err
	}
	if err := ps.movePresence(r); err != nil {
		return err
	}
	isNewPrefix := r.PresencePrefix() != ps.rules.PresencePrefix()
	ps.rules = r
	// In order of id, since a manual world is deterministic.
	for _, ownerID := range slices.Sorted(maps.Keys(members.byID)) {
		m := members.find(ownerID)
		if denial := r.Admit(ps.world, m.caller); denial != nil {
			m.dismiss(denial)
		} else if m.caller.Player != "" {
			m.owner.SetRules(r.For(m.caller.Player))
		}
	}
	if isNewPrefix {
		ps.clearFalsePresence() // Last, when no player can write there any more.
	}
	return nil
}

// clearFalsePresence removes the variables that would pass for the presence of a player without a session.
func (ps *players) clearFalsePresence() {
	prefix := ps.rules.PresencePrefix()
	if prefix == "" {
		return
	}
	for _, id := range ps.idsUnder(prefix) {
		if p := ps.byID[id]; p == nil || p.session == nil {
			ps.release(prefix + id)
		}
	}
}

// idsUnder lists the ids for which the prefix and the id name a variable.
func (ps *players) idsUnder(prefix string) (ids []string) {
	for v := range ps.kernel.Variables(prefix) {
		if id := strings.TrimPrefix(v.Name, prefix); names.CheckID(id) == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// checkPrefix refuses a new presence prefix that would remove a saved variable, so that a typo loses no data.
func (ps *players) checkPrefix(config wire.WorldConfig) error {
	prefix := config.Players.PresencePrefix()
	if config.Saved == nil || prefix == "" || prefix == ps.rules.PresencePrefix() {
		return nil
	}
	for _, id := range ps.idsUnder(prefix) {
		if config.Saved.Variables.Has(prefix + id) {
			return ending.WrongState.Errorf("players.presence_prefix %q would remove the saved variable %q; choose another prefix, or remove that first", prefix, prefix+id)
		}
	}
	return nil
}

// movePresence gives every presence variable the name that it has under new rules, all or none.
func (ps *players) movePresence(to *rules.Rules) error {
	var moved []string
	releaseMoved := func(under *rules.Rules) {
		for _, id := range moved {
			ps.release(under.Presence(id))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(ps.byID)) {
		p := ps.byID[id]
		if p.session == nil || to.Presence(id) == ps.rules.Presence(id) {
			continue
		}
		if err := ps.hold(to.Presence(id), p.presence()); err != nil {
			releaseMoved(to)
			return err
		}
		moved = append(moved, id)
	}
	releaseMoved(ps.rules)
	return nil
}
