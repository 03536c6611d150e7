package world

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/capacity"
	"github.com/frametide/frametide/server/internal/rules"
)

// Joiner describes an owner that is to join.
type Joiner struct {
	// Owner has its name and its rights. The world fills in the rest.
	Owner   kernel.OwnerConfig
	Account *capacity.Account
	Output  Output
	// Alone says that nobody else can be expected to step the world, so its tasks end with its last request.
	Alone bool
	// OneTask says that it is a Run, which leaves its player's session alone and gives no presence.
	OneTask bool
	// TakesTurns makes it a participant, if the world is lockstep.
	TakesTurns bool
	// OnLeave is called once, when the owner has left or has failed to join. It must not block.
	OnLeave func()
}

type memberState uint8

const (
	present memberState = iota
	// A member that is leaving hears its tasks end, as far as its output has room.
	leaving
	// A participant that is disconnected waits for its place in a round to leave.
	disconnected
	gone
)

// Member is an owner and its output. Its unexported methods run on the loop.
type Member struct {
	world   *World
	output  Output
	alone   bool
	caller  rules.Caller
	onLeave func()
	// slots has an element for each batch that the loop has not finished.
	slots chan struct{}
	// turns is nil unless it is a participant of a lockstep world.
	turns    *turns
	presence presence

	ledger
	state   memberState
	batches []*Batch
	// The roster lists it while these are set.
	unflushed, full bool
	// deaf says that the output has missed an event. It gets no later one, or the client would see a gap.
	deaf bool
	// fault is the output's error, with which the session ends at the next flush.
	fault error
}

// Join adds an owner to the world. The caller must call Abandon when its client has gone.
func (w *World) Join(ctx context.Context, j Joiner) (*Member, error) {
	m := &Member{world: w, output: j.Output, ledger: ledger{account: j.Account}, alone: j.Alone, onLeave: j.OnLeave, slots: make(chan struct{}, batchesInFlight)}
	j.Owner.OnEvent, j.Owner.HasRoom, j.Owner.Admit, j.Owner.Account = m.onEvent, j.Output.HasRoom, m.admit, j.Account
	j.Owner.Congested, j.Owner.Quota = j.Output.IsCongested, j.Account.Quota()
	if j.Owner.Quota != nil {
		j.Owner.Admit = m.admitPlayers
	}
	m.caller = rules.Caller{Admin: !j.Owner.NotAdmin, Player: j.Owner.Player}
	var refusal error
	err := w.mailbox.call(ctx, func() {
		participant := j.TakesTurns && w.rounds != nil
		if participant {
			refusal = m.checkTurns(j.Owner.Name)
		}
		if refusal == nil {
			j.Owner.Rules, refusal = w.players.enter(m, j.OneTask)
		}
		if refusal != nil {
			return
		}
		if participant {
			j.Owner.ID, refusal = m.takeTurns(j.Owner.Name)
			if refusal != nil {
				w.players.leave(m)
				return
			}
		}
		m.owner = w.kernel.Join(j.Owner)
		m.account.SetOwner(m.ID())
		w.members.add(m)
		m.noteFault(m.output.Begin(m.ID()))
		m.flush()
	})
	if err = cmp.Or(err, refusal); err != nil {
		if m.state != gone {
			j.OnLeave()
		}
		return nil, err
	}
	return m, nil
}

// admitPlayers is admit for a player's tree, which must also leave the reserve of max-tasks.
func (m *Member) admitPlayers(tasks int) *kernel.Problem {
	if problem := m.admit(tasks); problem != nil {
		return problem
	}
	return m.world.meter.admit(m.world.kernel.Tasks()+tasks, true)
}

// ID is the owner's.
func (m *Member) ID() uint64 { return m.owner.ID() }

