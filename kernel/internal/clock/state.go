package clock

import (
	"time"

	"github.com/frametide/frametide/kernel/internal/exact"
)

// State is the readings of a Set, and the scale that was last set.
type State struct {
	Rate                   exact.Rate
	Frame                  uint64
	Scaled, Unscaled, Real exact.Time
	Scale                  float64
}

// State returns the clocks' readings.
func (s *Set) State() State {
	return State{s.rate, s.Frame(), s.Now(Scaled), s.Now(Unscaled), s.Now(Real), s.scale.set}
}

// Restore sets new clocks to a State. The Real clock alone counts the time for which they were stopped,
// unless they are manual.
func (s *Set) Restore(state State, stopped time.Duration) {
	s.now.readings[Frames] = exact.FromTick(state.Frame)
	s.now.readings[Scaled] = s.Convert(&state, Scaled, state.Scaled)
	s.now.readings[Unscaled] = s.Convert(&state, Unscaled, state.Unscaled)
	s.wallOrigin = s.Convert(&state, Real, state.Real).Add(s.rate.Of(max(stopped, 0)))
	s.now.readings[Real], s.wallLead = s.wallOrigin, s.wallOrigin.Sub(s.Now(Unscaled))
	s.fixedSteps = s.rate.Multiples(s.reach(&s.now, Scaled), s.fixedRate)
	s.scale.Set(state.Scale)
}

// Convert translates a time on one of a State's clocks to the same clock of this Set. At another frame
// rate it is rounded to nanoseconds.
func (s *Set) Convert(from *State, id ID, t exact.Time) exact.Time {
	if id == Real && s.manual {
		t = t.Add(from.Unscaled).Sub(from.Real)
	}
	if id == Frames || from.Rate == s.rate {
		return t
	}
	seconds, nanos := from.Rate.Split(t)
	return s.rate.Of(time.Second).Times(uint64(seconds)).Add(s.rate.Of(time.Duration(nanos)))
}

// Converts reports whether Convert changes any time of a State.
func (s *Set) Converts(from *State) bool {
	return from.Rate != s.rate || s.manual && from.Real != from.Unscaled
}
