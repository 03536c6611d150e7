package kernel

import (
	"fmt"
	"math"
	"time"

	"github.com/frametide/frametide/kernel/internal/exact"
)

// Now is a world's time.
type Now struct {
	// Frame is the frame that is running or, between frames, the last that ran.
	Frame            uint64
	Scaled, Unscaled Time
	// TimeScale is the scale that the next frame will use.
	TimeScale float64
}

// Time is a clock's reading. It is wider than a time.Duration, whose 292 years a
// manual world can step through in an instant.
type Time struct {
	Seconds int64
	Nanos   int32
}

// Duration returns t, or the longest Duration if t is longer.
func (t Time) Duration() time.Duration {
	if t.Seconds >= math.MaxInt64/int64(time.Second) {
		return math.MaxInt64
	}
	return time.Duration(t.Seconds)*time.Second + time.Duration(t.Nanos)
}

func (t Time) String() string {
	if d := t.Duration(); d < math.MaxInt64 {
		return d.String()
	}
	return fmt.Sprintf("%d.%09ds", t.Seconds, t.Nanos)
}

func timeOf(rate exact.Rate, t exact.Time) Time {
	seconds, nanos := rate.Split(t)
	return Time{seconds, nanos}
}
