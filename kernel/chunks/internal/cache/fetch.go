package cache

import (
	"iter"
	"slices"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/workers"
	"github.com/frametide/frametide/kernel/chunks/internal/generate"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
	"github.com/frametide/frametide/kernel/chunks/internal/work"
)

func (in *inputs) FetchesFrom() (generator string) {
	if caller := in.cache.source.Caller; caller != nil && in.lacksCells() {
		return caller.Name()
	}
	return ""
}

// Fetch loads the cells that no other job has claimed, a batch at a time, and then waits for the rest.
// Nobody waits while it has a claim, so this cannot deadlock.
func (in *inputs) Fetch(w *workers.Worker, upcoming iter.Seq[work.Inputs]) bool {
	if !slices.ContainsFunc(in.cells, func(c *Cell) bool { return !c.loaded.Load() }) {
		return true
	}
	source := &in.cache.source
	// Once a batch has failed, so do the rest, without a call.
	var failure *generate.Error
	for rest := in.cells; len(rest) > 0; {
		if !w.Yield() {
			return false
		}
		// Or else a hung generator would cost a deadline for each batch in the queue.
		if timeout := source.Caller.LastTimeout(); timeout != in.earlierTimeout {
			failure = timeout
		}
		b := source.newBatch()
		rest = b.claim(rest)
		if in.charge == nil && failure == nil {
			b.claimFrom(upcoming)
		}
		var sizeBytes int
		sizeBytes, failure = b.fetch(source, failure)
		if in.charge != nil && !in.charge(sizeBytes) {
			return false
		}
	}
	for _, c := range in.cells {
		if claim := c.claim.Load(); claim != nil && claim.done != nil {
			<-claim.done
		}
	}
	return true
}

// batch is the cells of one call of a generator.
type batch struct {
	cells []*Cell
	// unclaimed is the claim of a cell that nobody has fetched, and ours what the batch replaces that with.
	unclaimed, ours *claim
}

func (s *Source) newBatch() *batch {
	b := &batch{cells: make([]*Cell, 0, generate.BatchChunks), ours: &claim{done: make(chan struct{}), fetching: true}}
	if s.Store != nil {
		b.unclaimed = readAlready
	}
	return b
}

func (b *batch) full() bool { return len(b.cells) == generate.BatchChunks }

// claim adds the cells that need fetching, and returns those that it had no room to consider.
func (b *batch) claim(cells []*Cell) (rest []*Cell) {
	for i, c := range cells {
		switch {
		case b.full():
			return cells[i:]
		case c.claim.Load() != b.unclaimed || c.loaded.Load() || !c.claim.CompareAndSwap(b.unclaimed, b.ours):
		case c.err != nil: // The store may have an edit of it.
			c.finishFetch(nil, c.err)
		case !c.pos.InRange():
			c.finishFetch(voxel.Uniform(cube.Air), nil)
		default:
			b.cells = append(b.cells, c)
		}
	}
	return nil
}

// claimFrom fills the batch with the cells of later work, since most work needs only a few. It leaves
// out work that is charged for what it loads.
func (b *batch) claimFrom(upcoming iter.Seq[work.Inputs]) {
	for later := range upcoming {
		if later := later.(*inputs); later.charge == nil {
			b.claim(later.cells)
		}
		if b.full() {
			return
		}
	}
}

// fetch finishes the batch's cells: with an earlier failure if there is one, or else by calling the
// generator. It returns the memory that they take, and the failure of the whole batch.
func (b *batch) fetch(source *Source, failure *generate.Error) (sizeBytes int, _ *generate.Error) {
	defer close(b.ours.done)
	if failure == nil && len(b.cells) > 0 {
		positions := make([]voxel.Pos, len(b.cells))
		for i, c := range b.cells {
			positions[i] = c.pos
		}
		failure = source.Caller.Generate(source.Context, positions, func(i int, cubes *voxel.Chunk, err error) {
			b.cells[i].finishFetch(cubes, err)
		})
	}
	for _, c := range b.cells {
		if failure != nil {
			c.finishFetch(nil, failure)
		}
		sizeBytes += c.sizeBytes()
	}
	return sizeBytes, failure
}

// fetchedAlready is the claim of a cell that has been fetched.
var fetchedAlready = &claim{fetching: true}

func (c *Cell) finishFetch(cubes *voxel.Chunk, err error) {
	c.cubes, c.err = cubes, err
	c.loaded.Store(true)
	c.claim.Store(fetchedAlready)
}
