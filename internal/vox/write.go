package vox

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"math"
	"slices"
)

// modelSide is the most that a model may span, as its coordinates are bytes.
const modelSide = 256

// tile is the cells of one model.
type tile struct {
	corner point
	size   point
	voxels []byte
}

// Write encodes cells so that Read gives them back at the same positions, with
// the same palette but for its entry 0. It ranges over cells twice, and leaves
// out those of colour 0. Equal input gives equal bytes. The palette's
// entries that glass lists become glass, as transparent as their alpha says.
func Write(w io.Writer, palette *[256]uint32, cells iter.Seq[Cell], glass ...uint8) error {
	tiles := split(cells)

	var tail []byte
	tail = appendChunk(tail, "nTRN", transformNode(0, 1, -1, ""))
	group := appendInts(nil, 1, 0, int64(len(tiles)))
	for i := range int64(len(tiles)) {
		group = appendInts(group, 2+2*i)
	}
	tail = appendChunk(tail, "nGRP", group)
	var length int64
	for i, t := range tiles {
		id := int64(2 + 2*i)
		centre := fmt.Sprintf("%d %d %d", t.corner[0]+t.size[0]/2, t.corner[1]+t.size[1]/2, t.corner[2]+t.size[2]/2)
		tail = appendChunk(tail, "nTRN", transformNode(id, id+1, 0, centre))
		tail = appendChunk(tail, "nSHP", appendInts(nil, id+1, 0, 1, int64(i), 0))
		length += int64(len(t.header()) + len(t.voxels))
	}
	tail = appendChunk(tail, "LAYR", appendInts(nil, 0, 0, -1))
	var colors []byte
	for _, color := range palette[1:] {
		colors = binary.BigEndian.AppendUint32(colors, color)
	}
	tail = appendChunk(tail, "RGBA", appendInts(colors, 0))
	for _, index := range glass {
		tail = appendChunk(tail, "MATL", glassMaterial(index, uint8(palette[index])))
	}
	if length += int64(len(tail)); length > math.MaxInt32 {
		return errors.New("the cells need more than the 2 GiB that a .vox file can hold")
	}

	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	_, _ = out.Write(appendInts(append(appendInts([]byte(magic), 150), "MAIN"...), 0, length))
	for _, t := range tiles {
		_, _ = out.Write(t.header())
		_, _ = out.Write(t.voxels)
	}
	_, _ = out.Write(tail)
	return out.Flush()
}

// split lays its grid from the scene's lowest corner, so that a small scene is one model wherever it lies.
func split(cells iter.Seq[Cell]) []*tile {
	low := point{math.MaxInt32, math.MaxInt32, math.MaxInt32}
	for c := range cells {
		if c.Color != 0 {
			low = point{min(low[0], int64(c.X)), min(low[1], int64(c.Y)), min(low[2], int64(c.Z))}
		}
	}
	tiles := map[point]*tile{}
	var t *tile
	for c := range cells {
		if c.Color == 0 {
			continue
		}
		at := point{int64(c.X), int64(c.Y), int64(c.Z)}
		var corner point
		for i := range 3 {
			corner[i] = at[i] - (at[i]-low[i])%modelSide
		}
		if t == nil || t.corner != corner {
			if t = tiles[corner]; t == nil {
				t = &tile{corner: corner}
				tiles[corner] = t
			}
		}
		for i := range 3 {
			t.size[i] = max(t.size[i], at[i]-corner[i]+1)
			t.voxels = append(t.voxels, byte(at[i]-corner[i]))
		}
		t.voxels = append(t.voxels, c.Color)
	}
	return slices.SortedFunc(maps.Values(tiles), func(a, b *tile) int {
		return cmp.Or(cmp.Compare(a.corner[2], b.corner[2]), cmp.Compare(a.corner[1], b.corner[1]), cmp.Compare(a.corner[0], b.corner[0]))
	})
}

// header is the SIZE chunk, and the XYZI chunk up to its voxels.
func (t *tile) header() []byte {
	b := appendChunk(nil, "SIZE", appendInts(nil, t.size[:]...))
	n := int64(len(t.voxels))
	return appendInts(append(b, "XYZI"...), 4+n, 0, n/4)
}

func transformNode(id, child, layer int64, translation string) []byte {
	b := appendInts(nil, id, 0, child, -1, layer, 1)
	if translation == "" {
		return appendInts(b, 0)
	}
	return appendText(appendText(appendInts(b, 1), "_t"), translation)
}

// glassMaterial gives the transparency under two keys, since readers differ in which they take.
func glassMaterial(index, alpha uint8) []byte {
	transparency := fmt.Sprintf("%.3f", 1-float64(alpha)/255)
	b := appendInts(nil, int64(index), 3)
	for _, text := range []string{"_type", "_glass", "_trans", transparency, "_alpha", transparency} {
		b = appendText(b, text)
	}
	return b
}

func appendChunk(b []byte, id string, content []byte) []byte {
	return append(appendInts(append(b, id...), int64(len(content)), 0), content...)
}

func appendText(b []byte, text string) []byte {
	return append(appendInts(b, int64(len(text))), text...)
}

func appendInts(b []byte, values ...int64) []byte {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint32(b, uint32(v))
	}
	return b
}
