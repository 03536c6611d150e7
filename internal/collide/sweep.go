package collide

import (
	"math"

	"github.com/frametide/frametide/internal/cube"
)

// An obstacle is what stops a box. Of two at the same distance the higher counts, and of two equal
// ones the first by y, then z, then x.
type obstacle uint8

const (
	nothing obstacle = iota
	cutFace
	missingCube
	sideFace
)

// A contact is how far a box can go, and what is there. The components of normal are -1, 0 or 1.
type contact struct {
	distance float64
	obstacle obstacle
	normal   Vec
}

// overlap returns the highest obstacle that is within a box. One that only touches it is not.
func overlap(cubes *reader, box Box) obstacle { return sweep(cubes, box, Vec{}, 1).obstacle }

// sweep returns the first contact of a box that moves by direction*distance. The components of
// direction are -1, 0 or 1.
func sweep(cubes *reader, box Box, direction Vec, distance float64) contact {
	var low, end Cell
	for axis := range 3 {
		reach := direction[axis] * distance
		low[axis] = int32(math.Floor(box.Min[axis] + min(reach, 0)))
		end[axis] = int32(math.Ceil(box.Min[axis] + box.Size[axis] + max(reach, 0)))
	}
	first := contact{distance: distance}
	for y := low[axisY]; y < end[axisY]; y++ {
		for z := low[axisZ]; z < end[axisZ]; z++ {
			for x := low[axisX]; x < end[axisX]; x++ {
				c := meetCube(cubes, Cell{x, y, z}, box, direction)
				if c.obstacle != nothing && c.distance < distance &&
					(c.distance < first.distance || c.distance == first.distance && c.obstacle > first.obstacle) {
					first = c
				}
			}
		}
	}
	return first
}

// meetCube returns the contact of a box with the solid part of one cube, however far ahead. The two
// overlap while the box reaches within each of the cube's six sides, and within its cut.
func meetCube(cubes *reader, cell Cell, box Box, direction Vec) contact {
	value, found := cubes.cube(cell)
	if found && value == cube.Air {
		return contact{}
	}
	cut, first, second := cube.Split(value)
	firstSolid, secondSolid := !found || !cubes.source.Passable(first), !found || !cubes.source.Passable(second)
	if !firstSolid && !secondSolid {
		return contact{}
	}
	s := span{enter: contact{distance: math.Inf(-1), obstacle: sideFace}, leave: math.Inf(1)}
	// The cut comes first so that it wins a tie: at the foot of a slope the box meets the slope.
	if !secondSolid {
		s.clip(cuts[cut], cutFace, cell, box, direction)
	} else if !firstSolid {
		s.clip(cuts[cut].flipped(), cutFace, cell, box, direction)
	}
	for axis := range 3 {
		s.clip(plane{along(axis, -1), 0}, sideFace, cell, box, direction)
		s.clip(plane{along(axis, 1), 1}, sideFace, cell, box, direction)
	}
	if s.leave <= max(s.enter.distance, 0) {
		return contact{}
	}
	if !found {
		s.enter.obstacle = missingCube
	}
	return s.enter
}

// A span is the stretch of a box's way over which it reaches within some planes.
type span struct {
	enter contact
	leave float64
}

func (s *span) clip(p plane, face obstacle, cell Cell, box Box, direction Vec) {
	gap := p.side(box.Min, cell)
	for axis := range 3 {
		gap += min(p.normal[axis], 0) * box.Size[axis]
	}
	switch closing := -dot(p.normal, direction); {
	case closing > 0 && gap/closing > s.enter.distance:
		s.enter = contact{gap / closing, face, p.normal}
	case closing < 0:
		s.leave = min(s.leave, gap/closing)
	case closing == 0 && gap >= 0:
		s.leave = 0
	}
}
