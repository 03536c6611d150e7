package chunks

import (
	"context"
	"errors"
	"io"

	"github.com/frametide/frametide/internal/store"
	released "github.com/frametide/frametide/kernel/chunks/internal/store"
)

// This file is how a program outside this module reaches the store: through an Engine that opens
// one for it. The server opens its own, and gives each driver a world in Config.Saved.

// The errors of persistent worlds that a caller may want to tell apart.
var (
	// ErrNoStore is the error of asking an Engine without a data folder for a saved world.
	ErrNoStore = store.ErrNoStore
	// ErrTooManyBackups means that it is worth trying again once another has ended.
	ErrTooManyBackups = store.ErrBusy
	// ErrDamaged means that what is stored is not what was written.
	ErrDamaged = store.ErrDamaged
)

// Claims decides which of the engines that share a database may change a world. It is asked when
// a world is created, opened or erased. Opening a world fences off whoever opened it before.
type Claims = released.Claims

func openStore(config EngineConfig) (store.Store, error) {
	return store.Open(context.Background(), store.Config{DataDir: config.DataDir, Postgres: config.Postgres, Claims: config.Claims})
}

// openSaved returns the stored world that a Config gives or names, or nil if it has none.
func (e *Engine) openSaved(config Config) (_ *store.Opened, err error) {
	if store.Unwrap(config.Saved) == nil && config.SavedAs != "" {
		config.Saved, err = store.OpenHandle(context.Background(), e.store, config.SavedAs)
	}
	return store.Unwrap(config.Saved), err
}

// SavedWorlds returns the settings that each persistent world was created with.
func (e *Engine) SavedWorlds() (map[string][]byte, error) {
	settings := map[string][]byte{}
	headers, err := e.store.Worlds(context.Background())
	for name, header := range headers {
		settings[name] = header.Settings
	}
	return settings, err
}

// CreateWorld saves a new persistent world. The settings are the caller's own, and should
// let it open the world with the same Config again.
func (e *Engine) CreateWorld(name string, settings []byte) error {
	return e.store.Create(name, store.Header{Settings: settings, TerrainVersion: TerrainVersion()})
}

// EraseWorld removes a persistent world, whose driver must be closed.
func (e *Engine) EraseWorld(name string) error { return e.store.Erase(name) }

// Backup writes the database file of a data folder that holds one persistent world, with
// every edit that had succeeded before the call. However slow w is, it holds up no edit.
func (e *Engine) Backup(ctx context.Context, name string, w io.Writer) error {
	return e.store.Backup(ctx, name, w)
}

// WorldLocation is a persistent world in a data folder that no engine has open, or in a database.
type WorldLocation = released.Location

// CopyWorld makes a new world that is as another was at one moment, and counts its edited chunks.
// If it fails, it has made none.
func CopyWorld(ctx context.Context, from, to WorldLocation) (chunks int, err error) {
	return store.Copy(ctx, store.Location(from), store.Location(to))
}

// Database is what an engine can learn of the worlds that it shares, without opening them.
type Database struct{ store store.Store }

// Database returns nil unless the engine saves to one.
func (e *Engine) Database() *Database {
	if e.store.ID() == "" {
		return nil
	}
	return &Database{e.store}
}

// ID tells the database from any other but its copies.
func (d *Database) ID() string { return d.store.ID() }

// Settings returns those that a world was created with. If the world is there but its settings
// cannot be read, it returns true and an error.
func (d *Database) Settings(world string) (settings []byte, found bool, err error) {
	header, err := d.store.Header(context.Background(), world)
	if errors.Is(err, store.ErrNoWorld) {
		return nil, false, nil
	}
	return header.Settings, err == nil || store.Unreadable(err), err
}

// LastOpenedBy lists the worlds that were last opened under a name that Claims gave.
func (d *Database) LastOpenedBy(server string) ([]string, error) {
	return d.store.LastOpenedBy(context.Background(), server)
}
