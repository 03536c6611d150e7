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

// source is what a new world is to be a copy of.
type source struct {
	config wire.WorldConfig
	// snapshot is called at most once.
	snapshot func(context.Context) (*world.Snapshot, error)
}

// findSource fails if the world to copy is another server's. A copy is made where the two can share memory.
func (r *Registry) findSource(ctx context.Context, order Order) (*source, error) {
	switch isAdmin := access.RoleOf(ctx) >= access.Admin; {
	case !isAdmin && order.FromRecording != nil:
		return nil, ending.Denied.Errorf("only an admin may start a world from a recording; leave out hello.from_recording")
	case !isAdmin:
		return nil, ending.Denied.Errorf("only an admin may copy a world; leave out hello.from")
	case order.FromRecording != nil && order.From != "":
		return nil, ending.BadRequest.Errorf("from and from_recording are both set; give one of them")
	case order.FromRecording != nil:
		return r.replayed(ctx, order.FromRecording)
	}
	w, err := r.Find(ctx, order.From)
	if elsewhere, ok := errors.AsType[Redirect](err); ok {
		return nil, elsewhere.ForWorld(order.Name)
	} else if ending.UnknownWorld.Is(err) {
		return nil, ending.UnknownWorld.Errorf("there is no world named %.64q to copy", order.From)
	} else if err != nil {
		return nil, err
	}
	return &source{w.Config(), w.Snapshot}, nil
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
