package frametide

import (
	"context"
	"errors"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// ViewConfig describes what a [View] holds at first.
type ViewConfig struct {
	// Position is the viewer's.
	Position Vec3
	// Radius is in chunks along each axis, so 2 is a box of 125.
	Radius int
	// FarRadius is in cores of 3×3×3 chunks along each axis. If it is set, each
	// core that Radius touches comes as 27 chunks, and every other core this near
	// as one merged mesh.
	FarRadius int
	// Content is what each chunk comes with. The default is [Cubes].
	Content Content
}

// OpenView delivers the chunks around a position to [Handle.View], and keeps
// them current until it is cancelled. It reports to [Handle.Progress]. A tree
// may have one, anywhere but in a repeat.
//
// It never succeeds: to wait for its chunks, see [View.Wait] and [View.Ready].
func OpenView(config ViewConfig) Task {
	if config.Radius < 0 || config.FarRadius < 0 {
		t := invalid("OpenView: the radii are %d and %d; they must be 0 or more", config.Radius, config.FarRadius)
		t.hasView = true // so that View.Err has the problem
		return t
	}
	view := &pb.View{
		Position:  config.Position.encode(),
		Radius:    encodeRadius(config.Radius),
		FarRadius: encodeRadius(config.FarRadius),
		Content:   pb.Content(config.Content),
	}
	return Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_View{View: view}}, traits: traits{hasView: true}}
}

// A View is the client's copy of the world around a moving viewer. The session
// keeps it current whether or not anybody reads it. Chunks that belong
// together, such as those of one edit, appear in it at once, so it never shows
// a seam or covers a place twice.
//
// When its task ends, it keeps what it held.
type View struct {
	root   *Handle
	id     uint64 // of its task
	name   string
	held   replica
	solids solids

	started chan struct{} // closed once its task is sure to start before any new one
	ended   chan struct{} // closed when err is set

	// Guarded by Session.mu.
	err      error
	progress Progress
}

// View returns the view of the [OpenView] in the task's tree. If there is none,
// or the task could not be started, [View.Err] says so.
func (h *Handle) View() *View {
	if h.view != nil {
		return h.view
	}
	err := &TaskError{Name: h.name, Reason: ErrInvalid, Message: "the task has no view; build one with OpenView"}
	return &View{root: h, id: h.id, ended: closed, err: err}
}

// Err returns nil until the view's task has ended, and then why it did.
func (v *View) Err() error {
	s := v.root.session
	s.mu.Lock()
	defer s.mu.Unlock()
	return v.err
}

// Progress returns the latest of what [Handle.Progress] yields for the view,
// without waiting. Total is 0 until the first report.
func (v *View) Progress() Progress {
	s := v.root.session
	s.mu.Lock()
	defer s.mu.Unlock()
	return v.progress
}

