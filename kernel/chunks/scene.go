package chunks

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/list"
	"github.com/frametide/frametide/internal/material"
	"github.com/frametide/frametide/internal/workers"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/edits"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
)

// SceneFile is where a scene is read from. An assets.File is one, and so is SceneData.
type SceneFile interface {
	// Check returns what is wrong with the way the file is named, or nil.
	Check() *kernel.Problem
	// ReadAll returns the file, unless it is over a limit. It is called off the loop, and may block.
	ReadAll(limitBytes int, limitName string) ([]byte, *kernel.Problem)
}

// SceneData is a SceneFile in memory.
type SceneData []byte

// Check implements SceneFile.
func (SceneData) Check() *kernel.Problem { return nil }

// ReadAll implements SceneFile.
func (s SceneData) ReadAll(limitBytes int, limitName string) ([]byte, *kernel.Problem) {
	if len(s) > limitBytes {
		return nil, overLimit("", fmt.Sprint("the file has ", len(s), " bytes"), limitBytes, limitName)
	}
	return s, nil
}

// LoadScene places a MagicaVoxel file in the world as one edit, and results in the number of
// cubes that it set. Its colours become materials of the world.
func (d *Driver) LoadScene(file SceneFile, origin Point) kernel.Task {
	// Only what is wrong with the task itself fails its tree. A fallback can catch the rest.
	var malformed *kernel.Problem
	if problem := file.Check(); problem != nil && problem.Reason == kernel.ReasonInvalid {
		malformed = inScene(problem)
	}
	return d.task(sceneRequest{file, origin}, malformed, checkPoint("load_scene.origin", origin))
}

func inScene(p *kernel.Problem) *kernel.Problem {
	named := *p // An Account may give the same Problem to many.
	named.Field = strings.TrimSuffix("load_scene."+p.Field, ".")
	return &named
}

type sceneRequest struct {
	file   SceneFile
	origin Point
}

func (sceneRequest) Kind() string           { return "load_scene" }
func (sceneRequest) NeedsID() kernel.IDRule { return kernel.IDOptional }

// SizeBytes tells the kernel what the request holds while its tree is unfinished.
func (r sceneRequest) SizeBytes() int {
	data, _ := r.file.(SceneData)
	return len(data)
}

// scene is what an edit has beside its change, if it is a load_scene.
type scene struct {
	request  sceneRequest
	inScenes list.Node[edit]
	loading  *sceneLoad
	// surveyed says that it need not be read again before it is the first scene.
	surveyed bool

	placed  *edits.Scene
	palette [256]uint32
	// materials is the world's table with the scene's colours added.
	materials *material.Table
	reported  int64
}

// everywhere is the footprint of a scene until its file has been read. No later edit may be built
// meanwhile, since any might share a chunk with it.
var everywhere = plan.Box{
	Min: Pos{X: math.MinInt32, Y: math.MinInt32, Z: math.MinInt32},
	End: Pos{X: math.MaxInt32, Y: math.MaxInt32, Z: math.MaxInt32},
}

func (r sceneRequest) start(d *Driver, j *job) *kernel.Problem {
	const sceneBytes = 1280
	if problem := r.file.Check(); problem != nil {
		return inScene(problem)
	}
	e := &edit{job: j, size: largeEdit, scene: &scene{request: r, reported: -1}}
	e.backlog.Footprint.Bounds = everywhere
	return d.editor.add(e, editBytes+sceneBytes)
}

// scenes are the load_scene edits of a world that are not yet applied. Only the first is placed and
// built, since each adds to the materials as the one before left them. The others are surveyed: read
// for their bounds alone, so that edits elsewhere need not wait for them.
type scenes struct {
	// files is the parent of the queues in which the files wait to be read.
	files *workers.Queue
	queue list.List[edit]
}

func (ss *scenes) add(e *edit) { ss.queue.PushBack(&e.scene.inScenes, e) }

func (ss *scenes) remove(e *edit) {
	endLoading(e)
	ss.queue.Remove(&e.scene.inScenes)
}

func endLoading(e *edit) {
	s := e.scene
	if s.loading != nil {
		s.loading.cancel()
		s.loading = nil
	}
	if e.owner.edits.surveying == s {
		e.owner.edits.surveying = nil
	}
}

// prepare takes a scene as far towards editListed as it can go.
func (ss *scenes) prepare(e *edit) {
	s, first := e.scene, ss.queue.Front() == e
	if s.loading == nil && e.state == editQueued {
		switch o := &e.owner.edits; {
		case first:
			s.loading = loadScene(e, ss.files, placeScene)
		case !s.surveyed && o.surveying == nil && !e.editor.tracker.Manual() && canReadTwice(s.request.file):
			s.loading, o.surveying = loadScene(e, ss.files, surveyScene), s
		}
	}
	l := s.loading
	if l == nil {
		return
	}
	ready := l.request.Ready()
	if bounds := l.bounds.Load(); bounds != nil {
		e.backlog.Footprint.Bounds = *bounds
	}
	if !ready {
		return
	}
	endLoading(e)
	problem := l.problem
	switch {
	case l.purpose == surveyScene:
		// Its problem, such as a lack of memory, may be gone by the time that it is first.
		s.surveyed, problem = true, nil
	case problem == nil:
		s.placed, s.palette, e.state = l.placed, l.palette, editListed
		e.change, problem = s.paint(e.editor.materials)
	}
	if problem != nil {
		e.refuse(inScene(problem))
	}
}

// paint finds or adds a material for each of the scene's colours.
func (s *scene) paint(materials *material.Table) (edits.Edit, *kernel.Problem) {
	byColor, free := materials.ByColor(), materials.FreeIDs()
	var added []uint32
	for index, color := range s.palette {
		if s.placed.Uses[index] && byColor[color] == cube.Air && !slices.Contains(added, color) {
			added = append(added, color)
		}
	}
	if len(added) > len(free) {
		return nil, &kernel.Problem{Reason: kernel.ReasonLimit, Message: fmt.Sprintf(
			"the scene has %d new colours, and the world has room for %d more of its %d materials", len(added), len(free), cube.MaxMaterial)}
	}
	for i, color := range added {
		byColor[color] = free[i]
	}
	var byIndex [256]uint32
	for index, color := range s.palette {
		byIndex[index] = byColor[color]
	}
	s.materials = materials.WithColors(added)
	return s.placed.Painted(&byIndex), nil
}

// report tells the scene that is being built how many of its cubes are set. It says all only once
// they are in the world.
func (ss *scenes) report() {
	e := ss.queue.Front()
	if e == nil || e.change == nil {
		return
	}
	s := e.scene
	if built := min(s.placed.Built.Load(), int64(s.placed.Count)-1); built > s.reported {
		s.reported = built
		e.Progress(kernel.Progress{Done: uint64(built), Total: uint64(s.placed.Count)})
	}
}

// Path lets a kernel.Inject pick the load.
func (r sceneRequest) Path() string {
	if file, ok := r.file.(interface{ Path() string }); ok {
		return file.Path()
	}
	return ""
}
