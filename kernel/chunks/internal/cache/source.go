package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/internal/workers"
	"github.com/frametide/frametide/kernel/chunks/internal/generate"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
	"github.com/frametide/frametide/kernel/chunks/internal/work"
)

// Generator says what a chunk holds until it is edited. It is safe for concurrent use.
type Generator interface {
	Generate(pos voxel.Pos) *voxel.Chunk
	// Uniform returns the same chunk if that takes no work.
	Uniform(pos voxel.Pos) (*voxel.Chunk, bool)
}

// Source is where chunks come from. Workers share it.
type Source struct {
	// A source has either a built-in Generator, which chunk workers run, or the Caller of another.
	Generator Generator
	Caller    *generate.Caller
	// Store is nil unless the world is persistent.
	Store store.World
	// Context ends the calls of Store and Caller.
	Context context.Context
}

// known returns the cubes of a chunk that has no cell, or nil if they must be loaded. Without a store, every
// chunk that was ever edited has a cell.
func (s *Source) known(pos voxel.Pos) *voxel.Chunk {
	if s.Store != nil || s.Generator == nil || !pos.InRange() {
		return nil
	}
	cubes, _ := s.Generator.Uniform(pos)
	return cubes
}

// errPanicked keeps those who need a cell from hiding the cause of a panic with their own.
var errPanicked = errors.New("loading a chunk panicked")

// inputs are cells that some work needs, and pins.
type inputs struct {
	cache  *Cache
	cells  []*Cell
	charge func(sizeBytes int) bool
	// earlierTimeout is the generator's last timeout before the work was launched.
	earlierTimeout *generate.Error
}

// Inputs pins cells for some work. If charge is set, workers tell it the memory that they load, and
// give up if it reports false.
func (c *Cache) Inputs(cells []*Cell, charge func(sizeBytes int) bool) work.Inputs {
	for _, cell := range cells {
		c.Pin(cell)
	}
	in := &inputs{cache: c, cells: cells, charge: charge}
	if c.source.Caller != nil {
		in.earlierTimeout = c.source.Caller.LastTimeout()
	}
	return in
}

func (in *inputs) Len() int { return len(in.cells) }

func (in *inputs) NeedsRead() bool { return in.cache.source.Store != nil && in.lacksCells() }

func (in *inputs) lacksCells() bool {
	return slices.ContainsFunc(in.cells, func(c *Cell) bool { return !c.resident })
}

// cellsPerRead bounds one call of the store, and so what is read before it is charged for.
const cellsPerRead = 256

func (in *inputs) Read(w *workers.Worker) bool {
	for cells := range slices.Chunk(in.cells, cellsPerRead) {
		if !w.Yield() {
			return false
		}
		sizeBytes := in.cache.source.read(cells)
		if in.charge != nil && !in.charge(sizeBytes) {
			return false
		}
	}
	return true
}

// read looks up the cells that no other reader has taken on, with one call of the store, and then
// waits for the rest. Nobody waits before finishing its own, so this cannot deadlock.
func (s *Source) read(cells []*Cell) (sizeBytes int) {
	taken, ours := make([]*Cell, 0, len(cells)), &claim{done: make(chan struct{})}
	for _, c := range cells {
		if c.claim.Load() == nil && !c.loaded.Load() && c.claim.CompareAndSwap(nil, ours) {
			taken = append(taken, c)
		}
	}
	if len(taken) > 0 {
		sizeBytes = s.lookUp(taken, ours.done)
	}
	for _, c := range cells {
		if claim := c.claim.Load(); claim != nil && claim.done != nil && !claim.fetching {
			<-claim.done
		}
	}
	return sizeBytes
}

// readAlready is the claim of a cell that has been looked up.
var readAlready = new(claim)

func (s *Source) lookUp(cells []*Cell, done chan<- struct{}) (sizeBytes int) {
	positions := make([]store.Pos, len(cells))
	for i, c := range cells {
		positions[i], c.err = store.Pos(c.pos), errPanicked
	}
	defer func() {
		for _, c := range cells {
			c.claim.Store(readAlready) // So that the cache does not keep a channel for each read.
		}
		close(done)
	}()
	found, err := s.Store.Read(s.Context, positions)
	for i, c := range cells {
		if err != nil {
			c.err = fmt.Errorf("reading chunk %v: %w", c.pos, err)
			continue
		}
		c.err = found[i].Err
		if c.err == nil && found[i].Record != nil {
			c.setRecord(found[i].Record)
			sizeBytes += c.sizeBytes()
			c.loaded.Store(true)
		}
	}
	return sizeBytes
}

func (in *inputs) Generate(w *workers.Worker) bool {
	const cellsPerYield = 8
	sizeBytes := 0
	for i, c := range in.cells {
		if !c.loaded.Load() {
			c.generate.Do(func() { in.cache.source.fill(c) })
			sizeBytes += c.sizeBytes()
		}
		if i%cellsPerYield == cellsPerYield-1 {
			if !w.Yield() || in.charge != nil && !in.charge(sizeBytes) {
				return false
			}
			sizeBytes = 0
		}
	}
	return true
}

// fill finishes a cell that the store does not have, or could not read.
func (s *Source) fill(c *Cell) {
	if c.err == nil {
		c.err = errPanicked
		c.cubes = voxel.Uniform(cube.Air) // Air lies beyond the world's edge, so meshes there are closed.
		if c.pos.InRange() {
			c.cubes = s.Generator.Generate(c.pos)
		}
		c.err = nil
	}
	c.loaded.Store(true)
}

func (in *inputs) Release() {
	for _, c := range in.cells {
		in.cache.admit(c)
		in.cache.Unpin(c)
	}
}
