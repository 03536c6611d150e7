package terrain

import "github.com/frametide/frametide/internal/cube"

// A cornerSet is some of the four corners of a column.
type cornerSet uint8

const (
	x0z0 cornerSet = 1 << iota
	x1z0
	x0z1
	x1z1
)

// summit returns the height of a column from those of its corners, and the
// corners that reach it. It takes the second highest, since no prism has just
// one high corner.
func summit(h00, h10, h01, h11 int64) (height int64, high cornerSet) {
	height = max(min(h00, h10), min(h01, h11), min(max(h00, h10), max(h01, h11)))
	// A sign bit, since a branch here would be mispredicted half of the time.
	ifHigh := func(h int64, corner cornerSet) cornerSet { return corner & cornerSet((height-1-h)>>63) }
	return height, ifHigh(h00, x0z0) | ifHigh(h10, x1z0) | ifHigh(h01, x0z1) | ifHigh(h11, x1z1)
}

// slope returns the top cube of a column: a ramp up to two high corners, or a
// wedge under three.
func slope(high cornerSet, material uint32) uint32 {
	switch high {
	case x1z0 | x1z1:
		return cube.Make(cube.XLessY, cube.Air, material)
	case x0z0 | x0z1:
		return cube.Make(cube.XPlusY, material, cube.Air)
	case x0z1 | x1z1:
		return cube.Make(cube.YLessZ, material, cube.Air)
	case x0z0 | x1z0:
		return cube.Make(cube.YPlusZ, material, cube.Air)
	case x0z0 | x1z0 | x1z1:
		return cube.Make(cube.ZLessX, material, cube.Air)
	case x0z0 | x0z1 | x1z1:
		return cube.Make(cube.ZLessX, cube.Air, material)
	case x0z0 | x1z0 | x0z1:
		return cube.Make(cube.ZPlusX, material, cube.Air)
	case x1z0 | x0z1 | x1z1:
		return cube.Make(cube.ZPlusX, cube.Air, material)
	default:
		return material
	}
}
