package frametide

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/clients/go/internal/activity"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Start starts a task and returns its handle, without waiting for the server.
// It blocks only while the server is megabytes behind in reading requests,
// or that much waits for a resume.
//
// When ctx ends, the task is cancelled in the kernel; if it has ended already,
// nothing starts. Any error, that one included, comes from [Handle.Wait].
func (s *Session) Start(ctx context.Context, task Task) *Handle {
	return s.start(ctx, task, true)
}

// Run starts a task and waits for its result. When ctx ends, it cancels the
// task and returns at once. What the task delivers on the way is discarded.
func (s *Session) Run(ctx context.Context, task Task) (Result, error) {
	return s.start(ctx, task, false).Wait(ctx)
}

// Forget starts a task that nobody will wait for, which spares the server
// reporting its end. If it fails, that is logged: see [WithLogger]. The
// context bounds only this call. The task runs until it ends, or is cancelled
// by its scope, its key or the end of the session.
func (s *Session) Forget(ctx context.Context, task Task) error {
	task = task.fork()
	task.spec.Forget = true
	root, _, err := s.prepare(task, nil)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	err = s.submit(ctx, root, task.settles)
	if err == nil {
		s.noteScale(root)
	}
	return err
}

// Sync returns once the kernel has received all that the session has started
// and cancelled so far, and the session has received all that the kernel had
// for it by then.
func (s *Session) Sync(ctx context.Context) error {
	barrier := Done(nil)
	barrier.settles = true
	_, err := s.Run(ctx, barrier)
	return err
}

func (s *Session) start(ctx context.Context, task Task, keep bool) *Handle {
	task = task.checked()
	h := &Handle{session: s, id: s.lastID.Add(1), name: task.spec.Name, path: task.spec.GetLoadAsset().GetPath(), keep: keep}
	root, parts, err := s.prepare(task, h)
	root.id, h.parts = h.id, parts
	if keep && task.hasView {
		h.view = newView(h, task.spec)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		err = s.submit(ctx, root, task.settles)
	}
	if err != nil {
		s.finish(h, nil, err)
		return h
	}
	s.roots[h.id] = h
	s.noteScale(root)
	if keep {
		h.countdown = s.clock.Start(root.spec)
	}
	for _, p := range parts {
		s.parts[p.id] = p
	}
	if task.paced {
		s.addReader(&h.openFeeds().assets)
	}
	if task.service != nil {
		h.service = task.service
		s.activity.AddServes(1)
	}
	if task.spec.GetStep() != nil {
		h.steps = true
		s.activity.AddSteps(1)
	}
	s.bind(ctx, h)
	return h
}

// A part is a task under a root that has an id of its own.
type part struct {
	root    *Handle
	id      uint64
	name    string
	path    string // if it loads an asset
	index   int    // its place in its WhenEach, or -1
	promise bool
	view    bool
}

// prepare checks what would end the session if the server saw it, and gives
// ids to the tasks that need them.
func (s *Session) prepare(task Task, h *Handle) (submission, []*part, error) {
	problem := task.problem
	if task.session != nil && task.session != s {
		problem = foreignHandle
	}
	if problem != "" {
		return submission{}, nil, &TaskError{Name: task.spec.Name, Reason: ErrInvalid, Message: problem}
	}
	if task.mayBeRounded {
		s.roundingWarning.Do(func() {
			s.logger.Warn("frametide: a bound or an amount is beyond 2^53, where a float64 rounds integers; keep ids as text", "task", task.spec.Name)
		})
	}
	if s.turns != nil && task.spec.GetStep() != nil {
		const message = "a participant of a lockstep world cannot step; step from a session that connects WithoutTurns"
		return submission{}, nil, &TaskError{Name: task.spec.Name, Reason: ErrWrongState, Message: message}
	}
	// First, since cloning and measuring take time in proportion to the tree.
	if err := s.limits.checkShape(task); err != nil {
		return submission{}, nil, err
	}
	spec := task.spec
	var parts []*part
	if task.marked {
		spec = proto.CloneOf(spec)
		parts = s.number(nil, spec, h)
	}
	root := submission{spec: spec, size: proto.Size(spec)}
	return root, parts, s.limits.checkSize(root)
}

// number replaces the marks under spec with ids, and appends their parts.
func (s *Session) number(parts []*part, spec *pb.TaskSpec, h *Handle) []*part {
	if spec.GetSpawn() != nil {
		clearMarks(spec)
		return parts
	}
	for i, child := range children(spec) {
		if mark := child.Id; mark != 0 {
			child.Id = s.lastID.Add(1)
			p := &part{root: h, id: child.Id, name: child.Name, index: -1, promise: child.GetPromise() != nil}
			p.view, p.path = child.GetView() != nil, child.GetLoadAsset().GetPath()
			if mark == markEach {
				p.index = i
			}
			parts = append(parts, p)
		}
		parts = s.number(parts, child, h)
	}
	return parts
}

// submit queues a root. The caller holds s.mu, which is released while the
// outbox is full.
func (s *Session) submit(ctx context.Context, root submission, settle bool) error {
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		if s.err != nil {
			return s.err
		}
		if s.outbox.bytes < maxOutboxBytes {
			break
		}
		s.awaitTracked(ctx, &s.outbox.room, nil) // Code that waits for the writer is still at work.
	}
	if s.turns.isLeaving() {
		return closedError()
	}
	if settle || s.turns != nil {
		s.expireEnded()
	}
	if err := s.enqueue(root); err != nil {
		return &TaskError{Name: root.spec.Name, Reason: ErrInvalid, Message: "text must be valid UTF-8: " + err.Error()}
	}
	return nil
}

// A signal wakes the goroutines that wait for a change under Session.mu. It
// costs nothing while there are none.
type signal struct {
	c chan struct{}
}

func (g *signal) wait() <-chan struct{} {
	if g.c == nil {
		g.c = make(chan struct{})
	}
	return g.c
}

func (g *signal) broadcast() {
	if g.c != nil {
		close(g.c)
		g.c = nil
	}
}

// await releases s.mu until g is broadcast or ctx ends.
func (s *Session) await(ctx context.Context, g *signal) { s.awaitTracked(ctx, g, s.activity) }

func (s *Session) awaitTracked(ctx context.Context, g *signal, tracker *activity.Tracker) {
	woken := g.wait()
	s.mu.Unlock()
	defer s.mu.Lock()
	tracker.Wait(ctx, woken, nil)
}
