package chunks

import (
	"cmp"
	"fmt"

	"github.com/frametide/frametide/internal/cube"
	"github.com/frametide/frametide/internal/list"
	"github.com/frametide/frametide/kernel"
)

// move is a move_view that waits for its view to be sent.
type move struct {
	*job
	view   *view
	inView list.Node[move]
	// revision is the last edit that it waits for, once known: when its owner's earlier
	// edits have been applied.
	revision uint64
	known    bool
}

// moves are those that wait for one view. Each waits for at least the edits that those before it
// do, so a frame looks only at the ones that it ends, however many there are.
type moves struct {
	waiting list.List[move]
	// firstUnknown is the first whose revision is not known. No later one's is.
	firstUnknown *move
}

func (r moveRequest) start(d *Driver, j *job) *kernel.Problem {
	v := j.owner.streams.views[r.ID]
	if v == nil {
		return &kernel.Problem{Reason: kernel.ReasonNotFound, Field: "move_view.id", Message: fmt.Sprint("this owner has no running view ", r.ID)}
	}
	center := v.target.Center
	if r.Position != nil && leaves(center, *r.Position) {
		center, _ = chunkAt(r.Kind(), *r.Position)
	}
	shape, problem := d.shapeOf(r.Kind(), "position", center,
		valueOr(r.Radius, uint32(v.target.Radius)), valueOr(r.FarRadius, uint32(v.target.FarRadius)))
	if problem == nil {
		problem = j.memory.Resize(jobBytes)
	}
	if problem == nil && shape != v.target {
		problem = v.moveTo(r.Kind(), shape)
	}
	if problem != nil {
		return problem
	}
	m := &move{job: j, view: v}
	j.task = m
	v.moves.waiting.PushBack(&m.inView, m)
	v.moves.firstUnknown = cmp.Or(v.moves.firstUnknown, m)
	v.moves.learnRevisions(d.editor.revision)
	v.entry.Wake()
	return nil
}

// leaves reports whether a position is far enough from a view's centre chunk to move it.
// That takes more than crossing a border, so pacing across one changes nothing.
func leaves(center Pos, position Vec3) bool {
	squared := func(chunk int32, at float64) float64 {
		distance := at - (float64(chunk)*cube.Side + cube.Side/2)
		return float64(distance * distance) // The conversion keeps some CPUs from rounding differently.
	}
	return squared(center.X, position.X)+squared(center.Y, position.Y)+squared(center.Z, position.Z) > cube.Side*cube.Side
}

func (ms *moves) learnRevisions(revision uint64) {
	for m := ms.firstUnknown; m != nil && m.seesOwnEdits(); m = ms.firstUnknown {
		m.revision, m.known, ms.firstUnknown = revision, true, m.inView.Next()
	}
}

func (v *view) concludeMoves() {
	v.moves.learnRevisions(v.driver.editor.revision)
	if v.moves.waiting.Len() == 0 || v.state != viewFollowing {
		return
	}
	staleSince := v.staleSince()
	for m := range v.moves.waiting.All() {
		if !m.known || m.revision >= staleSince {
			return
		}
		m.succeed(kernel.Value{}, nil)
	}
}

func (ms *moves) failAll(reason kernel.Reason, message string) {
	for m := range ms.waiting.All() {
		m.fail(reason, message)
	}
}

func (m *move) release() {
	ms := &m.view.moves
	if ms.firstUnknown == m {
		ms.firstUnknown = m.inView.Next()
	}
	ms.waiting.Remove(&m.inView)
}

func (m *move) waitingFor() string {
	switch {
	case !m.known:
		return waitingForEdits
	case m.view.state == viewFollowing:
		return withCause(fmt.Sprint("view ", m.view.ID(), " to be current"), m.view.heldUpBy())
	}
	return fmt.Sprint("view ", m.view.ID(), ": ", m.view.stream.waitingFor())
}
