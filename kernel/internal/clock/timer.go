package clock

import (
	"github.com/frametide/frametide/kernel/internal/exact"
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/wheel"
)

// timeline is one clock, with the nodes that wait for it.
//
// The wheel sorts the nodes by tick, about half a period, and only says which may be due: the
// exact deadline in the node decides.
type timeline struct {
	now       exact.Time
	tolerance exact.Time
	wheel     wheel.Wheel
	// nearest is the earliest deadline within the wheel's current tick, so that a clock that is
	// paused or very slow does not examine those nodes every frame.
	nearest exact.Time
}

// reach is the latest deadline that the clock has reached.
func (t *timeline) reach() exact.Time { return t.now.Add(t.tolerance) }

// stepsShortOfNext counts the steps from a reading that reach none of t's deadlines.
func (t *timeline) stepsShortOfNext(from, step exact.Time, limit uint64) uint64 {
	tick, waiting := t.wheel.Next()
	if !waiting {
		return limit
	}
	next := exact.FromTick(tick)
	if tick == t.wheel.Now() {
		next = exact.Min(t.nearest, exact.FromTick(tick+1))
	}
	return next.Sub(from).StepsShortOf(step, limit)
}

// In the methods below, own is the scope's clock that measures the node, or nil if the world's
// clock n.Clock does.

// Reading is the time on the clock that measures n.
func (s *Set) Reading(n *node.Node, own *Local) exact.Time {
	now := s.timeline(n.Clock).now
	if own != nil {
		return own.reading(now)
	}
	return now
}

func (s *Set) remaining(n *node.Node, own *Local) exact.Time {
	return n.Deadline.Sub(s.Reading(n, own).Add(s.timeline(n.Clock).tolerance))
}

// Overdue is how long ago n's clock reached n's deadline, or 0 if it has not.
func (s *Set) Overdue(n *node.Node, own *Local) exact.Time {
	return s.Reading(n, own).Add(s.timeline(n.Clock).tolerance).Sub(n.Deadline)
}

// Reached reports whether n's clock has reached n's deadline.
func (s *Set) Reached(n *node.Node, own *Local) bool {
	if own == nil {
		return !s.timeline(n.Clock).reach().Before(n.Deadline)
	}
	return s.remaining(n, own) == exact.Time{}
}

// StartTimer makes Expire return n, the node at i, no later than in the first later frame that has
// reached n's deadline.
//
// A scope's clock has no wheel. Its deadlines are translated to the world's scaled clock, erring
// early, so a frame does nothing for a scope in which nothing ends. The caller restarts those timers
// when the scope's speed changes.
func (s *Set) StartTimer(i node.Index, n *node.Node, own *Local) {
	t, deadline := s.timeline(n.Clock), n.Deadline
	if own != nil {
		deadline = t.reach().Add(s.remaining(n, own).Unscale(own.speed))
	}
	tick := deadline.Tick()
	if tick <= t.wheel.Now() {
		t.nearest = exact.Min(t.nearest, deadline)
	}
	n.Timer = t.wheel.Add(tick, i)
}

// StopTimer stops n's timer, which must be running.
func (s *Set) StopTimer(n *node.Node) {
	s.timeline(n.Clock).wheel.Remove(n.Timer)
	n.Timer = 0
}

// Expire returns the nodes whose deadline a clock may have reached, and is valid until the next
// call. Their timers are gone: the caller clears each Timer, and starts a new one if the node has
// not Reached its deadline.
func (s *Set) Expire(id ID) []node.Index {
	t := &s.timelines[id]
	reach := t.reach()
	if reach.Tick() == t.wheel.Now() && reach.Before(t.nearest) {
		return nil
	}
	t.nearest = exact.Never
	s.expired = t.wheel.Advance(reach.Tick(), s.expired[:0])
	return s.expired
}

// Timers counts the running timers.
func (s *Set) Timers() (timers int) {
	for id := range s.timelines {
		timers += s.timelines[id].wheel.Len()
	}
	return timers
}
