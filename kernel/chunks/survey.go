package chunks

import (
	"iter"
	"math/bits"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
)

// CachedCore says which chunks of one core are in memory, and which are on their way there.
type CachedCore struct {
	core              Pos
	resident, loading uint32 // a bit for each plan.SlotIn
}

// Column counts the chunks that have the same X and Z.
type Column struct {
	X, Z              int32
	Resident, Loading int
}

// Columns yields those of the core's columns that have a chunk to count.
func (c CachedCore) Columns() iter.Seq[Column] {
	const (
		side  = plan.CoreSide
		layer = side * side
		first = 1 | 1<<layer | 1<<(2*layer)
	)
	return func(yield func(Column) bool) {
		for slot := range int32(layer) {
			column := Column{
				X: side*c.core.X + slot%side, Z: side*c.core.Z + slot/side,
				Resident: bits.OnesCount32(c.resident >> slot & first), Loading: bits.OnesCount32(c.loading >> slot & first),
			}
			if column.Resident+column.Loading > 0 && !yield(column) {
				return
			}
		}
	}
}

// CachedCores yields the cache's cores in no order. Frames may run between two of them, so that
// a large cache holds none up; a core that comes or goes meanwhile may be missed.
func (d *Driver) CachedCores() iter.Seq[CachedCore] {
	return func(yield func(CachedCore) bool) {
		for core := range d.cache.Cores() {
			if !yield(CachedCore{core.Pos, core.Resident, core.Loading}) {
				return
			}
		}
	}
}

// ViewInfo says what an open view is aimed at.
type ViewInfo struct {
	Owner  *kernel.Owner
	ID     uint64
	Center Pos
	// Near has the lowest and the highest chunk that it sends singly, and Far those of all that
	// it sends.
	Near, Far [2]Pos
}

// Views yields the open views, oldest first. The world must not be changed meanwhile.
func (d *Driver) Views() iter.Seq[ViewInfo] {
	return func(yield func(ViewInfo) bool) {
		for v := range d.viewers.views.All() {
			near, far := plan.Around(v.target.Center, v.target.Radius), v.target.Bounds()
			if v.target.FarRadius > 0 {
				near = plan.Box{Min: plan.MergedAt(near.Min).Pos, End: plan.MergedAt(near.Last()).Pos.Add(coreSize)}
			}
			if !yield(ViewInfo{v.Owner(), v.ID(), v.target.Center, [2]Pos{near.Min, near.Last()}, [2]Pos{far.Min, far.Last()}}) {
				return
			}
		}
	}
}

var coreSize = Pos{X: plan.CoreSide, Y: plan.CoreSide, Z: plan.CoreSide}
