// Package clock has a world's clocks, their scales, and the timers that wait for them.
package clock

import (
	"time"

	"github.com/frametide/frametide/kernel/internal/exact"
	"github.com/frametide/frametide/kernel/internal/wheel"
)

// ID names a clock, as Node.Clock does. The first three are the values of kernel.Clock.
type ID = uint8

// The clocks.
const (
	Scaled ID = iota + 1
	Unscaled
	Real
	// Frames counts frames, so that waits for frames are deadlines too.
	Frames

	count
)

// Tolerance is how far short of a deadline a clock may be and have reached it. It absorbs
// durations such as 1/60 s, which nanoseconds cannot express.
const Tolerance = time.Microsecond

// Config describes a world's clocks. The fields are those of kernel.Config.
type Config struct {
	Manual               bool
	FrameRate, FixedRate int
	MaxDelta             time.Duration
}

// Instant is the readings of a world's clocks at one moment.
type Instant struct{ readings [count]exact.Time }

// Frame is the frame that was running or, between frames, the last that had run.
func (at *Instant) Frame() uint64 { return at.readings[Frames].Tick() }

// Set is the clocks of one world.
type Set struct {
	rate      exact.Rate
	maxDelta  exact.Time
	fixedRate uint64
	manual    bool

	now        Instant
	tolerances [count]exact.Time
	fixedSteps uint64
	scale      Scale
	// wallOrigin is what the Real clock read when the world was made, and wallLead how far that was
	// ahead of Unscaled.
	wallOrigin, wallLead exact.Time

	pool    *wheel.Pool
	expired []Expired // the buffer of Expire
}

// New returns clocks that read 0.
func New(config Config) Set {
	rate := exact.Rate(config.FrameRate)
	s := Set{
		rate:      rate,
		maxDelta:  exact.Max(rate.Of(config.MaxDelta), exact.Period),
		fixedRate: uint64(config.FixedRate),
		manual:    config.Manual,
		scale:     normalScale(),
		pool:      new(wheel.Pool),
	}
	for id := Scaled; id <= Real; id++ {
		s.tolerances[id] = rate.Of(Tolerance)
	}
	return s
}

// Rate converts between durations and the clocks' exact time.
func (s *Set) Rate() exact.Rate { return s.rate }

// Frame is the frame that is running or, between frames, the last that ran.
func (s *Set) Frame() uint64 { return s.now.Frame() }

// Now is a clock's reading.
func (s *Set) Now(id ID) exact.Time { return s.now.readings[s.actual(id)] }

// Present is the readings of all the clocks. It changes as they do.
func (s *Set) Present() *Instant { return &s.now }

// Scale is the world's time scale.
func (s *Set) Scale() *Scale { return &s.scale }

// actual returns the clock that stands for id.
func (s *Set) actual(id ID) ID {
	if id == Real && s.manual {
		return Unscaled
	}
	return id
}

// SetWallTime moves the Real clock forward to a reading.
func (s *Set) SetWallTime(sinceStart time.Duration) {
	now := &s.now.readings
	now[Real] = exact.Max(now[Real], s.wallOrigin.Add(s.rate.Of(max(sinceStart, 0))))
}

// Advance moves the clocks by some frames of equal length, and returns how many fixed steps those
// frames hold.
func (s *Set) Advance(delta exact.Time, frames uint64) (fixedSteps uint64) {
	now := &s.now.readings
	now[Frames] = exact.FromTick(s.Frame() + frames)
	now[Scaled] = now[Scaled].Add(s.scaledStep(delta).Times(frames))
	now[Unscaled] = now[Unscaled].Add(delta.Times(frames))
	now[Real] = exact.Max(now[Real], now[Unscaled].Add(s.wallLead))

	before := s.fixedSteps
	s.fixedSteps = s.rate.Multiples(s.reach(&s.now, Scaled), s.fixedRate)
	return s.fixedSteps - before
}

func (s *Set) scaledStep(delta exact.Time) exact.Time {
	return exact.Min(delta, s.maxDelta).Scale(s.scale.Value())
}

// FramesBeforeFixedStep counts the next frames, up to limit, in which no fixed step runs.
func (s *Set) FramesBeforeFixedStep(delta exact.Time, limit uint64) uint64 {
	// The division rounds down, which errs early.
	next := s.rate.Of(time.Second).Times(s.fixedSteps + 1).DividedBy(s.fixedRate)
	return next.Sub(s.reach(&s.now, Scaled)).StepsShortOf(s.scaledStep(delta), limit)
}

// IdleFrames counts the next frames, up to limit, in which none of t's timers expires, and in which
// ExpireNow would prepare no slot of more than crowd timers.
func (s *Set) IdleFrames(t *Timers, delta exact.Time, limit uint64, crowd int) uint64 {
	unscaled := s.reach(&s.now, Unscaled)
	limit = t.lines[Scaled].stepsShortOfNext(s.reach(&s.now, Scaled), s.scaledStep(delta), limit, crowd)
	limit = t.lines[Unscaled].stepsShortOfNext(unscaled, delta, limit, crowd)
	limit = t.lines[Frames].stepsShortOfNext(s.reach(&s.now, Frames), exact.FromTick(1), limit, crowd)
	// Frames lie on a grid of wall time, and the unscaled clock reads that grid. But the wall clock
	// may be ahead of the grid, and a deadline that it has reached is due in any frame.
	limit = t.lines[Real].stepsShortOfNext(s.reach(&s.now, Real), exact.Time{}, limit, crowd)
	return t.lines[Real].stepsShortOfNext(unscaled.Add(s.wallLead), delta, limit, crowd)
}

// Trim gives back the timers' memory that was not needed since the last Trim.
func (s *Set) Trim() { s.pool.Trim() }

// Shrink gives back the buffer of Expire.
func (s *Set) Shrink() { s.expired = nil }
