// Package trace records what a world does, and writes that in Chrome's JSON trace format.
package trace

import (
	"sync"
	"time"
	"unsafe"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
)

type eventKind uint8

const (
	frameRan eventKind = iota
	partRan
	requestsRan
	jobRan
	taskStarted
	taskWasRunning
	taskEnded
	taskFailed
)

// event is kept as it comes, so that the loop formats nothing.
type event struct {
	kind    eventKind
	outcome kernel.Outcome
	reason  kernel.Reason
	// The times are since the recording began. Only a job is loaded.
	began, loaded, ended time.Duration

	// count is a frame's tasks, a job's chunks, or the id of the owner that a call went to.
	frame, count              uint64
	owner, serial, parent, id uint64
	// what is the kind of a task or job, a part, or a failure's message.
	what, name, scope string
	// subject is a task's method or topic.
	subject string
}

const (
	// pageEvents is the size of a page, which spares the loop from copying a slice that grows.
	pageEvents = 256
	ownerBytes = 64
)

// Recorder keeps one world's events, up to a size. Job and Stop may be called from any
// goroutine, and the other methods that record only from the world's loop.
type Recorder struct {
	world string
	began time.Time
	full  chan struct{}

	frameBegan, partBegan time.Duration

	mu        sync.Mutex
	pages     [][]event
	owners    map[uint64]string
	roomBytes int
	stopped   bool
	length    time.Duration // once stopped
}

// NewRecorder begins a recording.
func NewRecorder(world string, limitBytes int) *Recorder {
	return &Recorder{world: world, began: time.Now(), full: make(chan struct{}), owners: map[uint64]string{}, roomBytes: limitBytes}
}

// Full is closed when the recording stops for lack of room.
func (r *Recorder) Full() <-chan struct{} { return r.full }

// Stop ends the recording, if it has not ended. Later events are ignored.
func (r *Recorder) Stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.stopped {
		r.stopped, r.length = true, r.now()
	}
}

func (r *Recorder) now() time.Duration { return time.Since(r.began) }

// add takes an event, and the owner that it is about or nil.
func (r *Recorder) add(e event, owner *kernel.Owner) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped {
		return
	}
	// The texts are shared with the world, but may outlive their tasks.
	r.roomBytes -= int(unsafe.Sizeof(e)) + len(e.what) + len(e.name) + len(e.scope) + len(e.subject)
	if owner != nil {
		e.owner = owner.ID()
		if _, known := r.owners[e.owner]; !known {
			r.owners[e.owner] = owner.Name()
			r.roomBytes -= ownerBytes + len(owner.Name())
		}
	}
	if r.roomBytes < 0 {
		r.stopped, r.length = true, r.now()
		close(r.full)
		return
	}
	if len(r.pages) == 0 || len(r.pages[len(r.pages)-1]) == pageEvents {
		r.pages = append(r.pages, make([]event, 0, pageEvents))
	}
	page := &r.pages[len(r.pages)-1]
	*page = append(*page, e)
}

// Hooks returns what a kernel is to call.
func (r *Recorder) Hooks(world *kernel.World, withTasks bool) kernel.Trace {
	hooks := kernel.Trace{
		FrameBegan: func() { r.frameBegan = r.now() },
		FrameEnded: func() {
			r.add(event{kind: frameRan, began: r.frameBegan, ended: r.now(), frame: world.Now().Frame, count: uint64(world.Tasks())}, nil)
		},
		PartBegan: func(string) { r.partBegan = r.now() },
		PartEnded: func(part string) { r.add(event{kind: partRan, began: r.partBegan, ended: r.now(), what: part}, nil) },
	}
	if withTasks {
		hooks.TaskStarted = func(t kernel.TaskInfo) { r.addTask(event{kind: taskStarted, began: r.now()}, &t) }
		hooks.TaskEnded = func(t kernel.TaskInfo, outcome kernel.Outcome, reason kernel.Reason) {
			r.addTask(event{kind: taskEnded, ended: r.now(), outcome: outcome, reason: reason}, &t)
		}
	}
	return hooks
}

func (r *Recorder) addTask(e event, t *kernel.TaskInfo) {
	e.serial, e.parent, e.id, e.frame = t.Serial, t.Parent, t.ID, t.StartedFrame
	e.what, e.name, e.scope = t.Kind, t.Name, t.Scope
	e.subject, e.count = t.Subject, t.Callee
	r.add(e, t.Owner)
}

// Running records a task that began before the recording did. Without it, such a task shows
// only if it ends.
func (r *Recorder) Running(t kernel.TaskInfo) { r.addTask(event{kind: taskWasRunning}, &t) }

// Failure records a failure that an owner was told of. A root that fails its check has no span.
func (r *Recorder) Failure(owner *kernel.Owner, c *kernel.Completion) {
	r.add(event{kind: taskFailed, began: r.now(), id: c.ID, name: c.Name, reason: c.Reason, what: c.Message}, owner)
}

// Requests records that the loop has been starting an owner's tasks since began.
func (r *Recorder) Requests(owner *kernel.Owner, began time.Time) {
	r.add(event{kind: requestsRan, began: began.Sub(r.began), ended: r.now()}, owner)
}

// Job records a worker's job.
func (r *Recorder) Job(j chunks.WorkerJob) {
	r.add(event{
		kind: jobRan, what: j.Kind, count: uint64(j.Chunks),
		began: j.Began.Sub(r.began), loaded: j.Loaded.Sub(r.began), ended: j.Ended.Sub(r.began),
	}, nil)
}

// ListRunning records some of the tasks that are running. It gives owners equal shares, so that one with many tasks hides no other.
func (r *Recorder) ListRunning(world *kernel.World) {
	const mostTasks = 1000
	owners, left := world.Owners(), mostTasks
	for i, owner := range owners {
		share := min(max(left/(len(owners)-i), 1), left)
		if share == 0 {
			return
		}
		for task := range owner.Running(kernel.Sample{Children: share}) {
			r.Running(task.TaskInfo)
			left--
			share--
			if share == 0 {
				break
			}
		}
	}
}
