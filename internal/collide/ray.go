package collide

import (
	"cmp"
	"fmt"
	"math"

	"github.com/frametide/frametide/internal/cube"
)

// MaxRayLength bounds the work of one ray. It is in cubes.
const MaxRayLength = 1 << 16

// An Outcome is how a ray ended.
type Outcome uint8

// The outcomes.
const (
	Clear   Outcome = iota // it reached its end
	Hit                    // it met a solid prism
	Missing                // it reached a chunk that the source lacks
)

// RayEnd is where a ray ended. If the ray was Clear, the rest is zero.
type RayEnd struct {
	Outcome Outcome
	// Cube is the one that was hit, or the first that is missing. Point is in it or on it.
	Cube  Cell
	Point Vec
	// Material and Normal are those of a Hit. Normal has length 1, or 0 if the ray began inside the solid.
	Material uint32
	Normal   Vec
}

// Length returns the distance between two points.
func Length(from, to Vec) float64 {
	x, y, z := to[0]-from[0], to[1]-from[1], to[2]-from[2]
	return math.Sqrt(float64(x*x) + float64(y*y) + float64(z*z))
}

// Cast returns the first solid prism on the way between two points. It fails only for a point outside
// the world, or a ray over MaxRayLength. These rules settle ties:
//
//   - A ray that ends on a face does not hit it, nor does one that starts on a face and leaves it.
//   - Through an edge or a corner a ray crosses x first, then y, then z, as if it were a hair ahead
//     in x and less so in y. So it cannot slip between two prisms that share only an edge.
//   - A ray that keeps to a whole coordinate is in the cubes on the higher side. One that keeps to one
//     point of a cut's diagonal is in the second prism.
func Cast(source Source, from, to Vec) (RayEnd, error) {
	err := cmp.Or(checkRange("from", from, -WorldEdge, WorldEdge), checkRange("to", to, -WorldEdge, WorldEdge))
	if err != nil {
		return RayEnd{}, err
	}
	if length := Length(from, to); length > MaxRayLength {
		return RayEnd{}, fmt.Errorf("the ray is %v cubes long; the limit is %d", length, MaxRayLength)
	}
	r := ray{source: source, from: from, delta: Vec{to[0] - from[0], to[1] - from[1], to[2] - from[2]}}
	return r.walk(), nil
}

// A ray is at from + time*delta, for a time from 0 to 1.
type ray struct {
	source      Source
	from, delta Vec
	cell        Cell
	// inOpen is whether the last prism was passable.
	inOpen bool
	// normal is that of the last face through which the ray left the open.
	normal Vec
}

// A crossing is when a ray enters or leaves a cube, and along which axis: noAxis at its own two ends.
type crossing struct {
	time float64
	axis int
}

func (r *ray) walk() RayEnd {
	var leaves Vec
	for axis := range 3 {
		// A ray that starts on a side starts behind it, and crosses it at time 0.
		start := math.Floor(r.from[axis])
		if r.delta[axis] > 0 {
			start = math.Ceil(r.from[axis]) - 1
		}
		r.cell[axis] = int32(min(max(start, -WorldEdge), WorldEdge-1))
		leaves[axis] = r.timeToLeave(axis)
	}
	cubes, in := reader{source: r.source}, crossing{0, noAxis}
	for {
		out := crossing{1, noAxis}
		for axis := range 3 {
			if leaves[axis] < out.time {
				out = crossing{leaves[axis], axis}
			}
		}
		switch value, found := cubes.cube(r.cell); {
		case !found:
			return RayEnd{Outcome: Missing, Cube: r.cell, Point: r.pointAt(in)}
		case value == cube.Air:
			r.inOpen = true
		default:
			material, at := r.crossCube(value, in, out)
			if material != cube.Air {
				return RayEnd{Outcome: Hit, Cube: r.cell, Point: r.pointAt(at), Material: material, Normal: unit(r.normal)}
			}
		}
		if out.axis == noAxis {
			return RayEnd{}
		}
		r.cell[out.axis] += int32(sign(r.delta[out.axis]))
		leaves[out.axis] = r.timeToLeave(out.axis)
		in = out
	}
}

func sign(x float64) float64 {
	if x < 0 {
		return -1
	}
	return 1
}

// timeToLeave is worked out afresh for each cube, so that no error adds up along the ray.
func (r *ray) timeToLeave(axis int) float64 {
	switch delta := r.delta[axis]; {
	case delta > 0:
		return (float64(r.cell[axis]+1) - r.from[axis]) / delta
	case delta < 0:
		return (float64(r.cell[axis]) - r.from[axis]) / delta
	}
	return 1
}

// crossCube returns the material that the ray hits in its present cube and when, or air.
func (r *ray) crossCube(value uint32, in, out crossing) (material uint32, at crossing) {
	var side Vec
	if in.axis != noAxis {
		side = along(in.axis, -sign(r.delta[in.axis]))
	}
	cut, before, after := cube.Split(value)
	if cut == cube.Whole {
		return r.crossPrism(before, side, out.time), in
	}
	p := cuts[cut]
	start, rate := p.side(r.from, r.cell), dot(p.normal, r.delta)
	entersSecond, leavesSecond := r.inSecond(p.normal, start, rate, in, false), r.inSecond(p.normal, start, rate, out, true)
	if entersSecond {
		before, after = after, before
	} else {
		p = p.flipped()
	}
	if entersSecond == leavesSecond {
		return r.crossPrism(before, side, out.time), in
	}
	middle := crossing{in.time, noAxis}
	if rate != 0 {
		middle.time = min(max(-start/rate, in.time), out.time)
	}
	material = r.crossPrism(before, side, middle.time)
	if material != cube.Air {
		return material, in
	}
	return r.crossPrism(after, p.normal, out.time), middle
}

// inSecond reports whether the ray is in a cut's second prism as it enters or leaves the cube. The
// ray's side of the cut is start + time*rate.
func (r *ray) inSecond(normal Vec, start, rate float64, at crossing, leaving bool) bool {
	switch {
	case at.axis != noAxis && normal[at.axis] != 0:
		// One prism has this whole side of the cube, so rounding cannot open a crack.
		return (normal[at.axis]*r.delta[at.axis] > 0) == leaving
	case rate == 0 && start != 0:
		return start > 0
	case rate != 0 && -start/rate != at.time:
		return (-start/rate < at.time) == (rate > 0)
	}
	// The ray is on the cut. An axis that it crosses earlier has taken it to one side.
	for axis := range 3 {
		if lead := normal[axis] * r.delta[axis]; lead != 0 && (rate == 0 || axis < at.axis) {
			return lead > 0
		}
	}
	return rate <= 0
}

// crossPrism takes the ray in through a face of a prism, and on until a time. It returns the
// material if that is a hit, and otherwise air.
func (r *ray) crossPrism(material uint32, face Vec, until float64) uint32 {
	if r.source.Passable(material) {
		r.inOpen = true
		return cube.Air
	}
	if r.inOpen {
		r.inOpen, r.normal = false, face
	}
	if until == 0 {
		return cube.Air // the prism lies behind the start
	}
	return material
}

// pointAt keeps the point within the present cube, and exactly on the side that it crosses.
func (r *ray) pointAt(at crossing) (point Vec) {
	for axis := range 3 {
		low := float64(r.cell[axis])
		switch {
		case axis != at.axis:
			point[axis] = min(max(r.from[axis]+float64(at.time*r.delta[axis]), low), low+1)
		case r.delta[axis] > 0:
			point[axis] = low
		default:
			point[axis] = low + 1
		}
	}
	return point
}
