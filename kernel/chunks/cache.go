package chunks

import (
	"container/list"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
)

const (
	graceSeconds = 30
	// Regions past their grace go a few in each frame. Over the cap they must go at least as
	// fast as a frame can add them.
	expiredPerFrame = 64
	crowdedPerFrame = stepsPerFrame

	// What the structures take, beside the cubes and faces that they hold.
	regionBytes   = 640
	cellBytes     = 96
	recordBytes   = 96
	meshSlotBytes = 128
)

// cache holds a world's chunks and meshes, for all its owners.
type cache struct {
	regions map[Pos]*region // by core
	// recent lists the regions that have something to evict, least recently used first.
	recent list.List
	frame  uint64

	sizeBytes    int // of all but unsaved cells, which cannot be evicted and have their own limit
	countedBytes int // what the engine was last told
	unsavedBytes int
	resident     int
	pinned       int
}

const chunksPerCore = plan.CoreSide * plan.CoreSide * plan.CoreSide

// region is what is cached of one core. Keeping books by the core makes a merged mesh cost
// 7 look-ups instead of 81.
type region struct {
	core  Pos
	cells [chunksPerCore]*cell
	// meshes has the merged one last.
	meshes   [chunksPerCore + 1]*meshing
	listed   *list.Element
	lastUsed uint64
	// A bit for each of cells, so that a map of the cache need not visit them.
	present, resident uint32
}

func (r *region) slot(chunk Pos) int32 {
	const side = plan.CoreSide
	return chunk.X - side*r.core.X + side*(chunk.Z-side*r.core.Z) + side*side*(chunk.Y-side*r.core.Y)
}

func (r *region) bit(chunk Pos) uint32 { return 1 << uint32(r.slot(chunk)) }

func (r *region) meshSlot(place plan.Place) **meshing {
	if place.Merged {
		return &r.meshes[chunksPerCore]
	}
	return &r.meshes[r.slot(place.Pos)]
}

// regionOf returns the region that holds a chunk, and counts that as a use.
func (c *cache) regionOf(chunk Pos) *region {
	core := plan.CoreOf(chunk)
	r := c.regions[core]
	if r == nil {
		r = &region{core: core}
		c.regions[core] = r
	}
	c.touch(r)
	return r
}

func (c *cache) touch(r *region) {
	if r.listed == nil {
		r.listed = c.recent.PushBack(r)
		c.sizeBytes += regionBytes
	} else if r.lastUsed != c.frame {
		c.recent.MoveToBack(r.listed)
	}
	r.lastUsed = c.frame
}

// cellIn returns the current version of a chunk. The caller must pin one that is not resident.
func (r *region) cellIn(chunk Pos) *cell {
	slot := &r.cells[r.slot(chunk)]
	if *slot == nil {
		*slot = &cell{pos: chunk, region: r}
		r.present |= r.bit(chunk)
	}
	return *slot
}

func (c *cache) cellAt(chunk Pos) *cell { return c.regionOf(chunk).cellIn(chunk) }

func (c *cache) pin(e *cell) {
	if e.pins++; e.pins == 1 {
		c.pinned++
	}
}

func (c *cache) unpin(e *cell) {
	if e.pins--; e.pins > 0 {
		return
	}
	c.pinned--
	if e.region == nil {
		return
	}
	// Eviction may have passed it over while it was pinned.
	if e.region.listed == nil {
		c.touch(e.region)
	}
	if !e.resident {
		c.remove(e)
	}
}

// admit counts a cell that a worker has loaded. One that failed is not kept, so that the
// next task to need it tries again.
func (c *cache) admit(e *cell) {
	switch {
	case e.resident || e.region == nil:
	case e.err != nil:
		c.touch(e.region)
		c.remove(e)
	default:
		e.resident = true
		e.region.resident |= e.region.bit(e.pos)
		c.resident++
		c.sizeBytes += e.sizeBytes()
	}
}

func (e *cell) sizeBytes() int {
	if e.record != nil {
		return editedBytes(e.cubes.SizeBytes())
	}
	return cellBytes + e.cubes.SizeBytes()
}

func editedBytes(cubesBytes int) int { return cellBytes + recordBytes + cubesBytes }

func (c *cache) remove(e *cell) {
	c.markSaved(e)
	if e.resident {
		c.resident--
		c.sizeBytes -= e.sizeBytes()
	}
	r := e.region
	r.present &^= r.bit(e.pos)
	r.resident &^= r.bit(e.pos)
	r.cells[r.slot(e.pos)], e.region = nil, nil
}

// replace makes an edited chunk the current one. It stays until markSaved.
func (c *cache) replace(record *store.Record) *cell {
	pos := Pos(record.Pos)
	r := c.regionOf(pos)
	if old := r.cells[r.slot(pos)]; old != nil {
		c.remove(old)
	}
	e := r.cellIn(pos)
	e.loading.Store(loadedAlready)
	e.setRecord(record)
	e.resident, e.unsaved = true, true
	r.resident |= r.bit(e.pos)
	c.resident++
	c.unsavedBytes += e.sizeBytes()
	c.pin(e)
	return e
}

func (c *cache) markSaved(e *cell) {
	if e.unsaved {
		e.unsaved = false
		c.unsavedBytes -= e.sizeBytes()
		c.sizeBytes += e.sizeBytes()
		c.unpin(e)
	}
}

// forgetMesh takes a mesh, finished or not, out of its slot. Those who hold it keep it.
func (c *cache) forgetMesh(slot **meshing) {
	if m := *slot; m != nil {
		c.sizeBytes -= m.countedBytes
		*slot = nil
	}
}

func (c *cache) invalidate(place plan.Place) {
	if r := c.regions[plan.CoreOf(place.Pos)]; r != nil && *r.meshSlot(place) != nil {
		c.forgetMesh(r.meshSlot(place))
		c.touch(r)
	}
}

// strip evicts all that it may of a region.
func (c *cache) strip(r *region) {
	c.recent.Remove(r.listed)
	r.listed = nil
	c.sizeBytes -= regionBytes
	for _, e := range r.cells {
		if e != nil && e.pins == 0 {
			c.remove(e)
		}
	}
	for i, m := range r.meshes {
		if m != nil && m.work.done {
			c.forgetMesh(&r.meshes[i])
		}
	}
	if r.cells == [len(r.cells)]*cell{} && r.meshes == [len(r.meshes)]*meshing{} {
		delete(c.regions, r.core)
	}
}

// evict drops what is past its grace, and what the memory cap has no room for.
func (d *Driver) evict() {
	c, limit := &d.cache, int(d.engine.cacheRoom.Load())
	room := limit - (int(d.engine.cacheBytes.Load()) - c.countedBytes)
	if d.config.Manual {
		// It evicts only while it is stepped, so it must not be left holding all the room.
		room = min(room, limit/4)
	}
	grace := uint64(graceSeconds * d.config.FrameRate)
	for evicted := 0; c.recent.Len() > 0; evicted++ {
		r := c.recent.Front().Value.(*region)
		expired := c.frame-r.lastUsed >= grace && evicted < expiredPerFrame
		if crowded := c.sizeBytes > room && evicted < crowdedPerFrame; !expired && !crowded {
			break
		}
		c.strip(r)
	}
	if c.sizeBytes != c.countedBytes {
		d.engine.cacheBytes.Add(int64(c.sizeBytes - c.countedBytes))
		c.countedBytes = c.sizeBytes
	}
	c.frame++
}
