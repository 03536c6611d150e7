package chunks

import (
	"cmp"
	"fmt"
	"math"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/edits"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// The methods in this file only describe tasks, so any goroutine may call them. They check
// what they can, which takes that cost off the frame loop.

// Content is what is delivered of a chunk. A merged core is always a mesh alone.
type Content uint8

// The contents. The zero Content means Cubes.
const (
	Cubes Content = iota + 1
	Meshes
	CubesAndMeshes
)

func (c Content) cubes() bool  { return c != Meshes }
func (c Content) meshes() bool { return c >= Meshes }

// Vec3 is a position in cubes.
type Vec3 struct{ X, Y, Z float64 }

// View describes a view.
type View struct {
	Position Vec3
	// Radius is in chunks along each axis.
	Radius uint32
	// FarRadius is in cores along each axis. If it is set, each core that Radius touches
	// comes as 27 chunks, and every other core this near as one merged mesh.
	FarRadius uint32
	Content   Content
}

// Move describes a change to a view. What is nil stays as it is.
type Move struct {
	// ID is that of the view.
	ID                uint64
	Position          *Vec3
	Radius, FarRadius *uint32
}

// Fill sets a box of cubes to one value.
type Fill = edits.Fill

// request is a task that has passed its checks.
type request interface {
	kernel.Request
	start(*Driver, *job) *kernel.Problem
}

type (
	loadRequest struct {
		shape   plan.Shape
		content Content
	}
	viewRequest      loadRequest
	moveRequest      Move
	cubeRequest      Point
	materialsRequest struct{ named bool }
	editRequest      struct {
		footprint edits.Footprint
		// chunks is how many the fills reach, or for a small edit perhaps more.
		chunks, pairs int
	}
)

func (loadRequest) Kind() string      { return "load_chunks" }
func (viewRequest) Kind() string      { return "view" }
func (moveRequest) Kind() string      { return "move_view" }
func (editRequest) Kind() string      { return "edit" }
func (cubeRequest) Kind() string      { return "get_cube" }
func (materialsRequest) Kind() string { return "get_materials" }

func (loadRequest) NeedsID() kernel.IDRule      { return kernel.IDBelowRoot }
func (viewRequest) NeedsID() kernel.IDRule      { return kernel.IDAlways }
func (moveRequest) NeedsID() kernel.IDRule      { return kernel.IDOptional }
func (editRequest) NeedsID() kernel.IDRule      { return kernel.IDOptional }
func (cubeRequest) NeedsID() kernel.IDRule      { return kernel.IDOptional }
func (materialsRequest) NeedsID() kernel.IDRule { return kernel.IDOptional }

// Transactional implements kernel.Transactional.
func (editRequest) Transactional() {}

// SizeBytes tells the kernel what the request holds while its tree is unfinished.
func (r editRequest) SizeBytes() int {
	const fillBytes = 40
	return fillBytes * len(r.footprint.Fills)
}

// task makes a task of a request, unless it has a problem. Being malformed outranks the rest.
func (d *Driver) task(r request, problems ...*kernel.Problem) kernel.Task {
	var worst *kernel.Problem
	for _, p := range problems {
		if p != nil && (worst == nil || p.Reason == kernel.ReasonInvalid && worst.Reason != p.Reason) {
			worst = p
		}
	}
	if worst != nil {
		return kernel.Refuse(*worst)
	}
	return kernel.Drive(d, r)
}

// Load delivers the box of chunks within radius of center once, nearest first. It results
// in their number.
func (d *Driver) Load(center Pos, radius uint32, content Content) kernel.Task {
	shape, problem := d.shapeOf("load_chunks", "center", center, radius, 0)
	return d.task(loadRequest{shape, content}, checkContent("load_chunks", content), problem)
}

// View delivers the chunks around a position, nearest first, and keeps them current until
// it is cancelled. It needs an id.
func (d *Driver) View(v View) kernel.Task {
	center, outside := chunkAt("view", v.Position)
	shape, problem := d.shapeOf("view", "position", center, v.Radius, v.FarRadius)
	return d.task(viewRequest{shape, v.Content}, checkContent("view", v.Content), outside, problem)
}

// MoveView changes a view, and ends when the owner has been sent all of it.
func (d *Driver) MoveView(m Move) kernel.Task {
	var noID, outside *kernel.Problem
	if m.ID == 0 {
		noID = invalid("move_view.id", "is 0, which is no id; give the id of a view")
	}
	if m.Position != nil {
		_, outside = chunkAt("move_view", *m.Position)
	}
	return d.task(moveRequest(m), noID, outside, d.checkRadii("move_view", valueOr(m.Radius, 0), valueOr(m.FarRadius, 0)))
}

func valueOr[T any](p *T, otherwise T) T {
	if p == nil {
		return otherwise
	}
	return *p
}

// Edit applies fills in order, all or none, and keeps the slice. In a persistent world it
// ends once the result is on disk.
func (d *Driver) Edit(fills ...Fill) kernel.Task {
	if problem := d.checkFills(fills); problem != nil {
		return kernel.Refuse(*problem)
	}
	// The chunks are only counted here. They are listed when the edit is about to be built.
	r := editRequest{footprint: edits.Footprint{Fills: fills}}
	for i := range fills {
		box := fills[i].Chunks()
		r.footprint.Bounds = r.footprint.Bounds.Union(box)
		r.pairs += box.Count()
	}
	r.chunks = r.pairs
	if r.pairs > min(smallEditChunks, d.engine.limits.EditChunks) {
		r.chunks = edits.CountChunks(fills)
	}
	return d.task(r, d.checkEditChunks("edit", r.chunks))
}

// GetCube results in the value of a cube, as a number.
func (d *Driver) GetCube(at Point) kernel.Task {
	return d.task(cubeRequest(at), checkPoint("get_cube", at))
}

// GetMaterials results in the world's Materials, as the Detail of its completion.
func (d *Driver) GetMaterials() kernel.Task {
	return d.task(materialsRequest{})
}

func invalid(field, format string, args ...any) *kernel.Problem {
	return &kernel.Problem{Reason: kernel.ReasonInvalid, Field: field, Message: fmt.Sprintf(format, args...)}
}

func overLimit(field, what string, limit int, name string) *kernel.Problem {
	return &kernel.Problem{Reason: kernel.ReasonLimit, Field: field, Message: fmt.Sprintf("%s; the limit is %d (%s)", what, limit, name)}
}

const (
	minCube = voxel.MinCoord * cube.Side
	maxCube = (voxel.MaxCoord+1)*cube.Side - 1
)

func outsideWorld(field string, what any) *kernel.Problem {
	return invalid(field, "%v goes past the world, whose chunks run from %d to %d (cubes %d to %d) on each axis",
		what, voxel.MinCoord, voxel.MaxCoord, minCube, maxCube)
}

func checkContent(kind string, content Content) *kernel.Problem {
	if content > CubesAndMeshes {
		return invalid(kind+".content", "is not CONTENT_CUBES, CONTENT_MESHES or CONTENT_CUBES_AND_MESHES")
	}
	return nil
}

func checkPoint(field string, p Point) *kernel.Problem {
	if !p.Chunk().InRange() {
		return outsideWorld(field, p)
	}
	return nil
}

func chunkAt(kind string, v Vec3) (Pos, *kernel.Problem) {
	for _, c := range [...]float64{v.X, v.Y, v.Z} {
		if !(c >= minCube && c < maxCube+1) {
			return Pos{}, outsideWorld(kind+".position", fmt.Sprintf("(%v, %v, %v)", v.X, v.Y, v.Z))
		}
	}
	return voxel.PosOf(int32(math.Floor(v.X)), int32(math.Floor(v.Y)), int32(math.Floor(v.Z))), nil
}

func (d *Driver) checkRadii(kind string, radius, farRadius uint32) *kernel.Problem {
	switch limits := &d.engine.limits; {
	case int64(radius) > int64(limits.Radius):
		return overLimit(kind+".radius", fmt.Sprint("is ", radius), limits.Radius, "max-radius")
	case int64(farRadius) > int64(limits.FarRadius):
		return overLimit(kind+".far_radius", fmt.Sprint("is ", farRadius), limits.FarRadius, "max-far-radius")
	}
	return nil
}

func (d *Driver) shapeOf(kind, centerField string, center Pos, radius, farRadius uint32) (plan.Shape, *kernel.Problem) {
	if !center.InRange() {
		return plan.Shape{}, outsideWorld(kind+"."+centerField, center)
	}
	if problem := d.checkRadii(kind, radius, farRadius); problem != nil {
		return plan.Shape{}, problem
	}
	shape := plan.NewShape(center, int32(radius), int32(farRadius))
	if bounds := shape.Bounds(); !bounds.Min.InRange() || !bounds.Last().InRange() {
		return plan.Shape{}, outsideWorld(kind+"."+centerField, fmt.Sprint("the box from chunk ", bounds.Min, " to ", bounds.Last()))
	}
	return shape, nil
}

func (d *Driver) checkFills(fills []Fill) *kernel.Problem {
	if len(fills) == 0 {
		return invalid("edit.fills", "is empty; it needs at least one fill")
	}
	var pairs float64 // one fill can reach 2^81 chunks
	for i := range fills {
		if problem := checkFill(&fills[i]); problem != nil {
			problem.Field = fmt.Sprintf("edit.fills[%d].%s", i, problem.Field)
			return problem
		}
		box := fills[i].Chunks()
		pairs += float64(box.End.X-box.Min.X) * float64(box.End.Y-box.Min.Y) * float64(box.End.Z-box.Min.Z)
	}
	if limit := d.engine.limits.EditPairs; pairs > float64(limit) {
		return overLimit("edit", fmt.Sprintf("has %.0f pairs of a fill and a chunk that it reaches", pairs), limit, "max-edit-pairs")
	}
	return nil
}

func checkFill(f *Fill) *kernel.Problem {
	if problem := cmp.Or(checkPoint("min", f.Min), checkPoint("max", f.Max)); problem != nil {
		return problem
	}
	if f.Max.X < f.Min.X || f.Max.Y < f.Min.Y || f.Max.Z < f.Min.Z {
		return invalid("max", "is %v; it must not be below min, %v, on any axis", f.Max, f.Min)
	}
	if err := cube.Check(f.Cube); err != nil {
		return invalid("cube", "%v", err)
	}
	if err := cube.Check(valueOr(f.Expect, 0)); err != nil {
		return invalid("expect", "%v", err)
	}
	return nil
}

func (d *Driver) checkEditChunks(kind string, count int) *kernel.Problem {
	if limit := d.engine.limits.EditChunks; count > limit {
		return overLimit(kind, fmt.Sprint("reaches ", count, " chunks"), limit, "max-edit-chunks")
	}
	return nil
}
