package kernel_test

import (
	"cmp"
	"slices"
	"strings"

	"github.com/frametide/frametide/kernel"
)

// submit is rules 14, 20 and 23.
func (m *model) submit(o *modelOwner, s *spec) {
	m.passes++
	t := &modelTask{
		spec: s, owner: o, targets: map[uint64]*modelTask{},
		timing: cmp.Or(s.timing, kernel.Update), clock: cmp.Or(s.clock, kernel.Scaled),
	}
	t.root = t
	holder := slices.IndexFunc(o.roots, func(r *modelTask) bool { return s.key != "" && r.key == s.key })
	if reason := m.check(t, holder >= 0); reason != 0 {
		t.running = true
		m.fail(t, reason, "")
		return
	}
	if holder >= 0 && (m.config.Manual || !s.isStep()) {
		m.cancel(o.roots[holder], kernel.ReasonReplaced)
	}
	if s.isStep() {
		m.handOff()
		t.running = true
		m.step(t)
		return
	}
	o.roots = append(o.roots, t)
	m.start(t)
	m.handOff()
}

// walk visits every task of a tree, with the tasks above it and its clock.
func walk(s *spec, above []*spec, clock kernel.Clock, visit func(*spec, []*spec, kernel.Clock)) {
	clock = cmp.Or(s.clock, clock)
	visit(s, above, clock)
	if s.kind == "spawn" {
		clock = 0
	}
	for _, child := range s.tasks {
		walk(child, append(above, s), clock, visit)
	}
}

func (m *model) check(root *modelTask, keyHeld bool) kernel.Reason {
	o := root.owner
	taken := map[uint64]bool{}
	for _, r := range o.roots {
		walk(r.spec, nil, 0, func(s *spec, _ []*spec, _ kernel.Clock) { taken[s.id] = true })
	}
	var invalid, denied, limit, notFound bool
	duplicate := keyHeld && !root.replace
	size := 0
	walk(root.spec, nil, 0, func(s *spec, above []*spec, clock kernel.Clock) {
		size++
		invalid = invalid || malformed(s, above, clock)
		denied = denied || o.denied && (s.isStep() || s.kind == "serve" || strings.Contains(s.kind, "spawn") || s.kind == "set_scale" || s.kind == "hold_scale")
		limit = limit || size > m.config.Limits.TreeTasks
		duplicate = duplicate || s.id != 0 && taken[s.id]
		taken[s.id] = true
		if s.kind == "ref" || s.kind == "step_until" {
			root.targets[s.n] = o.target(s.n)
			notFound = notFound || root.targets[s.n] == nil
		}
	})
	switch {
	case invalid:
		return kernel.ReasonInvalid
	case denied:
		return kernel.ReasonDenied
	case limit:
		return kernel.ReasonLimit
	case duplicate:
		return kernel.ReasonDuplicate
	case notFound:
		return kernel.ReasonNotFound
	}
	return 0
}

func malformed(s *spec, above []*spec, clock kernel.Clock) bool {
	below := len(above) > 0
	if s.d < 0 || s.timeout != nil && *s.timeout < 0 || s.replace && s.key == "" ||
		below && (s.scope != "" || s.key != "" || s.forget || s.isStep()) ||
		s.isStep() && (s.timeout != nil || s.delta != nil && *s.delta <= 0) {
		return true
	}
	if below && above[len(above)-1].kind == "transaction" && !fitsTransaction(s) {
		return true
	}
	if slices.ContainsFunc(above, func(a *spec) bool { return a.kind == "spawn" }) && !fitsSpawn(s) {
		return true
	}
	switch s.kind {
	case "spawn":
		return s.negate && s.text == ""
	case "serve", "call", "reply", "reply_error", "emit", "listen", "listen_once":
		return malformedMessage(s, below)
	case "at_time":
		return clock == kernel.Real
	case "when_any", "fallback":
		return len(s.tasks) == 0
	case "promise":
		return s.id == 0
	case "watch":
		return s.id == 0 && below
	case "cancel":
		return s.n == 0 || s.n == s.id || slices.ContainsFunc(above, func(a *spec) bool { return a.id == s.n })
	case "ref", "resolve", "reject", "step_until":
		return s.n == 0
	case "wait_until", "wait_changed", "get", "set", "add", "check", "if_else", "hold", "cancel_key", "cancel_spawned":
		return s.text == ""
	case "set_scale", "hold_scale", "set_scope_scale", "hold_scope_scale":
		return s.number < 0 || s.number > 100
	}
	return false
}

// target is the root that a ref to id means.
func (o *modelOwner) target(id uint64) *modelTask {
	for _, r := range slices.Backward(slices.Concat(o.history, o.roots)) {
		if r.id == id {
			return r
		}
	}
	return nil
}
