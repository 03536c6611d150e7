package topic

import (
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/roster"
)

// Listener takes the signals of one pattern: a stream of them, or only the first.
type Listener[S any] struct {
	task     node.Handle
	account  *Account
	channel  *channel[S]
	idleSeat roster.Seat

	once       bool
	first      S
	firstBytes int

	// The place of a stream in its channel. group is nil once the stream has been overrun.
	group      *group[S]
	groupSeat  roster.Seat
	batch      *batch[S]
	skipped    int    // signals of the batch from before the listener began
	takenBytes uint64 // the channel's totalBytes at that place
}

// Listen adds a listener for the signals that are published from now on.
func (h *Hub[S]) Listen(pattern string, once bool, task node.Handle, account *Account) *Listener[S] {
	c := h.channels[pattern]
	if c == nil {
		c = &channel[S]{pattern: pattern, newest: &batch[S]{}, groupOf: map[*Account]*group[S]{}}
		h.channels[pattern] = c
	}
	l := &Listener[S]{task: task, account: account, channel: c, once: once}
	c.listeners++
	account.listeners++
	c.idle.Add(l, &l.idleSeat)
	if !once {
		l.joinGroup()
	}
	return l
}

// Stop removes a listener, with whatever it has not taken.
func (h *Hub[S]) Stop(l *Listener[S]) {
	c := l.channel
	c.idle.Remove(&l.idleSeat)
	if l.group != nil {
		l.leaveGroup()
	}
	l.account.unheardBytes -= l.firstBytes
	l.account.listeners--
	c.listeners--
	if c.listeners == 0 {
		delete(h.channels, c.pattern)
	}
}

func (l *Listener[S]) joinGroup() {
	c := l.channel
	l.group = c.groupOf[l.account]
	if l.group == nil {
		l.group = &group[S]{account: l.account}
		c.groupOf[l.account] = l.group
		c.groups.Add(l.group, &l.group.seat)
	}
	l.group.listeners.Add(l, &l.groupSeat)
	l.batch, l.skipped, l.takenBytes = c.newest, len(c.newest.signals), c.totalBytes
}

func (l *Listener[S]) leaveGroup() {
	c, g := l.channel, l.group
	l.account.unheardBytes -= int(c.totalBytes - l.takenBytes)
	l.group, l.batch = nil, nil
	g.listeners.Remove(&l.groupSeat)
	if g.listeners.Len() > 0 {
		return
	}
	c.groups.Remove(&g.seat)
	delete(c.groupOf, g.account)
	if c.groups.Len() == 0 {
		c.seal() // Nobody is left to take the newest batch.
	}
}

// First returns the signal that made a listener of one signal due.
func (l *Listener[S]) First() S { return l.first }

// Overrun reports whether a stream has lost its signals, because its owner had too many unheard.
func (l *Listener[S]) Overrun() bool { return l.group == nil }

// Duplicate reports whether a stream's owner has another of the same pattern.
func (l *Listener[S]) Duplicate() bool { return l.group.listeners.Len() > 1 }

// Behind reports whether a stream has signals to take.
func (l *Listener[S]) Behind() bool { return l.takenBytes < l.channel.totalBytes }

// Take returns the next signals of a stream that is behind. They never change, and streams that are at
// the same place get the same slice.
func (l *Listener[S]) Take() (signals []S, sizeBytes int) {
	c, b := l.channel, l.batch
	if l.skipped == len(b.signals) { // The batch was sealed before the listener's first signal.
		b, l.skipped = b.next, 0
	}
	if b == c.newest {
		c.seal()
	}
	signals, sizeBytes = b.signals[l.skipped:len(b.signals):len(b.signals)], int(b.endBytes-l.takenBytes)
	l.batch, l.skipped, l.takenBytes = b.next, 0, b.endBytes
	l.account.unheardBytes -= sizeBytes
	if !l.Behind() {
		c.idle.Add(l, &l.idleSeat)
	}
	return signals, sizeBytes
}
