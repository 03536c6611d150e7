// Package clock estimates a world's time between responses, and how far a wait has got. It reads no
// clock and takes no lock: callers pass the local time, and keep to one goroutine at a time.
package clock

import (
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A Reading has the world's clocks. Times are in seconds, and the frame has a fraction.
type Reading struct{ Frame, Scaled, Unscaled float64 }

// An anchor is a time that the server reported, and the local time at which that arrived.
type anchor struct {
	now *pb.Now
	at  float64
}

// An Estimator follows one world's time, from responses and pongs.
type Estimator struct {
	manual    bool
	frameRate float64
	epoch     time.Time // local times are seconds since then

	anchor           anchor
	samples          samples
	scaled, unscaled slewed
	hasBeenRead      bool

	departure *departure // of the waits that have yet to be sent
	scopes    map[string]*scope
}

// New returns the estimator of a session whose Welcome arrived with now.
func New(config *pb.WorldConfig, now *pb.Now, at time.Time) *Estimator {
	return &Estimator{
		manual:    config.GetManual(),
		frameRate: float64(config.GetFrameRate()),
		epoch:     at,
		anchor:    anchor{now: now},
		scopes:    make(map[string]*scope),
	}
}

func (e *Estimator) local(at time.Time) float64 { return at.Sub(e.epoch).Seconds() }

// Observe takes the time of a numbered response.
func (e *Estimator) Observe(now *pb.Now, at time.Time) {
	local := e.local(at)
	e.correct(local, func() { e.moveAnchor(now, local) })
}

// Sample takes a pong, and reports whether enough pongs agree.
func (e *Estimator) Sample(pong *pb.SessionResponse, sentAt, at time.Time) (settled bool) {
	local := e.local(at)
	e.correct(local, func() {
		unscaled := pong.GetNow().GetUnscaled().AsDuration() + pong.GetFrameAge().AsDuration()
		e.samples.add(e.local(sentAt), local, unscaled.Seconds())
		// A manual world's estimate keeps step with the events, which a pong overtakes. Within one
		// frame, a pong may have the time scale from before the last response's.
		if !e.manual && pong.GetNow().GetFrame() > e.anchor.now.GetFrame() {
			e.moveAnchor(pong.GetNow(), local)
		}
	})
	return e.manual || len(e.samples.agreeing) >= settledSamples
}

// RoundTrip returns the median of the latest round trips, or 0 before the first.
func (e *Estimator) RoundTrip() time.Duration { return Duration(e.samples.roundTrip) }

// Scale returns the world's time scale.
func (e *Estimator) Scale() float64 { return e.anchor.now.GetTimeScale() }

// Read returns the smooth estimate, which never goes back.
func (e *Estimator) Read(at time.Time) Reading {
	local := e.local(at)
	guess := e.project(e.anchor, local)
	if e.manual {
		return guess
	}
	e.hasBeenRead = true
	unscaled := e.unscaled.read(guess.Unscaled, local)
	return Reading{
		Frame:    guess.Frame + (unscaled-guess.Unscaled)*e.frameRate,
		Scaled:   e.scaled.read(guess.Scaled, local),
		Unscaled: unscaled,
	}
}

// project returns the best guess at a local time, which unlike Read may jump.
func (e *Estimator) project(from anchor, local float64) Reading {
	r := Reading{
		Frame:    float64(from.now.GetFrame()),
		Scaled:   from.now.GetScaled().AsDuration().Seconds(),
		Unscaled: from.now.GetUnscaled().AsDuration().Seconds(),
	}
	if e.manual {
		return r
	}
	passed := local - from.at
	if len(e.samples.agreeing) > 0 {
		passed = local + e.samples.offset - r.Unscaled
	}
	return Reading{r.Frame + passed*e.frameRate, r.Scaled + passed*from.now.GetTimeScale(), r.Unscaled + passed}
}

func (e *Estimator) moveAnchor(now *pb.Now, local float64) {
	// A response that a pong has overtaken is old news.
	if now != nil && now.GetFrame() >= e.anchor.now.GetFrame() {
		e.anchor = anchor{now, local}
	}
}

// correct makes a change, and spreads the jump that it would cause in the readings.
func (e *Estimator) correct(local float64, change func()) {
	if !e.hasBeenRead {
		change() // Nobody can see a jump before the first reading.
		return
	}
	before := e.project(e.anchor, local)
	change()
	after := e.project(e.anchor, local)
	e.scaled.correct(before.Scaled, after.Scaled, local)
	e.unscaled.correct(before.Unscaled, after.Unscaled, local)
}

// Duration converts seconds.
func Duration(seconds float64) time.Duration {
	return time.Duration(seconds*float64(time.Second) + 0.5)
}
