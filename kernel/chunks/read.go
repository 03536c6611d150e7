package chunks

import (
	"fmt"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
	"github.com/frametide/frametide/kernel/chunks/internal/schedule"
)

// jobBytes is the memory of a job that has nothing else.
const jobBytes = 320

// cubeRead is a get_cube.
type cubeRead struct {
	*job
	driver *Driver
	at     Point
	item   item
}

func (r cubeRequest) start(d *Driver, j *job) *kernel.Problem {
	problem := j.memory.Resize(jobBytes + estimateBytes(plan.Step{}, Cubes))
	if problem == nil {
		j.begin(d.scheduler, &cubeRead{job: j, driver: d, at: Point(r)})
	}
	return problem
}

func (r *cubeRead) Advance() int {
	if r.item.Cell == nil {
		if !r.seesOwnEdits() {
			return 0
		}
		r.item = r.driver.requestItem(plan.Step{Place: plan.Place{Pos: r.at.Chunk()}}, Cubes, r.owner.prompt)
	}
	if !r.item.Ready() {
		return 0
	}
	cubes, err := r.item.Cell.Content()
	if err != nil {
		r.failToRead(err)
		return 0
	}
	const within = cube.Side - 1
	r.succeed(kernel.Number(float64(cubes.At(int(r.at.X&within), int(r.at.Y&within), int(r.at.Z&within)))), nil)
	return 0
}

func (r *cubeRead) Conclude() schedule.Need { return schedule.WorkerIf(!r.item.Done()) }

func (r *cubeRead) release() { r.item.Release() }

func (r *cubeRead) waitingFor() string {
	if !r.seesOwnEdits() {
		return waitingForEdits
	}
	return withCause(fmt.Sprint("chunk ", r.at.Chunk()), r.item.WaitingFor())
}

// withCause adds to what a task waits for the resource, if any, that holds that up.
func withCause(what, resource string) string {
	if resource == "" {
		return what
	}
	return what + " (waiting for " + resource + ")"
}

// materialsRead is a get_materials.
type materialsRead struct {
	*job
	editor *editor
	named  bool
}

func (r materialsRequest) start(d *Driver, j *job) *kernel.Problem {
	problem := j.memory.Resize(jobBytes)
	if problem == nil {
		j.begin(d.scheduler, materialsRead{j, d.editor, r.named})
	}
	return problem
}

func (r materialsRead) Advance() int {
	switch table := r.editor.materials; {
	case !r.seesOwnEdits():
	case r.named:
		r.succeed(kernel.Value{}, MaterialList{Named: table.Named(), Colors: table.Colors()})
	default:
		r.succeed(kernel.Value{}, Materials(table.Colors()))
	}
	return 0
}

func (materialsRead) Conclude() schedule.Need { return schedule.Frame }

func (materialsRead) release() {}

func (r materialsRead) waitingFor() string {
	if !r.seesOwnEdits() {
		return waitingForEdits
	}
	return "the next " + kernel.EarlyUpdate.String()
}
