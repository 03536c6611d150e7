package registry

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/frametide/frametide/internal/store"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/wire"
)

// Catalog is the persistent worlds' configs, as the store has them. It keeps no copy, since other
// servers may change the store.
type Catalog struct {
	Store store.Store
	// TerrainVersion goes in the header of each new world.
	TerrainVersion int
	// SavesDefault makes the default world persistent.
	SavesDefault bool
}

type savedWorld struct {
	config wire.WorldConfig
	// unreadable is the ending that says why there is no config. The world can still be erased or backed up.
	unreadable error
}

// Configs returns the config of each saved world, which is nil if it cannot be read. Its error says
// what is missing or nil.
func (c *Catalog) Configs(ctx context.Context) (map[string]*pb.WorldConfig, error) {
	headers, unreadable := c.Store.Worlds(ctx)
	configs := make(map[string]*pb.WorldConfig, len(headers))
	for _, name := range store.WorldsIn(unreadable) {
		configs[name] = nil
	}
	for name, header := range headers {
		config, err := parseSettings(name, header.Settings)
		configs[name], unreadable = nil, errors.Join(unreadable, err)
		if err == nil {
			configs[name] = config.Proto()
		}
	}
	return configs, unreadable
}

// names lists the saved worlds, including those that cannot be read.
func (c *Catalog) names(ctx context.Context) ([]string, error) {
	headers, err := c.Store.Worlds(ctx)
	names := store.WorldsIn(err)
	if len(names) == 0 && err != nil {
		return nil, err
	}
	names = slices.AppendSeq(names, maps.Keys(headers))
	slices.Sort(names)
	return names, nil
}

// lookUp returns nil if no world of that name is saved.
func (c *Catalog) lookUp(ctx context.Context, name string) (*savedWorld, error) {
	var saved savedWorld
	header, err := c.Store.Header(ctx, name)
	switch {
	case errors.Is(err, store.ErrNoWorld):
		return nil, nil
	case err == nil:
		saved.config, err = parseSettings(name, header.Settings)
	case ctx.Err() != nil:
		return nil, ending.OfContext(ctx)
	case !store.Unreadable(err):
		return nil, ending.StorageFailed.Errorf("looking up %v", err)
	}
	if errors.Is(err, store.ErrDamaged) {
		saved.unreadable = ending.StorageDamaged.Errorf("opening %v", err)
	} else if err != nil {
		saved.unreadable = ending.StorageFailed.Errorf("opening %v", err)
	}
	return &saved, nil
}

func (c *Catalog) create(name string, config wire.WorldConfig) error {
	header, err := headerOf(config)
	if err == nil {
		header.TerrainVersion = c.TerrainVersion
		err = c.Store.Create(name, header)
	}
	switch {
	case errors.Is(err, store.ErrNoStore):
		return ending.WrongState.Errorf("world %q cannot be persistent: %v", name, err)
	case err != nil:
		return ending.StorageFailed.Errorf("saving world %q: %v", name, err)
	}
	return nil
}

func (c *Catalog) erase(name string) error {
	if err := c.Store.Erase(name); err != nil {
		return ending.StorageFailed.Errorf("erasing world %q: %v", name, err)
	}
	return nil
}
