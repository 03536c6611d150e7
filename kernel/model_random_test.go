package kernel_test

import (
	"math"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/frametide/frametide/kernel"
)

// dice draws the parts of a random program. Names, ids and times come from small
// sets, so that tasks meet often.
type dice struct {
	t *rapid.T
	// kinds is the program's own choice of tasks. Leaving most kinds out makes the
	// rest run into each other far more than an even mix would.
	kinds []string
	ids   int
}

var (
	waitKinds = []string{
		"delay", "delay", "delay_frames", "next_turn", "next_frame", "at_frame", "at_time",
	}
	groupKinds = []string{"when_all", "settle", "when_any", "sequence", "sequence", "fallback", "repeat", "every", "if_else", "transaction"}
	otherKinds = []string{
		"wait_until", "wait_changed", "promise", "ref", "ref", "ticker", "hold", "watch", "done", "fail",
		"cancel", "cancel", "cancel_scope", "cancel_key", "cancel_all", "resolve", "reject", "get", "set", "set",
		"add", "check", "inspect", "set_scale", "hold_scale", "set_scope_scale", "hold_scope_scale",
	}
	someValues = []kernel.Value{
		{}, kernel.Flag(true), kernel.Flag(false), kernel.Number(0), kernel.Number(1), kernel.Number(2),
		kernel.Text(""), kernel.Text("x"), kernel.Data([]byte("x")), kernel.Number(math.MaxFloat64),
		kernel.JSON("{}"), kernel.JSON("[0]"),
	}
	rawDraw = rapid.Uint32()
)

func newDice(t *rapid.T) *dice {
	d := &dice{t: t}
	d.ids = pick(d, 4, 8, 30)
	d.kinds = []string{pick(d, waitKinds...)}
	for _, kind := range slices.Concat(waitKinds, otherKinds) {
		if d.oneIn(3) {
			d.kinds = append(d.kinds, kind)
		}
	}
	if d.oneIn(3) {
		d.kinds = slices.Concat(d.kinds, messageKinds, messageKinds)
	}
	if d.oneIn(3) {
		d.kinds = append(d.kinds, "spawn", "spawn", "spawn", "cancel_spawned")
	}
	return d
}

// below is even where rapid's own draws favour small numbers, yet shrinks to 0.
func (d *dice) below(n int) int {
	return int(uint64(rawDraw.Draw(d.t, "")*2654435761) * uint64(n) >> 32)
}

func (d *dice) oneIn(n int) bool { return d.below(n) == n/2 }

func pick[T any](d *dice, from ...T) T { return from[d.below(len(from))] }

func (d *dice) id() uint64 {
	if d.oneIn(100) {
		return 0
	}
	return uint64(1 + d.below(d.ids))
}

func (d *dice) duration() time.Duration {
	switch {
	case d.oneIn(150):
		return -1
	case d.oneIn(12):
		return time.Duration(d.below(40_000)) * time.Millisecond
	}
	// The extra falls on either side of the clocks' tolerance.
	extra := pick(d, 0, 0, 0, time.Microsecond, time.Microsecond+1)
	return time.Duration(d.below(12))*pick(d, 10*time.Millisecond, time.Second/60, 50*time.Millisecond) + extra
}

func (d *dice) frames() uint64 {
	if d.oneIn(15) {
		return uint64(d.below(2500))
	}
	return uint64(d.below(7))
}

func (d *dice) root() *spec {
	return d.rootFields(d.tree(d.below(4)))
}

func (d *dice) rootFields(s *spec) *spec {
	if !d.oneIn(4) {
		s.id = d.id()
	}
	s.scope = pick(d, modelScopes...)
	if d.oneIn(4) {
		s.key, s.replace = pick(d, "k", "l"), !d.oneIn(3)
	}
	s.replace = s.replace || d.oneIn(150)
	s.forget = d.oneIn(8)
	return s
}

func (d *dice) step() *spec {
	s := &spec{kind: pick(d, "step", "step", "step_for", "step_until")}
	switch s.kind {
	case "step":
		s.n = d.frames()
	case "step_for":
		s.d = min(d.duration(), 2*time.Second)
	default:
		s.n, s.max = d.id(), 1+d.frames()
	}
	if d.oneIn(4) {
		s.delta = new(pick(d, 7*time.Millisecond, 20*time.Millisecond, 250*time.Millisecond, 3*time.Second, 0))
	}
	if d.oneIn(5) {
		d.rootFields(s)
	}
	return s
}

