package registry

import (
	"cmp"
	"context"
	"errors"

	"google.golang.org/protobuf/proto"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/wire"
	"github.com/frametide/frametide/server/internal/world"
)

// findSource returns the world that a new one is to be a copy of. A copy is made on its source's server,
// where the two can share memory.
func (r *Registry) findSource(ctx context.Context, order Order) (*world.World, error) {
	if access.RoleOf(ctx) < access.Admin {
		return nil, ending.Denied.Errorf("only an admin may copy a world; leave out hello.from")
	}
	source, err := r.Find(ctx, order.From)
	if elsewhere, ok := errors.AsType[Redirect](err); ok {
		return nil, elsewhere.ForWorld(order.Name)
	} else if ending.UnknownWorld.Is(err) {
		return nil, ending.UnknownWorld.Errorf("there is no world named %.64q to copy", order.From)
	}
	return source, err
}

// configOfCopy gives a config its source's terrain or generator and its materials, and its source's rates where it names none.
func configOfCopy(message *pb.WorldConfig, source wire.WorldConfig) (*pb.WorldConfig, error) {
	config, inherited := cmp.Or(proto.CloneOf(message), &pb.WorldConfig{}), source.Proto()
	config.Terrain, config.Seed = cmp.Or(config.GetTerrain(), inherited.GetTerrain()), cmp.Or(config.GetSeed(), inherited.GetSeed())
	config.Generator = cmp.Or(config.GetGenerator(), source.Generator)
	if config.GetGenerator() != source.Generator || source.Generator != "" && config.GetTerrain() != inherited.GetTerrain() {
		return nil, ending.BadRequest.Errorf("world config: a copy has its source's generator or terrain; leave both out")
	}
	if config.GetTerrain() != inherited.GetTerrain() || config.GetSeed() != inherited.GetSeed() {
		return nil, ending.BadRequest.Errorf("world config: a copy has its source's terrain and seed, %v and %d; leave them out",
			inherited.GetTerrain(), inherited.GetSeed())
	}
	if len(config.GetMaterials()) == 0 {
		config.Materials = inherited.GetMaterials()
	} else if materials, err := wire.ParseMaterials(config.GetMaterials()); err != nil || source.Materials.Difference(materials) != "" {
		return nil, ending.BadRequest.Errorf("world config: a copy has its source's materials; leave them out")
	}
	config.FrameRate, config.FixedRate = cmp.Or(config.GetFrameRate(), inherited.GetFrameRate()), cmp.Or(config.GetFixedRate(), inherited.GetFixedRate())
	config.MaxDelta = cmp.Or(config.GetMaxDelta(), inherited.GetMaxDelta())
	return config, nil
}
