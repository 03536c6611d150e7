package clock

import (
	"math"

	"github.com/frametide/frametide/kernel/internal/exact"
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/wheel"
)

// Timers holds nodes until their deadlines, with a wheel for each clock. It must not be copied once
// it holds any.
type Timers struct{ lines [count]line }

// line is the nodes that wait for one clock. The wheel sorts them by subtick. For those in the
// subtick that the clock is in, the exact deadline in the node decides.
type line struct {
	wheel wheel.Wheel
	// nearest is the earliest deadline within the wheel's current subtick, so that a clock that is
	// paused or very slow does not examine those nodes every frame.
	nearest exact.Time
}

// Expired is a timer that has left its wheel. Value is the node's index. Note is what StartTimer was
// given if the clock has reached the deadline, and 0 if it only may have: the caller then asks
// Reached, and starts the timer again if need be.
type Expired = wheel.Entry

// NewTimers returns an empty Timers for these clocks.
func (s *Set) NewTimers() *Timers {
	t := new(Timers)
	for id := range t.lines {
		t.lines[id].wheel = s.pool.NewWheel()
	}
	s.Reuse(t)
	return t
}

// Reuse brings an empty Timers to the present, or its next Expire would sort every new timer again.
func (s *Set) Reuse(t *Timers) { s.Expire(t, &s.now, math.MaxInt) }

// Len counts the timers.
func (t *Timers) Len() (timers int) {
	for id := range t.lines {
		timers += t.lines[id].wheel.Len()
	}
	return timers
}

// reach is the latest deadline that a clock had reached at an instant.
func (s *Set) reach(at *Instant, id ID) exact.Time { return at.readings[id].Add(s.tolerances[id]) }

// stepsShortOfNext counts the steps from a reading that reach none of l's deadlines, nor the time to
// prepare a slot of more than crowd timers.
func (l *line) stepsShortOfNext(from, step exact.Time, limit uint64, crowd int) uint64 {
	tick, waiting := l.wheel.Next()
	if !waiting {
		return limit
	}
	next := exact.FromSubtick(tick)
	if tick == l.wheel.Now() {
		next = exact.Min(l.nearest, exact.FromSubtick(tick+1))
	}
	if l.wheel.Len() > crowd && step != (exact.Time{}) {
		if tick, found := l.wheel.NextCrowd(crowd); found {
			next = exact.Min(next, exact.FromSubtick(tick))
		}
	}
	return next.Sub(from).StepsShortOf(step, limit)
}

// In the methods below, own is the scope's clock that measures the node, or nil if the world's
// clock n.Clock does.

// Reading is the time on the clock that measures n.
func (s *Set) Reading(n *node.Node, own *Local) exact.Time { return s.readingAt(&s.now, n, own) }

func (s *Set) readingAt(at *Instant, n *node.Node, own *Local) exact.Time {
	reading := at.readings[s.actual(n.Clock)]
	if own != nil {
		return own.reading(reading)
	}
	return reading
}

func (s *Set) reachAt(at *Instant, n *node.Node, own *Local) exact.Time {
	return s.readingAt(at, n, own).Add(s.tolerances[n.Clock])
}

// Overdue is how long ago n's clock reached n's deadline, or 0 if it has not.
func (s *Set) Overdue(n *node.Node, own *Local) exact.Time {
	return s.reachAt(&s.now, n, own).Sub(n.Deadline)
}

// Reached reports whether n's clock had reached n's deadline at an instant.
func (s *Set) Reached(at *Instant, n *node.Node, own *Local) bool {
	return !s.reachAt(at, n, own).Before(n.Deadline)
}

// StartTimer makes Expire return n, the node at i, no later than for the first instant after this one
// that has reached n's deadline.
//
// A scope's clock has no wheel. Its deadlines are translated to the world's scaled clock, erring
// early, so a frame does nothing for a scope in which nothing ends. The caller restarts those timers
// when the scope's speed changes.
func (s *Set) StartTimer(t *Timers, at *Instant, i node.Index, n *node.Node, own *Local, note uint64) {
	id := s.actual(n.Clock)
	l, reach, deadline := &t.lines[id], s.reach(at, id), n.Deadline
	if own != nil {
		deadline, note = reach.Add(deadline.Sub(s.reachAt(at, n, own)).Unscale(own.speed)), 0
	}
	tick := max(deadline.Subtick(), reach.Subtick())
	if tick <= l.wheel.Now() {
		l.nearest = exact.Min(l.nearest, deadline)
	}
	l.wheel.Add(tick, i, note)
	n.Timed = true
}

// StopTimer stops the timer of n, the node at i, if it has one.
func (s *Set) StopTimer(i node.Index, n *node.Node) {
	if n.Timed {
		s.pool.Remove(i)
		n.Timed = false
	}
}

// HasTimer reports whether n, the node at i, has a timer that Expire has not returned.
func (s *Set) HasTimer(i node.Index, n *node.Node) bool { return n.Timed && s.pool.Holds(i) }

// TimerIsLate reports whether n, the node at i, has a timer that an Expire of the present would return.
func (s *Set) TimerIsLate(i node.Index, n *node.Node) bool {
	return s.pool.HoldsBefore(i, s.reach(&s.now, s.actual(n.Clock)).Subtick())
}

// atRest reports whether the line has no timer to expire, if reach is the latest deadline that its clock has reached.
func (l *line) atRest(reach exact.Time) bool {
	return reach.Subtick() == l.wheel.Now() && reach.Before(l.nearest)
}

// Expire removes the timers whose deadlines the clocks may have reached at an instant, which must not
// be before that of the last call. It handles at most limit timers, and has finished if it handled
// fewer. The result is valid until the next Expire or ExpireNow.
func (s *Set) Expire(t *Timers, at *Instant, limit int) (expired []Expired, handled int) {
	s.expired = s.expired[:0]
	for id := Scaled; id <= Frames; id++ {
		handled += s.advance(&t.lines[id], s.reach(at, id), limit-handled)
	}
	return s.expired, handled
}

// ExpireNow is Expire for the present instant, without a limit. It also moves some later timers down
// their wheels, at most ahead of them, so that no frame has a crowd to sort at once.
func (s *Set) ExpireNow(t *Timers, ahead int) (expired []Expired, handled int) {
	s.expired = s.expired[:0]
	for id := Scaled; id <= Frames; id++ {
		l := &t.lines[id]
		from := l.wheel.Now()
		handled += s.advance(l, s.reach(&s.now, id), math.MaxInt)
		if l.wheel.Len() > 0 {
			var prepared int
			s.expired, prepared = l.wheel.Prepare(l.wheel.Now()-from, ahead, s.expired)
			handled, ahead = handled+prepared, ahead-prepared
		}
	}
	return s.expired, handled
}

func (s *Set) advance(l *line, reach exact.Time, limit int) (handled int) {
	if l.atRest(reach) {
		return 0
	}
	s.expired, handled = l.wheel.Advance(reach.Subtick(), limit, s.expired)
	l.nearest = exact.Never
	if handled == limit {
		l.nearest = exact.Time{} // There may be more.
	}
	return handled
}

// Crossed is about how many timers an Expire of the present would handle.
func (s *Set) Crossed(t *Timers) (timers int) {
	for id := Scaled; id <= Frames; id++ {
		if l, reach := &t.lines[id], s.reach(&s.now, id); l.wheel.Len() > 0 && !l.atRest(reach) {
			timers += l.wheel.Crossed(reach.Subtick())
		}
	}
	return timers
}

// Timers counts the running timers.
func (s *Set) Timers() int { return s.pool.Len() }
