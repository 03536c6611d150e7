package terrain

import "github.com/frametide/frametide/internal/cube"

const (
	tunnelRadius = 5 // in cubes, roughly: half of the width
	tunnelHeight = 7 // in cubes, at the crown
	// tunnelSpacing is the size of the noise that tunnels follow.
	tunnelSpacing = 170
)

// caves are arched tunnels that wind along the lines where a noise is zero, and
// open where their floor climbs to the surface. That takes only noise over x
// and z, a small part of the cost of noise in three dimensions.
type caves struct{ course, bends, depth noise }

func newCaves(seed func() uint64) caves {
	return caves{
		course: newNoise(seed(), tunnelSpacing, 1),
		bends:  newNoise(seed(), 40, 3),
		depth:  newNoise(seed(), 260, 2),
	}
}

// offset says how far a column is from the middle of a tunnel, whose walls are
// at -1 and 1.
func (c *caves) offset(x, z int64) int64 {
	return (c.course.at(x, z) + c.bends.at(x, z)/10) * (tunnelSpacing * 2 / 3 / tunnelRadius)
}

// floor returns the fixed-point height of a tunnel's floor. Tunnels stay above
// the band's lowest layer of cubes.
func (c *caves) floor(x, z int64) int64 {
	return max(-22*one+52*c.depth.at(x, z), (bandBottom+1)*one)
}

// A tunnel is the part of the caves over one chunk's footprint.
type tunnel struct{ offset, floor field }

// mayReach reports false if the tunnel cannot reach a chunk.
func (t *tunnel) mayReach(at origin) bool {
	return t.offset.min < one && t.offset.max > -one && whole(t.floor.min) < at.y+cube.Side && whole(t.floor.max)+tunnelHeight > at.y
}

// carve turns the tunnel's cubes to air. It leaves water, so lakes have no holes.
func (t *tunnel) carve(b *block, at origin) {
	var offsets, floors grid
	t.offset.interpolate(&offsets)
	t.floor.interpolate(&floors)

	for z := range cube.Side {
		for x := range cube.Side {
			offset := offsets[z][x]
			if abs(offset) >= one {
				continue
			}
			// The walls rise straight for half of the height, and the arch from there.
			floor := whole(floors[z][x]) - at.y
			roof := floor + whole(tunnelHeight*(one-mul(offset, offset)/2))
			for y := max(floor, 0); y < min(roof, cube.Side); y++ {
				if c := &b[cube.Index(x, int(y), z)]; *c != water {
					*c = cube.Air
				}
			}
		}
	}
}
