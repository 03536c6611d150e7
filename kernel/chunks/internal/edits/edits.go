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
	// covers returns the one value that the edit gives every cube of that chunk, if it plainly does.
	covers(chunk int) (value uint32, whole bool)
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
	for i, pos := range edit.Chunks() {
		change, err := b.buildChunk(edit, i, current(pos), proceed)
		if err != nil {
			return nil, err
		}
		grownBytes := 0
		if change.Cubes != nil {
			change.Pos = pos
			changes = append(changes, change)
			grownBytes = changeBytes + change.Cubes.SizeBytes()
		}
		if !proceed(grownBytes) {
			return nil, ErrStopped
		}
	}
	return changes, nil
}

// buildChunk returns a Change without Cubes if the chunk stays as it is.
func (b *Builder) buildChunk(edit Edit, chunk int, old *voxel.Chunk, proceed Proceed) (change Change, _ error) {
	// Most of a large edit is whole chunks of sky or rock, which need no unpacking.
	if value, whole := edit.covers(chunk); whole && old.IsUniform() {
		if value != old.Palette[0] {
			change = Change{Cubes: voxel.Uniform(value), Borders: [6]bool{true, true, true, true, true, true}}
		}
		return change, nil
	}
	old.Unpack(&b.before)
	b.after = b.before
	err := edit.apply(chunk, &b.after, proceed)
	if err == nil && b.after != b.before {
		change = Change{Cubes: voxel.Pack(&b.after), Borders: changedBorders(&b.before, &b.after)}
	}
	return change, err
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
