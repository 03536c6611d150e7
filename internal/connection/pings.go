package connection

import (
	"slices"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

const (
	// maxTimed bounds the pings in flight that are timed although nobody waits for them.
	maxTimed = 16
	// maxQuick bounds the pings that follow one another while the samples do not agree.
	maxQuick = 8
	// samplePeriod is the time between samples once they do.
	samplePeriod = 10 * time.Second
)

// pings matches pongs to pings. A pong also stands for every earlier ping, which the server may skip.
type pings struct {
	wanted bool
	lastID uint64
	// next is closed by the answer to the next ping, and is nil if nobody waits for that.
	next     chan struct{}
	inFlight []ping

	sampling bool
	quick    int
}

// A ping is one that has been sent.
type ping struct {
	id       uint64
	sentAt   time.Time
	answered chan struct{} // nil if nobody waits for it
}

// take returns the id of a ping to send at once, or 0.
func (p *pings) take() uint64 {
	if !p.wanted {
		return 0
	}
	p.wanted = false
	p.lastID++
	if len(p.inFlight) < maxTimed || p.next != nil {
		p.inFlight = append(p.inFlight, ping{p.lastID, time.Now(), p.next})
	}
	p.next = nil
	return p.lastID
}

// restart asks for a ping on a new link, whose pong answers those that were lost.
func (p *pings) restart() { p.wanted, p.quick = true, 0 }

// answer removes the pings up to id, and returns them.
func (p *pings) answer(id uint64) []ping {
	count := 0
	for count < len(p.inFlight) && p.inFlight[count].id <= id {
		count++
	}
	answered := slices.Clone(p.inFlight[:count])
	p.inFlight = slices.Delete(p.inFlight, 0, count)
	return answered
}

// Ping returns a channel that is closed after a round trip, which waits for a resume if it must.
func (c *Connection) Ping() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pings.next == nil {
		c.pings.next = make(chan struct{})
	}
	c.askForPingLocked()
	return c.pings.next
}

// StartSampling begins the pings that keep an estimate of the world's time, unless they have begun.
func (c *Connection) StartSampling() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.pings.sampling {
		c.pings.sampling = true
		c.askForPingLocked()
	}
}

// sampleAgain is called once in a samplePeriod.
func (c *Connection) sampleAgain() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pings.sampling {
		c.pings.quick = 0
		c.askForPingLocked()
	}
}

func (c *Connection) askForPing() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.askForPingLocked()
}

func (c *Connection) askForPingLocked() {
	if !c.isOld {
		c.pings.wanted = true
		notify(c.controlDue)
	}
}

func (c *Connection) receivePong(pong *pb.SessionResponse) {
	c.confirm(pong.Requests)
	c.mu.Lock()
	answered := c.pings.answer(pong.Pong)
	c.mu.Unlock()

	settled := true
	if last := len(answered) - 1; last >= 0 && answered[last].id == pong.Pong {
		settled = c.config.Sample(pong, answered[last].sentAt)
	}
	// After the sample, so that whoever waits sees it.
	for _, p := range answered {
		if p.answered != nil {
			close(p.answered)
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if !settled && c.pings.sampling && c.pings.quick < maxQuick {
		c.pings.quick++
		c.askForPingLocked()
	}
}
