package lockstep

import "slices"

// Participant is a client that takes turns. Its turn is open from an event until it says that it has
// finished reacting to the response that has that event.
type Participant[O, R any] struct {
	Owner O
	Name  string
	// ID comes from the name, so that it does not depend on who joined first. It is at least 2^32.
	ID uint64

	table *Table[O, R]
	// The table's lock guards the rest.

	// waking says that it has an event that is in no response yet.
	waking bool
	// wokenBy is the last response that had an event, and reactedTo the last that it has finished with.
	wokenBy, reactedTo uint64
	// requests has those of its finished turns first, and finished counts those.
	requests []R
	finished int
	// silent says that it will end no more turns, so none is waited for.
	silent, left, done, gaveUp bool
	outOfTurn                  uint64
}

// Turn is what a client says as it ends one.
type Turn struct {
	// After is the sequence of the last response that it has finished reacting to.
	After uint64
	// GaveUp says that its library ran out of patience, and Done that its code has finished for good.
	GaveUp, Done bool
}

func (p *Participant[O, R]) change(apply func()) {
	t := p.table
	t.mu.Lock()
	defer t.mu.Unlock()
	apply()
	if p.isThinking() {
		t.thinking[p] = struct{}{}
		return
	}
	p.finished = len(p.requests)
	if p.finished > 0 {
		t.pending[p] = struct{}{}
	}
	if _, was := t.thinking[p]; was {
		delete(t.thinking, p)
		if len(t.thinking) == 0 {
			t.onChange()
		}
	}
}

func (p *Participant[O, R]) isThinking() bool {
	return !p.silent && (p.waking || p.wokenBy > p.reactedTo)
}

// Wake opens a turn. Call it before the event can reach the client, and Sent once it is in a response.
func (p *Participant[O, R]) Wake() { p.change(func() { p.waking = true }) }

// Sent says which response has the events since Wake.
func (p *Participant[O, R]) Sent(sequence uint64) {
	p.change(func() { p.waking, p.wokenBy = false, sequence })
}

// Add keeps a request for the next round, and reports false if the participant has left. The client
// may know that the request is out of turn, when an event is on its way and the server does not.
func (p *Participant[O, R]) Add(request R, outOfTurn bool) (kept bool) {
	p.change(func() {
		if p.left {
			return
		}
		kept, p.requests = true, append(p.requests, request)
		if t := p.table; outOfTurn || !p.isThinking() {
			p.outOfTurn++
			if len(t.outOfTurn) < mostNamesKept && !slices.Contains(t.outOfTurn, p.Name) {
				t.outOfTurn = append(t.outOfTurn, p.Name)
			}
		}
	})
	return kept
}

// Finish keeps the last request of a client that can end no more turns, and reports as Add does.
func (p *Participant[O, R]) Finish(last R) (kept bool) {
	p.change(func() {
		if !p.left {
			kept, p.requests, p.silent = true, append(p.requests, last), true
		}
	})
	return kept
}

// EndTurn takes a client's word that it has finished reacting.
func (p *Participant[O, R]) EndTurn(turn Turn) {
	p.change(func() { p.reactedTo, p.gaveUp, p.done = max(p.reactedTo, turn.After), turn.GaveUp, p.done || turn.Done })
}

// Leave has the participant leave in its place in the next round. Unless it is orderly, it returns the
// requests of a turn that it has not ended, which are not applied: how many of those arrived was a
// matter of timing.
func (p *Participant[O, R]) Leave(orderly bool) (unfinished []R) {
	p.change(func() {
		if p.left {
			return
		}
		if !orderly {
			unfinished, p.requests = p.requests[p.finished:], slices.Clip(p.requests[:p.finished])
		}
		p.disconnect()
		p.table.pending[p] = struct{}{}
	})
	return unfinished
}

// Remove takes the participant out at once, and returns the requests that were not applied.
func (p *Participant[O, R]) Remove() (dropped []R) {
	p.change(func() {
		dropped, p.requests = p.requests, nil
		p.disconnect()
		delete(p.table.pending, p)
	})
	return dropped
}

func (p *Participant[O, R]) disconnect() {
	if !p.left {
		p.left, p.silent = true, true
		delete(p.table.connected, p.Name)
	}
}

// take returns the requests of its finished turns. The caller holds the table's lock.
func (p *Participant[O, R]) take() (requests []R) {
	requests, p.requests, p.finished = p.requests[:p.finished:p.finished], p.requests[p.finished:], 0
	return requests
}

// State is what a report says of a participant.
type State struct {
	// WaitingFor says why it does nothing just now, or is empty.
	WaitingFor string
	// OutOfTurn counts its requests that came when nothing had woken it.
	OutOfTurn uint64
	// HasRequests says that it has some for the next round.
	HasRequests bool
}

// State returns the participant's state.
func (p *Participant[O, R]) State() State {
	p.table.mu.Lock()
	defer p.table.mu.Unlock()
	state := State{OutOfTurn: p.outOfTurn, HasRequests: p.finished > 0}
	switch {
	case p.left:
		state.WaitingFor = "a step, in which it leaves"
	case p.isThinking():
		state.WaitingFor = "its client to end its turn"
	case len(p.requests) > 0:
		state.WaitingFor = "a step, to apply its requests"
	case p.gaveUp:
		state.WaitingFor = "an event; its library gave up waiting for its code"
	}
	return state
}
