package kernel_test

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"time"

	"github.com/frametide/frametide/kernel"
)

// modelTask is one run of a spec.
type modelTask struct {
	*spec
	owner        *modelOwner
	root, parent *modelTask
	children     []*modelTask // those that have started; of a repeat, the latest
	timing       kernel.Timing
	clock        kernel.Clock
	targets      map[uint64]*modelTask // of a root's refs

	running  bool
	starting bool
	result   kernel.Completion
	wait     *modelWait
	timedOut func() bool

	changed   bool                    // wait_changed
	wrote     int                     // hold
	seen      map[string]kernel.Value // watch
	deadline  *big.Rat                // repeat
	rounds    uint64
	roundPass int
	messageState
	spawnState
}

type modelWait struct {
	serial int
	yield  bool
	due    func() bool
	then   func()
}

func always() bool { return true }

func (m *model) await(t *modelTask, yield bool, due func() bool, then func()) {
	m.serial++
	t.wait = &modelWait{m.serial, yield, due, then}
}

// until is when a delay with this deadline, started now, is due.
func (m *model) until(t *modelTask, clock kernel.Clock, deadline *big.Rat) func() bool {
	started := m.frame
	return func() bool { return m.frame > started && reached(m.reading(t, clock), deadline) }
}

func (m *model) after(t *modelTask, clock kernel.Clock, d time.Duration) func() bool {
	return m.until(t, clock, plus(m.reading(t, clock), seconds(d)))
}

func (m *model) start(t *modelTask) {
	t.running = true
	m.running = append(m.running, t)
	if t.timeout != nil {
		t.timedOut = m.after(t, cmp.Or(t.timeoutClock, kernel.Unscaled), *t.timeout)
	}
	finish := func() { m.succeed(t, kernel.Value{}) }
	atFrame := func(frame uint64) { m.await(t, false, func() bool { return m.frame >= frame }, finish) }
	switch t.kind {
	case "next_turn":
		m.await(t, true, always, finish)
	case "next_frame":
		atFrame(m.frame + 1)
	case "delay_frames":
		atFrame(m.frame + t.n)
	case "at_frame":
		atFrame(t.n)
	case "delay":
		m.await(t, false, m.after(t, t.clock, t.d), finish)
	case "at_time":
		m.await(t, false, func() bool {
			if t.clock == kernel.Scaled {
				return reached(m.scaled, seconds(t.d))
			}
			return reached(m.unscaled, seconds(t.d))
		}, finish)
	case "wait_until":
		var tested kernel.Value
		m.await(t, false, func() bool {
			tested = m.variables[t.text]
			return m.holds(t.spec)
		}, func() { m.succeed(t, tested) })
	case "wait_changed":
		m.await(t, false, func() bool { return t.changed }, func() { m.succeed(t, m.variables[t.text]) })
	case "ref":
		if target := t.root.targets[t.n]; !target.running {
			m.end(t, target.result)
		}
	case "hold":
		m.write(t.text, t.value)
		t.wrote = m.written[t.text]
	case "watch":
		m.emit(t.owner, m.unsent(t))
	case "serve", "call", "reply", "reply_error", "emit", "listen", "listen_once":
		m.startMessage(t)
	case "promise", "hold_scale", "hold_scope_scale":
	case "when_all", "settle", "when_any":
		t.starting = true
		for i := 0; i < len(t.tasks) && t.running; i++ {
			m.startChild(t, i)
		}
		t.starting = false
		m.react(t)
	case "sequence", "fallback":
		if len(t.tasks) == 0 {
			finish()
		} else {
			m.startChild(t, 0)
		}
	case "if_else":
		m.startBranch(t)
	case "spawn", "cancel_spawned":
		m.spawnAlone(t)
	case "transaction":
		m.end(t, m.transact(t))
	case "repeat", "every", "ticker":
		t.deadline = m.reading(t, t.clock)
		m.nextRound(t)
	default:
		m.act(t)
	}
}

func (m *model) startChild(t *modelTask, i int) {
	s := t.tasks[i]
	child := &modelTask{
		spec: s, owner: t.owner, root: t.root, parent: t,
		timing: cmp.Or(s.timing, t.timing), clock: cmp.Or(s.clock, t.clock),
	}
	t.children = append(t.children[:min(i, len(t.children))], child)
	m.start(child)
}

// act is rules 11, 16, 22 and 24. An action that has failed, or that its effects
// cancelled, has ended already, and the success at the bottom does nothing.
func (m *model) act(t *modelTask) {
	var value kernel.Value
	switch t.kind {
	case "done":
		value = t.value
	case "fail":
		m.fail(t, kernel.ReasonRaised, t.text)
	case "get":
		value = m.variables[t.text]
	case "set":
		m.write(t.text, t.value)
	case "add":
		old := m.variables[t.text]
		sum := old.Number() + t.number
		if old.Kind() != kernel.NoValue && old.Kind() != kernel.NumberValue || math.IsInf(sum, 0) {
			m.fail(t, kernel.ReasonWrongState, "")
			return
		}
		value = kernel.Number(sum)
		m.write(t.text, value)
	case "check":
		if !m.holds(t.spec) {
			m.fail(t, kernel.ReasonCondition, "")
		}
	case "set_scale":
		m.scale = t.number
	case "set_scope_scale":
		t.owner.scales[t.text] = t.number
	case "inspect":
		m.end(t, kernel.Completion{Outcome: kernel.Succeeded, Detail: &kernel.Report{
			Now: kernel.Now{Frame: m.frame}, OwnerCount: len(m.owners),
			LiveTasks: m.liveTasks() - 1, Variables: m.unsent(t).Variables,
		}})
	case "resolve", "reject":
		found := m.find(func(p *modelTask) bool { return p.owner == t.owner && p.id == t.n && p.kind == "promise" })
		switch {
		case found == nil:
			m.fail(t, kernel.ReasonNotFound, "")
		case t.kind == "resolve":
			m.succeed(found[0], t.value)
		default:
			m.fail(found[0], kernel.ReasonRaised, t.text)
		}
	default:
		hit := 0
		for _, target := range m.find(t.cancels) {
			if target.running {
				hit++
				m.cancel(target, kernel.ReasonRequested)
			}
		}
		value = kernel.Number(float64(hit))
	}
	m.succeed(t, value)
}

