package chunks

import (
	"cmp"
	"fmt"
	"math"

	"github.com/frametide/frametide/internal/collide"
	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
	"github.com/frametide/frametide/kernel/chunks/internal/schedule"
	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

// Hit is where a ray met a solid prism. It is the Detail of a Raycast that hit.
type Hit struct {
	// Position is that of the cube.
	Position Point
	Material uint32
	Point    Vec3
	// Normal has length 1, or 0 if the ray began inside the prism.
	Normal Vec3
}

// SizeBytes implements kernel.Detail.
func (Hit) SizeBytes() int { return 88 }

func hitOf(end collide.RayEnd) Hit {
	return Hit{
		Position: Point{X: end.Cube[0], Y: end.Cube[1], Z: end.Cube[2]}, Material: end.Material,
		Point: Vec3{end.Point[0], end.Point[1], end.Point[2]}, Normal: Vec3{end.Normal[0], end.Normal[1], end.Normal[2]},
	}
}

func (v Vec3) array() collide.Vec { return collide.Vec{v.X, v.Y, v.Z} }

func chunkPos(c collide.Cell) Pos { return Pos{X: c[0], Y: c[1], Z: c[2]} }

type rayRequest struct{ from, to collide.Vec }

func (rayRequest) Kind() string           { return "raycast" }
func (rayRequest) NeedsID() kernel.IDRule { return kernel.IDOptional }

// Raycast finds the first solid prism between two points, in the world as it is at one instant after
// the owner's earlier edits. The Detail of its completion is a Hit, or nil if the way is clear.
func (d *Driver) Raycast(from, to Vec3) kernel.Task {
	r := rayRequest{from.array(), to.array()}
	problem := cmp.Or(checkRayEnd("raycast.from", from), checkRayEnd("raycast.to", to))
	if length, limit := collide.Length(r.from, r.to), d.engine.limits.RayLength; problem == nil && length > float64(limit) {
		problem = overLimit("raycast", fmt.Sprint("is ", kernel.Number(length), " cubes long"), limit, "max-ray-length")
	}
	return d.task(r, problem)
}

func checkRayEnd(field string, v Vec3) *kernel.Problem {
	for _, c := range v.array() {
		if !(math.Abs(c) <= collide.WorldEdge) {
			return outsideWorld(field, fmt.Sprintf("(%v, %v, %v)", v.X, v.Y, v.Z))
		}
	}
	return nil
}

// mostChunks is at least how many chunks the ray reaches: one more for each border that it crosses.
func (r rayRequest) mostChunks() int {
	count := 1
	for axis := range 3 {
		count += int(math.Abs(r.to[axis]-r.from[axis])/cube.Side) + 1
	}
	return count
}

// rayRead is a raycast. Its first cast takes a snapshot of each chunk that the ray may need, so that
// no edit can come between two of them. If all up to the hit are cached, that is the answer.
// Otherwise it casts again through the snapshots, whenever the one that stopped it has loaded.
type rayRead struct {
	*job
	driver *Driver
	rayRequest
	// items are in the ray's order, and awaited is the index of the one that stopped the last cast.
	items   itemQueue
	awaited int
}

func (r rayRequest) start(d *Driver, j *job) *kernel.Problem {
	problem := j.memory.Resize(jobBytes + r.mostChunks()*estimateBytes(plan.Step{}, Cubes))
	if problem == nil {
		j.begin(d.scheduler, &rayRead{job: j, driver: d, rayRequest: r})
	}
	return problem
}

func (r *rayRead) Advance() int {
	switch {
	case r.items.len() == 0 && r.seesOwnEdits():
		source := &requestingSource{rayRead: r}
		end := r.cast(source)
		cost := r.items.len()
		if !source.loading {
			r.finish(end)
		}
		return cost
	case r.items.len() > 0 && r.items.at(r.awaited).Ready():
		source := &snapshotSource{rayRead: r}
		end := r.cast(source)
		if source.err != nil {
			r.failToRead(source.err)
		} else if end.Outcome != collide.Missing {
			r.finish(end)
		}
		return source.next
	}
	return 0
}

func (r *rayRead) cast(source collide.Source) collide.RayEnd {
	end, _ := collide.Cast(source, r.from, r.to) // Raycast's checks are stricter
	return end
}

func (r *rayRead) finish(end collide.RayEnd) {
	var hit kernel.Detail
	if end.Outcome == collide.Hit {
		hit = hitOf(end)
	}
	r.succeed(kernel.Value{}, hit)
}

// Conclude charges for what a ray that has to wait keeps in memory meanwhile.
func (r *rayRead) Conclude() schedule.Need {
	r.items.measure()
	if sizeBytes := jobBytes + r.items.sizeBytes; sizeBytes > r.memory.SizeBytes() {
		problem := r.memory.Resize(sizeBytes)
		if problem != nil {
			r.refuse(problem)
		}
	}
	return schedule.WorkerIf(r.items.loading())
}

func (r *rayRead) release() { r.items.clear() }

func (r *rayRead) waitingFor() string {
	switch {
	case !r.seesOwnEdits():
		return waitingForEdits
	case r.items.len() == 0:
		return "the next " + kernel.EarlyUpdate.String()
	}
	it := r.items.at(r.awaited)
	return withCause(fmt.Sprint("chunk ", it.Pos), it.WaitingFor())
}

// Passable is the half of a collide.Source that both casts share.
func (r *rayRead) Passable(material uint32) bool { return r.driver.materials.Passable(material) }

// requestingSource requests each chunk that a ray reaches. From the first that is not cached it
// gives air, only to learn which others the ray may need: that cast's result is not used.
type requestingSource struct {
	*rayRead
	loading bool
}

func (s *requestingSource) Chunk(position collide.Cell) collide.Cubes {
	it := s.driver.requestItem(plan.Step{Place: plan.Place{Pos: chunkPos(position)}}, Cubes, s.owner.prompt)
	s.items.push(it)
	if !s.loading && it.Done() && it.Err() == nil {
		cubes, _ := it.Cell.Content()
		s.awaited++
		return cubes
	}
	s.loading = true
	return voxel.Uniform(cube.Air)
}

// snapshotSource gives a ray its snapshots, as far as they have loaded. The ray asks in the same
// order each time.
type snapshotSource struct {
	*rayRead
	next int
	err  error
}

func (s *snapshotSource) Chunk(collide.Cell) collide.Cubes {
	it := s.items.at(s.next)
	s.awaited = s.next
	s.next++
	if !it.Ready() {
		return nil
	}
	cubes, err := it.Cell.Content()
	if err != nil {
		s.err = err
		return nil
	}
	return cubes
}
