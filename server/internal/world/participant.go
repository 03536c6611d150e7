package world

import (
	"errors"
	"sync/atomic"

	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/lockstep"
)

// turns is what a member has besides if it is a participant of a lockstep world.
type turns struct {
	*lockstep.Participant[*Member, *Batch]
	// heldBytes is the size of its batches that wait for a round.
	heldBytes atomic.Int64
	// woken says that the participant has been told of events that are in no response yet. Only the
	// loop touches it.
	woken bool
}

// takeTurns makes a member that is about to join a participant, and returns the id for its owner.
func (m *Member) takeTurns(name string) (ownerID uint64, _ error) {
	p, err := m.world.rounds.table.Join(name, m)
	if err != nil {
		return 0, m.joinRefusal(name, err)
	}
	m.turns = &turns{Participant: p, woken: true}
	return p.ID, nil
}

// checkTurns is for before the member replaces its player's session, which a join that fails must not end.
func (m *Member) checkTurns(name string) error {
	var leaving *lockstep.Participant[*Member, *Batch]
	if p := m.world.players.byID[m.caller.Player]; p != nil && p.session != nil && p.session.turns != nil {
		leaving = p.session.turns.Participant
	}
	return m.joinRefusal(name, m.world.rounds.table.CheckJoin(name, leaving))
}

// joinRefusal turns the table's error into an ending, and nil into nil.
func (m *Member) joinRefusal(name string, err error) error {
	switch {
	case errors.Is(err, lockstep.ErrTooManyJoins):
		return ending.OverLimit.Errorf("lockstep world %q has had %d participants, which is the limit; make a new world", m.world.Name(), lockstep.MaxJoins)
	case err != nil:
		return ending.WrongState.Errorf(
			"lockstep world %q has a participant named %q already; its order goes by name, so give each client its own", m.world.Name(), name)
	}
	return nil
}

// TakesTurns reports whether the member is a participant of a lockstep world.
func (m *Member) TakesTurns() bool { return m.turns != nil }

// EndTurn takes a participant's word that it has finished reacting. For any other member it does nothing.
func (m *Member) EndTurn(turn lockstep.Turn) {
	if m.turns != nil {
		m.turns.EndTurn(turn)
	}
}

// LeaveInTurn ends a participant's turn, and has it leave after its requests in the next round.
func (m *Member) LeaveInTurn() { m.turns.Leave(true) }

// keepForRound is Submit for a participant. It never waits, since the client may send any number of
// requests before it ends its turn.
func (m *Member) keepForRound(b *Batch) error {
	// A request that memory was short for must not keep others waiting until the next step.
	if b.Done != nil {
		b.Done()
	}
	size := b.SizeBytes
	held := m.turns.heldBytes.Add(int64(size))
	m.account.Charge(size)
	b.Done = func() {
		m.turns.heldBytes.Add(-int64(size))
		m.account.Release(size)
	}
	var (
		kept    bool
		refusal error
	)
	switch limit := m.world.env.Limits.TurnBytes; {
	case held > int64(limit):
		refusal = ending.OverLimit.Errorf("the requests that wait for a round take too much memory; the limit is %d (max-turn-bytes)", limit)
	case b.Last:
		kept = m.turns.Finish(b)
	default:
		kept = m.turns.Add(b, b.OutOfTurn)
	}
	if !kept {
		b.Discard()
	}
	return refusal
}

func (t *turns) wake() {
	if t != nil && !t.woken {
		t.woken = true
		t.Wake()
	}
}

func (t *turns) sent(sequence uint64) {
	if t.woken {
		t.woken = false
		t.Sent(sequence)
	}
}

// play applies a participant's part of a round.
func (m *Member) play(batches []*Batch, leaves bool) {
	for _, b := range batches {
		for i := 0; i < len(b.Tasks) && m.state != gone; i++ {
			m.owner.Submit(b.Tasks[i])
			// Not afterSubmit: a call that happened to be waiting would split the round's responses.
			m.world.stepper.awaitReadersIfFull()
		}
		m.conclude(b)
	}
	m.recount()
	if leaves {
		m.drop()
	}
}

// awaitLeaving is for a participant whose client has gone. Its tasks stay until its place in the next
// round, but its session's seat is free at once.
func (m *Member) awaitLeaving() {
	rounds := m.world.rounds
	discard(m.turns.Leave(false))
	hasNothingToLose := !rounds.playing && m.owner.LiveTasks() == 0 && !m.turns.State().HasRequests
	if hasNothingToLose || rounds.leavers >= m.world.env.Limits.Sessions {
		m.drop()
		return
	}
	rounds.leavers++
	m.state, m.deaf = disconnected, true
	m.onLeave()
	m.onLeave = func() { rounds.leavers-- }
}

func discard(batches []*Batch) {
	for _, b := range batches {
		b.Discard()
	}
}
