package clock

import (
	"cmp"
	"math"
	"slices"

	"github.com/frametide/frametide/kernel/internal/exact"
	"github.com/frametide/frametide/kernel/internal/spare"
)

// MaxScale is the highest speed of a scaled clock.
const MaxScale = 100

// Scale is the speed of a scaled clock: the last one set, times the factors being held.
type Scale struct {
	set   float64
	holds []hold // by serial, with those that were released since the last compact
	held  int
	// product is current unless changed. It is worked out only when it is needed, because that takes
	// a step for each hold.
	product float64
	changed bool
}

type hold struct {
	serial uint64
	factor float64
}

// released is the factor of a hold that has ended.
const released = -1

func normalScale() Scale { return Scale{set: 1, product: 1} }

// Normal reports whether the scale is set to 1 and not held.
func (s *Scale) Normal() bool { return s.set == 1 && s.held == 0 }

// Held counts the factors that are being held.
func (s *Scale) Held() int { return s.held }

// Set replaces the scale that was last set.
func (s *Scale) Set(scale float64) { s.set, s.changed = scale, true }

// Hold multiplies the scale by a factor until Release. Each serial must be above those before it.
func (s *Scale) Hold(serial uint64, factor float64) {
	s.holds = append(s.holds, hold{serial, factor})
	s.held++
	s.changed = true
}

// Release ends the hold with this serial.
func (s *Scale) Release(serial uint64) {
	i, _ := slices.BinarySearchFunc(s.holds, serial, func(h hold, serial uint64) int { return cmp.Compare(h.serial, serial) })
	s.holds[i].factor = released
	s.held--
	s.changed = true
	if len(s.holds) > 2*s.held {
		s.holds = spare.Slice(slices.DeleteFunc(s.holds, func(h hold) bool { return h.factor == released }))
	}
}

// Value is the speed, at most MaxScale.
func (s *Scale) Value() float64 {
	if s.changed {
		s.product, s.changed = min(s.timesHolds(s.set), MaxScale), false
	}
	return s.product
}

// Parts returns the scale that was last set, and the product of the factors being held. It takes a step for each hold.
func (s *Scale) Parts() (set, held float64) {
	return math.Abs(s.set), min(s.timesHolds(1), math.MaxFloat64)
}

func (s *Scale) timesHolds(scale float64) float64 {
	// The exponent is kept apart so that no number of holds overflows it.
	fraction, exponent := math.Frexp(scale)
	for _, h := range s.holds {
		if h.factor != released {
			var more int
			fraction, more = math.Frexp(fraction * h.factor)
			exponent += more
		}
	}
	// Abs turns a scale of -0 into 0.
	return math.Abs(math.Ldexp(fraction, exponent))
}

// Local is a scope's scaled clock, which runs at a scale of its own on top of the world's.
type Local struct {
	scale Scale
	// Once diverged, the clock read base when the world's scaled clock read worldBase, and has run at
	// speed since.
	diverged        bool
	base, worldBase exact.Time
	speed           float64
}

// NewLocal returns a clock that reads the same as the world's.
func NewLocal() Local { return Local{scale: normalScale(), speed: 1} }

// Scale is the scope's scale. A change counts from the next Apply.
func (l *Local) Scale() *Scale { return &l.scale }

// Diverged reports whether the clock has ever run at another speed than the world's.
func (l *Local) Diverged() bool { return l.diverged }

// Apply makes the clock run at its scale from this reading of the world's scaled clock on, and
// reports whether its speed changed.
func (l *Local) Apply(worldScaled exact.Time) bool {
	speed := l.scale.Value()
	if speed == l.speed {
		return false
	}
	l.base, l.worldBase, l.speed, l.diverged = l.reading(worldScaled), worldScaled, speed, true
	return true
}

func (l *Local) reading(worldScaled exact.Time) exact.Time {
	return l.base.Add(worldScaled.Sub(l.worldBase).Scale(l.speed))
}
