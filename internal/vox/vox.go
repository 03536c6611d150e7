// Package vox reads and writes MagicaVoxel scenes, in the format's own axes:
// right-handed, with z up.
package vox

import (
	"errors"
	"fmt"
	"iter"
	"math"
)

// ErrTooManyCells is wrapped by the error for a scene that places more cells than the caller allows.
var ErrTooManyCells = errors.New("the scene has too many cells")

// Cell is one filled unit of a scene.
type Cell struct {
	X, Y, Z int32
	Color   uint8 // an index of the palette, never 0
}

// Scene is the visible part of a file's first animation frame.
type Scene struct {
	// Palette holds 0xRRGGBBAA in sRGB for each Cell.Color.
	Palette [256]uint32

	root instance
}

// Read checks a whole file, in time and memory proportional to its length. It
// refuses one that places more than maxCells cells, counting overlaps. The
// Scene refers to data, which must not change while it is in use.
func Read(data []byte, maxCells int) (*Scene, error) {
	return ReadInSteps(data, maxCells, func() bool { return true })
}

// ReadInSteps is Read that calls proceed after each short step, and fails with ErrStopped once
// proceed returns false.
func ReadInSteps(data []byte, maxCells int, proceed func() bool) (*Scene, error) {
	steps := &stepper{proceed: proceed}
	scene, err := read(data, maxCells, steps)
	if steps.stopped {
		return nil, ErrStopped
	}
	return scene, err
}

func read(data []byte, maxCells int, steps *stepper) (*Scene, error) {
	f, err := parse(data, steps)
	if err != nil {
		return nil, err
	}
	root, err := f.resolve()
	if err != nil {
		return nil, err
	}
	if root.part != nil {
		if n := root.part.count; n == countless {
			return nil, fmt.Errorf("%w: it places more than can be counted, and the limit is %d", ErrTooManyCells, maxCells)
		} else if n > int64(maxCells) {
			return nil, fmt.Errorf("%w: it places %d, and the limit is %d", ErrTooManyCells, n, maxCells)
		}
		bounds := root.bounds()
		for axis, name := range "xyz" {
			for _, at := range []int64{bounds.min[axis], bounds.max[axis]} {
				if at < math.MinInt32 || at > math.MaxInt32 {
					return nil, fmt.Errorf("the scene's translations put a cell at %c = %d, which overflows 32 bits", name, at)
				}
			}
		}
	}
	return &Scene{Palette: f.palette, root: root}, nil
}

// Count is how many cells Cells yields. Instancing lets a small file place very many.
func (s *Scene) Count() int {
	if s.root.part == nil {
		return 0
	}
	return int(s.root.part.count)
}

// Corners returns the lowest and the highest corner of a box that holds every cell, or none if
// there are no cells.
func (s *Scene) Corners() (corners []Cell) {
	if s.root.part == nil {
		return nil
	}
	bounds := s.root.bounds()
	for _, p := range [...]point{bounds.min, bounds.max} {
		corners = append(corners, Cell{X: int32(p[0]), Y: int32(p[1]), Z: int32(p[2])})
	}
	return corners
}

// Cells yields every placed cell, in time proportional to their number. Where
// several share a position, the last one is meant to be seen.
func (s *Scene) Cells() iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		if s.root.part != nil {
			s.root.part.place(s.root.transform, yield)
		}
	}
}
