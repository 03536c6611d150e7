package mesh

import (
	"math/bits"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/face"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// lowX marks the cubes of a word that have x = 0.
const lowX = 0x0001_0001_0001_0001

// addSides finds what shows of the chunk's sides with facing f. The chunk beyond
// is its neighbour that way.
func (m *mesher) addSides(f face.Facing, beyond *voxel.Chunk) {
	c, next := &m.chunk, newReader(beyond)
	square, divided := &c.square[f], &c.divided[f/2]

	// What each side is up against.
	var wall, partial mask
	wall.pull(&c.square[f^1], f)
	if c.hasCuts {
		partial.pull(divided, f)
	}
	c.pullBorder(&wall, &partial, f, &next)
	atWindows := m.transparent != nil && m.openWindows(&wall, &partial, f, &next)

	for w := range words {
		open := (square[w] | divided[w]) &^ wall[w]
		if open == 0 {
			continue
		}
		ragged := open & (divided[w] | partial[w])
		if open != ragged {
			m.addSquares(f, w, open&^ragged)
		}
		switch {
		case ragged == 0:
		case atWindows:
			m.addTrianglesAtWindows(f, w, ragged, &next)
		default:
			m.addTriangles(f, w, ragged, &next)
		}
	}
}

// pull gives each cube the bit that its neighbour towards f has in from. Cubes
// whose neighbour is in another chunk keep their zero.
func (m *mask) pull(from *mask, f face.Facing) {
	switch f {
	case face.NegX:
		for w := range m {
			m[w] = from[w] << 1 &^ lowX
		}
	case face.PosX:
		for w := range m {
			m[w] = from[w] &^ lowX >> 1
		}
	case face.NegY:
		copy(m[layerWords:], from[:])
	case face.PosY:
		copy(m[:], from[layerWords:])
	case face.NegZ:
		for w := 0; w <= words-layerWords; w += layerWords {
			a, b, c, d := from[w], from[w+1], from[w+2], from[w+3]
			m[w], m[w+1], m[w+2], m[w+3] = a<<16, b<<16|a>>48, c<<16|b>>48, d<<16|c>>48
		}
	case face.PosZ:
		for w := 0; w <= words-layerWords; w += layerWords {
			a, b, c, d := from[w], from[w+1], from[w+2], from[w+3]
			m[w], m[w+1], m[w+2], m[w+3] = a>>16|b<<48, b>>16|c<<48, c>>16|d<<48, d>>16
		}
	}
}

// pullBorder completes what pull began, from the nearest layer of the next
// chunk.
func (c *chunk) pullBorder(wall, partial *mask, f face.Facing, next *reader) {
	var some, all row = 0, solidBit
	for i, value := range next.palette {
		kind := dividedBit
		switch views[f].cover(value) {
		case 0:
			kind = 0
		case wholeSide:
			kind = solidBit
		}
		c.kinds[i] = kind
		some, all = some|kind, all&kind
	}
	if some != 0 {
		c.pullLayer(wall, partial, f, next, all == solidBit)
	}
}

// pullLayer sorts the nearest layer of the next chunk, by c.kinds, into two
// masks. It reads only the rows that a solid side faces.
func (c *chunk) pullLayer(wall, partial *mask, f face.Facing, next *reader, allSolid bool) {
	axis, square, divided := f/2, &c.square[f], &c.divided[f/2]
	near := uint(f&1) * (cube.Side - 1)
	own, theirs := near*strides[axis], (cube.Side-1-near)*strides[axis]
	if axis == 0 {
		// These rows run along z, and so across the words of a layer.
		for w := uint(0); w <= words-layerWords; w += layerWords {
			s, d := square[w:][:layerWords], divided[w:][:layerWords]
			if (s[0]|s[1]|s[2]|s[3]|d[0]|d[1]|d[2]|d[3])>>own&lowX == 0 {
				continue
			}
			r := solidRow
			if !allSolid {
				r = c.sortAlongZ(next, 64*w+theirs)
			}
			for k := range uint(layerWords) {
				wall[w+k] |= spread(r.solid()>>(wordRows*k)) << own
				partial[w+k] |= spread(r.divided()>>(wordRows*k)) << own
			}
		}
		return
	}
	for n, stride := uint(0), strides[3-axis]; n < cube.Side; n++ {
		i := own + n*stride
		w, shift := i/64%words, i%64
		if uint16((square[w]|divided[w])>>shift) != 0 {
			r := solidRow
			if !allSolid {
				r = c.sortAlongX(next, theirs+n*stride)
			}
			wall[w] |= r.solid() << shift
			partial[w] |= r.divided() << shift
		}
	}
}

// spread moves each of the four lowest bits to the start of a row.
func spread(b uint64) uint64 { return b & 0xf * (1 | 1<<15 | 1<<30 | 1<<45) & lowX }

// addSquares puts the wholly visible sides of the cubes in word w on the sheets.
func (m *mesher) addSquares(f face.Facing, w int, cubes uint64) {
	s, origin := &m.sheets[f], &m.chunk.origin
	x, y, z := origin[0], origin[1]+w/layerWords, origin[2]+w%layerWords*wordRows
	if f <= face.PosX {
		for ; cubes != 0; cubes &= cubes - 1 {
			i := bits.TrailingZeros64(cubes)
			s.add(x+i%cube.Side, y, 1<<((z+i/cube.Side)&63))
		}
		return
	}
	for cubes != 0 {
		k := bits.TrailingZeros64(cubes) / cube.Side
		run := cubes >> (k * cube.Side & 63) & 0xffff
		cubes ^= run << (k * cube.Side & 63)
		if f <= face.PosY {
			s.add(y, z+k, run<<(x&63))
		} else {
			s.add(z+k, y, run<<(x&63))
		}
	}
}

// addTriangles is the general path, for the cubes in word w whose side is
// divided or faces one that is. What shows of each prism there is a half of the
// side, a quarter, or nothing.
func (m *mesher) addTriangles(f face.Facing, w int, cubes uint64, next *reader) {
	c, v, across, origin := &m.chunk, &views[f], newCrossing(f), m.chunk.corner(f)
	for ; cubes != 0; cubes &= cubes - 1 {
		i := uint(64*w + bits.TrailingZeros64(cubes))
		from, j := across.step(i, &c.cubes, next)
		open := wholeSide &^ v.cover(from.at(j))
		cut, first, second := split(c.cubes.at(i))
		a := origin + offset(i)
		if q := open & v.front[cut] & quarters(ifSolid(first)); q != 0 {
			m.faces = append(m.faces, face.Pack(a, f, 1, 1, first, triangles[q]))
		}
		if q := open &^ v.front[cut] & quarters(ifSolid(second)); q != 0 {
			m.faces = append(m.faces, face.Pack(a, f, 1, 1, second, triangles[q]))
		}
	}
}

// corner returns corner A of the side with facing f of the chunk's first cube.
func (c *chunk) corner(f face.Facing) face.Point {
	return face.Along(0, c.origin[0]) + face.Along(1, c.origin[1]) + face.Along(2, c.origin[2]) + orientations[f].corner
}

// offset leads from a chunk's first cube to cube i.
func offset(i uint) face.Point {
	x, y, z := coordinates(i)
	return face.Along(0, x) + face.Along(1, y) + face.Along(2, z)
}

// A crossing leads from a cube to its neighbour in one facing.
type crossing struct {
	stride uint
	field  uint // the bits of an index that hold the axis
	border uint // their value where the neighbour is in the next chunk
}

func newCrossing(f face.Facing) crossing {
	stride := strides[f/2]
	field := (cube.Side - 1) * stride
	if f&1 == 0 {
		return crossing{stride: -stride, field: field}
	}
	return crossing{stride: stride, field: field, border: field}
}

// step returns the chunk and the index of cube i's neighbour.
func (c crossing) step(i uint, own, next *reader) (*reader, uint) {
	if i&c.field == c.border {
		return next, i ^ c.field
	}
	return own, i + c.stride
}