func (t *modelTask) cancels(other *modelTask) bool {
	otherRoot := other.owner == t.owner && other.parent == nil && other != t.root
	switch t.kind {
	case "cancel":
		return other.owner == t.owner && other.id == t.n
	case "cancel_scope":
		return otherRoot && other.scope == t.text
	case "cancel_key":
		return otherRoot && other.key == t.text
	}
	return otherRoot
}

func (m *model) succeed(t *modelTask, value kernel.Value) {
	m.end(t, kernel.Completion{Outcome: kernel.Succeeded, Value: value})
}

func (m *model) fail(t *modelTask, reason kernel.Reason, message string) {
	m.end(t, kernel.Completion{Outcome: kernel.Failed, Reason: reason, Message: message})
}

func (m *model) cancel(t *modelTask, reason kernel.Reason) {
	m.end(t, kernel.Completion{Outcome: kernel.Cancelled, Reason: reason})
}

func (m *model) end(t *modelTask, result kernel.Completion) {
	m.endCancelling(t, result, kernel.ReasonParentEnded)
}

// endCancelling is rules 12 and 15.
func (m *model) endCancelling(t *modelTask, result kernel.Completion, childReason kernel.Reason) {
	if !t.running {
		return
	}
	o := t.owner
	isT := func(other *modelTask) bool { return other == t }
	result.ID = t.id
	t.running, t.result = false, result
	m.running = slices.DeleteFunc(m.running, isT)
	o.roots = slices.DeleteFunc(o.roots, isT)
	if t.kind == "hold" && m.written[t.text] == t.wrote {
		m.write(t.text, kernel.Value{})
	}
	m.endMessage(t)
	for _, child := range t.children {
		m.cancel(child, childReason)
	}
	if t.parent != nil {
		if t.id != 0 {
			m.emit(o, &result)
		}
		m.react(t.parent)
		return
	}
	if o == m.self {
		m.endSpawned(t)
	} else if !t.forget || result.Outcome == kernel.Failed {
		m.emit(o, &result)
	}
	if t.id != 0 {
		o.history = append(o.history, t)
		o.history = o.history[max(0, len(o.history)-m.config.Limits.HistoryRoots):]
	}
	for _, ref := range m.find(func(r *modelTask) bool { return r.kind == "ref" && r.root.targets[r.n] == t }) {
		if !o.left {
			m.end(ref, result)
		}
	}
}

// react is rules 17 and 18: a group looks at how its children stand.
func (m *model) react(t *modelTask) {
	if !t.running || t.starting {
		return
	}
	decide := func(i int, childReason kernel.Reason) {
		result := t.children[i].result
		result.Index, result.HasIndex = uint32(i), true
		m.endCancelling(t, result, childReason)
	}
	last := len(t.children) - 1
	switch t.kind {
	case "when_any":
		if i := slices.IndexFunc(t.children, func(c *modelTask) bool { return !c.running }); i >= 0 {
			decide(i, kernel.ReasonLostRace)
		}
	case "when_all", "settle":
		var results []kernel.Completion
		for i, child := range t.children {
			if child.running {
				continue
			}
			if t.kind == "when_all" && child.result.Outcome != kernel.Succeeded {
				decide(i, kernel.ReasonSiblingFailed)
				return
			}
			results = append(results, child.result)
		}
		if len(results) == len(t.tasks) {
			m.end(t, kernel.Completion{Outcome: kernel.Succeeded, Results: results})
		}
	case "sequence", "fallback":
		goOn := kernel.Succeeded
		if t.kind == "fallback" {
			goOn = kernel.Failed
		}
		if t.children[last].result.Outcome == goOn && last+1 < len(t.tasks) {
			m.startChild(t, last+1)
		} else {
			decide(last, 0)
		}
	case "if_else":
		result := t.children[0].result
		result.Index, result.HasIndex = uint32(slices.Index(t.tasks, t.children[0].spec)), true
		m.end(t, result)
	default:
		m.roundEnded(t, t.children[0].result)
	}
}

// nextRound and roundEnded are rule 19.
func (m *model) nextRound(t *modelTask) {
	round := func() {
		t.roundPass = m.passes
		if t.kind == "ticker" {
			m.roundEnded(t, kernel.Completion{Outcome: kernel.Succeeded})
		} else {
			m.startChild(t, 0)
		}
	}
	switch {
	case t.kind != "repeat":
		m.awaitPeriod(t, round)
	case t.roundPass == m.passes:
		m.await(t, true, always, round)
	default:
		round()
	}
}

func (m *model) roundEnded(t *modelTask, result kernel.Completion) {
	result.Index, result.HasIndex = 0, false
	if result.Outcome == kernel.Succeeded {
		t.rounds++
		if t.id != 0 || t.parent == nil && !t.forget && t.owner != m.self {
			m.emit(t.owner, &kernel.Progress{ID: t.id, Done: t.rounds, Total: t.n})
		}
		if t.rounds != t.n {
			m.nextRound(t)
			return
		}
	}
	m.end(t, result)
}
