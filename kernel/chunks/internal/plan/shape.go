// Package plan works out which places a load or a view consists of, and in what order a
// client that holds one set of places is brought to another.
package plan

import (
	"iter"

	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// CoreSide is the number of chunks along a core's edge.
const CoreSide = 3

// The largest radii whose offsets fit the keys that Sort uses.
const (
	MaxRadius    = 100
	MaxFarRadius = 32
)

// Place is what one event delivers: a chunk, or a merged core named by its lowest chunk.
type Place struct {
	Pos    voxel.Pos
	Merged bool
}

// Side is the number of chunks along the place's edge.
func (p Place) Side() int32 {
	if p.Merged {
		return CoreSide
	}
	return 1
}

// SlotIn numbers a chunk among those of its core, by x, then z, then y.
func SlotIn(core, chunk voxel.Pos) uint32 {
	const side = CoreSide
	return uint32(chunk.X - side*core.X + side*(chunk.Z-side*core.Z) + side*side*(chunk.Y-side*core.Y))
}

// CoreOf returns the core that holds a chunk, in cores.
func CoreOf(chunk voxel.Pos) voxel.Pos {
	down := func(n int32) int32 {
		if n < 0 {
			n -= CoreSide - 1
		}
		return n / CoreSide
	}
	return voxel.Pos{X: down(chunk.X), Y: down(chunk.Y), Z: down(chunk.Z)}
}

// MergedAt returns the merged core that holds a chunk.
func MergedAt(chunk voxel.Pos) Place { return merged(CoreOf(chunk)) }

func merged(core voxel.Pos) Place {
	return Place{voxel.Pos{X: core.X * CoreSide, Y: core.Y * CoreSide, Z: core.Z * CoreSide}, true}
}

// Box is the positions from Min up to but not including End. Its zero value is empty.
type Box struct{ Min, End voxel.Pos }

func diagonal(n int32) voxel.Pos { return voxel.Pos{X: n, Y: n, Z: n} }

// Around returns the box that reaches radius from center along each axis.
func Around(center voxel.Pos, radius int32) Box {
	return Box{center.Add(diagonal(-radius)), center.Add(diagonal(radius + 1))}
}

// Last is the highest position of a box that is not empty.
func (b Box) Last() voxel.Pos { return b.End.Add(diagonal(-1)) }

// Count is the number of positions in b.
func (b Box) Count() int {
	return int(max(b.End.X-b.Min.X, 0)) * int(max(b.End.Y-b.Min.Y, 0)) * int(max(b.End.Z-b.Min.Z, 0))
}

// Has reports whether p is in b.
func (b Box) Has(p voxel.Pos) bool {
	return b.Min.X <= p.X && p.X < b.End.X && b.Min.Y <= p.Y && p.Y < b.End.Y && b.Min.Z <= p.Z && p.Z < b.End.Z
}

// Overlaps reports whether b and c share a position.
func (b Box) Overlaps(c Box) bool {
	return max(b.Min.X, c.Min.X) < min(b.End.X, c.End.X) && max(b.Min.Z, c.Min.Z) < min(b.End.Z, c.End.Z) &&
		max(b.Min.Y, c.Min.Y) < min(b.End.Y, c.End.Y)
}

// Union returns the least box that holds b and c.
func (b Box) Union(c Box) Box {
	switch {
	case b == Box{}:
		return c
	case c == Box{}:
		return b
	}
	return Box{lowest(b.Min, c.Min), highest(b.End, c.End)}
}

func (b Box) intersect(c Box) Box { return Box{highest(b.Min, c.Min), lowest(b.End, c.End)} }

func lowest(p, q voxel.Pos) voxel.Pos {
	return voxel.Pos{X: min(p.X, q.X), Y: min(p.Y, q.Y), Z: min(p.Z, q.Z)}
}

func highest(p, q voxel.Pos) voxel.Pos {
	return voxel.Pos{X: max(p.X, q.X), Y: max(p.Y, q.Y), Z: max(p.Z, q.Z)}
}

// All yields the positions of b by y, then z, then x.
func (b Box) All() iter.Seq[voxel.Pos] { return b.without(Box{}) }

// without yields the positions of b that are not in hole, stepping over each row of the
// hole at once.
func (b Box) without(hole Box) iter.Seq[voxel.Pos] {
	return func(yield func(voxel.Pos) bool) {
		for p := b.Min; p.Y < b.End.Y; p.Y++ {
			for p.Z = b.Min.Z; p.Z < b.End.Z; p.Z++ {
				for p.X = b.Min.X; p.X < b.End.X; p.X++ {
					if hole.Has(p) {
						p.X = hole.End.X - 1
					} else if !yield(p) {
						return
					}
				}
			}
		}
	}
}

func (b Box) inChunks() Box { return Box{merged(b.Min).Pos, merged(b.End).Pos} }

// Shape is the places of a load or a view. Shapes can be compared, and the zero Shape has
// no places.
type Shape struct {
	Center            voxel.Pos
	Radius, FarRadius int32

	singles Box // in chunks
	// The merged cores are those in far and not in near. Both are in cores.
	far, near Box
}

// NewShape returns the chunks within radius of center. With a farRadius, each core that
// those touch comes whole, and every other core that near comes merged.
func NewShape(center voxel.Pos, radius, farRadius int32) Shape {
	s := Shape{Center: center, Radius: radius, FarRadius: farRadius, singles: Around(center, radius)}
	if farRadius > 0 {
		s.near = Box{CoreOf(s.singles.Min), CoreOf(s.singles.Last()).Add(diagonal(1))}
		s.singles, s.far = s.near.inChunks(), Around(CoreOf(center), farRadius)
	}
	return s
}

// Bounds is the least box of chunks that holds the shape.
func (s *Shape) Bounds() Box { return s.singles.Union(s.far.inChunks()) }

// Count is the number of places in the shape.
func (s *Shape) Count() int {
	return s.singles.Count() + s.far.Count() - s.far.intersect(s.near).Count()
}

// Has reports whether a place is in the shape.
func (s *Shape) Has(p Place) bool {
	if !p.Merged {
		return s.singles.Has(p.Pos)
	}
	core := CoreOf(p.Pos)
	return s.far.Has(core) && !s.near.Has(core)
}

// Cores counts the cores that hold the shape's single chunks, and those that it has merged.
func (s *Shape) Cores() (ofSingles, merged int) {
	if s.singles != (Box{}) {
		ofSingles = Box{CoreOf(s.singles.Min), CoreOf(s.singles.Last()).Add(diagonal(1))}.Count()
	}
	return ofSingles, s.Count() - s.singles.Count()
}

// countWithout is the number of places that without yields.
func (s *Shape) countWithout(other *Shape) int {
	far := s.far.intersect(other.far)
	near := far.intersect(s.near)
	sharedCores := far.Count() - near.Count() - far.intersect(other.near).Count() + near.intersect(other.near).Count()
	return s.Count() - s.singles.intersect(other.singles).Count() - sharedCores
}

// without yields the places of s that are not in other, at the cost of those alone.
func (s *Shape) without(other *Shape) iter.Seq[Place] {
	return func(yield func(Place) bool) {
		for p := range s.singles.without(other.singles) {
			if !yield(Place{Pos: p}) {
				return
			}
		}
		switching := s.far.intersect(other.far).intersect(other.near).without(s.near)
		for _, cores := range [...]iter.Seq[voxel.Pos]{s.far.without(other.far), switching} {
			for core := range cores {
				if !s.near.Has(core) && !yield(merged(core)) {
					return
				}
			}
		}
	}
}
