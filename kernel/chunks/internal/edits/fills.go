package edits

import (
	"fmt"
	"slices"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// Point is the position of a cube.
type Point struct{ X, Y, Z int32 }

func (p Point) String() string { return fmt.Sprintf("(%d, %d, %d)", p.X, p.Y, p.Z) }

// Chunk returns the chunk that holds p.
func (p Point) Chunk() voxel.Pos { return voxel.PosOf(p.X, p.Y, p.Z) }

// Fill sets a box of cubes to one value.
type Fill struct {
	// Min and Max are its corners, both included.
	Min, Max Point
	Cube     uint32
	// Expect, if set, fails the whole edit unless every cube of the box has this value
	// once the fills before this one are applied.
	Expect *uint32
}

// Chunks returns the box of chunks that a well-formed fill reaches.
func (f *Fill) Chunks() plan.Box {
	return plan.Box{Min: f.Min.Chunk(), End: f.Max.Chunk().Add(voxel.Pos{X: 1, Y: 1, Z: 1})}
}

// Footprint is where an edit may change the world, known without listing its chunks.
type Footprint struct {
	// Bounds is the least box of chunks that holds it.
	Bounds plan.Box
	// Fills, unless it is nil, says which parts of Bounds it has.
	Fills []Fill
}

// Overlaps reports whether two footprints may share a chunk, and how many boxes it compared. It
// says yes rather than compare thousands of fills with thousands of others.
func (f *Footprint) Overlaps(other *Footprint) (overlaps bool, tests int) {
	const mostTests = 1 << 14
	if !f.Bounds.Overlaps(other.Bounds) {
		return false, 1
	}
	if len(f.Fills) < len(other.Fills) {
		f, other = other, f
	}
	for i := range f.Fills {
		box := f.Fills[i].Chunks()
		if !box.Overlaps(other.Bounds) {
			continue
		}
		tests += len(other.Fills)
		if len(other.Fills) == 0 || tests > mostTests || slices.ContainsFunc(other.Fills, func(g Fill) bool { return box.Overlaps(g.Chunks()) }) {
			return true, tests + i + 1
		}
	}
	return len(f.Fills) == 0, tests + len(f.Fills) + 1
}

// CountChunks counts the chunks that well-formed fills reach, without listing them.
func CountChunks(all []Fill) int {
	if len(all) == 1 {
		return all[0].Chunks().Count()
	}
	boxes := make([]plan.Box, len(all))
	for i := range all {
		boxes[i] = all[i].Chunks()
	}
	return plan.Volume(slices.Compact(boxes))
}

type fills struct {
	all    []Fill
	chunks []voxel.Pos
	// in lists, for each of chunks, the fills that reach it, in order. It is nil for a single fill.
	in [][]int32
}

// ExpandedBytes is about the most memory that Expand holds, for fills that reach some chunks in
// some pairs of a fill and a chunk.
func ExpandedBytes(fillCount, chunks, pairs int) int {
	const posBytes, listBytes, indexBytes, pairBytes = 12, 32, 40, 6
	if fillCount == 1 {
		return posBytes * chunks
	}
	return (posBytes+listBytes+indexBytes)*chunks + pairBytes*pairs
}

// Expand returns the edit that applies well-formed fills in order, which reach at most so many
// chunks. Its cost is the sum of the chunks that each reaches. It returns nil if it was stopped.
func Expand(all []Fill, chunks int, proceed Proceed) Edit {
	const pairsPerCall = 256
	e := &fills{all: all, chunks: make([]voxel.Pos, 0, chunks)}
	if len(all) == 1 {
		e.chunks = slices.AppendSeq(e.chunks, all[0].Chunks().All())
		return e
	}
	e.in = make([][]int32, 0, chunks)
	indexOf, pairs := map[voxel.Pos]int{}, 0
	for i := range all {
		for pos := range all[i].Chunks().All() {
			index, known := indexOf[pos]
			if !known {
				index = len(e.chunks)
				indexOf[pos], e.chunks, e.in = index, append(e.chunks, pos), append(e.in, nil)
			}
			e.in[index] = append(e.in[index], int32(i))
			pairs++
			if pairs%pairsPerCall == 0 && !proceed(0) {
				return nil
			}
		}
	}
	return e
}

func (e *fills) Chunks() []voxel.Pos { return e.chunks }

func (e *fills) covers(chunk int) (value uint32, whole bool) {
	f := &e.all[0]
	if e.in != nil {
		if len(e.in[chunk]) > 1 {
			return 0, false
		}
		f = &e.all[e.in[chunk][0]]
	}
	x, y, z := e.chunks[chunk].Origin()
	spans := func(least, most, origin int32) bool { return least <= origin && most >= origin+cube.Side-1 }
	whole = f.Expect == nil && spans(f.Min.X, f.Max.X, x) && spans(f.Min.Y, f.Max.Y, y) && spans(f.Min.Z, f.Max.Z, z)
	return cube.Canonical(f.Cube), whole
}

func (e *fills) apply(chunk int, cubes *Cubes, proceed Proceed) error {
	const fillsPerCall = 16
	reaching := []int32{0}
	if e.in != nil {
		reaching = e.in[chunk]
	}
	originX, originY, originZ := e.chunks[chunk].Origin()
	clip := func(least, most, origin int32) (from, end int) {
		return int(max(least, origin) - origin), int(min(most, origin+cube.Side-1)-origin) + 1
	}
	for n, i := range reaching {
		if n%fillsPerCall == fillsPerCall-1 && !proceed(0) {
			return ErrStopped
		}
		f := &e.all[i]
		value := cube.Canonical(f.Cube)
		fromX, endX := clip(f.Min.X, f.Max.X, originX)
		fromY, endY := clip(f.Min.Y, f.Max.Y, originY)
		fromZ, endZ := clip(f.Min.Z, f.Max.Z, originZ)
		for y := fromY; y < endY; y++ {
			for z := fromZ; z < endZ; z++ {
				row := cubes[cube.Index(0, y, z):][fromX:endX]
				for x, has := range row {
					if f.Expect != nil && has != cube.Canonical(*f.Expect) {
						at := Point{originX + int32(fromX+x), originY + int32(y), originZ + int32(z)}
						return fmt.Errorf("edit.fills[%d].expect: the cube at %v is %d, not %d", i, at, has, *f.Expect)
					}
					row[x] = value
				}
			}
		}
	}
	return nil
}
