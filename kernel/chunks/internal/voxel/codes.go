package voxel

import (
	"encoding/binary"
	"slices"

	"github.com/frametide/frametide/internal/cube"
)

// A word holds the codes of eight cubes, or their entries in a palette.
const wordCubes, words = 8, cube.Volume / 8

// PackCodes is Pack for cubes that are given as indices into a table. At most 128 codes may be used, and
// no two of them may stand for one value. Eight cubes that repeat the last eight cost a comparison.
func PackCodes(codes *[cube.Volume]uint8, values *[256]uint32) *Chunk {
	const listed, allListed = 0x80, 0x8080_8080_8080_8080
	var (
		palette = make([]uint32, 0, listed)
		// entryOf has the listed bit set for each code that is in the palette.
		entryOf [256]uint8
		entries [words]uint64
		word    uint64
	)
	last := ^binary.LittleEndian.Uint64(codes[:])
	for i := range entries {
		c := (*[wordCubes]uint8)(codes[wordCubes*i:])
		if next := binary.LittleEndian.Uint64(c[:]); next != last {
			last, word = next, lookUp(&entryOf, c)
			if word&allListed != allListed {
				for _, code := range c {
					if entryOf[code] == 0 {
						entryOf[code], palette = listed|uint8(len(palette)), append(palette, values[code])
					}
				}
				word = lookUp(&entryOf, c)
			}
		}
		entries[i] = word &^ allListed
	}
	if len(palette) == 1 {
		return Uniform(palette[0])
	}
	return &Chunk{Palette: slices.Clone(palette), Indices: narrowWords(&entries, len(palette))}
}

func lookUp(t *[256]uint8, c *[wordCubes]uint8) uint64 {
	return uint64(t[c[0]]) | uint64(t[c[1]])<<8 | uint64(t[c[2]])<<16 | uint64(t[c[3]])<<24 |
		uint64(t[c[4]])<<32 | uint64(t[c[5]])<<40 | uint64(t[c[6]])<<48 | uint64(t[c[7]])<<56
}

// narrowWords is narrow for entries that are bytes.
func narrowWords(entries *[words]uint64, paletteLen int) []byte {
	out := make([]byte, cube.IndicesLen(paletteLen))
	switch cube.IndexBits(paletteLen) {
	case 1:
		for i, word := range entries {
			out[i] = uint8(squeeze(word, 1))
		}
	case 2:
		for i, word := range entries {
			binary.LittleEndian.PutUint16(out[2*i:], uint16(squeeze(word, 2)))
		}
	case 4:
		for i, word := range entries {
			binary.LittleEndian.PutUint32(out[4*i:], uint32(squeeze(word, 4)))
		}
	default:
		for i, word := range entries {
			binary.LittleEndian.PutUint64(out[8*i:], word)
		}
	}
	return out
}

// squeeze joins the low bits of a word's bytes, in its lowest 8×bits: first in pairs, then fours, then all.
func squeeze(word uint64, bits uint) uint64 {
	word = (word | word>>(8-bits)) & 0x00ff_00ff_00ff_00ff
	word = (word | word>>(16-2*bits)) & 0x0000_ffff_0000_ffff
	return word | word>>(32-4*bits)
}
