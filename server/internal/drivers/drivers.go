// Package drivers opens the built-in drivers for a server's worlds.
package drivers

import (
	"context"
	"errors"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/assets"
	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/server/internal/capacity"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/generators"
	"github.com/frametide/frametide/server/internal/wire"
	"github.com/frametide/frametide/server/internal/world"
)

// Chunks opens the voxel world. A persistent one is saved in a store, and scenes are read from a
// folder, which may be nil.
func Chunks(engine *chunks.Engine, saved store.Store, scenes *assets.Folder, memory *capacity.Memory, named *generators.Set) world.OpenDriver {
	return func(name string, config wire.WorldConfig) (_ world.Driver, err error) {
		settings := chunks.Config{Terrain: config.Terrain, Seed: config.Seed, Manual: config.Manual, FrameRate: config.FrameRate, MemoryIsFull: memory.Full}
		settings.Materials = config.Materials
		// Before the store is opened, so that a world whose generator is missing is not changed.
		settings.GeneratorName = config.Generator
		settings.Generator, err = named.Find(config.Generator)
		if err != nil {
			return world.Driver{}, err
		}
		if config.Persistent {
			if settings.Saved, err = store.OpenHandle(context.Background(), saved, name); err != nil {
				return world.Driver{}, err
			}
			settings.Journal = kernel.NewJournal(savedVariables(config.Saved))
		}
		driver, err := engine.NewDriver(settings)
		if err != nil {
			return world.Driver{}, err
		}
		opened := world.Driver{
			Kernel: driver, Codec: wire.ChunkCodec{Driver: driver, Scenes: scenes}, Close: driver.Close, Record: driver.Record,
			Snapshot: func() world.DriverState { return chunkState{driver.Snapshot()} },
			Restore:  func(state world.DriverState) error { return driver.Restore(state.(chunkState).snapshot) },
		}
		if config.Persistent {
			opened.Storage = &storage{driver, settings.Journal, config.Saved}
		}
		return opened, nil
	}
}

// ChunkState returns the state of the driver that Chunks opens.
func ChunkState(snapshot *chunks.Snapshot) world.DriverState { return chunkState{snapshot} }

type chunkState struct{ snapshot *chunks.Snapshot }

func (s chunkState) Load(ctx context.Context, account kernel.Account) error {
	switch err := s.snapshot.Load(ctx, account); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ending.OfContext(ctx)
	case errors.Is(err, chunks.ErrTooLargeToCopy):
		return ending.OverLimit.Errorf("%v", err)
	case errors.Is(err, store.ErrDamaged):
		return ending.StorageDamaged.Errorf("reading the world to copy: %v", err)
	default:
		return ending.StorageFailed.Errorf("reading the world to copy: %v", err)
	}
}

// Assets opens the loads of files from a folder, which may be nil.
func Assets(folder *assets.Folder) world.OpenDriver {
	return func(_ string, config wire.WorldConfig) (world.Driver, error) {
		driver := assets.NewDriver(assets.Config{Folder: folder, Manual: config.Manual})
		return world.Driver{Kernel: driver, Codec: wire.AssetCodec{Driver: driver}}, nil
	}
}

// ChunkCache is an engine's cache, as memory that can be had back.
type ChunkCache struct{ Engine *chunks.Engine }

// Bytes implements capacity.Cache.
func (c ChunkCache) Bytes() int { return int(c.Engine.Stats().CacheBytes) }

// SetRoom implements capacity.Cache.
func (c ChunkCache) SetRoom(sizeBytes int) { c.Engine.SetCacheRoom(sizeBytes) }
