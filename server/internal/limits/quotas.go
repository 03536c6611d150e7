package limits

import "math"

// Quota is a kind of limit on one player, in all of its sessions and worlds.
type Quota int

// The quotas.
const (
	PlayerSessions Quota = iota
	PlayerWorlds
	PlayerTasks
	PlayerVariables
	PlayerVariableBytes
	PlayerUnsavedBytes
	PlayerStoredBytes
	QuotaCount
)

// Quotas has the limit of each.
type Quotas [QuotaCount]int

var quotaNames = [QuotaCount]struct{ name, counts string }{
	PlayerSessions:      {"max-player-sessions", "sessions"},
	PlayerWorlds:        {"max-player-worlds", "worlds"},
	PlayerTasks:         {"max-player-tasks", "tasks"},
	PlayerVariables:     {"max-player-variables", "variables"},
	PlayerVariableBytes: {"max-player-variable-bytes", "bytes of variables"},
	PlayerUnsavedBytes:  {"max-player-unsaved-bytes", "bytes of edited chunks in memory"},
	PlayerStoredBytes:   {"max-player-stored-bytes", "bytes of edited chunks in the store"},
}

// Name is the quota's flag.
func (q Quota) Name() string { return quotaNames[q].name }

// Counts is a plural for what the quota counts.
func (q Quota) Counts() string { return quotaNames[q].counts }

func (l *Limits) quotaEntries() []Entry {
	var entries []Entry
	for q := range QuotaCount {
		usage := q.Counts() + " that one player has"
		if q != PlayerStoredBytes {
			usage += "; by default half of the limit that players share"
		}
		entries = append(entries, count(q.Name(), &l.Quotas[q], math.MaxInt64, usage))
	}
	return entries
}

// fillQuotas sets the quotas that are not given. They follow the limits that players share, so that
// lowering one of those does not let one player take all of it.
func (l *Limits) fillQuotas(given map[string]uint64) {
	half := func(limit int) int { return limit - limit/2 }
	defaults := Quotas{
		PlayerSessions:      half(l.Sessions),
		PlayerWorlds:        max(l.Worlds/2, 1), // The default world is one of those.
		PlayerTasks:         half(l.Tasks),
		PlayerVariables:     half(l.Kernel.Variables),
		PlayerVariableBytes: half(l.Kernel.VariableBytes),
		PlayerUnsavedBytes:  half(l.Chunks.UnsavedBytes),
		PlayerStoredBytes:   128 << 20,
	}
	// Whoever lets one address open more calls than that has many players behind it.
	if _, has := given["max-address-calls"]; has {
		defaults[PlayerSessions] = max(defaults[PlayerSessions], l.AddressCalls)
	}
	for q := range QuotaCount {
		if _, has := given[q.Name()]; !has {
			l.Quotas[q] = defaults[q]
		}
	}
}
