package kernel_test

import (
	"cmp"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/frametide/frametide/kernel"
)

// model is docs/scheduling.md written down as plainly as possible. It recurses,
// runs every frame, polls every task in every pass, and keeps time in fractions.
type model struct {
	config kernel.Config
	log    []string

	frame                  uint64
	timing                 kernel.Timing
	scaled, unscaled, wall *big.Rat
	fixedSteps             int64
	scale                  float64
	passes                 int // counts passes and submits
	serial                 int // orders waits and writes

	calls    uint64
	handoffs []*modelTask
	owners   []*modelOwner
	modelSpawns
	running   []*modelTask // in start order
	variables map[string]kernel.Value
	written   map[string]int // the serial of each variable's last write
}

type modelOwner struct {
	name    int
	denied  bool
	deaf    bool
	left    bool
	scales  map[string]float64
	clocks  map[string]*big.Rat
	roots   []*modelTask // unfinished, oldest first
	history []*modelTask
	// burstTasks counts what its bursts have made up, by pass.
	burstTasks map[int]int
}

var modelScopes = []string{"", "a", "b"}

func newModel(config kernel.Config) *model {
	m := &model{
		config: config, scale: 1,
		scaled: new(big.Rat), unscaled: new(big.Rat), wall: new(big.Rat),
		variables: map[string]kernel.Value{}, written: map[string]int{},
	}
	m.self, m.owners = m.join(0, true), nil
	return m
}

func (m *model) join(name int, denied bool) *modelOwner {
	o := &modelOwner{name: name, denied: denied, scales: map[string]float64{}, clocks: map[string]*big.Rat{}, burstTasks: map[int]int{}}
	for _, scope := range modelScopes {
		o.scales[scope], o.clocks[scope] = 1, new(big.Rat)
	}
	m.owners = append(m.owners, o)
	return o
}

// leave is rule 25.
func (m *model) leave(o *modelOwner, reason kernel.Reason) {
	o.left = true
	for len(o.roots) > 0 {
		m.cancel(o.roots[0], reason)
	}
	m.owners = slices.DeleteFunc(m.owners, func(other *modelOwner) bool { return other == o })
	if reason != kernel.ReasonWorldClosed {
		m.passes++
		m.handOff()
	}
}

func (m *model) emit(o *modelOwner, body any) {
	if !o.deaf {
		m.log = append(m.log, logLine(o.name, kernel.Event{Frame: m.frame, Timing: m.timing, Body: body}))
	}
}

func logLine(owner int, e kernel.Event) string { return strconv.Itoa(owner) + ": " + describe(e) }

func seconds(d time.Duration) *big.Rat { return big.NewRat(int64(d), int64(time.Second)) }
func plus(a, b *big.Rat) *big.Rat      { return new(big.Rat).Add(a, b) }
func times(a, b *big.Rat) *big.Rat     { return new(big.Rat).Mul(a, b) }

var microsecond = seconds(time.Microsecond)

// reached is rule 3.
func reached(clock, deadline *big.Rat) bool { return plus(clock, microsecond).Cmp(deadline) >= 0 }

func (m *model) periods(n uint64) *big.Rat { return big.NewRat(int64(n), int64(m.config.FrameRate)) }

// reading is what a clock says to a task.
func (m *model) reading(t *modelTask, clock kernel.Clock) *big.Rat {
	switch {
	case clock == kernel.Scaled:
		return t.owner.clocks[t.root.scope]
	case clock == kernel.Real && m.wall.Cmp(m.unscaled) > 0:
		return m.wall
	}
	return m.unscaled
}

// applyScale multiplies step by the scale that was set and by those being held.
func (m *model) applyScale(step *big.Rat, scale float64, holds func(*modelTask) bool) *big.Rat {
	for _, t := range m.running {
		if holds(t) {
			scale *= t.number
		}
	}
	if scale == 1 {
		return step
	}
	return times(step, new(big.Rat).SetFloat64(min(scale, 100)))
}

// advance is rule 2.
func (m *model) advance(delta *big.Rat) {
	m.frame++
	m.unscaled = plus(m.unscaled, delta)
	longest := slices.MaxFunc([]*big.Rat{seconds(m.config.MaxDelta), m.periods(1)}, (*big.Rat).Cmp)
	step := slices.MinFunc([]*big.Rat{delta, longest}, (*big.Rat).Cmp)
	step = m.applyScale(step, m.scale, func(t *modelTask) bool { return t.kind == "hold_scale" })
	m.scaled = plus(m.scaled, step)
	for _, o := range append(m.owners, m.self) {
		for _, scope := range modelScopes {
			o.clocks[scope] = plus(o.clocks[scope], m.applyScale(step, o.scales[scope], func(t *modelTask) bool {
				return t.kind == "hold_scope_scale" && t.owner == o && t.text == scope
			}))
		}
	}
}

