// Package cache holds one world's chunks and meshes, for all its owners, and launches the work
// that loads them. A [Room] holds the caches of all worlds to one size.
//
// Only the world's loop may call a Cache.
package cache

import (
	"github.com/frametide/frametide/internal/list"
	"github.com/frametide/frametide/internal/material"
	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
	"github.com/frametide/frametide/kernel/chunks/internal/work"
)

// Config describes a Cache.
type Config struct {
	Source  Source
	Tracker *work.Tracker
	Room    *Room
	// GraceFrames is how long an unused core stays.
	GraceFrames uint64
	// MaxBytes bounds this cache, whatever room there is.
	MaxBytes int
	// Transparent are the materials that meshes show the faces behind, or nil.
	Transparent *material.Set
}

// Cache is the chunks and meshes of one world.
type Cache struct {
	source      Source
	tracker     *work.Tracker
	tenant      *tenant
	graceFrames uint64
	maxBytes    int
	transparent *material.Set

	regions     map[voxel.Pos]*region // by core
	mostRegions int
	// last is the region of the last look-up, or nil. The next is often in it too.
	last *region
	// recent lists the regions that have something to evict, least recently used first.
	recent list.List[region]
	frame  uint64
	// used says that something was looked up since the Room was last told.
	used  bool
	usage Usage
}

// Usage counts what a Cache holds.
type Usage struct {
	// EvictableBytes leaves out the chunks that are pinned, as all unsaved ones are.
	EvictableBytes, UnsavedBytes int
	ResidentChunks, PinnedChunks int
}

// New makes an empty cache.
func New(config Config) *Cache {
	return &Cache{
		source: config.Source, tracker: config.Tracker, graceFrames: config.GraceFrames, maxBytes: config.MaxBytes,
		tenant: config.Room.newTenant(config.Tracker.Wake), regions: map[voxel.Pos]*region{}, transparent: config.Transparent,
	}
}

// Close gives back the cache's share of its Room.
func (c *Cache) Close() { c.tenant.leave() }

// Usage returns the cache's counts.
func (c *Cache) Usage() Usage { return c.usage }

const chunksPerCore = plan.CoreSide * plan.CoreSide * plan.CoreSide

// region is what is cached of one core. Indexing by the core makes a merged mesh cost
// 7 look-ups instead of 81.
type region struct {
	core voxel.Pos
	// A bit for each of cells, so that a map of the cache need not visit them.
	present, resident uint32
	cells             [chunksPerCore]*Cell
	// meshes has the merged one last.
	meshes   [chunksPerCore + 1]*Mesh
	inRecent list.Node[region]
	lastUsed uint64
}

func (r *region) cellSlot(chunk voxel.Pos) **Cell { return &r.cells[plan.SlotIn(r.core, chunk)] }

func (r *region) bit(chunk voxel.Pos) uint32 { return 1 << plan.SlotIn(r.core, chunk) }

func (r *region) meshSlot(place plan.Place) **Mesh {
	if place.Merged {
		return &r.meshes[chunksPerCore]
	}
	return &r.meshes[plan.SlotIn(r.core, place.Pos)]
}

func (r *region) empty() bool { return r.present == 0 && r.meshes == [len(r.meshes)]*Mesh{} }

// find returns the region of a core, or nil.
func (c *Cache) find(core voxel.Pos) *region {
	if c.last == nil || c.last.core != core {
		c.last = c.regions[core]
	}
	return c.last
}

// regionOf returns the region that holds a chunk, and counts that as a use.
func (c *Cache) regionOf(chunk voxel.Pos) *region {
	core := plan.CoreOf(chunk)
	r := c.find(core)
	if r == nil {
		r = &region{core: core}
		c.regions[core] = r
		c.mostRegions = max(c.mostRegions, len(c.regions))
	}
	c.touch(r)
	return r
}

func (c *Cache) touch(r *region) {
	switch {
	case !r.inRecent.Listed():
		c.usage.EvictableBytes += regionBytes
	case r.lastUsed == c.frame:
		return
	}
	c.recent.Remove(&r.inRecent)
	c.recent.PushBack(&r.inRecent, r)
	r.lastUsed, c.used = c.frame, true
}

func (r *region) cellIn(chunk voxel.Pos) *Cell {
	slot := r.cellSlot(chunk)
	if *slot == nil {
		*slot = &Cell{pos: chunk, region: r}
		r.present |= r.bit(chunk)
	}
	return *slot
}

// Cell returns the current version of a chunk. The caller must pin it at once.
func (c *Cache) Cell(chunk voxel.Pos) *Cell { return c.regionOf(chunk).cellIn(chunk) }

