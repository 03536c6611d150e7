package cache

import (
	"fmt"
	"iter"
	"maps"

	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// How many regions are evicted at a time. Those past their grace go a few in each frame. To make
// room they must go at least as fast as a frame can add them, and between frames in short steps.
const (
	expiredPerFrame = 64
	crowdedPerFrame = 16_384
	crowdedPerStep  = 1024
)

// EndFrame evicts what is past its grace, and what there is no room for.
func (c *Cache) EndFrame() {
	for range expiredPerFrame {
		r := c.recent.Front()
		if r == nil || c.frame-r.lastUsed < c.graceFrames {
			break
		}
		c.evict(r)
	}
	c.makeRoom(crowdedPerFrame)
}

// SetFrame tells the cache the world's frame, by which it ages.
func (c *Cache) SetFrame(frame uint64) { c.frame = frame }

// NextEviction returns the first frame in which something is past its grace, and whether there is anything to evict.
func (c *Cache) NextEviction() (frame uint64, cached bool) {
	r := c.recent.Front()
	if r == nil {
		return 0, false
	}
	return r.lastUsed + c.graceFrames, true
}

// MakeRoom evicts some of what there is no room for. If that is not all, it wakes the loop again.
func (c *Cache) MakeRoom() { c.makeRoom(crowdedPerStep) }

func (c *Cache) makeRoom(mostRegions int) {
	target := min(c.tenant.report(c.usage.EvictableBytes, c.used), c.maxBytes)
	c.used = false
	if c.usage.EvictableBytes > target {
		for ; mostRegions > 0 && c.usage.EvictableBytes > target && c.recent.Len() > 0; mostRegions-- {
			c.evict(c.recent.Front())
		}
		c.tenant.report(c.usage.EvictableBytes, false)
	}
	if mostRegions == 0 {
		c.tracker.Wake()
	}
	// A map keeps the memory of its peak.
	if count := len(c.regions); count < c.mostRegions/8 && count <= crowdedPerFrame {
		c.regions, c.mostRegions = maps.Collect(maps.All(c.regions)), count
	}
}

// evict drops all of a region that is not pinned or being meshed.
func (c *Cache) evict(r *region) {
	c.recent.Remove(&r.inRecent)
	c.usage.EvictableBytes -= regionBytes
	for _, cell := range r.cells {
		if cell != nil && cell.pins == 0 {
			c.remove(cell)
		}
	}
	for i, m := range r.meshes {
		if m != nil && m.work == nil {
			c.forgetMesh(&r.meshes[i])
		}
	}
	if r.empty() {
		delete(c.regions, r.core)
		c.last = nil
	}
}

// Core says which chunks of a core are in memory, and which are on their way there.
type Core struct {
	Pos voxel.Pos
	// Each has a bit for each plan.SlotIn.
	Resident, Loading uint32
}

// Cores yields the cached cores in no order. The cache may change between two of them.
func (c *Cache) Cores() iter.Seq[Core] {
	return func(yield func(Core) bool) {
		for core, r := range c.regions {
			if !yield(Core{core, r.resident, r.present &^ r.resident}) {
				return
			}
		}
	}
}

// Audit recounts the cache's usage, for tests. It returns how many chunks are unsaved.
func (c *Cache) Audit() (unsaved int, err error) {
	counted := Usage{PinnedChunks: c.usage.PinnedChunks} // A pinned cell may have left the cache.
	for core, r := range c.regions {
		evictable := r.empty()
		for _, cell := range r.cells {
			switch {
			case cell == nil:
				continue
			case cell.region != r || cell.pins < 0 || cell.pins == 0 && (cell.unsaved || !cell.resident):
				return 0, fmt.Errorf("chunk %v has %d pins, and is resident: %t, unsaved: %t", cell.pos, cell.pins, cell.resident, cell.unsaved)
			case cell.unsaved:
				counted.UnsavedBytes += cell.sizeBytes()
				unsaved++
			case cell.pins == 0:
				counted.EvictableBytes += cell.sizeBytes()
				evictable = true
			}
			if cell.resident {
				counted.ResidentChunks++
			}
		}
		for _, m := range r.meshes {
			if m != nil {
				counted.EvictableBytes += m.countedBytes
				evictable = evictable || m.work == nil
			}
		}
		if r.inRecent.Listed() {
			counted.EvictableBytes += regionBytes
		} else if evictable {
			return 0, fmt.Errorf("core %v will never be evicted", core)
		}
	}
	if counted != c.usage {
		return 0, fmt.Errorf("the cache's usage is %+v, and a recount gives %+v", c.usage, counted)
	}
	return unsaved, nil
}
