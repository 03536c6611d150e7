package session

import (
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/server/internal/wire"
)

// With heartbeats, a connection is checked twice in each interval, and is lost after three silent ones.
const (
	checksPerHeartbeat = 2
	silentHeartbeats   = 3
)

// pulse is a connection's signs of life, both ways.
type pulse struct {
	// heard and spoke are set by each request and response, and cleared by each check.
	heard, spoke atomic.Bool
	// deaf is set while the server is not reading, when silence proves nothing.
	deaf atomic.Bool
	// expected says that the client knows responses of sequence 0.
	expected     atomic.Bool
	silentChecks int

	// ping is the latest that waits for its pong, or 0, and answering says that a goroutine will send that.
	ping      atomic.Uint64
	answering atomic.Bool
}

// check reports whether a heartbeat is due, and whether the client has been silent for too long.
func (p *pulse) check() (heartbeatDue, lost bool) {
	p.silentChecks++
	if p.heard.Swap(false) || p.deaf.Load() {
		p.silentChecks = 0
	}
	return !p.spoke.Swap(false), p.silentChecks >= checksPerHeartbeat*silentHeartbeats
}

// pongPause follows each pong, so that a flood of pings takes little of a loop's time.
const pongPause = 5 * time.Millisecond

// answer has a pong sent for a ping, unless that is 0. It never blocks.
func (c *connection) answer(ping uint64) {
	if ping == 0 {
		return
	}
	c.pulse.expected.Store(true)
	c.pulse.ping.Store(ping)
	if busy := c.pulse.answering.Swap(true); !busy {
		go c.guard(c.sendPong)
	}
}

func (c *connection) sendPong() {
	p, s := &c.pulse, c.session
	// The ping is read first, so that the time is never from before it came.
	if ping := p.ping.Swap(0); ping != 0 {
		now, frameAge, err := s.seat.World.Clock(c.ctx)
		if err != nil {
			return // The connection or the world has ended.
		}
		c.writer.pong(wire.Pong(ping, s.intake.count(), now, frameAge))
	}
	time.AfterFunc(pongPause, func() {
		p.answering.Store(false)
		if p.ping.Load() != 0 && !p.answering.Swap(true) {
			c.guard(c.sendPong)
		}
	})
}