// Pin keeps a cell from being evicted, until Unpin.
func (c *Cache) Pin(cell *Cell) {
	cell.pins++
	if cell.pins > 1 {
		return
	}
	c.usage.PinnedChunks++
	if cell.resident && cell.region != nil {
		c.usage.EvictableBytes -= cell.sizeBytes()
	}
}

// Unpin undoes one Pin.
func (c *Cache) Unpin(cell *Cell) {
	cell.pins--
	if cell.pins > 0 {
		return
	}
	c.usage.PinnedChunks--
	if cell.region == nil {
		return
	}
	// Eviction may have passed its region over while it was pinned.
	if !cell.region.inRecent.Listed() {
		c.touch(cell.region)
	}
	if cell.resident {
		c.usage.EvictableBytes += cell.sizeBytes()
	} else {
		c.remove(cell)
	}
}

// admit counts a pinned cell, if a worker has loaded it. One that failed is not kept, so that the
// next task to need it tries again.
func (c *Cache) admit(cell *Cell) {
	switch {
	case cell.resident || cell.region == nil || !cell.loaded.Load():
	case cell.err != nil:
		c.touch(cell.region)
		c.remove(cell)
	default:
		cell.resident = true
		cell.region.resident |= cell.region.bit(cell.pos)
		c.usage.ResidentChunks++
	}
}

func (c *Cache) remove(cell *Cell) {
	c.MarkSaved(cell)
	if cell.resident {
		c.usage.ResidentChunks--
		if cell.pins == 0 {
			c.usage.EvictableBytes -= cell.sizeBytes()
		}
	}
	r := cell.region
	r.present &^= r.bit(cell.pos)
	r.resident &^= r.bit(cell.pos)
	*r.cellSlot(cell.pos), cell.region = nil, nil
}

// UnsavedGrowth is what replacing a resident chunk would add to Usage.UnsavedBytes.
func (c *Cache) UnsavedGrowth(chunk voxel.Pos, cubes *voxel.Chunk) int {
	if old := c.Cell(chunk); old.unsaved {
		return EditedBytes(cubes) - old.sizeBytes()
	}
	return EditedBytes(cubes)
}

// Replace gives a resident chunk the cubes that an edit made, which changed its outer layer on
// some sides. The new cell stays until MarkSaved.
func (c *Cache) Replace(chunk voxel.Pos, cubes *voxel.Chunk, revision uint64, sides [6]bool) *Cell {
	r := c.regionOf(chunk)
	old := r.cellIn(chunk)
	record := &store.Record{Pos: store.Pos(chunk), Cubes: (*store.Cubes)(cubes), Revision: revision, Borders: old.borders()}
	for side, changed := range sides {
		if changed {
			record.Borders[side] = revision
		}
	}
	c.remove(old)
	return c.Insert(record)
}

// Insert adds an edited chunk that the cache does not have. It stays until MarkSaved.
func (c *Cache) Insert(record *store.Record) *Cell {
	cell := c.Cell(voxel.Pos(record.Pos))
	cell.cubes, cell.record, cell.unsaved = (*voxel.Chunk)(record.Cubes), record, true
	cell.loaded.Store(true)
	c.Pin(cell)
	c.admit(cell)
	c.usage.UnsavedBytes += cell.sizeBytes()
	return cell
}

// Records returns the edited chunks that are in memory, which include all that are not on disk.
func (c *Cache) Records() []*store.Record {
	records := make([]*store.Record, 0, c.usage.PinnedChunks)
	for _, r := range c.regions {
		for _, cell := range &r.cells {
			if cell != nil && cell.resident && cell.record != nil {
				records = append(records, cell.record)
			}
		}
	}
	return records
}

// MarkSaved lets a cell that Replace made be evicted.
func (c *Cache) MarkSaved(cell *Cell) {
	if cell.unsaved {
		cell.unsaved = false
		c.usage.UnsavedBytes -= cell.sizeBytes()
		c.Unpin(cell)
	}
}

// Invalidate forgets the mesh of a place that an edit has changed.
func (c *Cache) Invalidate(place plan.Place) {
	if r := c.find(plan.CoreOf(place.Pos)); r != nil && *r.meshSlot(place) != nil {
		c.forgetMesh(r.meshSlot(place))
		c.touch(r)
	}
}

// forgetMesh takes a mesh, finished or not, out of its slot. Those who hold it keep it.
func (c *Cache) forgetMesh(slot **Mesh) {
	c.usage.EvictableBytes -= (*slot).countedBytes
	*slot = nil
}
