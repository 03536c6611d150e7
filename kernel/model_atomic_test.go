package kernel_test

import (
	"maps"
	"math"
	"math/big"
	"slices"

	"github.com/frametide/frametide/kernel"
)

var transactionKinds = []string{"check", "set", "add", "add", "emit", "spawn", "cancel_spawned"}

func (d *dice) transactionTask() *spec {
	if d.oneIn(30) {
		return d.tree(0)
	}
	s := &spec{kind: pick(d, transactionKinds...)}
	d.operands(s, 0)
	return s
}

func fitsTransaction(s *spec) bool {
	return slices.Contains(transactionKinds, s.kind) && s.id == 0 && s.timeout == nil && s.timing == 0
}

// transact is rule 32. It tries the tasks on a copy of the variables.
func (m *model) transact(t *modelTask) kernel.Completion {
	trial := &model{variables: maps.Clone(m.variables)}
	keys := m.spawnKeys()
	var results []kernel.Completion
	for i, s := range t.tasks {
		result := kernel.Completion{Outcome: kernel.Succeeded}
		switch old := trial.variables[s.text]; s.kind {
		case "check":
			if !trial.holds(s) {
				result.Reason = kernel.ReasonCondition
			}
		case "spawn", "cancel_spawned":
			result.Value, result.Reason = keys.try(s, m.config.Limits.Spawns)
		case "set":
			trial.variables[s.text] = s.value
		case "add":
			result.Value = kernel.Number(old.Number() + s.number)
			trial.variables[s.text] = result.Value
			if old.Kind() != kernel.NoValue && old.Kind() != kernel.NumberValue || math.IsInf(result.Value.Number(), 0) {
				result.Reason = kernel.ReasonWrongState
			}
		}
		if result.Reason != 0 {
			return kernel.Completion{Outcome: kernel.Failed, Reason: result.Reason, Index: uint32(i), HasIndex: true}
		}
		results = append(results, result)
	}
	for _, s := range t.tasks {
		switch s.kind {
		case "set", "add":
			m.write(s.text, trial.variables[s.text])
		case "emit":
			m.publish(t.owner, s)
		}
	}
	m.spawnAll(t.tasks)
	return kernel.Completion{Outcome: kernel.Succeeded, Results: results}
}

// startBranch is rule 34.
func (m *model) startBranch(t *modelTask) {
	if m.holds(t.spec) {
		m.startChild(t, 0)
	} else {
		m.startChild(t, 1)
	}
}

// awaitPeriod is rules 19 and 35, for a repeat with a period.
func (m *model) awaitPeriod(t *modelTask, round func()) {
	period := seconds(t.d)
	t.deadline = plus(t.deadline, period)
	size := 0
	walk(t.spec, nil, 0, func(*spec, []*spec, kernel.Clock) { size++ })
	if made := t.owner.burstTasks; t.missed == kernel.MissedBurst && t.rounds > 0 &&
		reached(m.reading(t, t.clock), t.deadline) && made[m.passes]+size <= m.config.Limits.BurstTasks {
		made[m.passes] += size
		round()
		return
	}
	m.await(t, false, m.until(t, t.clock, t.deadline), func() {
		if t.missed == kernel.MissedSkip && t.d > 0 {
			late := new(big.Rat).Sub(plus(m.reading(t, t.clock), microsecond), t.deadline)
			late.Quo(late, period)
			t.deadline = plus(t.deadline, times(period, new(big.Rat).SetInt(new(big.Int).Quo(late.Num(), late.Denom()))))
		}
		round()
	})
}
