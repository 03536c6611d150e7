// Package rules decides who may join a world that has player rules, and what each player may do there.
package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/names"
)

// Every report repeats the rules, so they must leave most of it to the world.
const (
	mostAllowed = 1000
	mostBytes   = 64 << 10
)

// Rules is a checked PlayerRules. It never changes. A world without rules has a nil one.
type Rules struct {
	allowed                         []string
	maxPlayers                      uint32
	read, write, listen, emit, call names.List
	edit                            bool
	presencePrefix                  string
}

// Parse checks a message. It returns nil for nil.
func Parse(message *pb.PlayerRules) (*Rules, error) {
	if message == nil {
		return nil, nil
	}
	if size := proto.Size(message); size > mostBytes {
		return nil, fmt.Errorf("players has %d bytes; the limit is %d", size, mostBytes)
	}
	r := &Rules{
		allowed: slices.Clone(message.GetAllowed()), maxPlayers: message.GetMaxPlayers(),
		edit: message.GetEdit(), presencePrefix: message.GetPresencePrefix(),
	}
	for _, l := range []struct {
		field   string
		entries []string
		list    *names.List
	}{
		{"players.read", message.GetRead(), &r.read},
		{"players.write", message.GetWrite(), &r.write},
		{"players.listen", message.GetListen(), &r.listen},
		{"players.emit", message.GetEmit(), &r.emit},
		{"players.call", message.GetCall(), &r.call},
	} {
		var err error
		*l.list, err = names.ParseWithPlayer(l.field, l.entries)
		if err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(names.CheckApart(r.read, r.write), names.CheckApart(r.listen, r.emit), names.CheckApart(r.call)); err != nil {
		return nil, fmt.Errorf("players: %w", err)
	}
	if err := cmp.Or(checkAllowed(r.allowed), checkPresencePrefix(r.presencePrefix)); err != nil {
		return nil, err
	}
	return r, nil
}

func checkAllowed(ids []string) error {
	if len(ids) > mostAllowed {
		return fmt.Errorf("players.allowed has %d ids; the limit is %d", len(ids), mostAllowed)
	}
	for i, id := range ids {
		if id == "*" {
			return fmt.Errorf(`players.allowed[%d] is "*"; leave allowed empty to admit any player`, i)
		} else if err := names.CheckID(id); err != nil {
			return fmt.Errorf("players.allowed[%d] %w", i, err)
		}
	}
	return nil
}

func checkPresencePrefix(prefix string) error {
	const mostPrefixBytes = names.MostEntryBytes - names.MostIDBytes
	switch {
	case len(prefix) > mostPrefixBytes:
		return fmt.Errorf("players.presence_prefix has %d bytes; the limit is %d", len(prefix), mostPrefixBytes)
	case prefix != "" && (!strings.HasSuffix(prefix, "/") || strings.ContainsAny(prefix, "*{}") || strings.TrimSpace(prefix) != prefix):
		return fmt.Errorf(`players.presence_prefix is %.64q; it must be plain text that ends in a slash, such as "online/", and the id is put after it`, prefix)
	}
	return nil
}

// Proto converts r back to a message. It returns nil for nil.
func (r *Rules) Proto() *pb.PlayerRules {
	if r == nil {
		return nil
	}
	return &pb.PlayerRules{
		Allowed: slices.Clone(r.allowed), MaxPlayers: r.maxPlayers, Read: r.read.Entries(), Write: r.write.Entries(),
		Listen: r.listen.Entries(), Emit: r.emit.Entries(), Call: r.call.Entries(), Edit: r.edit, PresencePrefix: r.presencePrefix,
	}
}