// Abandon cancels whatever the owner has left, and tells its output nothing more.
func (m *Member) Abandon() {
	// The call fails only if the world has stopped, which ends every session.
	_ = m.world.mailbox.call(context.Background(), func() {
		if m.turns != nil && m.state == present {
			m.awaitLeaving()
		} else {
			m.drop()
		}
	})
}

func (m *Member) drop() {
	m.owner.Drop()
	m.detach(nil)
}

func (m *Member) recount() { m.count(m.state != gone) }

// startTasks starts the tasks of the member's batches in order, and reports whether it got through
// them all, which a pause prevents.
func (m *Member) startTasks() (done bool) {
	w := m.world
	if recorder := w.observer.recorder; recorder != nil {
		defer recorder.Requests(m.owner, time.Now())
	}
	defer m.recount()
	for len(m.batches) > 0 {
		b := m.batches[0]
		for ; b.next < len(b.Tasks) && m.state != gone; b.next++ {
			if !m.owner.TrySubmit(b.Tasks[b.next], b.ticket) {
				return false
			}
			if w.stepper != nil {
				w.stepper.afterSubmit()
			}
		}
		m.batches = slices.Delete(m.batches, 0, 1)
		m.conclude(b)
		<-m.slots
	}
	return true
}

// conclude is for a batch whose tasks have started.
func (m *Member) conclude(b *Batch) {
	switch {
	case b.Leaves || b.Refusal != nil:
		m.dismiss(b.Refusal)
	case b.Last:
		if m.alone {
			m.owner.Leave()
		}
		m.owner.FinishSubmitting()
		m.world.members.endWhenIdle(m)
	}
	b.Discard()
}

func (m *Member) onEvent(event kernel.Event) {
	w := m.world
	if m.deaf || m.full && (m.state != present || w.Err() != nil) && m.output.IsOverfull() {
		m.deaf = true
		return
	}
	if completion, ok := event.Body.(*kernel.Completion); ok {
		w.meter.tally.Count(completion.Reason)
		if completion.Outcome == kernel.Failed {
			w.observer.noteFailure(m.owner, event.Frame, completion)
		}
	}
	m.turns.wake()
	flushNow, err := m.output.Add(event)
	m.noteFault(err)
	w.members.markUnflushed(m)
	if !flushNow {
		return
	}
	m.flush()
	if w.stepper != nil {
		w.stepper.awaitRoom(m)
	}
}

// noteFault leaves the end of the session for later, since the kernel is in the middle of a change.
func (m *Member) noteFault(err error) {
	if err != nil {
		m.fault, m.deaf = err, true
		m.world.members.endWhenIdle(m)
	}
}

func (m *Member) flush() {
	w := m.world
	if m.state == gone {
		return
	}
	full := m.output.Flush(w.kernel.Now())
	if m.turns != nil {
		m.turns.sent(m.output.Sequence())
	}
	if full && !m.full {
		w.members.markFull(m)
		if w.stepper == nil {
			m.owner.Pause()
		}
	}
}

// waitingFor says why the owner's work is put off, or is empty.
func (m *Member) waitingFor() string {
	if m.full {
		return "its client to read"
	}
	return m.owner.WaitingFor()
}

// mostTasksToReport is as many ends as one frame has time to tell a departing owner of.
const mostTasksToReport = 16_384

// dismiss ends a session whose client still listens: it hears its tasks end, and then final.
func (m *Member) dismiss(final error) {
	if m.state == gone {
		return
	}
	m.state = leaving
	if m.world.stepper == nil && m.owner.LiveTasks() > mostTasksToReport {
		m.owner.Drop()
	} else {
		m.owner.Leave()
	}
	m.flush()
	m.detach(final)
}

// detach takes the member out of its world, and closes its output.
func (m *Member) detach(final error) {
	if m.state == gone {
		return
	}
	m.state = gone
	m.recount()
	if m.turns != nil {
		discard(m.turns.Remove())
	}
	m.world.members.remove(m)
	m.world.players.leave(m)
	m.onLeave()
	m.output.Close(final)
}
