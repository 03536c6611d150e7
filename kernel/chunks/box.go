package chunks

import (
	"cmp"
	"fmt"

	"github.com/frametide/frametide/internal/collide"
	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/material"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/memory"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// maxBoxChunks bounds what one ReadBox costs the world's goroutine.
const maxBoxChunks = 2048

// Box is the cubes between two corners, as they were at one instant. It never changes, so any
// goroutine may read it.
type Box struct {
	low, high Point
	// first is the chunk of low, and size the number of chunks along each axis.
	first, size Pos
	chunks      []*voxel.Chunk
	materials   *material.Table
}

// At returns the value of a cube, and whether it is in the box.
func (b *Box) At(p Point) (value uint32, inside bool) {
	if p.X < b.low.X || p.Y < b.low.Y || p.Z < b.low.Z || p.X > b.high.X || p.Y > b.high.Y || p.Z > b.high.Z {
		return 0, false
	}
	const within = cube.Side - 1
	chunk := b.chunks[b.indexOf(p.Chunk())]
	return chunk.At(int(p.X&within), int(p.Y&within), int(p.Z&within)), true
}

// Raycast returns the first solid prism between two points, or nil if the way is clear. It fails if
// the ray gets to a chunk that the box does not reach, which cannot happen to one between two points
// that are inside the box and not on its sides.
func (b *Box) Raycast(from, to Vec3) (*Hit, error) {
	end, err := collide.Cast((*boxSource)(b), from.array(), to.array())
	switch {
	case err != nil || end.Outcome == collide.Clear:
		return nil, err
	case end.Outcome == collide.Missing:
		return nil, fmt.Errorf("the ray gets to cube %v, which is outside the box from %v to %v", hitOf(end).Position, b.low, b.high)
	}
	return new(hitOf(end)), nil
}

// boxSource is a Box as a collide.Source.
type boxSource Box

func (s *boxSource) Passable(material uint32) bool { return s.materials.Passable(material) }

func (s *boxSource) Chunk(position collide.Cell) collide.Cubes {
	p, end := chunkPos(position), s.first.Add(s.size)
	if p.X < s.first.X || p.Y < s.first.Y || p.Z < s.first.Z || p.X >= end.X || p.Y >= end.Y || p.Z >= end.Z {
		return nil
	}
	return s.chunks[(*Box)(s).indexOf(p)]
}

func (b *Box) indexOf(chunk Pos) int32 {
	return ((chunk.Z-b.first.Z)*b.size.Y+chunk.Y-b.first.Y)*b.size.X + chunk.X - b.first.X
}

// BoxRead is a [Box] that may still be loading. Only the world's goroutine may use it.
type BoxRead struct {
	owner  *owner
	memory memory.Reservation
	box    Box
	items  itemQueue
}

// ReadBox is how another driver of the world gets cubes, from its Pump. It starts to read those
// from low to high, inclusive, as they are now: no later edit shows, however long they take to load.
// The box may reach 2,048 chunks. The owner is charged for loading them, and for their memory until
// the read is closed.
func (d *Driver) ReadBox(owner *kernel.Owner, low, high Point) (*BoxRead, *kernel.Problem) {
	problem := cmp.Or(checkPoint("", low), checkPoint("", high))
	if problem != nil {
		return nil, problem
	}
	if low.X > high.X || low.Y > high.Y || low.Z > high.Z {
		return nil, invalid("", "the corner %v of a box is above its corner %v on some axis", low, high)
	}
	first, end := low.Chunk(), high.Chunk().Add(Pos{X: 1, Y: 1, Z: 1})
	size := Pos{X: end.X - first.X, Y: end.Y - first.Y, Z: end.Z - first.Z}
	count := float64(size.X) * float64(size.Y) * float64(size.Z) // which may not fit an int64
	if count > maxBoxChunks {
		message := fmt.Sprintf("the box from %v to %v reaches %.0f chunks; the limit is %d", low, high, count, maxBoxChunks)
		return nil, &kernel.Problem{Reason: kernel.ReasonLimit, Message: message}
	}
	r := &BoxRead{box: Box{low: low, high: high, first: first, size: size, materials: d.materials}}
	r.memory.Open(owner.Account())
	problem = r.memory.Resize(jobBytes + int(count)*estimateBytes(plan.Step{}, Cubes))
	if problem != nil {
		return nil, problem
	}
	r.owner = d.jobs.retainOwner(owner)
	r.box.chunks = make([]*voxel.Chunk, int(count))
	queues := r.owner.queues.NewQueues()
	for chunk := range (plan.Box{Min: first, End: end}).All() {
		r.items.push(d.requestItem(plan.Step{Place: plan.Place{Pos: chunk}}, Cubes, queues))
	}
	return r, nil
}

// Chunks is how many chunks the box reaches.
func (r *BoxRead) Chunks() int { return len(r.box.chunks) }

// Result returns the box or why there is none, or neither while it is loading. A manual world
// waits for it instead, unless that is closing.
func (r *BoxRead) Result() (*Box, *kernel.Problem) {
	for r.items.len() > 0 {
		if !r.items.at(0).Ready() {
			return nil, nil
		}
		it := r.items.at(0)
		cubes, err := it.Cell.Content()
		if err != nil {
			return nil, &kernel.Problem{Reason: reasonOfUnread(err), Message: validText(err)}
		}
		const pointerBytes = 8
		problem := r.memory.Reserve(pointerBytes + cubes.SizeBytes() - int(it.sizeBytes))
		if problem != nil {
			return nil, problem
		}
		r.box.chunks[r.box.indexOf(it.Pos)] = cubes
		r.items.pop()
	}
	r.items.clear()
	return &r.box, nil
}

// Close stops the loading, and ends the charge for the box's memory. Call it once.
func (r *BoxRead) Close() {
	r.items.clear()
	r.memory.Close()
	r.owner.release()
}
