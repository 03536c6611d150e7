package answer

import (
	"container/list"
	"errors"
	"fmt"
)

// errTooLate is no mistake: a script cannot avoid answering a call while its caller leaves.
var errTooLate = errors.New("the call was cancelled")

// openCalls follows the calls that the script has yet to answer, and queues the lines that it has yet to be given.
// The server bounds the calls that are open, and so the queue.
type openCalls struct {
	// queued has each open call's place in lines, or nil once the script has been given it.
	queued map[uint64]*list.Element
	lines  list.List // of queuedLine
	// newestCancelled stands in for the set of all cancelled calls, which would grow without end.
	newestCancelled uint64
}

type queuedLine struct {
	call uint64
	text string
}

func newOpenCalls() *openCalls { return &openCalls{queued: map[uint64]*list.Element{}} }

func (c *openCalls) add(call uint64, line string) {
	c.queued[call] = c.lines.PushBack(queuedLine{call, line})
}

// cancel closes a call whose caller has gone. A script that has not been given the call never hears of it.
// One that has is sent the notice, unless that is empty.
func (c *openCalls) cancel(call uint64, notice string) {
	place, open := c.queued[call]
	delete(c.queued, call)
	c.newestCancelled = max(c.newestCancelled, call)
	if place != nil {
		c.lines.Remove(place)
	} else if open && notice != "" {
		c.lines.PushBack(queuedLine{call, notice})
	}
}

// nextLine returns the oldest line in the queue, or "".
func (c *openCalls) nextLine() string {
	if c.lines.Len() == 0 {
		return ""
	}
	return c.lines.Front().Value.(queuedLine).text
}

// lineGiven takes that line out of the queue.
func (c *openCalls) lineGiven() {
	call := c.lines.Remove(c.lines.Front()).(queuedLine).call
	if _, open := c.queued[call]; open {
		c.queued[call] = nil
	}
}

// answer closes a call that the script has been given.
func (c *openCalls) answer(call uint64) error {
	switch place, open := c.queued[call]; {
	case open && place == nil:
		delete(c.queued, call)
		return nil
	case !open && call <= c.newestCancelled:
		return errTooLate
	}
	return fmt.Errorf("there is no unanswered call %d", call)
}

func (c *openCalls) count() int { return len(c.queued) }
