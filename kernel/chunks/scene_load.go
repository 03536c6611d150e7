package chunks

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync/atomic"

	"github.com/frametide/frametide/internal/vox"
	"github.com/frametide/frametide/internal/workers"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/edits"
	"github.com/frametide/frametide/kernel/chunks/internal/memory"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
	"github.com/frametide/frametide/kernel/chunks/internal/work"
)

// chargedFile is a SceneFile that reserves its memory before it is read, such as an assets.File.
type chargedFile interface {
	ReadCharged(ctx context.Context, account kernel.Account, limitBytes int, limitName string) ([]byte, *kernel.Problem)
}

// canReadTwice is false of a user's SceneFile, which may be a stream.
func canReadTwice(file SceneFile) bool {
	switch file.(type) {
	case SceneData, chargedFile:
		return true
	}
	return false
}

// scenePurpose says how far a sceneLoad goes.
type scenePurpose uint8

const (
	surveyScene scenePurpose = iota
	placeScene
)

// sceneLoad is the work of reading a scene's file, parsing it, and perhaps sorting its cells into
// chunks. It is that work's inputs too, so that the file is not read on a worker that computes.
type sceneLoad struct {
	scene   sceneRequest
	purpose scenePurpose
	limits  *Limits
	memory  *memory.Reservation
	// promised holds the scene as far as later edits know.
	promised plan.Box
	request  *work.Request
	ctx      context.Context
	stop     context.CancelFunc

	// bounds is set as soon as the file is parsed.
	bounds atomic.Pointer[plan.Box]
	// The workers write the rest.
	data      []byte
	fileBytes int // reserved for data, and for what it is parsed into
	placed    *edits.Scene
	palette   [256]uint32
	problem   *kernel.Problem
}

func loadScene(e *edit, files *workers.Queue, purpose scenePurpose) *sceneLoad {
	l := &sceneLoad{scene: e.scene.request, purpose: purpose, limits: e.editor.limits, memory: &e.memory, promised: e.backlog.Footprint.Bounds}
	l.ctx, l.stop = context.WithCancel(context.Background())
	spec := work.Spec{Kind: "scene", Inputs: l, Compute: l.compute}
	l.request = e.editor.tracker.Launch(spec).Request(work.Queues{Read: files.NewQueue(), Compute: e.queues().Compute})
	return l
}

func (l *sceneLoad) cancel() {
	l.stop()
	l.request.Cancel()
}

func (l *sceneLoad) waitingFor() string {
	if l.request.WaitingFor() == work.ForStore {
		return "its file to be read"
	}
	return "a worker to read its file"
}

func (*sceneLoad) Len() int                      { return 0 }
func (*sceneLoad) NeedsRead() bool               { return true }
func (*sceneLoad) FetchesFrom() string           { return "" }
func (*sceneLoad) Generate(*workers.Worker) bool { return true }
func (*sceneLoad) Release()                      {}

func (*sceneLoad) Fetch(*workers.Worker, iter.Seq[work.Inputs]) bool { return true }

func (l *sceneLoad) Read(*workers.Worker) bool {
	const limitName = "max-scene-bytes"
	if file, charged := l.scene.file.(chargedFile); charged {
		l.data, l.problem = file.ReadCharged(l.ctx, l.memory, l.limits.SceneBytes, limitName)
		l.fileBytes = len(l.data)
		return l.problem == nil
	}
	l.data, l.problem = l.scene.file.ReadAll(l.limits.SceneBytes, limitName)
	if _, inRequest := l.scene.file.(SceneData); l.problem == nil && !inRequest {
		l.problem = l.reserveForFile(len(l.data)) // Its size could not be known before.
	}
	return l.problem == nil
}

func (l *sceneLoad) reserveForFile(sizeBytes int) *kernel.Problem {
	problem := l.memory.Reserve(sizeBytes)
	if problem == nil {
		l.fileBytes += sizeBytes
	}
	return problem
}

func (l *sceneLoad) compute(w *workers.Worker) {
	pace := pacer{worker: w, memory: l.memory, problem: l.reserveForFile(vox.MemoryToRead(l.data))}
	err := l.place(&pace)
	l.problem = cmp.Or(pace.problem, l.explain(err))
	l.data = nil
	l.memory.Release(l.fileBytes)
}

var errSceneChanged = errors.New("the file changed while the scene waited; load it again")

func (l *sceneLoad) place(pace *pacer) error {
	if !pace.proceed(0) {
		return nil
	}
	file, err := vox.ReadInSteps(l.data, l.limits.SceneCells, func() bool { return pace.proceed(0) })
	if err != nil {
		return err
	}
	bounds := edits.SceneBounds(file, l.scene.origin)
	if l.promised.Union(bounds) != l.promised {
		return errSceneChanged
	}
	l.bounds.Store(&bounds)
	if l.purpose == surveyScene {
		return nil
	}
	l.palette = file.Palette
	l.placed, err = edits.PlaceScene(file.Cells(), l.scene.origin, l.limits.EditChunks, pace.proceed)
	if err == nil {
		pace.proceed(buildBytes * len(l.placed.Chunks()))
	}
	return err
}

func (l *sceneLoad) explain(err error) *kernel.Problem {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errSceneChanged):
		return &kernel.Problem{Reason: kernel.ReasonStorage, Message: err.Error()}
	case errors.Is(err, vox.ErrTooManyCells):
		return overLimit("", "the scene places too many cells", l.limits.SceneCells, "max-scene-cells")
	case errors.Is(err, edits.ErrTooManyChunks):
		return overLimit("", err.Error(), l.limits.EditChunks, "max-edit-chunks")
	case errors.Is(err, edits.ErrOutsideWorld):
		return outsideWorld("origin", err.Error()+", which")
	}
	return invalid("", "%s", validText(err))
}
