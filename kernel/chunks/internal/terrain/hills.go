package terrain

import (
	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// Hills are all air from bandTop up, and all stone below bandBottom.
const (
	bandTop    = 64
	bandBottom = -64
)

// hills builds a chunk in three passes: the land, ore in its stone, and caves
// through both. Every feature is smooth, because speckle defeats the merging of
// faces and multiplies the size of a mesh.
type hills struct {
	seed  uint64
	land  land
	ore   ore
	caves caves
}

func newHills(seed uint64) hills {
	next := func() uint64 {
		seed += spreadX
		return mix(seed)
	}
	given := seed
	seed = mix(seed)
	return hills{seed: given, land: newLand(next), ore: ore{seed: next()}, caves: newCaves(next)}
}

func (h *hills) generate(p voxel.Pos) *voxel.Chunk {
	x, y, z := p.Origin()
	at := origin{int64(x), int64(y), int64(z)}

	column := h.lockColumn(at.x, at.z)
	defer column.Unlock()
	if at.y >= max(column.surface.highest, waterLevel) {
		return voxel.Uniform(cube.Air)
	}
	buried := at.y+cube.Side <= column.surface.lowest-soilDepth
	vein, hasVein := h.ore.veinIn(at)
	hasTunnel := column.tunnel.mayReach(at)
	if buried && !hasVein && !hasTunnel {
		return voxel.Uniform(stone)
	}

	var b block
	if buried {
		b.fillLayers(cube.Side, stone)
	} else {
		column.surface.raise(&b, at)
	}
	if hasVein {
		vein.deposit(&b)
	}
	if hasTunnel {
		column.tunnel.carve(&b, at)
	}
	return b.pack()
}

// whole rounds a fixed-point length down to cubes.
func whole(length int64) int64 { return length >> fractionBits }

// An origin is the lowest cube of a chunk.
type origin struct{ x, y, z int64 }
