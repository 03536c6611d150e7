package mesh

import (
	"encoding/binary"
	"math/bits"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/face"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// A mask has a bit for each cube of a chunk, in the order of [cube.Index]. So a
// word is four rows along x, and four words are a layer.
type mask [words]uint64

const (
	words      = cube.Volume / 64
	layerWords = words / cube.Side
	wordRows   = 64 / cube.Side
)

// A row sorts 16 cubes or sides: its low half marks those that are all of one
// solid material, and its high half those that a cut divides. The rest are air.
type row uint32

const (
	solidBit   row = 1
	dividedBit row = 1 << cube.Side
	solidRow       = dividedBit - 1
)

func (r row) solid() uint64   { return uint64(uint16(r)) }
func (r row) divided() uint64 { return uint64(r >> cube.Side) }

// A chunk is the chunk being meshed, as masks.
type chunk struct {
	cubes  reader
	origin [3]int // in cubes, within the place

	hasCuts bool
	cut     mask
	square  [face.Sides]mask // the side is all of one solid material
	divided [3]mask          // a cut divides both sides on the axis

	// kinds holds a row of one cube for each entry of a palette: first this
	// chunk's, and then each neighbour's.
	kinds [cube.Volume]row
}

// load fills the masks, but for the sides of cut cubes.
func (c *chunk) load(from *voxel.Chunk, origin [3]int) {
	c.cubes, c.origin = newReader(from), origin
	var some, all row = 0, solidBit
	for i, value := range from.Palette {
		switch {
		case value == cube.Air:
			c.kinds[i] = 0
		case cutOf(value) == cube.Whole:
			c.kinds[i] = solidBit
		default:
			c.kinds[i] = dividedBit
		}
		some, all = some|c.kinds[i], all&c.kinds[i]
	}
	c.hasCuts = some&dividedBit != 0

	whole := &c.square[0]
	if all == solidBit {
		for w := range whole {
			whole[w], c.cut[w] = ^uint64(0), 0
		}
	} else {
		c.sortCubes(whole, &c.cut)
	}
	for f := 1; f < face.Sides; f++ {
		c.square[f] = *whole
	}
	c.divided = [3]mask{}
}

// sortCubes sorts every cube, by c.kinds, into two masks.
func (c *chunk) sortCubes(solid, divided *mask) {
	var rows [cube.Volume / cube.Side]row
	c.sortRows(&rows)
	for w := range solid {
		r := rows[wordRows*w:][:wordRows]
		even, odd := uint64(r[0])|uint64(r[2])<<32, uint64(r[1])|uint64(r[3])<<32
		const low = 0x0000ffff_0000ffff
		solid[w], divided[w] = even&low|odd&low<<16, even>>16&low|odd&^low
	}
}

// sortRows sorts every cube, a byte of indices at a time. Rows often repeat the
// one before, and then cost a comparison.
func (c *chunk) sortRows(rows *[cube.Volume / cube.Side]row) {
	var t [256]row // the kinds of the cubes in each byte
	indices, n := c.cubes.indices, len(c.cubes.palette)
	switch 1 << c.cubes.scale {
	case 1:
		for i := range rows {
			ones := row(binary.LittleEndian.Uint16(indices[2*i:]))
			rows[i] = (ones^solidRow)*c.kinds[0] | ones*c.kinds[1]
		}
	case 2:
		var pairs [16]row
		for i := range pairs {
			pairs[i] = c.kinds[i%4] | c.kinds[i/4]<<1
		}
		for i := range t {
			t[i] = pairs[i%16] | pairs[i/16]<<2
		}
		for i := range rows {
			b := indices[4*i:][:4]
			rows[i] = t[b[0]] | t[b[1]]<<4 | t[b[2]]<<8 | t[b[3]]<<12
		}
	case 4:
		for high, h := range c.kinds[:n] {
			for low, l := range c.kinds[:n] {
				t[uint8(high<<4|low)] = l | h<<1
			}
		}
		last, r := ^binary.LittleEndian.Uint64(indices), row(0)
		for i := range rows {
			b := indices[8*i:][:8]
			if w := binary.LittleEndian.Uint64(b); w != last {
				last = w
				r = t[b[0]] | t[b[1]]<<2 | t[b[2]]<<4 | t[b[3]]<<6 |
					t[b[4]]<<8 | t[b[5]]<<10 | t[b[6]]<<12 | t[b[7]]<<14
			}
			rows[i] = r
		}
	case 8:
		k := &c.kinds
		last, r := ^binary.LittleEndian.Uint64(indices), row(0)
		for i := range 2 * len(rows) {
			b := indices[8*i:][:8]
			if w := binary.LittleEndian.Uint64(b); w != last {
				last = w
				r = k[b[0]] | k[b[1]]<<1 | k[b[2]]<<2 | k[b[3]]<<3 |
					k[b[4]]<<4 | k[b[5]]<<5 | k[b[6]]<<6 | k[b[7]]<<7
			}
			rows[i/2] |= r << (i % 2 * 8)
		}
	default:
		for i := range rows {
			rows[i] = c.sortAlongX(&c.cubes, uint(i*cube.Side))
		}
	}
}

// sortAlongX sorts, by c.kinds, the row of cubes that starts at i. Terrain has
// long runs of equal cubes, so it goes a run at a time.
func (c *chunk) sortAlongX(cubes *reader, i uint) (r row) {
	for x := uint(0); x < cube.Side; {
		word := cubes.from(i + x)
		n := cubes.repeats(i+x, word)
		r |= c.kinds[word&cubes.mask%cube.Volume] * (1<<(n&31) - 1) << x
		x += n
	}
	return r
}

// sortAlongZ sorts, by c.kinds, the 16 cubes from i on along z.
func (c *chunk) sortAlongZ(cubes *reader, i uint) (r row) {
	// Rows are whole numbers of uint16s, so each of these indices has the same shift.
	bit, stride := i<<(cubes.scale&7), uint(2)<<(cubes.scale&7)
	indices, at, shift, mask := cubes.indices, bit/16*2+(cube.Side-1)*stride, bit%16, uint16(cubes.mask)%cube.Volume
	for range cube.Side {
		entry := binary.LittleEndian.Uint16(indices[at:at+2:at+2]) >> shift & mask
		r = r<<1 | c.kinds[entry]
		at -= stride
	}
	return r
}

// addCuts adds the sides of cut cubes to the masks, and their slopes to the
// sheets. These are the slopes that face air.
func (m *mesher) addCuts() {
	c := &m.chunk
	for w, left := range &c.cut {
		for ; left != 0; left &= left - 1 {
			bit, i := left&-left, uint(64*w+bits.TrailingZeros64(left))
			cut, first, second := split(c.cubes.at(i))
			pair, inFirst, inSecond := &prismPairs[cut], bit&ifSolid(first), bit&ifSolid(second)
			c.square[pair.squares[0][0]][w] |= inFirst
			c.square[pair.squares[0][1]][w] |= inFirst
			c.square[pair.squares[1][0]][w] |= inSecond
			c.square[pair.squares[1][1]][w] |= inSecond
			c.divided[pair.axis][w] |= bit
			if inFirst != inSecond {
				m.addSlope(face.Slope(cut)+face.Facing(ifSolid(second)&1), i)
			}
		}
	}
}

// addSlope puts a slope of cube i on the sheets.
func (m *mesher) addSlope(f face.Facing, i uint) {
	x, y, z := coordinates(i)
	origin, o := &m.chunk.origin, &orientations[f]
	at := [3]int{origin[0] + x, origin[1] + y, origin[2] + z}
	m.sheets[f].add(at[o.w]-o.lean*at[o.v], at[o.v], 1<<(at[o.u]&63))
}
