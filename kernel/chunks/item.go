package chunks

import (
	"github.com/frametide/frametide/internal/face"
	"github.com/frametide/frametide/kernel/chunks/internal/cache"
	"github.com/frametide/frametide/kernel/chunks/internal/fifo"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
	"github.com/frametide/frametide/kernel/chunks/internal/work"
)

// item is one step of a plan, with a snapshot of what it is to deliver.
type item struct {
	plan.Step
	// sizeBytes is the memory that it holds: an estimate, until it is measured.
	sizeBytes int32
	// asOf is the world's revision when the snapshot was taken.
	asOf uint64
	cache.Snapshot
}

// requestItem takes a snapshot of a place, and queues what work that needs.
func (d *Driver) requestItem(step plan.Step, content Content, queues work.Queues) item {
	it := item{Step: step, asOf: d.editor.revision, sizeBytes: int32(estimateBytes(step, content))}
	if step.Drop {
		return it
	}
	it.Snapshot = d.cache.Snapshot(step.Place, !step.Merged && content.cubes(), step.Merged || content.meshes(), queues)
	if it.Done() {
		d.engine.hits.Add(1)
	} else {
		d.engine.misses.Add(1)
	}
	return it
}

// itemBytes is the memory of an item in a ring that has doubled, and of its event.
const itemBytes = 128

// estimateBytes is about what an item of hilly terrain holds while it waits: its work, and the cells
// that the work pins and no neighbour's does.
func estimateBytes(step plan.Step, content Content) int {
	const cubesBytes, meshBytes, mergedBytes = 768, 1024, 6 << 10
	switch {
	case step.Drop:
		return itemBytes
	case step.Merged:
		return itemBytes + mergedBytes
	case content == CubesAndMeshes:
		return itemBytes + cubesBytes + meshBytes
	case content == Meshes:
		return itemBytes + meshBytes
	}
	return itemBytes + cubesBytes
}

// cost is about what requesting the item took, in steps of a budget.
func (it *item) cost() int {
	if it.Mesh == nil || it.Done() {
		return 1
	}
	return 1 + cache.InputCount(it.Place)/8
}

func (it *item) hasFaces() bool { return it.Mesh != nil && len(it.Mesh.Faces) > 0 }

// pieceBytes is the most of a mesh that one event carries.
const pieceBytes = (256 << 10) / face.Size * face.Size

// appendEvents adds the events of an item that is ready, all marked as having more.
func (it *item) appendEvents(events []Chunk) []Chunk {
	event := Chunk{Position: it.Pos, Merged: it.Merged, Dropped: it.Drop, More: true}
	if it.Cell != nil {
		cubes, _ := it.Cell.Content()
		event.Revision, event.Palette, event.Indices = it.Cell.Revision(), cubes.Palette, cubes.Indices
	}
	if it.Mesh != nil {
		faces := it.Mesh.Faces
		event.Revision, event.HasMesh, event.Continued = it.Mesh.Revision, true, true
		for ; len(faces) > pieceBytes; faces = faces[pieceBytes:] {
			event.Mesh = faces[:pieceBytes]
			events = append(events, event)
			event.Palette, event.Indices = nil, nil
		}
		event.Mesh, event.Continued = faces, false
	}
	return append(events, event)
}

// itemQueue is items that have been requested and not sent, and the memory that they hold.
type itemQueue struct {
	items     fifo.Queue[item]
	sizeBytes int
	// measured counts the items at the front that are done, and whose sizes are exact.
	measured int
}

func (q *itemQueue) len() int       { return q.items.Len() }
func (q *itemQueue) at(i int) *item { return q.items.At(i) }

func (q *itemQueue) push(it item) {
	q.items.Push(it)
	q.sizeBytes += int(it.sizeBytes)
}

// pop removes the first item, which must be done.
func (q *itemQueue) pop() item {
	it := q.items.Pop()
	it.Release()
	q.sizeBytes -= int(it.sizeBytes)
	q.measured = max(q.measured-1, 0)
	return it
}

// replace swaps an item for one that is done.
func (q *itemQueue) replace(old *item, with item) {
	old.Release()
	with.sizeBytes = old.sizeBytes
	*old = with
	q.measureItem(old)
}

// measure puts real sizes in place of the estimates of the items that have become done.
func (q *itemQueue) measure() {
	for ; q.measured < q.len() && q.at(q.measured).Done(); q.measured++ {
		q.measureItem(q.at(q.measured))
	}
}

// loading reports, after measure, whether some item is not done.
func (q *itemQueue) loading() bool { return q.measured < q.len() }

func (q *itemQueue) measureItem(it *item) {
	it.Release()
	q.sizeBytes -= int(it.sizeBytes)
	it.sizeBytes = int32(itemBytes + it.SizeBytes())
	q.sizeBytes += int(it.sizeBytes)
}

// waitingFor says what the first item that is not done waits for, and is empty if there is none.
func (q *itemQueue) waitingFor() string {
	for i := q.measured; i < q.len(); i++ {
		if reason := q.at(i).WaitingFor(); reason != "" {
			return reason
		}
	}
	return ""
}

func (q *itemQueue) clear() {
	for i := range q.len() {
		q.at(i).Release()
	}
	*q = itemQueue{}
}
