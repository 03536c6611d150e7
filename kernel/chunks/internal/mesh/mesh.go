// Package mesh finds the packed faces of a chunk or a merged core: where a prism
// meets air, or a transparent prism of another material.
//
// It is a binary greedy mesher. Each chunk becomes masks of one bit a cube, and
// shifting those against each other finds the visible sides of 64 cubes at once.
// Whole sides and slopes are gathered in sheets, one for each plane, and merged
// into rectangles. Only a side that a cut divides is worked out cube by cube.
package mesh

import (
	"encoding/binary"
	"sync"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/face"
	"github.com/frametide/frametide/internal/material"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

const (
	coreSide = 3 // in chunks
	boxSide  = coreSide + 2
)

// A Box holds a place's chunks and those around it, in the order of [BoxIndex].
// Only the place's own and those that share a side with them need be set.
type Box [boxSide * boxSide * boxSide]*voxel.Chunk

// BoxIndex returns where a Box holds a chunk. Each coordinate is relative to the
// place's lowest chunk, and runs from -1 to 3.
func BoxIndex(x, y, z int) int { return x + 1 + boxSide*(z+1) + boxSide*boxSide*(y+1) }

// boxSteps leads from a chunk in a Box to its neighbour on each side.
var boxSteps = [face.Sides]int{-1, 1, -boxSide * boxSide, boxSide * boxSide, -boxSide, boxSide}

// Build returns the packed faces of a place that is side chunks across: 1 for a
// chunk, or 3 for a merged core. It returns nil if there are none. Equal cubes
// give equal bytes. Build is safe for concurrent use, and allocates only its
// result. The set of transparent materials may be nil.
func Build(side int, chunks *Box, transparent *material.Set) []byte {
	if side != 1 && side != coreSide {
		panic("mesh: a place is 1 or 3 chunks across")
	}
	var m *mesher // Most places have no surface, and need none.
	for y := range side {
		for z := range side {
			for x := range side {
				open := openSides(chunks, BoxIndex(x, y, z), transparent)
				if open == 0 {
					continue
				}
				if m == nil {
					m = meshers.Get().(*mesher)
					m.transparent = transparent
				}
				m.addChunk(chunks, x, y, z, open)
			}
		}
	}
	if m == nil {
		return nil
	}
	packed := m.finish()
	meshers.Put(m)
	return packed
}

// openSides returns a bit for each facing in which a chunk may have faces,
// judging by palettes alone.
func openSides(chunks *Box, at int, transparent *material.Set) (open uint) {
	const all = 1<<face.Sides - 1
	c := chunks[at]
	switch {
	case c.IsUniform() && c.Palette[0] == cube.Air:
		return 0
	case hasAir(c):
		return all
	case transparent != nil && showsThrough(c, c, transparent):
		return all
	}
	for f, step := range &boxSteps {
		if next := chunks[at+step]; hasAir(next) || transparent != nil && showsThrough(c, next, transparent) {
			open |= 1 << f
		}
	}
	return open
}

func hasAir(c *voxel.Chunk) bool {
	for _, value := range c.Palette {
		// The second prism of a whole cube does not count, and any cut makes a value larger than a material.
		if value&cube.MaxMaterial == cube.Air || value > cube.MaxMaterial && value>>secondShift&cube.MaxMaterial == cube.Air {
			return true
		}
	}
	return false
}

// A mesher is the working memory of one Build. Merging empties its sheets, so
// reusing one takes no clearing, however large they are.
type mesher struct {
	transparent *material.Set // nil if there are none

	chunk   chunk
	windows windows
	place   place
	sheets  [face.Facings]stack
	faces   []uint64
}

var meshers = sync.Pool{New: func() any { return new(mesher) }}

// addChunk finds the faces of one of the place's chunks.
func (m *mesher) addChunk(chunks *Box, x, y, z int, open uint) {
	at := BoxIndex(x, y, z)
	c := &m.chunk
	c.load(chunks[at], [3]int{x * cube.Side, y * cube.Side, z * cube.Side})
	m.place[slot(x, y, z)] = c.cubes
	if c.hasCuts {
		m.addCuts()
	}
	if m.transparent != nil {
		m.addWindows()
	}
	for f := range face.Facing(face.Sides) {
		if open>>f&1 != 0 {
			m.addSides(f, chunks[at+boxSteps[f]])
		}
	}
}

// finish returns the mesh, and readies m for another.
func (m *mesher) finish() (packed []byte) {
	for f := range face.Facing(face.Facings) {
		m.merge(f)
	}
	if len(m.faces) > 0 {
		packed = make([]byte, face.Size*len(m.faces))
		for i, f := range m.faces {
			binary.LittleEndian.PutUint64(packed[face.Size*i:], f)
		}
	}
	m.faces = m.faces[:0]
	// An idle mesher must not keep evicted chunks alive.
	m.place, m.chunk.cubes = place{}, reader{}
	return packed
}
