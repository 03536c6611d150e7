package server

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel/assets"
	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/server/internal/capacity"
	"github.com/frametide/frametide/server/internal/cluster"
	"github.com/frametide/frametide/server/internal/cluster/placement"
	"github.com/frametide/frametide/server/internal/drivers"
	"github.com/frametide/frametide/server/internal/functions"
	"github.com/frametide/frametide/server/internal/generators"
	"github.com/frametide/frametide/server/internal/registry"
	"github.com/frametide/frametide/server/internal/world"
)

// backend is a server's worlds, and all that they need to run.
type backend struct {
	env       *world.Environment
	member    *cluster.Member // nil outside a cluster
	assets    *assets.Folder
	store     store.Store
	engine    *chunks.Engine
	functions *functions.Pool // nil without any
	registry  *registry.Registry
	// worldsStopped is when stopWorlds returned.
	worldsStopped time.Time
}

// open fills in the rest of env, and starts the worlds. Even if it fails, the caller must call close.
func (b *backend) open(config Config) (err error) {
	b.env.Generators, err = generators.Open(config.Generators, config.TerrainServices)
	if err != nil {
		return err
	}
	if config.AssetDir != "" {
		if b.assets, err = assets.OpenFolder(config.AssetDir); err != nil {
			return err
		}
	}
	b.env.Recordings, err = openRecordings(config, b.env)
	if err != nil {
		return err
	}
	var (
		saved                    = store.Config{DataDir: config.DataDir}
		where registry.Placement = registry.Local{}
	)
	if b.member != nil {
		saved.Postgres, saved.Claims, where = config.Cluster.Postgres, b.member, placement.New(b.member, b.env.Logger)
	}
	if b.store, err = store.Open(context.Background(), saved); err != nil {
		return err
	}
	if b.engine, err = chunks.NewEngine(chunks.EngineConfig{Limits: b.env.Limits.Chunks, Logger: b.env.Logger}); err != nil {
		return err
	}
	b.env.Capacity = capacity.NewShared(b.env.Limits, drivers.ChunkCache{Engine: b.engine})
	b.env.Drivers = []world.OpenDriver{drivers.Chunks(b.engine, b.store, b.assets, b.env.Capacity.Memory, b.env.Generators), drivers.Assets(b.assets)}
	if len(config.Functions) > 0 {
		b.functions = functions.NewPool(config.FunctionWorkers, b.env.Limits.Kernel.ValueBytes, b.env.Logger)
		b.env.Drivers = append(b.env.Drivers, openFunctions(maps.Clone(config.Functions), b.functions))
	}
	for i, newDriver := range config.Drivers {
		b.env.Drivers = append(b.env.Drivers, openOwnDriver(i, newDriver, b.env.Logger))
	}
	catalog := &registry.Catalog{Store: b.store, TerrainVersion: chunks.TerrainVersion(), SavesDefault: saved != store.Config{}}
	b.registry, err = registry.New(b.env, catalog, where)
	return err
}

// stopWorlds ends every session, and saves what it can.
func (b *backend) stopWorlds() (unsaved error) {
	b.store.BeginShutdown()
	unsaved = b.registry.Close()
	b.member.Leave() // Only now, with every world saved, may another server open them.
	b.worldsStopped = time.Now()
	return unsaved
}

// close releases what open got as far as opening.
func (b *backend) close() (err error) {
	// Recordings are written while clients read their last events, so a hung disk hardly lengthens a shutdown.
	b.env.Recordings.Close(max(farewell-time.Since(b.worldsStopped), 100*time.Millisecond))
	if b.functions != nil {
		b.functions.Close()
	}
	if b.engine != nil {
		b.env.Capacity.Memory.Close()
		err = b.engine.Close()
	}
	if b.store != nil {
		err = errors.Join(err, b.store.Close())
	}
	return errors.Join(err, b.assets.Close(), b.env.Generators.Close())
}
