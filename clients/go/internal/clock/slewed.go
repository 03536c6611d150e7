package clock

import "math"

// Both are in seconds.
const (
	// slewTime is the time in which a correction shrinks to about a third.
	slewTime = 0.15
	// maxSlewed is how far a reading may be behind. Beyond it, as after a laptop's sleep, it jumps forward.
	maxSlewed = 1.0
)

// slewed follows a clock whose estimate is corrected from time to time. It spreads each jump, and never goes back.
type slewed struct {
	last, correction, correctedAt float64
}

// correct takes the estimates for one moment from before and after a correction.
func (s *slewed) correct(before, after, at float64) {
	s.correction, s.correctedAt = s.smooth(before, at)-after, at
	if s.correction < -maxSlewed {
		s.correction = 0
	}
}

func (s *slewed) read(estimate, at float64) float64 {
	s.last = s.smooth(estimate, at)
	return s.last
}

func (s *slewed) smooth(estimate, at float64) float64 {
	return max(s.last, estimate+s.correction*math.Exp((s.correctedAt-at)/slewTime))
}
