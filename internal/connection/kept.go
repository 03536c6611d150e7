package connection

import (
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	// maxKeptBytes is where the writer stops taking requests, until the server confirms some.
	maxKeptBytes = 4 << 20
	// outOfTurnField is the number of SessionRequest.out_of_turn.
	outOfTurnField protowire.Number = 8
)

// kept holds the counted requests that the server has not confirmed, to send again after a resume.
type kept struct {
	requests  [][]byte
	bytes     int
	confirmed uint64 // how many came before requests[0]
}

func (k *kept) isFull() bool { return k.bytes >= maxKeptBytes }

// isCounted relies on tasks coming first in a request. Of the fields that a session sends
// without any, only out_of_turn does not count.
func isCounted(request []byte) bool {
	first, _, _ := protowire.ConsumeTag(request)
	return first != outOfTurnField
}

func (c *Connection) hasRoom() bool {
	if c.grace == 0 {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.kept.isFull()
}

func (c *Connection) keep(requests [][]byte) {
	if c.grace == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, request := range requests {
		if isCounted(request) {
			c.kept.requests = append(c.kept.requests, request)
			c.kept.bytes += len(request)
		}
	}
}

// confirm releases the session's first count requests.
func (c *Connection) confirm(count uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	k := &c.kept
	wasFull := k.isFull()
	for k.confirmed < count && len(k.requests) > 0 {
		k.bytes -= len(k.requests[0])
		k.requests[0] = nil
		k.requests = k.requests[1:]
		k.confirmed++
	}
	if wasFull && !k.isFull() {
		c.Wake()
	}
}
