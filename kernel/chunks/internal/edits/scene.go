package edits

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/vox"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// Why a scene cannot be placed.
var (
	ErrOutsideWorld  = errors.New("a cell lands outside the world")
	ErrTooManyChunks = errors.New("the scene reaches too many chunks")
)

// Scene is the cells of a scene file, sorted into chunks.
type Scene struct {
	chunks []voxel.Pos
	cells  [][]placed // of each of chunks
	// Count is how many cubes the scene sets, and Uses which colour indices those have.
	Count int
	Uses  [256]bool
	// Built counts the cubes that have been set so far.
	Built atomic.Int64
}

type placed struct {
	index uint16
	color uint8
}

// cubeOf puts the cell (x, y, z) on the cube origin + (x, z, -1-y), which turns z-up into y-up
// without mirroring.
func cubeOf(c vox.Cell, origin Point) (x, y, z int64) {
	return int64(origin.X) + int64(c.X), int64(origin.Y) + int64(c.Z), int64(origin.Z) - 1 - int64(c.Y)
}

// SceneBounds returns a box that holds the chunks which PlaceScene would reach.
func SceneBounds(file *vox.Scene, origin Point) (bounds plan.Box) {
	within := func(n int64) int32 { return int32(min(max(n, voxel.MinCoord*cube.Side), voxel.MaxCoord*cube.Side)) }
	for _, corner := range file.Corners() {
		x, y, z := cubeOf(corner, origin)
		bounds = bounds.Union(plan.Around(voxel.PosOf(within(x), within(y), within(z)), 0))
	}
	return bounds
}

// PlaceScene sorts cells into the chunks around an origin. Where they overlap, the last one counts.
func PlaceScene(cells iter.Seq[vox.Cell], origin Point, maxChunks int, proceed Proceed) (*Scene, error) {
	const cellsPerCall, placedBytes, chunkBytes = 1024, 4, 96
	s := &Scene{}
	indexOf := map[voxel.Pos]int{}
	current, count, grownBytes := -1, 0, 0
	for c := range cells {
		count++
		if count%cellsPerCall == 0 {
			if !proceed(grownBytes) {
				return nil, ErrStopped
			}
			grownBytes = 0
		}
		x, y, z := cubeOf(c, origin)
		if min(x, y, z) < voxel.MinCoord*cube.Side || max(x, y, z) >= (voxel.MaxCoord+1)*cube.Side {
			return nil, fmt.Errorf("%w, at (%d, %d, %d)", ErrOutsideWorld, x, y, z)
		}
		if chunk := voxel.PosOf(int32(x), int32(y), int32(z)); current < 0 || s.chunks[current] != chunk {
			var known bool
			if current, known = indexOf[chunk]; !known {
				if current = len(s.chunks); current == maxChunks {
					return nil, ErrTooManyChunks
				}
				indexOf[chunk], s.chunks, s.cells = current, append(s.chunks, chunk), append(s.cells, nil)
				grownBytes += chunkBytes
			}
		}
		const within = cube.Side - 1
		in := &s.cells[current]
		if len(*in) == cap(*in) {
			grownBytes += placedBytes * makeRoom(in)
		}
		*in = append(*in, placed{uint16(cube.Index(int(x&within), int(y&within), int(z&within))), c.Color})
	}
	for i := range s.cells {
		if !proceed(grownBytes) {
			return nil, ErrStopped
		}
		grownBytes = 0
		s.cells[i] = visible(s.cells[i])
		s.Count += len(s.cells[i])
		for _, c := range s.cells[i] {
			s.Uses[c.color] = true
		}
	}
	return s, nil
}

// makeRoom lets a chunk's full list take another cell, and returns how much its capacity grew. Hidden
// cells are dropped first, so that however many overlap, a list never holds more than two chunks' worth.
func makeRoom(cells *[]placed) (grown int) {
	before := cap(*cells)
	if before >= 2*cube.Volume {
		*cells = append((*cells)[:0], visible(*cells)...)
	} else {
		*cells = append(make([]placed, 0, max(2*before, 8)), *cells...)
	}
	return cap(*cells) - before
}

// visible keeps the last cell on each cube.
func visible(cells []placed) []placed {
	var taken [cube.Volume]bool
	first := len(cells)
	for _, c := range slices.Backward(cells) {
		if !taken[c.index] {
			first--
			taken[c.index], cells[first] = true, c
		}
	}
	return cells[first:]
}

// Chunks lists those that the scene reaches.
func (s *Scene) Chunks() []voxel.Pos { return s.chunks }

// Painted returns the edit that places the scene, given a material for each colour index.
func (s *Scene) Painted(materials *[256]uint32) Edit { return painted{s, materials} }

type painted struct {
	*Scene
	materials *[256]uint32
}

func (painted) covers(int) (value uint32, whole bool) { return 0, false }

func (p painted) apply(chunk int, cubes *Cubes, _ Proceed) error {
	for _, c := range p.cells[chunk] {
		cubes[c.index] = p.materials[c.color]
	}
	p.Built.Add(int64(len(p.cells[chunk])))
	return nil
}
