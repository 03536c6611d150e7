package wire

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/names"
	"github.com/frametide/frametide/server/internal/rules"
)

const (
	defaultLinger   = 30 * time.Second
	defaultPatience = 250 * time.Millisecond
)

// WorldConfig is the message of that name, checked and with every default filled in.
type WorldConfig struct {
	Manual    bool
	FrameRate int
	FixedRate int
	MaxDelta  time.Duration
	Terrain   chunks.Terrain
	// Generator, if set, names what takes the place of Terrain.
	Generator  string
	Seed       uint64
	Persistent bool
	Linger     time.Duration
	Lockstep   Lockstep
	Materials  Materials
	// Players and Saved are nil if the message has none. UpdateWorld replaces them, and never changes
	// what they point to.
	Players *rules.Rules
	Saved   *Saved
}

// Saved is the message of that name.
type Saved struct{ Variables names.List }

func parseSaved(message *pb.Saved, persistent bool) (*Saved, error) {
	if message == nil {
		return nil, nil
	} else if !persistent {
		return nil, errors.New("saved is for a persistent world, and this one is not")
	}
	variables, err := names.Parse("saved.variables", message.GetVariables())
	return &Saved{Variables: variables}, err
}

func (s *Saved) proto() *pb.Saved {
	if s == nil {
		return nil
	}
	return &pb.Saved{Variables: s.Variables.Entries()}
}

// Lockstep is the message of that name. Its zero value is a world that is not lockstep.
type Lockstep struct {
	On       bool
	Seed     uint64
	Patience time.Duration
}

func parseLockstep(c *pb.WorldConfig) (Lockstep, error) {
	message := c.GetLockstep()
	l := Lockstep{On: true, Seed: message.GetSeed(), Patience: message.GetPatience().AsDuration()}
	switch {
	case message == nil:
		return Lockstep{}, nil
	case !c.GetManual():
		return l, errors.New("lockstep is for a manual world; set manual too")
	case message.GetPatience() == nil:
		l.Patience = defaultPatience
	case !wellFormed(message.GetPatience()) || l.Patience <= 0:
		return l, fmt.Errorf("lockstep.patience is %v; it must be a duration of more than 0s", l.Patience)
	}
	return l, nil
}

func (l Lockstep) proto() *pb.Lockstep {
	if !l.On {
		return nil
	}
	return &pb.Lockstep{Seed: l.Seed, Patience: durationpb.New(l.Patience)}
}

// ParseWorldConfig checks a config, which may be nil.
func ParseWorldConfig(c *pb.WorldConfig) (WorldConfig, error) {
	if !wellFormed(c.GetMaxDelta()) {
		return WorldConfig{}, errors.New("max_delta is not a well-formed duration")
	}
	timing := kernel.Config{FrameRate: int(c.GetFrameRate()), FixedRate: int(c.GetFixedRate()), MaxDelta: c.GetMaxDelta().AsDuration()}
	if c.GetMaxDelta() != nil && timing.MaxDelta == 0 {
		timing.MaxDelta = 1 // raised to one period, where 0 would mean the default
	}
	timing, err := timing.WithDefaults()
	if err != nil {
		return WorldConfig{}, err
	}
	config := WorldConfig{
		Manual: c.GetManual(), FrameRate: timing.FrameRate, FixedRate: timing.FixedRate, MaxDelta: timing.MaxDelta,
		Generator: c.GetGenerator(), Seed: c.GetSeed(), Persistent: c.GetPersistent(), Linger: c.GetLinger().AsDuration(),
	}
	switch c.GetTerrain() {
	case pb.TerrainKind_TERRAIN_KIND_UNSPECIFIED, pb.TerrainKind_TERRAIN_KIND_HILLS:
		config.Terrain = chunks.Hills
	case pb.TerrainKind_TERRAIN_KIND_FLAT:
		config.Terrain = chunks.Flat
	case pb.TerrainKind_TERRAIN_KIND_EMPTY:
		config.Terrain = chunks.Empty
	default:
		return WorldConfig{}, fmt.Errorf("terrain is %d; it must be TERRAIN_KIND_HILLS, _FLAT or _EMPTY", c.GetTerrain())
	}
	switch {
	case config.Generator != "" && c.GetTerrain() != pb.TerrainKind_TERRAIN_KIND_UNSPECIFIED:
		return WorldConfig{}, errors.New("generator takes the place of terrain; leave one of them out")
	case !wellFormed(c.GetLinger()) || config.Linger < 0:
		return WorldConfig{}, fmt.Errorf("linger is %v; it must be a duration of 0s or more", config.Linger)
	case c.GetLinger() == nil && !config.Manual:
		config.Linger = defaultLinger
	}
	config.Materials, err = ParseMaterials(c.GetMaterials())
	if err != nil {
		return WorldConfig{}, err
	}
	var lockstepErr, playersErr, savedErr error
	config.Lockstep, lockstepErr = parseLockstep(c)
	config.Players, playersErr = rules.Parse(c.GetPlayers())
	config.Saved, savedErr = parseSaved(c.GetSaved(), config.Persistent)
	return config, cmp.Or(lockstepErr, playersErr, savedErr)
}

