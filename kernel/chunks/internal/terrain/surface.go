package terrain

import (
	"encoding/binary"

	"github.com/frametide/frametide/internal/cube"
)

// A layer has a byte for each x and z of a chunk, in the order of [cube.Index].
type layer [cube.Side * cube.Side]uint8

// word returns eight bytes of a layer.
func (l *layer) word(from int) uint64 { return binary.LittleEndian.Uint64(l[from:]) }

// A surface is the ground over one chunk's footprint.
type surface struct {
	// lowest and highest bound the ground's height.
	lowest, highest int64
	// ground is the height above the band's bottom, which is under 128. The others are the codes of
	// the top cube, of the one below it, and of the rest down to the stone.
	ground, top, cover, soil layer
}

// survey finds the surface over the chunk whose lowest cube is at x, z.
func (s *surface) survey(l *land, x, z int64) {
	var heights, warmths grid
	height, warmth := sampleField(x, z, l.height), sampleField(x, z, l.warmth)
	height.interpolate(&heights)
	warmth.interpolate(&warmths)
	s.lowest, s.highest = whole(height.min), whole(height.max)

	for z := range cube.Side {
		for x := range cube.Side {
			ground, high := summit(
				whole(heights[z][x]), whole(heights[z][x+1]),
				whole(heights[z+1][x]), whole(heights[z+1][x+1]))
			cover, soil := layers(ground, warmths[z][x])
			top := cover
			if ground > waterLevel {
				top = slopeCode(high, cover)
			}
			i := cube.Index(x, 0, z)
			s.ground[i], s.top[i], s.cover[i], s.soil[i] = uint8(ground-bandBottom), top, cover, soil
		}
	}
}

// eachByte times a byte is a word of eight of those.
const eachByte = 0x0101_0101_0101_0101

// raise fills an empty block with ground and water, eight cubes at a time.
func (s *surface) raise(b *block, at origin) {
	bedrock := max(s.lowest-soilDepth-at.y, 0)
	b.fillLayers(waterLevel-at.y, water)
	b.fillLayers(bedrock, stone)
	for y := bedrock; y < min(s.highest-at.y, cube.Side); y++ {
		cubes := (*layer)(b[cube.Index(0, int(y), 0):])
		// Each is the least ground at which this layer is that deep.
		under := func(depth int64) uint64 { return uint64(min(at.y+y-bandBottom+1+depth, 128)) * eachByte }
		top, cover, soil, rock := under(0), under(1), under(coverDepth), under(soilDepth)
		for i := 0; i < len(cubes); i += 8 {
			ground := s.ground.word(i)
			word := choose(ground, top, s.top.word(i), cubes.word(i))
			word = choose(ground, cover, s.cover.word(i), word)
			word = choose(ground, soil, s.soil.word(i), word)
			binary.LittleEndian.PutUint64(cubes[i:], choose(ground, rock, stone*eachByte, word))
		}
	}
}

// choose takes each byte from yes where that of heights, which is under 128, is at least that of least,
// and otherwise from no.
func choose(heights, least, yes, no uint64) uint64 {
	const highBits = 0x80 * eachByte
	mask := ((heights | highBits) - least) & highBits >> 7 * 0xff
	return no ^ (yes^no)&mask
}
