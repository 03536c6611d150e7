package clock

import (
	"time"

	"github.com/frametide/frametide/kernel/internal/exact"
)

// State is the readings of a Set, and the scale that was last set.
type State struct {
	rate             exact.Rate
	frame            uint64
	scaled, unscaled exact.Time
	scale            float64
}

// State returns the clocks' readings.
func (s *Set) State() State {
	return State{s.rate, s.frame, s.timelines[Scaled].now, s.timelines[Unscaled].now, s.scale.set}
}

// Restore sets new clocks to a State. At another frame rate the readings are rounded to nanoseconds.
func (s *Set) Restore(state State) {
	convert := func(t exact.Time) exact.Time {
		if state.rate == s.rate {
			return t
		}
		seconds, nanos := state.rate.Split(t)
		return s.rate.Of(time.Second).Times(uint64(seconds)).Add(s.rate.Of(time.Duration(nanos)))
	}
	s.frame, s.timelines[Frames].now = state.frame, exact.FromTick(state.frame)
	s.timelines[Scaled].now, s.wallOrigin = convert(state.scaled), convert(state.unscaled)
	s.timelines[Unscaled].now, s.timelines[Real].now = s.wallOrigin, s.wallOrigin
	s.fixedSteps = s.rate.Multiples(s.timelines[Scaled].reach(), s.fixedRate)
	s.scale.Set(state.scale)
}
