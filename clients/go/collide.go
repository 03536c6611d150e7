package frametide

import (
	"fmt"
	"slices"

	"github.com/frametide/frametide/internal/collide"
	"github.com/frametide/frametide/internal/cube"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A Hit is where a ray met a solid prism.
type Hit struct {
	Position Int3 // of the cube
	Material int
	Point    Vec3
	Normal   Vec3 // of length 1, or 0 if the ray began inside the prism
}

// Raycast has the server find the first solid prism between two points, after the session's earlier
// edits, and puts it in [Result.Hit]. It succeeds with none if the way is clear. [View.Raycast] gives
// the same answer with no round trip.
func Raycast(from, to Vec3) Task {
	return Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_Raycast{Raycast: &pb.Raycast{From: from.encode(), To: to.encode()}}}}
}

func decodeHit(h *pb.Hit) *Hit {
	if h == nil {
		return nil
	}
	at, point, normal := h.GetPosition(), h.GetPoint(), h.GetNormal()
	return &Hit{
		Position: Int3{at.GetX(), at.GetY(), at.GetZ()}, Material: int(h.GetMaterial()),
		Point: Vec3{point.GetX(), point.GetY(), point.GetZ()}, Normal: Vec3{normal.GetX(), normal.GetY(), normal.GetZ()},
	}
}

// A RayOutcome is how a ray through a view ended.
type RayOutcome uint8

// The outcomes.
const (
	RayClear   RayOutcome = iota // it reached its end
	RayHit                       // it met a solid prism
	RayMissing                   // it reached a chunk whose cubes the view does not have
)

// A RayResult is the answer of [View.Raycast].
type RayResult struct {
	Outcome RayOutcome
	// Hit is zero with RayClear. With RayMissing, its Position and Point say how far the ray came.
	Hit Hit
}

// Raycast finds the first solid prism between two points, in the view as it is now. It goes through
// the world's passable materials, and allocates nothing.
//
// It fails with [ErrInvalid] if a point is outside the world, if the ray is over 65,536 cubes long, or
// if the view has no [Cubes].
func (v *View) Raycast(from, to Vec3) (RayResult, error) {
	if v.solids.meshesOnly {
		return RayResult{}, errNoCubes
	}
	v.held.mu.RLock()
	defer v.held.mu.RUnlock()
	end, err := collide.Cast(&v.solids, from.array(), to.array())
	if err != nil {
		return RayResult{}, fmt.Errorf("%w: View.Raycast: %w", ErrInvalid, err)
	}
	hit := Hit{Int3{end.Cube[0], end.Cube[1], end.Cube[2]}, int(end.Material), vec3Of(end.Point), vec3Of(end.Normal)}
	return RayResult{RayOutcome(end.Outcome), hit}, nil
}

// A Box is aligned with the axes. Min is its lowest corner, and Size at most 16 along each axis.
type Box struct{ Min, Size Vec3 }

// A BoxResult is the answer of [View.MoveBox]. A normal has length 1, or 0 if there is no such face.
type BoxResult struct {
	// Box is where the box ended, rounded to 1/65,536 of a cube.
	Box Box
	// OnGround is whether it ends on a floor or a slope, and Ground is the normal of that.
	OnGround bool
	Ground   Vec3
	// Wall and Ceiling are the normals of the last upright face, and of the last that looks down,
	// that stopped or turned it.
	Wall, Ceiling Vec3
	// Missing is whether it is in, on or was stopped by a chunk whose cubes the view does not have.
	Missing bool
	// Stuck is whether it began too deep in the solid to be pushed out, and so has not moved.
	Stuck bool
}

// MoveBox moves a box through the view as it is now. The box slides along what it meets, walks up
// slopes and stands on them. It goes through the world's passable materials, and allocates nothing.
//
// It fails with [ErrInvalid] if the box is outside the world or too large, if the motion is over 256
// cubes along an axis, or if the view has no [Cubes].
func (v *View) MoveBox(box Box, motion Vec3) (BoxResult, error) {
	if v.solids.meshesOnly {
		return BoxResult{}, errNoCubes
	}
	v.held.mu.RLock()
	defer v.held.mu.RUnlock()
	end, err := collide.Move(&v.solids, collide.Box{Min: box.Min.array(), Size: box.Size.array()}, motion.array())
	if err != nil {
		return BoxResult{}, fmt.Errorf("%w: View.MoveBox: %w", ErrInvalid, err)
	}
	return BoxResult{
		Box: Box{vec3Of(end.Box.Min), vec3Of(end.Box.Size)}, OnGround: end.OnGround,
		Ground: vec3Of(end.Ground), Wall: vec3Of(end.Wall), Ceiling: vec3Of(end.Ceiling), Missing: end.Missing, Stuck: end.Stuck,
	}, nil
}

var errNoCubes = fmt.Errorf("%w: rays and boxes need cubes, and the view has only meshes; open it with Cubes|Meshes", ErrInvalid)

func (p Vec3) array() collide.Vec { return collide.Vec{p.X, p.Y, p.Z} }

func vec3Of(v collide.Vec) Vec3 { return Vec3{v[0], v[1], v[2]} }

// solids is a view as a collide.Source. Its user holds the replica's lock. The zero value has no chunk.
type solids struct {
	held       *replica
	materials  *Materials
	meshesOnly bool
}

func (s *solids) Chunk(position collide.Cell) collide.Cubes {
	if s.held == nil {
		return nil
	}
	cubes := s.held.chunks[Place{Position: Int3{position[0], position[1], position[2]}}].content.GetCubes()
	if cubes == nil {
		return nil
	}
	return (*paletteCubes)(cubes)
}

func (s *solids) Passable(material uint32) bool { return s.materials.Passable(int(material)) }

type paletteCubes pb.Cubes

func (c *paletteCubes) At(x, y, z int) uint32 {
	return cube.At(c.Palette, c.Indices, cube.Index(x, y, z))
}

// viewsMeshesOnly reports whether the view in a tree is without cubes.
func viewsMeshesOnly(spec *pb.TaskSpec) bool {
	return spec.GetView().GetContent() == pb.Content_CONTENT_MESHES || slices.ContainsFunc(children(spec), viewsMeshesOnly)
}
