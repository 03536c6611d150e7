package cache

import (
	"cmp"

	"github.com/frametide/frametide/internal/workers"
	"github.com/frametide/frametide/kernel/chunks/internal/edits"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
	"github.com/frametide/frametide/kernel/chunks/internal/work"
)

// Snapshot is one place as it was at some moment, which may still be loading. Its zero value has
// nothing, and is ready.
type Snapshot struct {
	// Cell and Mesh are nil unless they were asked for. Read them once the snapshot is ready.
	Cell *Cell
	Mesh *Mesh

	loading, meshing *work.Request
}

// Mesh is the mesh of one place, from one snapshot of its chunks.
type Mesh struct {
	Faces []byte
	// Revision numbers the last edit that changed what the mesh depends on.
	Revision uint64
	err      error

	work         *work.Work // nil once that is over
	countedBytes int
}

// Snapshot takes one of a place's cubes, its mesh or both, and queues what work that needs.
// Release it afterwards.
func (c *Cache) Snapshot(place plan.Place, cubes, meshes bool, queues work.Queues) (s Snapshot) {
	if meshes {
		s.Mesh = c.meshOf(place)
		if s.Mesh.work != nil {
			s.meshing = s.Mesh.work.Request(queues)
		}
	}
	if cubes {
		s.Cell = c.Cell(place.Pos)
		if !s.Cell.resident {
			s.loading = c.loadOf(s.Cell).Request(queues)
		}
	}
	return s
}

// Release withdraws the snapshot's work, and lets go of that work's inputs. A snapshot that was
// done can still be used.
func (s *Snapshot) Release() {
	s.loading.Cancel()
	s.meshing.Cancel()
	s.loading, s.meshing = nil, nil
}

// Ready reports whether the snapshot is complete. A manual world waits until it is.
func (s *Snapshot) Ready() bool { return s.loading.Ready() && s.meshing.Ready() }

// Done is Ready without the waiting.
func (s *Snapshot) Done() bool { return s.loading.Done() && s.meshing.Done() }

// WaitingFor says what a snapshot that is not done waits for, and is empty otherwise.
func (s *Snapshot) WaitingFor() string { return cmp.Or(s.loading.WaitingFor(), s.meshing.WaitingFor()) }

// Err says why a snapshot that is ready cannot be used.
func (s *Snapshot) Err() error {
	switch {
	case s.Cell != nil && s.Cell.err != nil:
		return s.Cell.err
	case s.Mesh != nil:
		return s.Mesh.err
	}
	return nil
}

// SizeBytes is the memory that a snapshot which is done keeps alive, even if it is evicted.
func (s *Snapshot) SizeBytes() (sizeBytes int) {
	if s.Cell != nil {
		sizeBytes += s.Cell.sizeBytes()
	}
	if s.Mesh != nil {
		sizeBytes += meshBytes + cap(s.Mesh.Faces)
	}
	return sizeBytes
}

// InputCount is how many chunks the mesh of a place is made from.
func InputCount(place plan.Place) int {
	side := int(place.Side())
	return side * side * (side + len(edits.Sides))
}

func (c *Cache) loadOf(cell *Cell) *work.Work {
	if cell.load == nil {
		cell.load = c.tracker.Launch(work.Spec{Kind: "load", Inputs: c.Inputs([]*Cell{cell}, nil), After: func(bool) { cell.load = nil }})
	}
	return cell.load
}

// meshOf returns the current mesh of a place, launching the work for it if need be.
func (c *Cache) meshOf(place plan.Place) *Mesh {
	r := c.regionOf(place.Pos)
	slot := r.meshSlot(place)
	if *slot != nil {
		return *slot
	}
	m, cells := &Mesh{}, c.meshInputs(place)
	m.work = c.tracker.Launch(work.Spec{
		Kind: "mesh", Inputs: c.Inputs(cells, nil),
		Compute: func(*workers.Worker) { c.build(m, place, cells) },
		After: func(done bool) {
			m.work = nil
			if *slot != m {
				return // An edit has made it stale.
			}
			c.touch(r)
			if !done || m.err != nil {
				*slot = nil
				return
			}
			m.countedBytes = meshBytes + cap(m.Faces)
			c.usage.EvictableBytes += m.countedBytes
		},
	})
	*slot = m
	return m
}