// Wait returns once the view is current: it holds all that it should, after
// the moves and edits that came before the call. If it is moved meanwhile, Wait
// waits for the new place. When ctx ends, only the wait does.
func (v *View) Wait(ctx context.Context) error {
	s := v.root.session
	s.activity.Wait(ctx, v.started, v.ended)
	for v.Err() == nil {
		ready := s.Start(ctx, v.Ready())
		s.activity.Wait(ctx, ready.Done(), v.ended)
		if isClosed(v.ended) {
			ready.Cancel()
			break
		}
		// With ErrNotFound the view has ended, and the event that says why is near.
		if _, err := ready.Wait(ctx); !errors.Is(err, ErrReplaced) && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return v.Err()
}

// Ready is a task that ends when the view is current, such as for a loading
// screen's [WhenAll]. A later move that changes the view cancels it with
// [ErrReplaced]. It fails with [ErrNotFound] if the view is not running, or ends
// first.
func (v *View) Ready() Task { return v.move(&pb.MoveView{}) }

// MoveTo moves the viewer, and then is [View.Ready]. The view changes only once
// the viewer is more than 16 cubes from the middle of its centre chunk.
func (v *View) MoveTo(position Vec3) Task {
	return v.move(&pb.MoveView{Position: position.encode()})
}

// Resize sets both radii of the [ViewConfig], and then is [View.Ready].
func (v *View) Resize(radius, farRadius int) Task {
	if radius < 0 || farRadius < 0 {
		return invalid("Resize: the radii are %d and %d; they must be 0 or more", radius, farRadius)
	}
	return v.move(&pb.MoveView{Radius: new(encodeRadius(radius)), FarRadius: new(encodeRadius(farRadius))})
}

func (v *View) move(m *pb.MoveView) Task {
	m.Id = v.id
	return v.root.target(&pb.TaskSpec{Kind: &pb.TaskSpec_MoveView{MoveView: m}})
}

const followName = "View.Follow"

// followedTooLate reports whether c is of a Follow that found no view. The two
// may cross on the wire, so that is no failure to log.
func followedTooLate(c *pb.Completion) bool {
	return c.GetName() == followName && c.GetReason() == pb.Reason_REASON_NOT_FOUND
}

// Follow is [View.MoveTo] for every frame of a game loop: it sends a few dozen
// bytes, gets no answer and leaves no task running. It returns the error of
// [View.Err], or of [Session.Forget]. A position that the server refuses is
// logged, and the view stays where it was.
func (v *View) Follow(ctx context.Context, position Vec3) error {
	if err := v.Err(); err != nil {
		return err
	}
	// Losing the race ends the move's wait, and leaves the view moved.
	return v.root.session.Forget(ctx, WhenAny(v.MoveTo(position), Done(nil)).Named(followName))
}

// Cube returns the cube at a position, and whether the view holds it. It holds
// none in merged cores, nor without [Cubes].
func (v *View) Cube(position Int3) (Cube, bool) {
	const mask = ChunkSide - 1
	c := v.held.get(Place{Position: ChunkOf(position)})
	return c.At(int(position.X&mask), int(position.Y&mask), int(position.Z&mask)), c.HasCubes()
}

// Chunks returns all that the view holds, in the order of arrival. A view of
// [Meshes] alone holds no chunk without faces.
func (v *View) Chunks() []Chunk { return v.held.all() }

// TakeChanges returns how the view differs from what it was at the last call:
// the chunks that are new or replaced, in the order of arrival, and the places
// that are gone. No place is there twice, and what came and went in between is
// left out. Apply both before drawing. It does not wait.
func (v *View) TakeChanges() (changed []Chunk, dropped []Place) { return v.held.take() }

// newView returns the view of a tree that is about to start.
func newView(h *Handle, tree *pb.TaskSpec) *View {
	v := &View{root: h, id: h.id, name: h.name, started: closed, ended: make(chan struct{})}
	v.solids = solids{&v.held, h.session.Info().Config.Materials, viewsMeshesOnly(tree)}
	for _, p := range h.parts {
		if p.view {
			v.id, v.name, v.started = p.id, p.name, make(chan struct{})
		}
	}
	return v
}

// is reports whether v, which may be nil, is the view of this task.
func (v *View) is(id uint64) bool { return v != nil && v.id == id }

// report, receive and end need Session.mu.
func (v *View) report(p Progress) {
	v.progress = p
	if !isClosed(v.started) {
		close(v.started)
	}
}

func (v *View) receive(c *pb.Chunk) {
	if v.err != nil {
		return
	}
	if err := v.held.receive(c, v.name); err != nil {
		v.end(err)
		v.root.session.cancel(v.root, nil)
	}
}

// end stops the view, unless it has stopped already. With no error, its tree
// succeeded without it.
func (v *View) end(err error) {
	if v.err != nil {
		return
	}
	if err == nil {
		err = &TaskError{Name: v.name, Reason: ErrNotFound, Message: "the view's tree ended before the view started"}
	}
	v.err, v.held.run = err, nil
	close(v.ended)
}