func (d *dice) tree(depth int) *spec {
	s := &spec{kind: pick(d, d.kinds...)}
	if depth > 0 && !d.oneIn(4) {
		s.kind = pick(d, groupKinds...)
	}
	d.operands(s, depth)
	if s.kind == "promise" || s.kind == "watch" || d.oneIn(4) {
		s.id = d.id() + uint64(pick(d, 0, d.below(1000)))
	}
	if d.oneIn(3) {
		s.timing = pick(d, kernel.FixedUpdate, kernel.LastFixedUpdate, kernel.LastPostLateUpdate, kernel.Timing(1+d.below(16)))
	}
	if d.oneIn(5) {
		s.clock = kernel.Clock(1 + d.below(3))
	}
	if d.oneIn(6) {
		s.timeout, s.timeoutClock = new(d.duration()), kernel.Clock(d.below(4))
	}
	s.forget = d.oneIn(300)
	return s
}

func (d *dice) operands(s *spec, depth int) {
	switch s.kind {
	case "delay":
		s.d = d.duration()
	case "at_time":
		s.d = d.duration() * 4
	case "delay_frames":
		s.n = d.frames()
	case "at_frame":
		s.n = d.frames() * 4
	case "when_all", "settle", "when_any", "sequence", "fallback":
		for range pick(d, 2, 2, 2, 3, 3, 4, 1, d.below(6)) {
			s.tasks = append(s.tasks, d.tree(depth-1))
		}
	case "repeat", "every":
		s.tasks = []*spec{d.tree(depth - 1)}
		fallthrough
	case "ticker":
		s.n = uint64(d.below(5))
		if s.kind != "repeat" {
			s.d, s.missed = d.duration(), kernel.Missed(d.below(3))
		}
	case "transaction":
		for range d.below(6) {
			s.tasks = append(s.tasks, d.transactionTask())
		}
	case "ref", "cancel", "resolve", "reject":
		s.n, s.value, s.text = d.id(), pick(d, someValues...), "no"
	case "done", "fail":
		s.value, s.text = pick(d, someValues...), pick(d, "boom", "")
	case "serve", "call", "reply", "reply_error", "emit", "listen", "listen_once":
		d.messageOperands(s)
	case "spawn", "cancel_spawned":
		d.spawnOperands(s, depth)
	case "cancel_scope":
		s.text = pick(d, modelScopes...)
	case "cancel_key":
		s.text = pick(d, "k", "k", "l", "l", "")
	case "watch", "inspect":
		s.text = pick(d, "", "x", "xy", "z")
	case "set_scale", "hold_scale", "set_scope_scale", "hold_scope_scale":
		// Products of these are exact in a float64, as the model needs.
		s.text, s.number = pick(d, modelScopes...), pick(d, 0, 0.125, 0.5, 0.5, 0.75, 1, 1, 2, 3, pick(d, 16.0, 100, 101))
	case "if_else":
		s.tasks = []*spec{d.tree(depth - 1), d.tree(depth - 1)}
		fallthrough
	case "wait_until", "check":
		s.test, s.negate = pick(d, "", "==", ">=", "<="), d.oneIn(3)
		fallthrough
	case "wait_changed", "hold", "get", "set", "add":
		s.text, s.value, s.number = pick(d, "x", "x", "xy", "z"), pick(d, someValues...), pick(d, 1, 1, -1, 2, math.MaxFloat64)
		if d.oneIn(100) {
			s.text = ""
		}
	}
}

func (d *dice) config() kernel.Config {
	return kernel.Config{
		Manual:    !d.oneIn(4),
		FrameRate: pick(d, 50, 60, 60, 20, 7, 1000),
		FixedRate: pick(d, 50, 50, 60, 3, 120),
		MaxDelta:  pick(d, time.Second/3, 100*time.Millisecond, time.Millisecond),
		Limits: kernel.Limits{
			TreeTasks: pick(d, 100, 100, 25), HistoryRoots: pick(d, 100, 3, 10), BurstTasks: pick(d, 40, 3),
			OwnerCalls: pick(d, 100, 3), ServeCalls: pick(d, 100, 2, 3), Spawns: pick(d, 12, 2),
		},
	}
}