var terrainKinds = map[chunks.Terrain]pb.TerrainKind{
	chunks.Hills: pb.TerrainKind_TERRAIN_KIND_HILLS,
	chunks.Flat:  pb.TerrainKind_TERRAIN_KIND_FLAT,
	chunks.Empty: pb.TerrainKind_TERRAIN_KIND_EMPTY,
}

func (c WorldConfig) terrainKind() pb.TerrainKind {
	if c.Generator != "" {
		return pb.TerrainKind_TERRAIN_KIND_UNSPECIFIED
	}
	return terrainKinds[c.Terrain]
}

// Proto converts c back to a message.
func (c WorldConfig) Proto() *pb.WorldConfig {
	return &pb.WorldConfig{
		Manual: c.Manual, FrameRate: uint32(c.FrameRate), FixedRate: uint32(c.FixedRate), MaxDelta: durationpb.New(c.MaxDelta),
		Terrain: c.terrainKind(), Generator: c.Generator, Seed: c.Seed, Persistent: c.Persistent, Linger: durationpb.New(c.Linger),
		Lockstep: c.Lockstep.proto(), Players: c.Players.Proto(), Saved: c.Saved.proto(), Materials: c.Materials.proto(),
	}
}

// ShownToPlayers returns c without what a signed player need not know: who else may join, and the names
// that are saved.
func (c WorldConfig) ShownToPlayers() WorldConfig {
	c.Players = c.Players.ShownToPlayers()
	if c.Saved != nil {
		c.Saved = &Saved{}
	}
	return c
}

// ListBytes is what players, saved and materials add to the message.
func (c WorldConfig) ListBytes() int {
	return proto.Size(&pb.WorldConfig{Players: c.Players.Proto(), Saved: c.Saved.proto(), Materials: c.Materials.proto()})
}

// Updated returns c with the request's players and saved, where it has them.
func (c WorldConfig) Updated(request *pb.UpdateWorldRequest) (WorldConfig, error) {
	players, playersErr := rules.Parse(request.GetPlayers())
	saved, savedErr := parseSaved(request.GetSaved(), c.Persistent)
	c.Players, c.Saved = cmp.Or(players, c.Players), cmp.Or(saved, c.Saved)
	return c, cmp.Or(playersErr, savedErr)
}

// Difference names the first field in which c differs from wanted, with both values, or is empty. Of players
// and saved it asks only that c has them if wanted does. So the config that made a world matches it after
// any UpdateWorld.
func (c WorldConfig) Difference(wanted WorldConfig) string {
	for _, f := range []struct {
		name        string
		has, wanted any
	}{
		{"manual", c.Manual, wanted.Manual},
		{"frame_rate", c.FrameRate, wanted.FrameRate},
		{"fixed_rate", c.FixedRate, wanted.FixedRate},
		{"max_delta", c.MaxDelta, wanted.MaxDelta},
		{"generator", fmt.Sprintf("%.64q", c.Generator), fmt.Sprintf("%.64q", wanted.Generator)},
		{"terrain", terrainKinds[c.Terrain], terrainKinds[wanted.Terrain]},
		{"seed", c.Seed, wanted.Seed},
		{"persistent", c.Persistent, wanted.Persistent},
		{"linger", c.Linger, wanted.Linger},
		{"lockstep", c.Lockstep.On, wanted.Lockstep.On},
		{"lockstep.seed", c.Lockstep.Seed, wanted.Lockstep.Seed},
		{"lockstep.patience", c.Lockstep.Patience, wanted.Lockstep.Patience},
	} {
		if f.has != f.wanted {
			return fmt.Sprintf("its %s is %v, not %v", f.name, f.has, f.wanted)
		}
	}
	switch {
	case wanted.Players != nil && c.Players == nil:
		return "its config has no players"
	case wanted.Saved != nil && c.Saved == nil:
		return "its config has no saved"
	}
	return c.Materials.Difference(wanted.Materials)
}
