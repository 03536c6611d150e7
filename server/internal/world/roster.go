package world

import (
	"slices"

	"github.com/frametide/frametide/kernel"
)

// roster is a world's members. It lists those that need something of the loop, so that waking the
// loop costs nothing for the others.
type roster struct {
	kernel *kernel.World
	byID   map[uint64]*Member

	unflushed []*Member // with events that their outputs have not passed on
	full      []*Member // whose outputs are full
	backedUp  []*Member // with batches that a pause holds back
	finishing []*Member // that end with their last task, or because their output failed
	// timeScale is as the members last heard it.
	timeScale float64
}

func newRoster(world *kernel.World) *roster {
	return &roster{kernel: world, byID: map[uint64]*Member{}, timeScale: 1}
}

func (r *roster) add(m *Member)    { r.byID[m.ID()] = m }
func (r *roster) remove(m *Member) { delete(r.byID, m.ID()) }

// find returns nil if there is no such member.
func (r *roster) find(ownerID uint64) *Member { return r.byID[ownerID] }

func (r *roster) receive(b *Batch) {
	m := b.member
	m.notePresence() // A client that has resumed must not find itself away.
	b.ticket = m.owner.Ticket()
	m.batches = append(m.batches, b)
	if len(m.batches) > 1 {
		return
	}
	if done := m.startTasks(); !done {
		r.backedUp = append(r.backedUp, m)
	}
}

func (r *roster) requestsWait() bool { return len(r.backedUp) > 0 }

func (r *roster) retryRequests() { r.backedUp = slices.DeleteFunc(r.backedUp, (*Member).startTasks) }

func (r *roster) markFull(m *Member) {
	m.full = true
	r.full = append(r.full, m)
}

func (r *roster) anyFull() bool { return len(r.full) > 0 }

// resume ends the pause of the owners whose outputs have room again.
func (r *roster) resume() {
	r.full = slices.DeleteFunc(r.full, func(m *Member) bool {
		m.full = m.output.IsFull()
		if !m.full {
			m.owner.Resume()
			r.markUnflushed(m) // It may have missed a change of the time scale.
		}
		return !m.full
	})
}

func (r *roster) markUnflushed(m *Member) {
	if !m.unflushed {
		m.unflushed = true
		r.unflushed = append(r.unflushed, m)
	}
}

func (r *roster) endWhenIdle(m *Member) { r.finishing = append(r.finishing, m) }

func (r *roster) flush() {
	if scale := r.kernel.Now().TimeScale; scale != r.timeScale {
		r.timeScale = scale
		for _, m := range r.byID {
			r.markUnflushed(m)
		}
	}
	r.flushOutputs()
	// A session that ends can end other owners' calls, and with them other sessions.
	for r.endFinished(); len(r.unflushed) > 0; r.endFinished() {
		r.flushOutputs()
	}
}

func (r *roster) flushOutputs() {
	for _, m := range r.unflushed {
		m.flush()
		m.recount()
		m.unflushed = false
	}
	clear(r.unflushed)
	r.unflushed = r.unflushed[:0]
}

func (r *roster) endFinished() {
	for i := 0; i < len(r.finishing); i++ { //nolint:intrange // The last events of one member can add another.
		if m := r.finishing[i]; m.fault != nil || m.owner.LiveTasks() == 0 && m.owner.Ready() {
			m.dismiss(m.fault)
		}
	}
	r.finishing = slices.DeleteFunc(r.finishing, func(m *Member) bool { return m.state == gone })
}

// recount brings every account up to date, and returns the size of all the outputs.
func (r *roster) recount() (outputBytes int) {
	for _, m := range r.byID {
		m.recount()
		outputBytes += m.output.SizeBytes()
	}
	return outputBytes
}

func (r *roster) dismissAll(final error) {
	for _, m := range r.byID {
		m.dismiss(final)
	}
}

// detachAll ends every session without touching the kernel.
func (r *roster) detachAll(final error) {
	for _, m := range r.byID {
		m.detach(final)
	}
}
