package registry

import (
	"cmp"
	"context"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/limits"
	"github.com/frametide/frametide/server/internal/wire"
	"github.com/frametide/frametide/server/internal/world"
)

// Order describes a world that is to be made.
type Order struct {
	// Name may be empty, for a new one.
	Name   string
	Config *pb.WorldConfig
	// From, if set, names the world that it starts as a copy of.
	From string
	// FromRecording, if set, takes the place of From.
	FromRecording *pb.RecordedFrame
}

func (o Order) isCopy() bool { return o.From != "" || o.FromRecording != nil }

// Create makes a world that stays when it has no owners.
func (r *Registry) Create(ctx context.Context, order Order) (*world.World, error) {
	w, _, err := r.create(ctx, order, true)
	return w, err
}

// create returns the world of a name, making it if it is missing. One that is not permanent waits for
// its first owner.
func (r *Registry) create(ctx context.Context, order Order, permanent bool) (w *world.World, created bool, err error) {
	config, source, err := r.prepare(ctx, order)
	if err != nil {
		return nil, false, err
	}
	ifMissing, denial := AnyServer, mayCreate(ctx, config)
	if denial != nil {
		ifMissing = Nowhere
	} else if source != nil || config.Manual && order.Name == "" {
		// A manual world without a name is its creator's alone, which a redirect to a name would undo.
		ifMissing = ThisServer
	}
	name := cmp.Or(order.Name, NewName())
	err = r.withWorld(ctx, name, ifMissing, func(local localWorld) (err error) {
		// Opening a default world that was deleted would make the usual one, in place of the one that is ordered.
		if !permanent || local.running != nil || local.saved != nil {
			w, err = r.open(local)
		}
		err = cmp.Or(err, mayJoin(ctx, w))
		switch {
		case err != nil:
			return err
		case w == nil && ifMissing == Nowhere:
			return denial
		case w == nil && order.isCopy() && source == nil:
			return ending.WrongState.Errorf("world %q ended while it was being joined; try again", name)
		case w == nil:
			created = true
			w, err = r.addFor(ctx, local, config, source, permanent || config.Persistent)
			return err
		case permanent:
			return ending.WorldExists.Errorf("world %q exists already", name)
		case w.Config().Difference(config) != "":
			return ending.OtherConfig.Errorf("world %q exists, and %s; leave out hello.create to join it as it is",
				name, w.Config().Difference(config))
		}
		return nil
	})
	return w, created, err
}

// addFor makes a world that counts against the caller's quota, as a copy of source unless that is nil.
func (r *Registry) addFor(ctx context.Context, local localWorld, config wire.WorldConfig, source *source, permanent bool) (w *world.World, err error) {
	creator := access.QuotaHolder(ctx)
	release, err := r.take(creator, limits.PlayerWorlds, 0)
	if err != nil {
		return nil, err
	}
	defer func() { r.table.whenRetired(w, release) }()
	var from *world.Snapshot
	if source != nil {
		if from, err = source.snapshot(ctx); err != nil {
			return nil, err
		}
		defer from.Close()
	}
	return r.add(local, config, from, permanent, creator)
}

// mayCreate says why a caller may not make a world.
func mayCreate(ctx context.Context, config wire.WorldConfig) error {
	switch {
	case access.RoleOf(ctx) >= access.Admin:
		return nil
	case access.PlayerOf(ctx) != "":
		return ending.Denied.Errorf("a signed player may not create a world; join one that has player rules")
	case config.Persistent:
		return ending.Denied.Errorf("only an admin may create a persistent world; leave out hello.create.persistent")
	case config.Players != nil:
		return ending.Denied.Errorf("only an admin may create a world with player rules; leave out hello.create.players")
	}
	return nil
}

// prepare checks an order, and returns its world's config and the world to copy, if there is one. It
// fails if either world is another server's.
func (r *Registry) prepare(ctx context.Context, order Order) (config wire.WorldConfig, source *source, err error) {
	if config, err = wire.ParseWorldConfig(order.Config); err != nil {
		return config, nil, ending.BadRequest.Errorf("world config: %v", err)
	}
	if err := r.CheckName("world", order.Name); err != nil {
		return config, nil, err
	}
	// A world that exists already is only compared with the order, and needs no source.
	model, err := r.locate(ctx, cmp.Or(order.Name, NewName()))
	err = cmp.Or(err, mayJoin(ctx, model))
	if err != nil || !order.isCopy() {
		return config, nil, err
	}
	if model != nil {
		config = model.Config()
	} else {
		source, err = r.findSource(ctx, order)
		if err != nil {
			return config, nil, err
		}
		config = source.config
	}
	message, err := configOfCopy(order.Config, config)
	if err == nil {
		config, err = wire.ParseWorldConfig(message)
	}
	return config, source, err
}
