package cube

import (
	"encoding/binary"
	"fmt"
)

const (
	// Side is the number of cubes along a chunk's edge.
	Side = 16
	// Volume is the number of cubes in a chunk.
	Volume = Side * Side * Side
)

// Index returns the place of a cube among its chunk's cubes. Each coordinate
// runs from 0 to Side-1.
func Index(x, y, z int) int { return x + Side*z + Side*Side*y }

// IndexBits returns the width of one index into a palette of the given length.
// Widths are powers of two, so no index straddles a word.
func IndexBits(paletteLen int) int {
	switch {
	case paletteLen <= 1:
		return 0
	case paletteLen <= 1<<1:
		return 1
	case paletteLen <= 1<<2:
		return 2
	case paletteLen <= 1<<4:
		return 4
	case paletteLen <= 1<<8:
		return 8
	default:
		return 16
	}
}

// IndicesLen returns how many bytes of indices go with a palette of the given
// length.
func IndicesLen(paletteLen int) int { return IndexBits(paletteLen) * Volume / 8 }

// At returns the cube at place i of an encoding that passes [Validate].
func At(palette []uint32, indices []byte, i int) uint32 {
	return palette[entry(indices, i)]
}

// entry returns the palette index of the cube at place i.
func entry(indices []byte, i int) int {
	switch bits := len(indices) / (Volume / 8); bits {
	case 0:
		return 0
	case 16:
		return int(binary.LittleEndian.Uint16(indices[2*i:]))
	default:
		at := uint(i * bits)
		return int(indices[at/8]>>(at%8)) & (1<<bits - 1)
	}
}

// largestIndex takes indices of 1 to 8 bits. It unpacks each different byte only once.
func largestIndex(indices []byte, bits int) (largest int) {
	var seen [256]bool
	for _, b := range indices {
		seen[b] = true
	}
	for b, present := range seen {
		for rest := b; present && rest > 0; rest >>= bits {
			largest = max(largest, rest&(1<<bits-1))
		}
	}
	return largest
}

// Validate reports why palette and indices are not a chunk's cubes. Call it on
// anything read from a network or a disk.
func Validate(palette []uint32, indices []byte) error {
	if len(palette) == 0 || len(palette) > Volume {
		return fmt.Errorf("palette has %d values, and must have 1 to %d", len(palette), Volume)
	}
	for i, value := range palette {
		if err := Check(value); err != nil {
			return fmt.Errorf("palette[%d]: %w", i, err)
		}
		if whole := Canonical(value); whole != value {
			return fmt.Errorf("palette[%d]: %#x has two equal prisms, and must be the whole cube %d", i, value, whole)
		}
	}
	if want := IndicesLen(len(palette)); len(indices) != want {
		return fmt.Errorf("indices has %d bytes, and a palette of %d needs %d", len(indices), len(palette), want)
	}
	// With a full palette, every index that can be written is in range.
	if bits := IndexBits(len(palette)); len(palette) == 1<<bits || bits <= 8 && largestIndex(indices, bits) < len(palette) {
		return nil
	}
	for i := range Volume {
		if e := entry(indices, i); e >= len(palette) {
			return fmt.Errorf("indices: cube %d refers to palette[%d], and the palette has %d values", i, e, len(palette))
		}
	}
	return nil
}
