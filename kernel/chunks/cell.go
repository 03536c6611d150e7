package chunks

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// cell is one version of one chunk. An edit replaces the cell, so whoever holds some cells
// has a snapshot, even of chunks that are not loaded yet: an edit must load a cell before it
// can replace it.
type cell struct {
	// loading is set by the first worker that needs the cell, and closed once that has
	// written content.
	loading atomic.Pointer[chan struct{}]
	content
	pos Pos

	// The rest is the loop's own.
	pins     int32
	region   *region // nil once the cell is out of the cache
	load     *work   // in flight, for those that want only its cubes
	resident bool    // content may be read, and has no error
	unsaved  bool
}

type content struct {
	cubes *voxel.Chunk
	// record is nil if the chunk was never edited.
	record *store.Record
	err    error
}

func (c *content) setRecord(record *store.Record) {
	c.record, c.cubes = record, (*voxel.Chunk)(record.Cubes)
	if c.cubes.IsUniform() { // The shared chunk costs no memory.
		c.cubes = voxel.Uniform(c.cubes.Palette[0])
		record.Cubes = (*store.Cubes)(c.cubes)
	}
}

func (c *content) revision() uint64 {
	if c.record == nil {
		return 0
	}
	return c.record.Revision
}

func (c *content) borders() [6]uint64 {
	if c.record == nil {
		return [6]uint64{}
	}
	return c.record.Borders
}

var loadedAlready = func() *chan struct{} {
	done := make(chan struct{})
	close(done)
	return &done
}()

// generator says what a chunk holds until it is edited. It is safe for concurrent use.
type generator interface {
	Generate(pos Pos) *voxel.Chunk
}

// source is where chunks come from. Workers share it.
type source struct {
	generator generator
	store     store.World // nil unless the world is persistent
}

// load fills in the cells that no other worker has taken on, with one read of the store, and
// then waits for the rest. Nobody waits while holding a claim, so this cannot deadlock.
func (s *source) load(cells []*cell) {
	var (
		claimed []*cell
		done    *chan struct{}
	)
	for _, c := range cells {
		if c.loading.Load() != nil {
			continue
		}
		if done == nil {
			done, claimed = new(make(chan struct{})), make([]*cell, 0, len(cells))
		}
		if c.loading.CompareAndSwap(nil, done) {
			claimed = append(claimed, c)
		}
	}
	if len(claimed) > 0 {
		s.fill(claimed, *done)
	}
	for _, c := range cells {
		if loading := c.loading.Load(); loading != done && loading != loadedAlready {
			<-*loading
		}
	}
}

func (s *source) fill(cells []*cell, done chan<- struct{}) {
	defer func() {
		// After a panic, those who wait for these cells must not hide its cause with their own.
		for _, c := range cells {
			if c.cubes == nil && c.err == nil {
				c.err = fmt.Errorf("loading chunk %v panicked", c.pos)
			}
		}
		close(done)
	}()
	found := s.read(cells)
	for i, c := range cells {
		switch {
		case found != nil && found[i].Err != nil:
			c.err = found[i].Err
		case found != nil && found[i].Record != nil:
			c.setRecord(found[i].Record)
		case c.pos.InRange():
			c.cubes = s.generator.Generate(c.pos)
		default: // Air lies beyond the world's edge, so meshes there are closed.
			c.cubes = voxel.Uniform(cube.Air)
		}
	}
}

func (s *source) read(cells []*cell) []store.Found {
	if s.store == nil {
		return nil
	}
	positions := make([]store.Pos, len(cells))
	for i, c := range cells {
		positions[i] = store.Pos(c.pos)
	}
	found, err := s.store.Read(context.Background(), positions)
	if err != nil {
		found = make([]store.Found, len(cells))
		for i, c := range cells {
			found[i].Err = fmt.Errorf("reading chunk %v: %w", c.pos, err)
		}
	}
	return found
}
