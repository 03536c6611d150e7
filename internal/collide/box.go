package collide

import (
	"cmp"
	"math"
)

// A box's corner, size and motion are rounded to multiples of Grid, and the box only ever moves along
// an axis or a diagonal. So every sum is exact, anywhere in the world: a box touches a face with no
// margin, and no error builds up that could sink it or catch it on a seam.
const (
	// Grid is in cubes, as are the limits.
	Grid = 1.0 / (1 << 16)
	// MaxBoxSize and MaxMotion bound the work of one move. They hold for each axis.
	MaxBoxSize = 16
	MaxMotion  = 256

	// maxStep is how far a box goes along one axis before the others have their turn.
	maxStep = 0.25
	// maxPush is how far a box is pushed along each axis to get it out of a prism.
	maxPush = 1
)

// A Box is aligned with the axes. Min is its lowest corner.
type Box struct{ Min, Size Vec }

// BoxEnd is where a box ended, and what it met. A normal has length 1, or 0 if there is no such face.
type BoxEnd struct {
	Box Box
	// OnGround is whether the box ends on a face that looks up, and Ground is that face's normal.
	OnGround bool
	Ground   Vec
	// Wall and Ceiling are the normals of the last upright face, and of the last that looks down,
	// that stopped or turned the box.
	Wall, Ceiling Vec
	// Missing is whether the box is in, on or was stopped by a chunk that the source lacks.
	Missing bool
	// Stuck is whether the box began too deep in the solid to be pushed out, and so has not moved.
	Stuck bool
}

// Move moves a box, which slides along what it meets. It fails only for an argument out of range.
//
// The motion is split into equal steps of at most a quarter of a cube along each axis. In each the
// box goes up, along x, along z and then down. A slope lifts the box and takes nothing from its
// level motion, and a box that comes down on a slope stays there. Along any other cut the box keeps
// the part of its motion that is parallel to the cut.
func Move(source Source, box Box, motion Vec) (BoxEnd, error) {
	err := cmp.Or(
		checkRange("the box's corner", box.Min, -WorldEdge, WorldEdge),
		checkRange("the box's size", box.Size, Grid, MaxBoxSize),
		checkRange("the motion", motion, -MaxMotion, MaxMotion))
	if err != nil {
		return BoxEnd{}, err
	}
	m := mover{cubes: reader{source: source}, BoxEnd: BoxEnd{Box: Box{nearestOnGrid(box.Min), nearestOnGrid(box.Size)}}}
	free := m.pushOut()
	if free {
		m.travel(nearestOnGrid(motion))
		m.findGround()
	}
	return m.BoxEnd, nil
}

func nearestOnGrid(v Vec) Vec {
	return Vec{downToGrid(v[0] + Grid/2), downToGrid(v[1] + Grid/2), downToGrid(v[2] + Grid/2)}
}

func downToGrid(x float64) float64 { return math.Floor(x/Grid) * Grid }

func (b Box) moved(direction Vec, distance float64) Box {
	for axis := range 3 {
		b.Min[axis] += direction[axis] * distance
	}
	return b
}

// A mover is one call of Move.
type mover struct {
	cubes reader
	BoxEnd
}

// pushOut frees a box that begins in a prism, such as after an edit or a round trip through float32.
// It reports whether the box may move.
func (m *mover) pushOut() bool {
	switch overlap(&m.cubes, m.Box) {
	case nothing:
		return true
	case missingCube:
		m.Missing = true
		return false
	}
	signs := [...]float64{0, 1, -1}
	for distance := Grid; distance <= maxPush; distance *= 2 {
		for i := 1; i < 27; i++ {
			pushed := m.Box.moved(Vec{signs[i/3%3], signs[i/9], signs[i%3]}, distance)
			if overlap(&m.cubes, pushed) == nothing {
				m.Box = pushed
				return true
			}
		}
	}
	m.Stuck = true
	return false
}

func (m *mover) travel(motion Vec) {
	steps := math.Ceil(max(math.Abs(motion[0]), math.Abs(motion[1]), math.Abs(motion[2])) / maxStep)
	var done Vec
	for i := 1.0; i <= steps; i++ {
		var step Vec
		for axis := range 3 {
			step[axis] = downToGrid(motion[axis]*i/steps) - done[axis]
			done[axis] += step[axis]
		}
		m.slide(axisY, max(step[axisY], 0))
		level := m.Box.Min[axisY]
		m.slide(axisX, step[axisX])
		m.slide(axisZ, step[axisZ])
		// Taking back the climb keeps the box from flying off the top of a slope.
		climbed := max(m.Box.Min[axisY]-level, 0)
		m.slide(axisY, min(step[axisY], 0)-climbed)
	}
}

// slide moves the box along an axis. Each cut that it meets adds an axis to its direction, so it
// turns at most twice.
func (m *mover) slide(axis int, amount float64) {
	direction, distance := along(axis, sign(amount)), math.Abs(amount)
	falling := direction[axisY] < 0
	for turns := 0; distance > 0; turns++ {
		c := sweep(&m.cubes, m.Box, direction, distance)
		gone := downToGrid(c.distance)
		m.Box = m.Box.moved(direction, gone)
		distance -= gone
		if c.obstacle == missingCube {
			m.Missing = true
			return
		}
		if c.obstacle == nothing || falling {
			return
		}
		// After a turn the box can meet an edge head-on, whose normal may be that of a hidden face.
		if turns == 0 {
			m.noteFace(c.normal)
		}
		turn := newAxis(direction, c.normal)
		if turn == noAxis {
			return
		}
		direction[turn] = c.normal[turn]
		if c.normal[axisY] <= 0 {
			distance = downToGrid(distance / 2)
		}
	}
}

// newAxis returns the axis that a normal has and a direction lacks.
func newAxis(direction, normal Vec) int {
	for axis := range 3 {
		if direction[axis] == 0 && normal[axis] != 0 {
			return axis
		}
	}
	return noAxis
}

func (m *mover) noteFace(normal Vec) {
	switch {
	case normal[axisY] == 0:
		m.Wall = unit(normal)
	case normal[axisY] < 0:
		m.Ceiling = unit(normal)
	}
}

func (m *mover) findGround() {
	switch c := sweep(&m.cubes, m.Box, along(axisY, -1), Grid); c.obstacle {
	case missingCube:
		m.Missing = true
	case cutFace, sideFace:
		m.OnGround, m.Ground = true, unit(c.normal)
	}
}
