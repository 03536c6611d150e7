package terrain

import "github.com/frametide/frametide/internal/cube"

// Heights, in cubes. The three lines wander with the climate.
const (
	waterLevel = -8
	beachLine  = waterLevel + 2
	treeLine   = 27
	snowLine   = 39
)

// soilDepth is how far below the surface the stone begins, in cubes. The first two are
// the cover, because a prism on top shows half of the cube under it.
const soilDepth = 5

// land is the shape of the ground and what it is made of.
type land struct {
	basins, knolls, bumps noise
	ranges, ridges, crags noise
	climate, patches      noise
}

func newLand(seed func() uint64) land {
	return land{
		basins:  newNoise(seed(), 380, 0),
		knolls:  newNoise(seed(), 96, 1),
		bumps:   newNoise(seed(), 36, 2),
		ranges:  newNoise(seed(), 330, 3),
		ridges:  newNoise(seed(), 120, 2),
		crags:   newNoise(seed(), 44, 0),
		climate: newNoise(seed(), 110, 3),
		patches: newNoise(seed(), 26, 1),
	}
}

// height returns the fixed-point height of the ground. The origin is always on
// low, dry land.
func (l *land) height(x, z int64) int64 {
	h := 24*l.basins.at(x, z) + 13*l.knolls.at(x, z) + 5*l.bumps.at(x, z)/2
	if mountain := smooth(2 * l.ranges.at(x, z)); mountain > 0 {
		// Folding a noise at zero makes sharp crests.
		ridge := one - abs(l.ridges.at(x, z))
		h += mul(mountain, 8*one+42*mul(ridge, ridge)+7*l.crags.at(x, z))
	}
	// Peaks are squeezed towards the top of the band, as cutting them off would
	// leave tables.
	const shoulder, room = 40 * one, (bandTop - 40) * one
	if over := h - shoulder; over > 0 {
		h = shoulder + over*room/(over+room)
	}
	return h
}

// warmth returns a fraction from about -1 to 1.
func (l *land) warmth(x, z int64) int64 {
	return (3*l.climate.at(x, z) + l.patches.at(x, z)) / 4
}

// A surface is the ground over one chunk's footprint.
type surface struct {
	lowest, highest int64
	spots           [cube.Side * cube.Side]spot // by z, then x
}

// A spot is the ground at one x and z: its height, its top cube, and the materials below that.
type spot struct {
	ground           int8
	top, cover, soil code
}

// survey finds the surface over the chunk whose lowest cube is at x, z.
func (l *land) survey(s *surface, x, z int64) {
	var heights, warmths grid
	height, warmth := sampleField(x, z, l.height), sampleField(x, z, l.warmth)
	height.interpolate(&heights)
	warmth.interpolate(&warmths)
	s.lowest, s.highest = whole(height.min), whole(height.max)

	for z := range cube.Side {
		for x := range cube.Side {
			ground, high := summit(
				whole(heights[z][x]), whole(heights[z][x+1]),
				whole(heights[z+1][x]), whole(heights[z+1][x+1]))
			cover, soil := layers(ground, warmths[z][x])
			top := cover
			if ground > waterLevel {
				top = slopeCode(high, cover)
			}
			s.spots[cube.Index(x, 0, z)] = spot{int8(ground), top, cover, soil}
		}
	}
}

// raise fills an empty block with ground and water.
func (s *surface) raise(b *block, at origin) {
	bedrock := max(s.lowest-soilDepth-at.y, 0)
	b.fillLayers(waterLevel-at.y, water)
	b.fillLayers(bedrock, stone)
	for i, spot := range &s.spots {
		byDepth := [soilDepth + 1]code{spot.top, spot.cover, spot.soil, spot.soil, spot.soil, stone}
		top := int64(spot.ground) - 1 - at.y
		for y := bedrock; y <= min(top, cube.Side-1); y++ {
			b[int(y)*len(s.spots)+i] = byDepth[min(top-y, soilDepth)]
		}
	}
}

// layers returns the materials of a column whose ground is at the given height.
func layers(ground, warmth int64) (cover, soil code) {
	switch {
	case ground <= beachLine+whole(3*warmth):
		return sand, sand
	case ground > snowLine+whole(12*warmth):
		return snow, stone
	case ground > treeLine+whole(16*warmth):
		return stone, stone
	case ground > whole(40*warmth)+8:
		return moss, dirt
	default:
		return grass, dirt
	}
}
