package kernel

import (
	"fmt"
	"strings"
)

// Sender says who made a call or emitted a signal.
type Sender struct {
	OwnerID uint64
	Admin   bool
	// Player is the owner's [OwnerConfig.Player]. On a server, that is the subject of its signed token.
	Player string
}

func (o *Owner) sender() Sender {
	return Sender{OwnerID: o.ID(), Admin: !o.config.NotAdmin, Player: o.config.Player}
}

// describe words a call or a signal, after its name.
func (s Sender) describe(value Value) string {
	text := fmt.Sprint("from ", s.OwnerID)
	if s.Admin {
		text += " admin"
	}
	if s.Player != "" {
		text += " player=" + quote(s.Player)
	}
	if value.kind != NoValue {
		text += " value=" + value.String()
	}
	return text
}

// IncomingCall is what a serve delivers.
type IncomingCall struct {
	ID uint64
	// Call names the call in a Reply. A world numbers its calls from 1, as they start.
	Call   uint64
	Value  Value
	Sender Sender
	// Cancelled says that the caller no longer waits for a call that was delivered before. There is then
	// no Value and no Sender.
	Cancelled bool
}

func (c *IncomingCall) String() string {
	if c.Cancelled {
		return fmt.Sprintf("#%d call %d cancelled", c.ID, c.Call)
	}
	return fmt.Sprintf("#%d call %d %s", c.ID, c.Call, c.Sender.describe(c.Value))
}

// Signals is what a listen delivers.
type Signals struct {
	ID uint64
	// Signals is never empty, and must not be changed. Listens that hear the same signals together get
	// the same slice, so an encoder can know it by its first element's address and its length.
	Signals []Signal
}

func (s *Signals) String() string {
	each := make([]string, len(s.Signals))
	for i, signal := range s.Signals {
		each[i] = quote(signal.Topic) + " " + signal.Sender.describe(signal.Value)
	}
	return fmt.Sprintf("#%d signals %s", s.ID, strings.Join(each, "; "))
}

// Signal is what one Emit sent.
type Signal struct {
	Topic  string
	Value  Value
	Sender Sender
}

// congested reports whether calls and signals for the owner should wait.
func (o *Owner) congested() bool {
	return o.work.paused || !o.world.config.Manual && o.config.Congested != nil && o.config.Congested()
}
