// Package collide casts rays and moves boxes through cubes and prisms, for the chunk driver and the
// Go client.
//
// The other clients port it line for line, and clients/conformance/geometry.json holds them all to
// the same answers. So it uses only float64 operations that IEEE 754 rounds one way, in a fixed order.
// A product that may round is wrapped in float64(), which keeps Go from fusing it with a sum.
package collide

import (
	"fmt"
	"math"

	"github.com/frametide/frametide/internal/cube"
)

// Vec is a point or a direction, in cubes.
type Vec [3]float64

// Cell is the position of a cube, or of a chunk.
type Cell [3]int32

// The axes, as indices of a Vec or a Cell.
const (
	noAxis = iota - 1
	axisX
	axisY
	axisZ
)

// WorldEdge is how far the world reaches from the origin along each axis, in cubes.
const WorldEdge = 1 << 30

// A Source is a world, or the part of one that is at hand. It must not change during a call.
type Source interface {
	// Chunk returns nil for a chunk that the source lacks.
	Chunk(position Cell) Cubes
	// Passable reports whether rays and boxes go through a material. It must be true of air.
	Passable(material uint32) bool
}

// Cubes is the content of one chunk. Each coordinate runs from 0 to 15.
type Cubes interface {
	At(x, y, z int) uint32
}

// reader looks up cubes, and keeps the last chunk since the next cube is most often in it.
type reader struct {
	source   Source
	position Cell
	cubes    Cubes
}

func (r *reader) cube(at Cell) (value uint32, found bool) {
	const shift, within = 4, cube.Side - 1
	position := Cell{at[0] >> shift, at[1] >> shift, at[2] >> shift}
	if r.cubes == nil || position != r.position {
		r.position, r.cubes = position, r.source.Chunk(position)
		if r.cubes == nil {
			return 0, false
		}
	}
	return r.cubes.At(int(at[0]&within), int(at[1]&within), int(at[2]&within)), true
}

// A plane bounds the points p of a unit cube with dot(normal, p) < offset.
type plane struct {
	normal Vec
	offset float64
}

// cuts has the plane that bounds the first prism of each cut.
var cuts = [...]plane{
	cube.XLessY: {Vec{1, -1, 0}, 0},
	cube.XPlusY: {Vec{1, 1, 0}, 1},
	cube.YLessZ: {Vec{0, 1, -1}, 0},
	cube.YPlusZ: {Vec{0, 1, 1}, 1},
	cube.ZLessX: {Vec{-1, 0, 1}, 0},
	cube.ZPlusX: {Vec{1, 0, 1}, 1},
}

// flipped returns the plane that bounds the other side. Unlike -x, 0-x is never a negative zero.
func (p plane) flipped() plane {
	return plane{Vec{0 - p.normal[0], 0 - p.normal[1], 0 - p.normal[2]}, 0 - p.offset}
}

// side is negative if a point is within the plane of the cube at cell, and 0 if it is on that plane.
func (p plane) side(point Vec, cell Cell) float64 {
	local := Vec{point[0] - float64(cell[0]), point[1] - float64(cell[1]), point[2] - float64(cell[2])}
	return dot(p.normal, local) - p.offset
}

// dot takes a normal whose components are -1, 0 or 1, so that no product rounds.
func dot(normal, v Vec) float64 { return normal[0]*v[0] + normal[1]*v[1] + normal[2]*v[2] }

// unit scales the normal of a side or of a cut to length 1.
func unit(normal Vec) Vec {
	const sqrtHalf = math.Sqrt2 / 2 // 0.7071067811865476
	if dot(normal, normal) < 2 {
		return normal
	}
	return Vec{normal[0] * sqrtHalf, normal[1] * sqrtHalf, normal[2] * sqrtHalf}
}

func along(axis int, sign float64) (v Vec) {
	v[axis] = sign
	return v
}

// checkRange also refuses NaN.
func checkRange(name string, v Vec, low, high float64) error {
	for _, c := range v {
		if !(c >= low && c <= high) {
			return fmt.Errorf("%s is (%v, %v, %v); each coordinate must be from %.10g to %.10g", name, v[0], v[1], v[2], low, high)
		}
	}
	return nil
}
