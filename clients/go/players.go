package frametide

import (
	"slices"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// PlayerRules say who may join a world with a signed token, and what they may do.
// What is not listed is denied. No rule applies to an admin.
//
// An entry of Read, Write, Listen, Emit or Call is a name or, if it ends in a
// slash, all names that begin with it. "*" is every name, and "{player}" stands
// for the player's id.
type PlayerRules struct {
	Allowed      []string // the ids of those who may join; empty admits any
	MaxPlayers   uint32   // 0 for no limit
	Read, Write  []string // variables
	Listen, Emit []string // topics
	Call         []string // methods
	Edit         bool     // they may change cubes
	// PresencePrefix, if set, makes the server hold a variable for each player: this,
	// and then the id. Its value is "here", or "away" during a grace.
	PresencePrefix string
}

func (r *PlayerRules) encode() *pb.PlayerRules {
	if r == nil {
		return nil
	}
	return &pb.PlayerRules{
		Allowed:        slices.Clone(r.Allowed),
		MaxPlayers:     r.MaxPlayers,
		Read:           slices.Clone(r.Read),
		Write:          slices.Clone(r.Write),
		Listen:         slices.Clone(r.Listen),
		Emit:           slices.Clone(r.Emit),
		Call:           slices.Clone(r.Call),
		Edit:           r.Edit,
		PresencePrefix: r.PresencePrefix,
	}
}

func decodePlayerRules(r *pb.PlayerRules) *PlayerRules {
	if r == nil {
		return nil
	}
	return &PlayerRules{
		Allowed:        slices.Clone(r.GetAllowed()),
		MaxPlayers:     r.GetMaxPlayers(),
		Read:           slices.Clone(r.GetRead()),
		Write:          slices.Clone(r.GetWrite()),
		Listen:         slices.Clone(r.GetListen()),
		Emit:           slices.Clone(r.GetEmit()),
		Call:           slices.Clone(r.GetCall()),
		Edit:           r.GetEdit(),
		PresencePrefix: r.GetPresencePrefix(),
	}
}
