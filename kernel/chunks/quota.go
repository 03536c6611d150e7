package chunks

import (
	"slices"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/edits"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// recordDiskBytes is a generous allowance for what a chunk takes on disk beside its cubes, such as its key
// and its share of half-empty pages.
const recordDiskBytes = 512

// storedBytes is what a quota counts for a chunk in a store. The cubes count as uncompressed, since an
// edit is judged before they are compressed.
func storedBytes(cubes *voxel.Chunk) int {
	return recordDiskBytes + 4*len(cubes.Palette) + len(cubes.Indices)
}

// growthOf is what applying some changes would add to the world. Either part may be negative.
func (ed *editor) growthOf(changes []edits.Change) (growth kernel.Footprint) {
	for _, change := range changes {
		growth.UnsavedBytes += ed.cache.UnsavedGrowth(change.Pos, change.Cubes)
		if ed.saver == nil {
			continue
		}
		growth.StoredBytes += storedBytes(change.Cubes)
		if old := ed.cache.Cell(change.Pos).Record(); old != nil {
			growth.StoredBytes -= storedBytes((*voxel.Chunk)(old.Cubes))
		}
	}
	return growth
}

// unsavedCharge is memory that a quota gets back once an edit is on disk. It outlasts the edit's task,
// which a cancel or a failed commit ends sooner.
type unsavedCharge struct {
	revision  uint64
	quota     kernel.Quota
	sizeBytes int
}

// charge adds the growth of the edit that was applied last to a quota.
func (ed *editor) charge(quota kernel.Quota, growth kernel.Footprint) {
	if ed.saver != nil {
		growth.UnsavedBytes = max(growth.UnsavedBytes, 0) // Saving gives it back.
		if growth.UnsavedBytes > 0 {
			ed.charges = append(ed.charges, unsavedCharge{ed.revision, quota, growth.UnsavedBytes})
		}
	}
	quota.Add(growth)
}

// refundSaved gives back the memory of the edits that are on disk.
func (ed *editor) refundSaved() {
	saved := 0
	for ; saved < len(ed.charges) && ed.charges[saved].revision <= ed.saver.Saved(); saved++ {
		ed.charges[saved].quota.Add(kernel.Footprint{UnsavedBytes: -ed.charges[saved].sizeBytes})
	}
	ed.charges = slices.Delete(ed.charges, 0, saved)
}
