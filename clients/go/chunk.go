package frametide

import (
	"fmt"
	"math"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/face"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Content says what a load or a view delivers of each chunk.
type Content uint8

// The kinds of content. Cubes|Meshes is both, and the default is Cubes.
const (
	Cubes  Content = 1 << iota // for [Chunk.At] and [View.Cube]
	Meshes                     // for [Chunk.Expand]
)

// LoadChunks delivers a box of chunks to [Handle.Chunks], nearest first, and
// reports to [Handle.Progress]. Center and radius count chunks, so radius 2 is
// a box of 125. Its value is their number.
func LoadChunks(center Int3, radius int, content ...Content) Task {
	if radius < 0 {
		return invalid("LoadChunks: the radius is %d; it must be 0 or more", radius)
	}
	load := &pb.LoadChunks{Center: center.encode(), Radius: encodeRadius(radius)}
	for _, c := range content {
		load.Content |= pb.Content(c)
	}
	return Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_LoadChunks{LoadChunks: load}}}
}

// encodeRadius saturates, so that a huge radius meets the server's limit.
func encodeRadius(radius int) uint32 { return uint32(min(uint64(radius), math.MaxUint32)) }

// A Place is the part of the world that a [Chunk] covers. No two chunks of a
// view have the same one, so it is the key for whatever is made from them.
type Place struct {
	Position Int3 // in chunks; of a merged core, its lowest chunk
	Merged   bool // it is a core of 3×3×3 chunks, which has a mesh and no cubes
}

// A Chunk is an immutable block of the world, [ChunkSide] cubes a side; or, in
// the distance of a [View], a merged core.
type Chunk struct {
	Place
	Name     string // of the task that loaded it
	Revision uint64 // the latest edit that touched it or, with a mesh, its neighbours; 0 if none has

	content *pb.Chunk
}

// HasCubes reports whether the chunk came with its [Cubes].
func (c Chunk) HasCubes() bool { return c.content.GetCubes() != nil }

// At returns a cube of the chunk, or [Air] if it came without cubes. It panics
// unless each coordinate is from 0 to ChunkSide-1.
func (c Chunk) At(x, y, z int) Cube {
	if uint(x|y|z) >= ChunkSide {
		panic(fmt.Sprintf("frametide: cube (%d, %d, %d) is outside its chunk", x, y, z))
	}
	cubes := c.content.GetCubes()
	if cubes == nil {
		return Air
	}
	return Cube(cube.At(cubes.Palette, cubes.Indices, cube.Index(x, y, z)))
}

// Faces returns how many faces the chunk's mesh has: 0 if none is visible, or
// if it came without a mesh.
func (c Chunk) Faces() int { return len(c.content.GetMesh()) / face.Size }

// Geometry is a mesh as vertex buffers. Positions are in cubes from the lowest
// corner of its chunk, so they are exact anywhere in the world.
type Geometry struct {
	Positions []float32 // x, y and z of each vertex
	Normals   []float32 // likewise; of unit length, and pointing into the air
	Materials []uint32  // one for each vertex
	Indices   []uint32  // three vertices a triangle, counter-clockwise seen from the air
}

// Expand replaces the contents of g with the chunk's mesh. It reuses the
// buffers of g, and fails only if the server sent a malformed face.
func (c Chunk) Expand(g *Geometry) error {
	if err := g.emptied().Append(c.content.GetMesh()); err != nil {
		return c.malformed(err)
	}
	return nil
}

// ExpandApart is [Chunk.Expand] into two geometries, as engines draw them: first the opaque faces of
// every chunk, and then the transparent ones, blended.
func (c Chunk) ExpandApart(materials *Materials, opaque, transparent *Geometry) error {
	if err := opaque.emptied().AppendApart(c.content.GetMesh(), &materials.orNone().transparent, transparent.emptied()); err != nil {
		return c.malformed(err)
	}
	return nil
}

func (g *Geometry) emptied() *face.Geometry {
	*g = Geometry{g.Positions[:0], g.Normals[:0], g.Materials[:0], g.Indices[:0]}
	return (*face.Geometry)(g)
}

func (c Chunk) malformed(err error) error {
	return fmt.Errorf("frametide: the server sent a malformed chunk at %v: %w", c.Position, err)
}

func placeOf(c *pb.Chunk) Place {
	p := c.GetPosition()
	return Place{Position: Int3{p.GetX(), p.GetY(), p.GetZ()}, Merged: c.GetMerged()}
}

func decodeChunk(c *pb.Chunk, name string) (Chunk, error) {
	chunk := Chunk{Place: placeOf(c), Name: name, Revision: c.GetRevision(), content: c}
	if cubes := c.GetCubes(); cubes != nil {
		if err := cube.Validate(cubes.Palette, cubes.Indices); err != nil {
			return Chunk{}, chunk.malformed(err)
		}
	}
	return chunk, nil
}
