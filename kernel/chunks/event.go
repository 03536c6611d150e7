package chunks

import (
	"fmt"
	"strings"

	"github.com/frametide/frametide/kernel/chunks/internal/edits"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// Pos is the position of a chunk, in chunks.
type Pos = voxel.Pos

// Point is the position of a cube.
type Point = edits.Point

// Chunk is the body of an event that delivers, replaces or withdraws one place: a chunk or
// a merged core. chunk.proto defines the encodings. The slices are shared: do not change
// them.
type Chunk struct {
	// ID is that of the load or view.
	ID uint64
	// Generation rises each time a view's plan changes. It is 0 in a load.
	Generation uint64
	// Position is, for a merged core, its lowest chunk.
	Position Pos
	Merged   bool
	// Revision numbers the latest edit that changed what is shown here, or is 0.
	Revision uint64
	// Palette and Indices are the cubes. Palette is nil if those were not asked for.
	Palette []uint32
	Indices []byte
	// Mesh is packed faces, if HasMesh.
	Mesh    []byte
	HasMesh bool
	// Dropped says that the place has left the view.
	Dropped bool
	// More says that the task's next Chunk is to be shown together with this one.
	More bool
	// Continued says that the mesh goes on in the task's next Chunk.
	Continued bool
}

func (c *Chunk) String() string {
	words := []string{fmt.Sprintf("#%d chunk %v", c.ID, c.Position)}
	for _, flag := range []struct {
		set  bool
		name string
	}{{c.Merged, "merged"}, {c.Dropped, "dropped"}, {c.More, "more"}, {c.Continued, "continued"}} {
		if flag.set {
			words = append(words, flag.name)
		}
	}
	return strings.Join(words, " ")
}

// sizeBytes is at least what c takes in a message.
func (c *Chunk) sizeBytes() int { return 64 + 4*len(c.Palette) + len(c.Indices) + len(c.Mesh) }

// Materials is the Detail of a GetMaterials: colours as 0xRRGGBBAA, indexed by material.
// A material that has no colour has 0, or is past the end.
type Materials []uint32

// SizeBytes implements kernel.Detail.
func (m Materials) SizeBytes() int { return 4 + 4*len(m) }

// Damaged is the Detail of a task that failed on a damaged record, which trying again does
// not mend.
type Damaged struct{}

// SizeBytes implements kernel.Detail.
func (Damaged) SizeBytes() int { return 2 }
