package chunks

import (
	"cmp"
	"log/slog"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
	"github.com/frametide/frametide/kernel/chunks/internal/terrain"
)

// EngineConfig describes an Engine. Its zero value works, and saves nothing.
type EngineConfig struct {
	// DataDir is the folder of the persistent worlds.
	DataDir string
	// Postgres is the URL of a database to keep them in instead, which other engines may share.
	// DataDir, if it exists, then holds only the temporary files of backups.
	Postgres string
	// Claims says which of those engines may change a world. Without it, the last to open one may.
	Claims Claims
	Limits Limits
	// Logger hears when saving or a generator fails, and when it works again.
	Logger *slog.Logger
}

// Limits bound what owners can make the chunk worlds hold or do. A field left at 0 gets
// its default. Messages name a limit as it is named here.
type Limits struct {
	Radius       int // max-radius: 32 chunks, and at most MaxRadius
	FarRadius    int // max-far-radius: 10 cores, and at most MaxFarRadius
	RayLength    int // max-ray-length: 512 cubes, and at most MaxRayLength
	OwnerPlaces  int // max-owner-places: a million, in an owner's loads and views
	EditChunks   int // max-edit-chunks: 16,384
	EditPairs    int // max-edit-pairs: 131,072 pairs of a fill and a chunk that it reaches
	SceneBytes   int // max-scene-bytes: 128 MiB
	SceneCells   int // max-scene-cells: twice 256³, overlaps included
	UnsavedBytes int // max-unsaved-bytes: 512 MiB a world
	CacheBytes   int // max-cache-bytes: 1 GiB an engine
}

// The highest that the limits on radii and rays can be.
const (
	MaxRadius    = plan.MaxRadius
	MaxFarRadius = plan.MaxFarRadius
	MaxRayLength = 4096
)

// WithDefaults returns l with every field that is 0 filled in.
func (l Limits) WithDefaults() Limits {
	return Limits{
		Radius:       min(cmp.Or(l.Radius, 32), MaxRadius),
		FarRadius:    min(cmp.Or(l.FarRadius, 10), MaxFarRadius),
		RayLength:    min(cmp.Or(l.RayLength, 512), MaxRayLength),
		OwnerPlaces:  cmp.Or(l.OwnerPlaces, 1_000_000),
		EditChunks:   cmp.Or(l.EditChunks, 16_384),
		EditPairs:    cmp.Or(l.EditPairs, 131_072),
		SceneBytes:   cmp.Or(l.SceneBytes, 128<<20),
		SceneCells:   cmp.Or(l.SceneCells, 2*256*256*256),
		UnsavedBytes: cmp.Or(l.UnsavedBytes, 512<<20),
		CacheBytes:   cmp.Or(l.CacheBytes, 1<<30),
	}
}

// Config describes a chunk world. Its zero value is hills in a real-time world at 60 frames
// a second, with edits kept in memory.
type Config struct {
	Terrain Terrain
	Seed    uint64
	// Generator, if set, takes the place of Terrain. A saved world must be opened with the same one each time.
	Generator Generator
	// GeneratorName goes with it, for errors and the log. The worlds with one name share a bound on calls at once.
	GeneratorName string
	// Materials are added to the built-in ones, or replace those with the same IDs. A saved world
	// must be opened with the same ones each time, since the colours of its scenes have the other IDs.
	Materials []Material
	// Manual and FrameRate must be those of the kernel's world.
	Manual    bool
	FrameRate int
	// SavedAs names the world, made by Engine.CreateWorld, that edits are saved in.
	SavedAs string
	// Saved is an open world to save them in instead. Only this module can make one.
	Saved store.Handle
	// Journal, if set, is the kernel's, and is saved in the same commits as the edits. The kernel needs a
	// Config.Wake, and [Driver.SavedState] as its Config.From.
	Journal *kernel.Journal
	// MemoryIsFull, if set, is asked before an edit adds to what is unsaved, and refuses it by
	// saying yes.
	MemoryIsFull func() bool
}

// TerrainVersion names the terrain that this build generates. A saved world opens only on the
// version that it was created with, since its edited chunks must fit the generated ones.
func TerrainVersion() int { return terrain.Version }

// Terrain is what a chunk holds until it is edited.
type Terrain = terrain.Kind

// The kinds of terrain.
const (
	Hills = terrain.Hills
	Flat  = terrain.Flat
	Empty = terrain.Empty
)
