package chunks_test

import (
	"slices"
	"time"

	"github.com/frametide/frametide/kernel"
)

// What the simulator's players call and signal. A call's value names its task, and the reply returns
// that value. A signal's value counts the world's signals.

// messages is the simulator's account of calls and signals.
type messages struct {
	signals float64
	// calls has those that were delivered and not cancelled. Some are answered more than once.
	calls []deliveredCall
}

type deliveredCall struct {
	referee *player
	kernel.IncomingCall
}

// messageRule is what the simulator expects of a call or a listen.
type messageRule struct {
	calls, delivered, listens, emits bool
	// heard is the last signal that a listen has had, or that was before it.
	heard float64
}

func (s *sim) useMessages(p *player) {
	r := s.rand
	start := func(expect messageRule, spec kernel.Task) {
		p.start(&rule{size: 1, messageRule: expect}, spec.InScope("game"))
	}
	timeout := time.Duration(r.IntN(500)) * time.Millisecond
	switch n := r.IntN(20); {
	case n < 2:
		start(messageRule{}, kernel.Serve("m"))
	case n < 8:
		start(messageRule{calls: true}, kernel.Call("m", kernel.Number(float64(len(p.tasks)+1))).WithTimeout(timeout))
	case n < 10:
		start(messageRule{listens: true}, kernel.Listen(oneOf(r, "t/", "t/1")))
	case n < 15 && p.owner.Ready() && len(p.unread) == 0: // Only then is the signal sent at once.
		start(messageRule{emits: true}, kernel.Emit("t/1", kernel.Number(s.signals+1)))
	case len(s.calls) > 0:
		if call := oneOf(r, s.calls...); !call.referee.gone {
			call.referee.submit(kernel.Reply(call.Call, call.Value))
		}
	}
}

func (s *sim) checkCall(referee *player, call *kernel.IncomingCall) {
	known := slices.IndexFunc(s.calls, func(c deliveredCall) bool { return c.Call == call.Call })
	switch {
	case known >= 0 != call.Cancelled:
		s.breachf(referee, "%v is neither a new call nor the first cancel of one", call)
	case call.Cancelled:
		s.calls = slices.Delete(s.calls, known, known+1)
	default:
		s.calls = append(s.calls, deliveredCall{referee, *call})
		s.noteDelivery(referee, call)
	}
}

func (s *sim) noteDelivery(referee *player, call *kernel.IncomingCall) {
	caller := slices.IndexFunc(s.players, func(p *player) bool { return p.owner.ID() == call.Sender.OwnerID && !p.gone })
	if caller < 0 {
		s.breachf(referee, "%v is from an owner that has gone", call)
		return
	}
	t := s.players[caller].tasks[int(call.Value.Number())-1]
	if r := ruleOf(t); r.delivered || t.end != nil {
		s.breachf(referee, "%v was delivered before, or has ended", call)
	}
	ruleOf(t).delivered = true
}

func (s *sim) checkSignals(p *player, r *rule, signals *kernel.Signals) {
	for _, signal := range signals.Signals {
		r.heard++
		if signal.Value != kernel.Number(r.heard) {
			s.breachf(p, "%v came in place of signal %v", signal.Value, r.heard)
		}
	}
}

func (s *sim) checkMessageEnd(p *player, r *rule, c *kernel.Completion) {
	switch {
	case r.emits:
		s.signals++
	case r.calls && c.Outcome == kernel.Succeeded && (!r.delivered || c.Value != kernel.Number(float64(c.ID))):
		s.breachf(p, "%v is not the answer to that call", c)
	}
}
