package cache

import (
	"sync"
	"sync/atomic"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
	"github.com/frametide/frametide/kernel/chunks/internal/work"
)

// Cell is one version of one chunk. An edit replaces the cell, so whoever holds some cells
// has a snapshot, even of chunks that are not loaded yet: an edit must load a cell before it
// can replace it.
//
// Its content may be read once work that had it among its inputs has loaded them.
type Cell struct {
	// claim is set by the first worker to look for the cell in the store, and then by the first to
	// fetch it from a generator.
	claim    atomic.Pointer[claim]
	generate sync.Once
	// loaded says that cubes, record and err are final.
	loaded atomic.Bool
	cubes  *voxel.Chunk
	record *store.Record // nil if the chunk was never edited
	err    error
	pos    voxel.Pos

	// The rest is the loop's own.
	pins     int32
	region   *region    // nil once the cell is out of the cache
	load     *work.Work // in flight, for those that need only its cubes
	resident bool       // it is loaded, and has no error
	unsaved  bool
}

// claim is one worker's promise to read or fetch some cells.
type claim struct {
	// done is closed once the worker has written to the cells. It is nil in a claim that is over.
	done     chan struct{}
	fetching bool
}

// Pos says which chunk the cell is of.
func (c *Cell) Pos() voxel.Pos { return c.pos }

// Content returns the cubes, or why they could not be read.
func (c *Cell) Content() (*voxel.Chunk, error) { return c.cubes, c.err }

// Record is what the store is to have of the cell, or nil if the chunk was never edited.
func (c *Cell) Record() *store.Record { return c.record }

// Unsaved reports, on the loop, whether the cell is its chunk's latest version and is not on disk.
func (c *Cell) Unsaved() bool { return c.unsaved }

// Revision numbers the last edit that changed the chunk, or is 0.
func (c *Cell) Revision() uint64 {
	if c.record == nil {
		return 0
	}
	return c.record.Revision
}

func (c *Cell) borders() [6]uint64 {
	if c.record == nil {
		return [6]uint64{}
	}
	return c.record.Borders
}

func (c *Cell) setRecord(record *store.Record) {
	c.record, c.cubes = record, (*voxel.Chunk)(record.Cubes)
	if c.cubes.IsUniform() { // The shared chunk costs no memory.
		c.cubes = voxel.Uniform(c.cubes.Palette[0])
		record.Cubes = (*store.Cubes)(c.cubes)
	}
}

// What the structures take on the heap, beside the cubes and faces that they hold.
const (
	regionBytes = 544
	cellBytes   = 96
	recordBytes = 80
	meshBytes   = 64
)

func (c *Cell) sizeBytes() int {
	switch {
	case c.record != nil:
		return EditedBytes(c.cubes)
	case c.cubes != nil:
		return cellBytes + c.cubes.SizeBytes()
	}
	return cellBytes
}

// EditedBytes is the memory that an edited chunk takes in a cache.
func EditedBytes(cubes *voxel.Chunk) int { return cellBytes + recordBytes + cubes.SizeBytes() }
