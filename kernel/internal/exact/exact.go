// Package exact does the arithmetic of clocks in 128-bit integers.
//
// At r frames a second the unit is 2^-28 / r nanoseconds. A frame's period and a
// nanosecond are then both whole numbers of units, so unscaled time has no
// error at all. Scaling rounds by less than a unit a frame, which adds up to 12
// nanoseconds in a century.
package exact

import (
	"math"
	"math/bits"
	"time"
)

const (
	fractionBits = 28
	// tickBits makes a tick a little over half a period.
	tickBits = 57
	// subtickBits makes a subtick a sixteenth of a tick.
	subtickBits = tickBits - 4
)

// Time is a reading of a clock, or the span between two.
type Time struct{ hi, lo uint64 }

// Never is later than any clock reads, and safe to add a reading to.
var Never = Time{hi: 1 << 62}

// Period is the length of one frame, at any rate.
var Period = Time{lo: 1e9 << fractionBits}

// Rate is a number of frames a second, which fixes the unit.
type Rate uint64

// Of converts a duration that is not negative.
func (r Rate) Of(d time.Duration) Time {
	hi, lo := bits.Mul64(uint64(d), uint64(r)<<fractionBits)
	return Time{hi, lo}
}

// Split converts t to seconds and nanoseconds, to the nearest nanosecond.
func (r Rate) Split(t Time) (seconds int64, nanos int32) {
	nanosecond := uint64(r) << fractionBits
	total, _ := t.Add(Time{lo: nanosecond / 2}).divide(nanosecond)
	whole, rest := total.divide(1e9)
	return int64(whole.lo), int32(rest)
}

// Multiples counts the multiples of 1/perSecond seconds that t has passed.
func (r Rate) Multiples(t Time, perSecond uint64) uint64 {
	count, _ := t.Times(perSecond).shiftRight(fractionBits).divide(uint64(r) * 1e9)
	return count.lo
}

// Add returns t + u.
func (t Time) Add(u Time) Time {
	lo, carry := bits.Add64(t.lo, u.lo, 0)
	hi, _ := bits.Add64(t.hi, u.hi, carry)
	return Time{hi, lo}
}

// Sub returns t - u, or 0 if u is later.
func (t Time) Sub(u Time) Time {
	lo, borrow := bits.Sub64(t.lo, u.lo, 0)
	hi, borrow := bits.Sub64(t.hi, u.hi, borrow)
	if borrow != 0 {
		return Time{}
	}
	return Time{hi, lo}
}

// Before reports whether t < u.
func (t Time) Before(u Time) bool {
	return t.hi < u.hi || t.hi == u.hi && t.lo < u.lo
}

// Min returns the earlier of t and u.
func Min(t, u Time) Time {
	if u.Before(t) {
		return u
	}
	return t
}

// Max returns the later of t and u.
func Max(t, u Time) Time {
	if t.Before(u) {
		return u
	}
	return t
}

// Times returns t * n.
func (t Time) Times(n uint64) Time {
	hi, lo := bits.Mul64(t.lo, n)
	return Time{hi + t.hi*n, lo}
}

// Scale returns t * factor rounded down, using every bit of a factor from 0 to
// 2^52.
func (t Time) Scale(factor float64) Time {
	if factor == 1 {
		return t
	}
	fraction, exponent := math.Frexp(factor)
	mantissa, shift := uint64(fraction*(1<<53)), uint(53-exponent)

	// The product has three words: top, middle, bottom.
	carried, bottom := bits.Mul64(t.lo, mantissa)
	top, middle := bits.Mul64(t.hi, mantissa)
	middle, carry := bits.Add64(middle, carried, 0)
	top += carry
	if shift >= 64 {
		return Time{top, middle}.shiftRight(shift - 64)
	}
	return Time{top<<(64-shift) | middle>>shift, middle<<(64-shift) | bottom>>shift}
}

// underestimate outweighs the rounding of a few float64 operations.
const underestimate = 1 - 1e-12

// Unscale returns a little less than t / factor, or Never.
func (t Time) Unscale(factor float64) Time {
	if t == (Time{}) {
		return t
	}
	quotient := t.float() / factor * underestimate
	if !(quotient < 0x1p126) {
		return Never
	}
	hi := math.Floor(quotient / 0x1p64)
	return Time{uint64(hi), uint64(quotient - hi*0x1p64)}
}

// StepsShortOf returns a number of steps, at most limit, that together fall
// short of t. It may miss the largest such number by a few.
func (t Time) StepsShortOf(step Time, limit uint64) uint64 {
	if t == (Time{}) {
		return 0
	}
	if steps := t.float() / step.float() * underestimate; steps < float64(limit) {
		return uint64(steps)
	}
	return limit
}

// Tick returns t in coarse ticks, rounded down.
func (t Time) Tick() uint64 {
	if t.hi >= 1<<tickBits {
		return math.MaxUint64
	}
	return t.hi<<(64-tickBits) | t.lo>>tickBits
}

// FromTick returns the time at which a tick begins.
func FromTick(tick uint64) Time {
	return Time{tick >> (64 - tickBits), tick << tickBits}
}

// Subtick returns t in subticks, rounded down, for use as a key.
func (t Time) Subtick() uint64 {
	if t.hi >= 1<<subtickBits {
		return math.MaxUint64
	}
	return t.hi<<(64-subtickBits) | t.lo>>subtickBits
}

// FromSubtick returns the time at which a subtick begins.
func FromSubtick(subtick uint64) Time {
	return Time{subtick >> (64 - subtickBits), subtick << subtickBits}
}

// Words returns the two halves of t, for storing it.
func (t Time) Words() (hi, lo uint64) { return t.hi, t.lo }

// FromWords undoes Words.
func FromWords(hi, lo uint64) Time { return Time{hi, lo} }

func (t Time) float() float64 { return float64(t.hi)*0x1p64 + float64(t.lo) }

func (t Time) shiftRight(n uint) Time {
	if n >= 64 {
		return Time{lo: t.hi >> (n - 64)}
	}
	return Time{t.hi >> n, t.hi<<(64-n) | t.lo>>n}
}

func (t Time) divide(n uint64) (quotient Time, rest uint64) {
	lo, rest := bits.Div64(t.hi%n, t.lo, n)
	return Time{t.hi / n, lo}, rest
}

// DividedBy returns t / n, rounded down.
func (t Time) DividedBy(n uint64) Time {
	quotient, _ := t.divide(n)
	return quotient
}

// Mod returns what is left of t after the most whole steps. A step of 0 leaves nothing.
func (t Time) Mod(step Time) Time {
	if step == (Time{}) {
		return step
	}
	multiple := step
	for multiple.Before(t) {
		multiple = multiple.Add(multiple)
	}
	for ; !t.Before(step); multiple = multiple.shiftRight(1) {
		if !t.Before(multiple) {
			t = t.Sub(multiple)
		}
	}
	return t
}

// Steps returns how many steps it takes to cover t, or the largest uint64. Both
// must be whole nanoseconds or periods, and a step at most 200 days.
func (t Time) Steps(step Time) uint64 {
	quotient, rest := t.shiftRight(fractionBits).divide(step.shiftRight(fractionBits).lo)
	if quotient.hi != 0 || quotient.lo == math.MaxUint64 {
		return math.MaxUint64
	}
	return quotient.lo + min(rest, 1)
}
