// Package edits builds the chunks that an edit results in.
package edits

import (
	"errors"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// Cubes is one chunk, unpacked.
type Cubes = [cube.Volume]uint32

// Edit is a change to some chunks. It is immutable.
type Edit interface {
	// Chunks lists those that it may change, each once.
	Chunks() []voxel.Pos
	// apply changes the cubes of the chunk at an index of Chunks. An error means that the
	// chunk is not as the edit expects, which fails all of it, or is ErrStopped.
	apply(chunk int, cubes *Cubes, proceed Proceed) error
}

// Proceed is called by long work every few microseconds, with the memory that the work has come to
// hold since the last call. It stops the work by reporting false.
type Proceed func(grownBytes int) bool

// ErrStopped is the error of work that its Proceed has stopped.
var ErrStopped = errors.New("the work was stopped")

// Change is a chunk that an edit left different.
type Change struct {
	Pos   voxel.Pos
	Cubes *voxel.Chunk
	// Borders says on which Sides its outer layer changed, which is all that the mesh of
	// the neighbour there depends on.
	Borders [6]bool
}

// Sides are the offsets of a chunk's neighbours. Side i is opposite side i^1.
var Sides = [6]voxel.Pos{{X: -1}, {X: 1}, {Y: -1}, {Y: 1}, {Z: -1}, {Z: 1}}

// Builder builds edits, one at a time. Its zero value is ready.
type Builder struct{ before, after Cubes }

// changeBytes is the memory of a Change, beside its cubes, in a slice that has grown.
const changeBytes = 48

// Build returns what an edit changes, given how to get each of its chunks as it is now.
func (b *Builder) Build(edit Edit, current func(voxel.Pos) *voxel.Chunk, proceed Proceed) ([]Change, error) {
	var changes []Change
	before, after := &b.before, &b.after
	for i, pos := range edit.Chunks() {
		current(pos).Unpack(before)
		*after = *before
		if err := edit.apply(i, after, proceed); err != nil {
			return nil, err
		}
		grownBytes := 0
		if *after != *before {
			cubes := voxel.Pack(after)
			changes = append(changes, Change{Pos: pos, Cubes: cubes, Borders: changedBorders(before, after)})
			grownBytes = changeBytes + cubes.SizeBytes()
		}
		if !proceed(grownBytes) {
			return nil, ErrStopped
		}
	}
	return changes, nil
}

func changedBorders(before, after *Cubes) (borders [6]bool) {
	const last = cube.Side - 1
	for u := range cube.Side {
		for v := range cube.Side {
			for side, i := range [6]int{
				cube.Index(0, u, v), cube.Index(last, u, v), cube.Index(u, 0, v),
				cube.Index(u, last, v), cube.Index(u, v, 0), cube.Index(u, v, last),
			} {
				borders[side] = borders[side] || before[i] != after[i]
			}
		}
	}
	return borders
}
