package mesh

import (
	"math/bits"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/face"
	"github.com/frametide/frametide/internal/material"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// The rest of the mesher treats every prism as a wall. This file takes the transparent ones out of
// the walls again, and runs only for the chunks that have some or face some.

// hides reports whether a prism of one material hides the face of a prism behind it.
func hides(transparent *material.Set, front, behind uint32) bool {
	return front != cube.Air && (front == behind || !transparent.Has(front))
}

// several stands for more than one material.
const several = cube.MaxMaterial + 1

// transparentIn returns the transparent material of a palette: air if it has none, or several.
func transparentIn(transparent *material.Set, palette []uint32) (sole uint32) {
	for _, value := range palette {
		_, first, second := split(value)
		for _, m := range [...]uint32{first, second} {
			if m == sole || !transparent.Has(m) {
				continue
			}
			if sole != cube.Air {
				return several
			}
			sole = m
		}
	}
	return sole
}

// showsThrough reports whether one chunk may show through the transparent prisms of another, or of
// itself. The inside of a sea does not.
func showsThrough(c, front *voxel.Chunk, transparent *material.Set) bool {
	sole := transparentIn(transparent, front.Palette)
	return sole != cube.Air && (!c.IsUniform() || c.Palette[0] != sole)
}

// windows are the transparent prisms of the chunk being meshed.
type windows struct {
	// material is what transparentIn says of the chunk. If it is air, square is not set.
	material uint32
	square   [face.Sides]mask // the side is all of one transparent material
}

// addWindows fills m.windows, and adds the slopes that lie behind a transparent prism.
func (m *mesher) addWindows() {
	c, ws := &m.chunk, &m.windows
	ws.material = transparentIn(m.transparent, c.cubes.palette)
	if ws.material == cube.Air {
		return
	}
	for i, value := range c.cubes.palette {
		switch cut, first, second := split(value); {
		case !m.transparent.Has(first) && !m.transparent.Has(second):
			c.kinds[i] = 0
		case cut == cube.Whole:
			c.kinds[i] = solidBit
		default:
			c.kinds[i] = dividedBit
		}
	}
	var cutCubes mask
	c.sortCubes(&ws.square[0], &cutCubes)
	for f := 1; f < face.Sides; f++ {
		ws.square[f] = ws.square[0]
	}
	for w, left := range &cutCubes {
		for ; left != 0; left &= left - 1 {
			i := uint(64*w + bits.TrailingZeros64(left))
			cut, first, second := split(c.cubes.at(i))
			prisms := [2]uint32{first, second}
			for n, prism := range prisms {
				if !m.transparent.Has(prism) {
					continue
				}
				for _, f := range prismPairs[cut].squares[n] {
					ws.square[f][w] |= left & -left
				}
				if prisms[n^1] != cube.Air {
					m.addSlope(face.Slope(cut)+face.Facing(n^1), i)
				}
			}
		}
	}
}

// openWindows clears the bits of wall where a side with facing f meets a whole transparent side,
// unless that has the side's own material. It reports whether there is any transparent prism about.
func (m *mesher) openWindows(wall, partial *mask, f face.Facing, next *reader) bool {
	c, ws := &m.chunk, &m.windows
	beyond := transparentIn(m.transparent, next.palette)
	if ws.material == cube.Air && beyond == cube.Air {
		return false
	}
	var facing, divided mask
	if ws.material != cube.Air {
		facing.pull(&ws.square[f^1], f)
	}
	if beyond != cube.Air {
		all := solidBit
		for i, value := range next.palette {
			c.kinds[i] = m.backOf(value, f)
			all &= c.kinds[i]
		}
		c.pullLayer(&facing, &divided, f, next, all == solidBit)
		// pullBorder took a side of two prisms for a wall.
		for w, cubes := range &divided {
			wall[w], partial[w] = wall[w]&^cubes, partial[w]|cubes
		}
	}

	alike := ws.material != several && (beyond == cube.Air || beyond == ws.material)
	for w, open := range &facing {
		if ws.material != cube.Air {
			both := open & ws.square[f][w]
			open &^= both
			if !alike {
				open |= c.unlike(f, w, both, next)
			}
		}
		wall[w] &^= open
	}
	return true
}

// backOf sorts the side that a cube turns to a face with facing f: whole and transparent, divided
// and at least half transparent, or neither.
func (m *mesher) backOf(value uint32, f face.Facing) row {
	cut, first, second := split(value)
	back := views[f].back[cut]
	switch {
	case (back == 0 || !m.transparent.Has(first)) && (back == wholeSide || !m.transparent.Has(second)):
		return 0
	case back == 0 || back == wholeSide:
		return solidBit
	}
	return dividedBit
}

// unlike returns those of some cubes in word w whose whole side faces one of another material.
func (c *chunk) unlike(f face.Facing, w int, cubes uint64, next *reader) (differ uint64) {
	across := newCrossing(f)
	for ; cubes != 0; cubes &= cubes - 1 {
		i := uint(64*w + bits.TrailingZeros64(cubes))
		from, j := across.step(i, &c.cubes, next)
		if views[f].material(c.cubes.at(i)) != views[f^1].material(from.at(j)) {
			differ |= cubes & -cubes
		}
	}
	return differ
}

// addTrianglesAtWindows is addTriangles where either cube may have a transparent prism. Each prism
// then has a cover of its own, and a whole side may show through two halves.
func (m *mesher) addTrianglesAtWindows(f face.Facing, w int, cubes uint64, next *reader) {
	c, v, across, origin := &m.chunk, &views[f], newCrossing(f), m.chunk.corner(f)
	for ; cubes != 0; cubes &= cubes - 1 {
		i := uint(64*w + bits.TrailingZeros64(cubes))
		from, j := across.step(i, &c.cubes, next)
		theirCut, theirFirst, theirSecond := split(from.at(j))
		cut, first, second := split(c.cubes.at(i))
		show := func(prism uint32, q quarters) {
			if hides(m.transparent, theirFirst, prism) {
				q &^= v.back[theirCut]
			}
			if hides(m.transparent, theirSecond, prism) {
				q &= v.back[theirCut]
			}
			switch {
			case q == wholeSide:
				m.addSquares(f, w, cubes&-cubes)
			case q != 0:
				m.faces = append(m.faces, face.Pack(origin+offset(i), f, 1, 1, prism, triangles[q]))
			}
		}
		if first != cube.Air {
			show(first, v.front[cut])
		}
		if second != cube.Air {
			show(second, wholeSide&^v.front[cut])
		}
	}
}
