package terrain

// Heights, in cubes. The three lines wander with the climate.
const (
	waterLevel = -8
	beachLine  = waterLevel + 2
	treeLine   = 27
	snowLine   = 39
)

// Depths below the surface, in cubes. The cover is two deep because a prism on
// top shows half of the cube under it.
const (
	coverDepth = 2
	soilDepth  = 5
)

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
