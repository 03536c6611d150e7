// Package store keeps persistent worlds, in a folder or in PostgreSQL: their settings, their edited
// chunks and their state. It knows no driver, and holds what it is given.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// ErrDamaged is wrapped by the error of a record that is there but is not what was
// written. Trying again does not help.
var ErrDamaged = errors.New("its stored record is damaged")

// ErrNoWorld is wrapped by the error of naming a world that is not there.
var ErrNoWorld = errors.New("it is not in the store")

var errTaken = errors.New("it is in the store already")

// Unreadable reports whether an error is about a value that is in the store but cannot be used,
// because it is damaged or has a newer format.
func Unreadable(err error) bool { return errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewer) }

// Config says where worlds are kept. Its zero value keeps none.
type Config struct {
	// DataDir is the folder of the worlds.
	DataDir string
	// Postgres is the URL of a database to keep them in instead, which other servers may share.
	// DataDir, if it exists, then holds only the temporary files of backups.
	Postgres string
	// Claims says which of those servers may change a world. Without it, the last to open one may.
	Claims Claims
}

// Open opens the store that a Config describes.
func Open(ctx context.Context, config Config) (opened Store, err error) {
	switch {
	case config.Postgres != "":
		opened, err = OpenPostgres(ctx, PostgresConfig{URL: config.Postgres, Claims: config.Claims, Scratch: config.DataDir})
	case config.DataDir != "":
		opened, err = OpenFolder(config.DataDir)
	default:
		opened = none{}
	}
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// Store is a set of worlds, by name. It and its worlds are safe for concurrent use.
//
// A call that only reads takes a context, and ends with it. One that changes a world takes none,
// since its caller needs to know the outcome.
type Store interface {
	Monitor
	// ID tells a store that servers share from any other but its copies. It is "" if unshared.
	ID() string
	// Worlds returns the header of every world. If some cannot be read, the error names each of
	// those worlds, and the map holds the others.
	Worlds(ctx context.Context) (map[string]Header, error)
	// Header returns a world's header without opening it. If the world is there and its header is
	// not usable, the error is [Unreadable].
	Header(ctx context.Context, name string) (Header, error)
	// LastOpenedBy lists the worlds that were last opened under a name that Claims gave.
	LastOpenedBy(ctx context.Context, server string) ([]string, error)
	// WithState lists the worlds of a shared store that have a state record whose key begins with a byte.
	WithState(ctx context.Context, first byte) ([]string, error)
	// Create saves a new world, and fails if the name is taken.
	Create(name string, header Header) error
	// Open returns a world and its header as of now. An earlier opening may stop working.
	Open(ctx context.Context, name string) (World, Header, error)
	// Erase removes a world and all its records, even if its header is damaged.
	Erase(name string) error
	// Backup writes the database file of a data folder that holds one world, as of one
	// moment during the call. However slow w is, it holds up no commit and no Close. Only the caller
	// can interrupt a Write.
	Backup(ctx context.Context, name string, w io.Writer) error
	// BeginShutdown says that the process is stopping. Calls go on working for ShutdownGrace from
	// the first such call, and then those in progress and all later ones fail with ErrCutOff. A
	// change that is cut off is saved whole or not at all. BeginShutdown never blocks.
	BeginShutdown()
	// Close begins the shutdown if need be, waits for the calls in progress, and releases the store.
	// It waits at most a second beyond ShutdownGrace.
	Close() error
}

// World is one stored world.
type World interface {
	// Read looks up some chunks, and returns a Found for each, in order.
	Read(ctx context.Context, positions []Pos) ([]Found, error)
	// ReadState returns all of the world's state, in no order, or fails if any of it is unreadable.
	ReadState(ctx context.Context) ([]StateRecord, error)
	// Commit saves all of a change or none, and returns once that would survive a crash.
	Commit(change Change) error
}

// Pos is the position of a chunk, in chunks.
type Pos struct{ X, Y, Z int32 }

func (p Pos) String() string { return fmt.Sprintf("(%d, %d, %d)", p.X, p.Y, p.Z) }

// Cubes are those of a chunk, in the encoding of package cube. They never change.
type Cubes struct {
	Palette []uint32
	// Indices is nil if the chunk has one cube value.
	Indices []byte
}

// Header is all of a world but its chunks and its state.
type Header struct {
	// Extended marks a world of format 2, which the first release refuses: it has state, or settings that
	// the first release would ignore.
	Extended bool
	// Settings are opaque to the store.
	Settings []byte
	// TerrainVersion names the terrain that the edited chunks were made to fit.
	TerrainVersion int
	// Revision numbers the last edit that was saved.
	Revision uint64
	// Colors are those of the materials that the world has added to its terrain's, in order.
	Colors []uint32
}

// Change is what one commit saves.
type Change struct {
	// Revision and Colors replace those of the header.
	Revision uint64
	Colors   []uint32
	Records  []Record
	// Settings, unless nil, replace those of the header. They or any State make the world Extended.
	Settings []byte
	// State has the records that change. Of several with one key, the last counts.
	State []StateRecord
}

func (c *Change) extends() bool { return c.Settings != nil || len(c.State) > 0 }

// applyTo makes a header that of the world after the change.
func (c *Change) applyTo(h *Header) {
	h.Revision, h.Colors, h.Extended = c.Revision, c.Colors, h.Extended || c.extends()
	if c.Settings != nil {
		h.Settings = c.Settings
	}
}

// Record is an edited chunk.
type Record struct {
	Pos   Pos
	Cubes *Cubes
	// Revision numbers the last edit that changed the chunk, and Borders the last that
	// changed its outer layer on each side: -x, +x, -y, +y, -z, +z.
	Revision uint64
	Borders  [6]uint64
}

// Found is the outcome of looking up one chunk. If that was never edited, it is zero.
type Found struct {
	Record *Record
	// Err names the chunk, and says why its record cannot be used.
	Err error
}
