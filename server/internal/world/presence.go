package world

import (
	"context"
	"sync/atomic"
)

// presence is whether a member's client is connected.
type presence struct {
	away atomic.Bool
	// telling is set while a goroutine waits to tell the loop of a change.
	telling atomic.Bool
	// shownAway is what the loop has acted on. Only the loop touches it.
	shownAway bool
}

// SetAway says that the member's client has lost its connection, or has a new one. It never blocks,
// since a manual world may be waiting for this very client to read.
func (m *Member) SetAway(away bool) {
	p := &m.presence
	if p.away.Swap(away) == away || p.telling.Swap(true) {
		return
	}
	go func() {
		// The call fails only if the world has stopped.
		_ = m.world.mailbox.call(context.Background(), func() {
			p.telling.Store(false)
			m.notePresence()
		})
	}()
}

// notePresence acts on SetAway. A lockstep world is not told of a participant's, since its events must
// not depend on the network.
func (m *Member) notePresence() {
	p := &m.presence
	if away := p.away.Load(); away != p.shownAway && m.state == present && m.turns == nil {
		p.shownAway = away
		m.showPresence(away)
	}
}
