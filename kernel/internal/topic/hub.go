// Package topic keeps signals until their listeners have taken them.
//
// The listeners of one pattern share a channel, which stores each signal once, in a chain of batches.
// The channel points only to its newest batch, and a listener to the oldest that it has yet to take,
// so the collector frees whatever all have taken.
package topic

import (
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/roster"
	"github.com/frametide/frametide/kernel/internal/spare"
)

// batchBytes is the size at which a batch takes no more signals.
const batchBytes = 64 << 10

// Hub has a world's listeners. S is the type of a signal.
type Hub[S any] struct {
	channels        map[string]*channel[S]
	maxUnheardBytes int
	due             func(task node.Handle)
}

// Account counts the listeners of one owner.
type Account struct {
	listeners    int
	unheardBytes int
}

// Listeners is how many the owner has.
func (a *Account) Listeners() int { return a.listeners }

// UnheardBytes is the size of the signals that they have yet to take, as if each had its own copy.
func (a *Account) UnheardBytes() int { return a.unheardBytes }

type channel[S any] struct {
	pattern   string
	listeners int
	newest    *batch[S]
	// idle has the listeners that have taken everything, which the next signal makes due.
	idle roster.Roster[*Listener[S]]
	// groups has the listeners of streams by owner, so that a signal costs a step for each owner.
	groups  roster.Roster[*group[S]]
	groupOf map[*Account]*group[S]
	// totalBytes is the size of all that the channel has ever stored.
	totalBytes uint64
}

type group[S any] struct {
	account   *Account
	listeners roster.Roster[*Listener[S]]
	seat      roster.Seat
}

type batch[S any] struct {
	signals              []S
	beginBytes, endBytes uint64 // the channel's totalBytes before and after them
	next                 *batch[S]
}

// NewHub returns a hub that calls due with the task of a listener that gets something to take. It
// does not do so again until that listener has taken everything.
func NewHub[S any](maxUnheardBytes int, due func(task node.Handle)) Hub[S] {
	return Hub[S]{channels: map[string]*channel[S]{}, maxUnheardBytes: maxUnheardBytes, due: due}
}

// Patterns counts the different patterns that are listened to.
func (h *Hub[S]) Patterns() int { return len(h.channels) }

// Shrink gives back the memory of a peak.
func (h *Hub[S]) Shrink() { h.channels = spare.Map(h.channels) }

// Publish gives a signal to the listeners of its topic, and of each prefix that ends in a slash. It
// returns how many patterns it looked up, and how many owners' streams it added to.
func (h *Hub[S]) Publish(topic string, signal S, sizeBytes int) (lookups, copies int) {
	for i := range len(topic) {
		if topic[i] != '/' && i != len(topic)-1 {
			continue
		}
		lookups++
		if c := h.channels[topic[:i+1]]; c != nil {
			h.wake(c, signal, sizeBytes)
			h.store(c, signal, sizeBytes)
			copies += c.groups.Len()
		}
	}
	return lookups, copies
}

func (h *Hub[S]) wake(c *channel[S], signal S, sizeBytes int) {
	for _, l := range c.idle.All() {
		if l.once {
			l.first, l.firstBytes = signal, sizeBytes
			l.account.unheardBytes += sizeBytes
		}
		h.due(l.task)
	}
	c.idle.Clear()
}

func (h *Hub[S]) store(c *channel[S], signal S, sizeBytes int) {
	if c.groups.Len() == 0 {
		return
	}
	c.totalBytes += uint64(sizeBytes)
	b := c.newest
	b.signals, b.endBytes = append(b.signals, signal), c.totalBytes
	if b.endBytes-b.beginBytes >= batchBytes {
		c.seal()
	}
	var overrun []*Listener[S]
	for _, g := range c.groups.All() {
		g.account.unheardBytes += sizeBytes * g.listeners.Len()
		if g.account.unheardBytes > h.maxUnheardBytes {
			overrun = append(overrun, g.listeners.All()...)
		}
	}
	for _, l := range overrun {
		l.leaveGroup()
	}
}

// seal begins a new batch.
func (c *channel[S]) seal() {
	next := &batch[S]{beginBytes: c.totalBytes, endBytes: c.totalBytes}
	c.newest.next, c.newest = next, next
}
