package clock

import (
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

const (
	// maxScale is the kernel's.
	maxScale = 100
	// maxPlainScopes bounds the scopes that are remembered although they are back at normal speed.
	maxPlainScopes = 1024
)

// A scope is one whose scale a root has set or held. The moment at which a task
// inside a tree does so cannot be known.
type scope struct {
	set   float64
	holds map[uint64]float64 // by the ids of their roots
	pace  *pace
}

// A pace gives a scope's clock from the world's scaled time, for as long as its scale stays the same.
// A nil pace is that of a scope that has never been scaled.
type pace struct {
	scope         *scope
	offset, scale float64
}

func (p *pace) read(scaled float64) float64 {
	if p == nil {
		return scaled
	}
	return p.offset + p.scale*scaled
}

func (e *Estimator) paceOf(name string) *pace {
	if s := e.scopes[name]; s != nil {
		return s.pace
	}
	return nil
}

func (e *Estimator) currentPace(c *Countdown) *pace {
	if c.pace != nil {
		return c.pace.scope.pace
	}
	return e.paceOf(c.scope)
}

// Rescale takes a root that sets or holds a scale, and is being queued. If it holds a scope's, release
// is to be called when it ends. A forgotten hold, whose id is 0, does not count: its end is not reported.
func (e *Estimator) Rescale(id uint64, task *pb.SetTimeScale, at time.Time) (release func(at time.Time)) {
	name, scale := task.GetScope(), task.GetScale()
	valid := scale >= 0 && scale <= maxScale
	if task.Scope == nil || !valid || task.Hold && id == 0 {
		return nil
	}
	if !task.Hold {
		e.changeScope(name, at, func(s *scope) { s.set = scale })
		return nil
	}
	e.changeScope(name, at, func(s *scope) { s.holds[id] = scale })
	return func(at time.Time) {
		e.changeScope(name, at, func(s *scope) { delete(s.holds, id) })
	}
}

func (e *Estimator) changeScope(name string, at time.Time, change func(*scope)) {
	s := e.scopes[name]
	if s == nil {
		s = &scope{set: 1, holds: make(map[uint64]float64)}
		e.scopes[name] = s
	}
	change(s)
	scale := s.set
	for _, held := range s.holds {
		scale *= held
	}
	scale = min(scale, maxScale)
	scaled := e.project(e.anchor, e.local(at)+e.samples.roundTrip/2).Scaled
	s.pace = &pace{scope: s, offset: s.pace.read(scaled) - scale*scaled, scale: scale}
	if s.set == 1 && len(s.holds) == 0 && len(e.scopes) > maxPlainScopes {
		delete(e.scopes, name)
	}
}
