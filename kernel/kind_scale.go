package kernel

import (
	"fmt"

	"github.com/frametide/frametide/kernel/internal/clock"
)

// SetTimeScale sets the speed of the world's scaled time from the next frame on,
// from 0 to 100.
func SetTimeScale(scale float64) Task { return withText(kindSetScale, "", Number(scale)) }

// HoldTimeScale multiplies the world's time scale until it is cancelled.
func HoldTimeScale(scale float64) Task { return withText(kindHoldScale, "", Number(scale)) }

// SetScopeScale is SetTimeScale for one of the owner's scopes, on top of the
// world's scale.
func SetScopeScale(scope string, scale float64) Task {
	return Task{kind: kindSetScale, operands: &operands{text: scope, present: true, value: Number(scale)}}
}

// HoldScopeScale is HoldTimeScale for one of the owner's scopes.
func HoldScopeScale(scope string, scale float64) Task {
	t := SetScopeScale(scope, scale)
	t.kind = kindHoldScale
	return t
}

// TimeScaleParts returns what makes up Now's TimeScale: the scale that was last set, the product of the
// factors being held, and how many tasks hold one.
func (w *World) TimeScaleParts() (set, held float64, holds int) {
	scale := w.clocks.Scale()
	set, held = scale.Parts()
	return set, held, scale.Held()
}

func init() {
	kinds[kindSetScale] = behavior{name: "set_time_scale", check: checkScale, begin: setScale}
	kinds[kindHoldScale] = behavior{
		name: "set_time_scale", holds: true, check: checkScale, begin: holdScale,
		release: func(r running) {
			rescale(r.owner, r.detail().scaled, func(s *clock.Scale) { s.Release(r.Serial()) })
		},
		waitingFor: func(r running) string { return "a cancel; it holds a scale of " + r.detail().operands.value.String() },
	}
}

func checkScale(c *checker, t spec) {
	if scale := t.args.value.number; !(scale >= 0 && scale <= clock.MaxScale) {
		c.refuse(ReasonInvalid, "set_time_scale.scale", fmt.Sprint("is ", Number(scale), "; it must be from 0 to ", clock.MaxScale))
	}
	c.name(t.field(), "scope", t.args.text)
	if !t.args.present && c.owner.config.DenyTimeControl {
		c.refuse(ReasonDenied, t.field(), "this owner may scale only its own scopes; give a scope")
	}
}

// scopeToScale returns the scope that a set_time_scale is about, or 0 for the world. It refuses a
// task that would give one scope too many a scale of its own.
func scopeToScale(o *Owner, args *operands, staysNormal bool) (index, *Problem) {
	if !args.present {
		return 0, nil
	}
	i := o.scopes.get(args.text)
	if limit := o.world.config.Limits.ScaledScopes; !staysNormal && !o.scopes.hasRoomToScale(i, limit) {
		o.scopes.freeIfUnused(i)
		return 0, &Problem{ReasonLimit, "set_time_scale.scope",
			overLimit("too many scopes have their own scale", limit, "max-scaled-scopes")}
	}
	return i, nil
}

// rescale changes the scale of one of an owner's scopes or, if scope is 0, the world's.
func rescale(o *Owner, scope index, change func(*clock.Scale)) {
	if scope == 0 {
		change(o.world.clocks.Scale())
	} else {
		o.scopes.rescale(scope, change)
	}
}

func setScale(r running, _ uint64, args *operands) {
	scope, problem := scopeToScale(r.owner, args, args.value.number == 1)
	if problem == nil {
		rescale(r.owner, scope, func(s *clock.Scale) { s.Set(args.value.number) })
	}
	r.settle(Value{}, problem)
}

func holdScale(r running, _ uint64, args *operands) {
	w := r.world()
	scope, problem := scopeToScale(r.owner, args, false)
	scale := w.clocks.Scale()
	if scope != 0 {
		scale = w.scopes.at(scope).clock.Scale()
	}
	if limit := w.config.Limits.HeldScales; problem == nil && scale.Held() >= limit {
		problem = &Problem{ReasonLimit, "set_time_scale.hold", overLimit("the scale has too many holders", limit, "max-held-scales")}
	}
	if problem != nil {
		r.refuse(problem)
		return
	}
	r.detail().scaled = scope
	rescale(r.owner, scope, func(s *clock.Scale) { s.Hold(r.Serial(), args.value.number) })
}
