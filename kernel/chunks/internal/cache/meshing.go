package cache

import (
	"slices"

	"github.com/frametide/frametide/kernel/chunks/internal/edits"
	"github.com/frametide/frametide/kernel/chunks/internal/mesh"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// inputBoxes returns the chunks that the mesh of a place is made from: its own, and then those that
// face it on each of edits.Sides. Each box lies in one core.
func inputBoxes(place plan.Place) (boxes [len(edits.Sides) + 1]plan.Box) {
	side := place.Side()
	own := plan.Box{Min: place.Pos, End: place.Pos.Add(voxel.Pos{X: side, Y: side, Z: side})}
	for i := range boxes {
		boxes[i] = own
	}
	facing := boxes[1:]
	facing[0].Min.X, facing[0].End.X, facing[1].Min.X, facing[1].End.X = own.Min.X-1, own.Min.X, own.End.X, own.End.X+1
	facing[2].Min.Y, facing[2].End.Y, facing[3].Min.Y, facing[3].End.Y = own.Min.Y-1, own.Min.Y, own.End.Y, own.End.Y+1
	facing[4].Min.Z, facing[4].End.Z, facing[5].Min.Z, facing[5].End.Z = own.Min.Z-1, own.Min.Z, own.End.Z, own.End.Z+1
	return boxes
}

// meshInputs returns the cells of a place's inputBoxes, in order. It makes none for a chunk that is known
// without loading: half of a view is sky or bedrock, whose cells would be a third of the cache.
func (c *Cache) meshInputs(place plan.Place) []*Cell {
	var room [mostInputs]*Cell
	cells := room[:0]
	for _, box := range inputBoxes(place) {
		r := c.find(plan.CoreOf(box.Min))
		if r != nil {
			c.touch(r)
		}
		for chunk := range box.All() {
			if (r == nil || *r.cellSlot(chunk) == nil) && c.source.known(chunk) != nil {
				continue
			}
			if r == nil {
				r = c.regionOf(chunk)
			}
			cells = append(cells, r.cellIn(chunk))
		}
	}
	return slices.Clone(cells)
}

// mostInputs is the InputCount of a merged core.
const mostInputs = chunksPerCore + len(edits.Sides)*plan.CoreSide*plan.CoreSide

// build runs on a worker, with the result of meshInputs.
func (c *Cache) build(m *Mesh, place plan.Place, cells []*Cell) {
	var chunks mesh.Box
	for i, box := range inputBoxes(place) {
		for chunk := range box.All() {
			cubes := &chunks[mesh.BoxIndex(int(chunk.X-place.Pos.X), int(chunk.Y-place.Pos.Y), int(chunk.Z-place.Pos.Z))]
			if len(cells) == 0 || cells[0].pos != chunk {
				*cubes = c.source.known(chunk)
				continue
			}
			cell := cells[0]
			if cell.err != nil {
				m.err = cell.err
				return
			}
			revision := cell.Revision()
			if side := i - 1; side >= 0 {
				revision = cell.borders()[side^1]
			}
			*cubes, m.Revision, cells = cell.cubes, max(m.Revision, revision), cells[1:]
		}
	}
	m.Faces = mesh.Build(int(place.Side()), &chunks, c.transparent)
}
