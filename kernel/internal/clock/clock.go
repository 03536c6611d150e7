// Package clock has a world's clocks, their scales, and the timers that wait for them.
package clock

import (
	"time"

	"github.com/frametide/frametide/kernel/internal/exact"
	"github.com/frametide/frametide/kernel/internal/node"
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

// Set is the clocks of one world.
type Set struct {
	rate      exact.Rate
	maxDelta  exact.Time
	fixedRate uint64
	manual    bool

	frame      uint64
	fixedSteps uint64
	timelines  [count]timeline
	scale      Scale
	// wallOrigin is what the Real clock read when the world was made, and wallLead how far that was
	// ahead of Unscaled.
	wallOrigin, wallLead exact.Time

	expired []node.Index // the buffer of Expire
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
	}
	for id := Scaled; id <= Real; id++ {
		s.timelines[id].tolerance = rate.Of(Tolerance)
	}
	return s
}

// Rate converts between durations and the clocks' exact time.
func (s *Set) Rate() exact.Rate { return s.rate }

// Frame is the frame that is running or, between frames, the last that ran.
func (s *Set) Frame() uint64 { return s.frame }

// Now is a clock's reading.
func (s *Set) Now(id ID) exact.Time { return s.timeline(id).now }

// Scale is the world's time scale.
func (s *Set) Scale() *Scale { return &s.scale }

func (s *Set) timeline(id ID) *timeline {
	if id == Real && s.manual {
		id = Unscaled
	}
	return &s.timelines[id]
}

// SetWallTime moves the Real clock forward to a reading.
func (s *Set) SetWallTime(sinceStart time.Duration) {
	wall := &s.timelines[Real]
	wall.now = exact.Max(wall.now, s.wallOrigin.Add(s.rate.Of(max(sinceStart, 0))))
}

// Advance moves the clocks by some frames of equal length, and returns how many fixed steps those
// frames hold.
func (s *Set) Advance(delta exact.Time, frames uint64) (fixedSteps uint64) {
	scaled, unscaled, wall := &s.timelines[Scaled], &s.timelines[Unscaled], &s.timelines[Real]
	s.frame += frames
	s.timelines[Frames].now = exact.FromTick(s.frame)
	scaled.now = scaled.now.Add(s.scaledStep(delta).Times(frames))
	unscaled.now = unscaled.now.Add(delta.Times(frames))
	wall.now = exact.Max(wall.now, unscaled.now.Add(s.wallLead))

	before := s.fixedSteps
	s.fixedSteps = s.rate.Multiples(scaled.reach(), s.fixedRate)
	return s.fixedSteps - before
}

func (s *Set) scaledStep(delta exact.Time) exact.Time {
	return exact.Min(delta, s.maxDelta).Scale(s.scale.Value())
}

// IdleFrames counts the next frames, up to limit, in which no timer expires and, if fixedStepsCount,
// no fixed step runs.
func (s *Set) IdleFrames(delta exact.Time, limit uint64, fixedStepsCount bool) uint64 {
	scaled, scaledStep := &s.timelines[Scaled], s.scaledStep(delta)
	if fixedStepsCount {
		// The division rounds down, which errs early.
		nextFixedStep := s.rate.Of(time.Second).Times(s.fixedSteps + 1).DividedBy(s.fixedRate)
		limit = nextFixedStep.Sub(scaled.reach()).StepsShortOf(scaledStep, limit)
	}
	unscaled, frames := &s.timelines[Unscaled], &s.timelines[Frames]
	limit = scaled.stepsShortOfNext(scaled.reach(), scaledStep, limit)
	limit = unscaled.stepsShortOfNext(unscaled.reach(), delta, limit)
	limit = frames.stepsShortOfNext(frames.reach(), exact.FromTick(1), limit)
	// Frames lie on a grid of wall time, and the unscaled clock reads that grid. But the wall clock
	// may be ahead of the grid, and a deadline that it has reached is due in any frame.
	wall := &s.timelines[Real]
	limit = wall.stepsShortOfNext(wall.reach(), exact.Time{}, limit)
	return wall.stepsShortOfNext(unscaled.reach().Add(s.wallLead), delta, limit)
}

// Trim gives back the timers' memory that was not needed since the last Trim.
func (s *Set) Trim() {
	for id := range s.timelines {
		s.timelines[id].wheel.Trim()
	}
}

// Shrink gives back the buffer of Expire.
func (s *Set) Shrink() { s.expired = nil }