// runFrame is rules 5, 6, 13 and 21.
func (m *model) runFrame(delta *big.Rat) {
	m.advance(delta)
	for timing := kernel.TimeUpdate; timing <= kernel.LastPostLateUpdate; timing++ {
		switch timing {
		case kernel.FixedUpdate:
			for reached(m.scaled, big.NewRat(m.fixedSteps+1, int64(m.config.FixedRate))) {
				m.fixedSteps++
				m.runTiming(kernel.FixedUpdate)
				m.runTiming(kernel.LastFixedUpdate)
			}
		case kernel.LastFixedUpdate:
		default:
			m.runTiming(timing)
		}
	}
	m.passes++
	for _, t := range m.find(func(t *modelTask) bool { return t.timedOut != nil && t.timedOut() }) {
		m.fail(t, kernel.ReasonTimeout, "")
		m.handOff()
	}
	m.runWatches()
	m.timing = kernel.BetweenFrames
}

// runTiming is rule 7.
func (m *model) runTiming(timing kernel.Timing) {
	m.timing = timing
	for _, yield := range []bool{true, false} {
		m.passes++
		due := m.find(func(t *modelTask) bool {
			return t.wait != nil && t.timing == timing && t.wait.yield == yield && t.wait.due()
		})
		slices.SortFunc(due, func(a, b *modelTask) int { return cmp.Compare(a.wait.serial, b.wait.serial) })
		for _, t := range due {
			if wait := t.wait; t.running {
				t.wait = nil
				wait.then()
				m.handOff()
			}
		}
	}
}

// find lists running tasks in start order.
func (m *model) find(match func(*modelTask) bool) (found []*modelTask) {
	for _, t := range m.running {
		if match(t) {
			found = append(found, t)
		}
	}
	return found
}

// step is rule 27.
func (m *model) step(t *modelTask) {
	delta := m.periods(1)
	if t.delta != nil {
		delta = seconds(*t.delta)
	}
	switch {
	case !m.config.Manual:
		m.fail(t, kernel.ReasonWrongState, "")
	case t.kind == "step":
		for range t.n {
			m.runFrame(delta)
		}
	case t.kind == "step_for":
		for due := m.after(t, kernel.Unscaled, t.d); !due(); {
			m.runFrame(delta)
		}
	default:
		for frames := uint64(0); t.targets[t.n].running; frames++ {
			if frames == t.max {
				m.fail(t, kernel.ReasonLimit, "")
				return
			}
			m.runFrame(delta)
		}
	}
	m.succeed(t, kernel.Value{})
}

func (m *model) write(name string, value kernel.Value) {
	m.serial++
	m.written[name] = m.serial
	for _, t := range m.running {
		if t.kind == "wait_changed" && t.text == name && m.variables[name] != value {
			t.changed = true
		}
		t.due = t.due || t.kind == "watch" && strings.HasPrefix(name, t.text) && m.variables[name] != value
	}
	m.variables[name] = value
}

// holds is rule 9.
func (m *model) holds(s *spec) bool {
	v := m.variables[s.text]
	isNumber := v.Kind() == kernel.NumberValue
	switch s.test {
	case "==":
		return (v == s.value) != s.negate
	case ">=":
		return (isNumber && v.Number() >= s.number) != s.negate
	case "<=":
		return (isNumber && v.Number() <= s.number) != s.negate
	}
	return (v.Flag() || v.Number() != 0 || v.Text() != "" && v != kernel.JSON("{}")) != s.negate
}

// unsent returns how the variables with t's prefix differ from what t has seen.
func (m *model) unsent(t *modelTask) *kernel.Changes {
	changes := &kernel.Changes{ID: t.id}
	for _, name := range slices.Sorted(maps.Keys(m.variables)) {
		if value := m.variables[name]; strings.HasPrefix(name, t.text) && value != t.seen[name] {
			changes.Variables = append(changes.Variables, kernel.Variable{Name: name, Value: value})
		}
	}
	t.seen = maps.Clone(m.variables)
	return changes
}

// isReading reports whether got is want to within a nanosecond.
func isReading(got kernel.Time, want *big.Rat) bool {
	off := new(big.Rat).Sub(seconds(got.Duration()), want)
	return off.Abs(off).Cmp(seconds(time.Nanosecond)) <= 0
}
