package kernel_test

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/frametide/frametide/kernel"
)

// spawnedLeaves are the kinds without children that a spawn may hold.
var spawnedLeaves = slices.Concat(waitKinds, []string{
	"wait_until", "wait_changed", "ticker", "hold", "done", "fail", "get", "set", "add", "add", "check",
	"set_scale", "hold_scale", "call", "emit", "listen_once", "cancel_spawned",
})

func fitsSpawn(s *spec) bool {
	return s.id == 0 && (s.kind == "spawn" || slices.Contains(spawnedLeaves, s.kind) || slices.Contains(groupKinds, s.kind))
}

func (d *dice) spawnOperands(s *spec, depth int) {
	s.text, s.negate, s.saved = pick(d, "s", "s", "t", "u", "#1", ""), d.oneIn(2), d.oneIn(2)
	if s.kind == "spawn" {
		s.negate = s.negate && (s.text != "" || d.oneIn(20))
		s.tasks = []*spec{d.spawned(max(depth-1, d.below(2)))}
	}
}

// spawned draws a tree that is nearly always fit for a spawn.
func (d *dice) spawned(depth int) *spec {
	if d.oneIn(20) {
		return d.tree(0)
	}
	inner := &dice{t: d.t, ids: d.ids, kinds: append(slices.Clone(spawnedLeaves), "spawn")}
	s := inner.tree(depth)
	walk(s, nil, 0, func(s *spec, _ []*spec, _ kernel.Clock) { s.id = 0 })
	return s
}

// modelSpawns is a model's own tasks.
type modelSpawns struct {
	self       *modelOwner
	lastNumber int
}

// spawnState is the part of a root of the world's own.
type spawnState struct {
	spawnKey                         string
	spawnSaved, unstarted, cancelled bool
}

func (m *model) liveTasks() int {
	live := len(m.running)
	for _, root := range m.self.roots {
		if root.unstarted {
			live++
		}
	}
	return live
}

// spawnKeys is the keys in use, and how many spawns there are beyond those.
type spawnKeys struct {
	held    map[string]bool
	unkeyed int
}

func (m *model) spawnKeys() *spawnKeys {
	keys := &spawnKeys{held: map[string]bool{}}
	for _, root := range m.self.roots {
		if !root.cancelled {
			keys.held[root.spawnKey] = true
		}
	}
	return keys
}

// try is the results of a spawn and of its cancel.
func (k *spawnKeys) try(s *spec, limit int) (kernel.Value, kernel.Reason) {
	switch held := k.held[s.text]; {
	case s.kind == "cancel_spawned" && held:
		delete(k.held, s.text)
		return kernel.Number(1), 0
	case s.kind == "cancel_spawned":
		return kernel.Number(0), 0
	case held && !s.negate:
		return kernel.Value{}, kernel.ReasonDuplicate
	case !held && len(k.held)+k.unkeyed >= limit:
		return kernel.Value{}, kernel.ReasonLimit
	case s.text == "":
		k.unkeyed++
	default:
		k.held[s.text] = true
	}
	return kernel.Value{}, 0
}

func (m *model) spawnAlone(t *modelTask) {
	value, reason := m.spawnKeys().try(t.spec, m.config.Limits.Spawns)
	if reason != 0 {
		m.fail(t, reason, "")
		return
	}
	m.spawnAll([]*spec{t.spec})
	m.succeed(t, value)
}

// spawnAll makes the spawns and cancels among the tasks of a transaction.
func (m *model) spawnAll(tasks []*spec) {
	named := func(key string) bool {
		return slices.ContainsFunc(tasks, func(s *spec) bool { return s.kind == "spawn" && s.text == key })
	}
	var madeUp []*modelTask
	for _, s := range tasks {
		if s.kind != "spawn" && s.kind != "cancel_spawned" {
			continue
		}
		for _, old := range m.self.roots {
			if old.spawnKey == s.text && !old.cancelled && !slices.Contains(madeUp, old) {
				old.cancelled = true
				m.handoffs = append(m.handoffs, old)
			}
		}
		if s.kind != "spawn" {
			continue
		}
		task := s.tasks[0]
		t := &modelTask{spec: task, owner: m.self, timing: cmp.Or(task.timing, kernel.Update), clock: cmp.Or(task.clock, kernel.Scaled)}
		t.root, t.spawnState = t, spawnState{spawnKey: s.text, spawnSaved: s.saved, unstarted: true}
		for s.text == "" && (t.spawnKey == "" || named(t.spawnKey) || m.spawnKeys().held[t.spawnKey]) {
			m.lastNumber++
			t.spawnKey, madeUp = fmt.Sprint("#", m.lastNumber), append(madeUp, t)
		}
		m.self.roots, m.handoffs = append(m.self.roots, t), append(m.handoffs, t)
	}
}

// startOrRemove acts on a handoff to one of the world's own tasks, and reports whether that was all.
func (m *model) startOrRemove(t *modelTask) bool {
	switch root := t.root; {
	case !t.running && !t.unstarted:
	case root.cancelled:
		root.running, root.unstarted = true, false
		m.cancel(root, kernel.ReasonRequested)
	case root.unstarted:
		root.unstarted = false
		m.start(root)
	default:
		return false
	}
	return true
}

func (m *model) endSpawned(root *modelTask) {
	if root.result.Outcome == kernel.Failed {
		m.log = append(m.log, failureLine(m.frame, root.spawnKey, &root.result))
	}
}

func failureLine(frame uint64, key string, c *kernel.Completion) string {
	return fmt.Sprint(frame, " spawn ", key, ": ", describeCompletion(c))
}
