package chunks_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/frametide/frametide/kernel"
)

// What the simulator's players ask of the kernel. The kernel's own model test knows when every
// kind of task ends; these are the ones whose ends can be told even while owners are paused.

// rule is what the simulator expects of a root.
type rule struct {
	// size counts the tasks of its tree.
	size int
	// A wait ends for a reason, where 0 is success, once it is due: after some frames, periods or periods
	// of its scope's time, or when the counter has reached a value.
	waits                    bool
	reason                   kernel.Reason
	frames, periods, counter uint64
	scoped                   float64

	adds              bool
	order             *order
	holds             string
	scale, scopeScale *float64
	// watches is a prefix, and seen what the watch has delivered.
	watches *string
	seen    map[string]kernel.Value
	messageRule
}

// scopes are those of the roots that need not end by themselves.
var scopes = []string{"game", "slow", "timed", "flood"}

const counter, lock, spins = "count", "lock", "spins"

func heldBy(p *player) string { return "held/" + p.name + "/" }

func (s *sim) useKernel(p *player) {
	r := s.rand
	start := func(expect rule, spec kernel.Task) {
		expect.size = max(expect.size, 1)
		p.start(&expect, spec)
	}
	length := 1 + r.Uint64N(20)
	duration := time.Duration(length) * time.Second / 60
	timing := oneOf(r, kernel.TimeUpdate, kernel.EarlyUpdate, kernel.Update, kernel.LastPostLateUpdate)
	switch n := r.IntN(124); {
	case n >= 116:
		p.submit(kernel.Set(fmt.Sprint("text/", r.IntN(12)), oneOf(r, kernel.Value{}, s.texts[0], s.texts[0], s.texts[1], s.texts[1])))
	case n >= 108:
		start(rule{waits: true, scoped: float64(length)}, kernel.Delay(duration).At(timing).InScope("timed"))
	case n >= 100:
		scale := oneOf(r, 0, 0.5, 1, 2)
		start(rule{scopeScale: &scale}, kernel.SetScopeScale("timed", scale))
	case n < 8:
		start(rule{waits: true, frames: length}, kernel.DelayFrames(length).At(timing))
	case n < 16:
		start(rule{waits: true, periods: length}, kernel.Delay(duration).On(kernel.Unscaled).At(timing))
	case n < 20:
		start(rule{waits: true, periods: length, reason: kernel.ReasonTimeout}, kernel.Promise().WithTimeout(duration))
	case n < 27:
		goal := s.count + r.Uint64N(3) + 1
		start(rule{waits: true, counter: goal}, kernel.WaitUntil(kernel.AtLeast(counter, float64(goal))).At(timing).InScope("game"))
	case n < 37:
		start(rule{adds: true}, kernel.Add(counter, 1))
	case n < 47:
		name := oneOf(r, lock, fmt.Sprint(heldBy(p), len(p.tasks)))
		start(rule{holds: name}, kernel.Hold(name, kernel.Text(fmt.Sprint(p.name, "/", len(p.tasks)+1))).InScope("game"))
	case n < 50:
		scale := oneOf(r, 0, 0.5, 2)
		start(rule{scale: &scale}, kernel.HoldTimeScale(scale).WithTimeout(duration))
	case n < 57:
		prefix := oneOf(r, "", "", "held/", "noise/", "text/", lock)
		start(rule{watches: &prefix, seen: map[string]kernel.Value{}}, kernel.Watch(prefix).InScope("game"))
	case n < 80:
		tree, size := s.tree(p, 3)
		if tree = tree.InScope(oneOf(r, "game", "slow")); r.IntN(3) == 0 {
			tree = tree.WithKey("key").Replacing()
		}
		start(rule{size: size}, tree)
	case n < 86:
		s.flood(p)
	case n < 89:
		p.submit(kernel.SetScopeScale(oneOf(r, "game", "slow", "flood"), oneOf(r, 0, 0.5, 1, 100)))
	case n < 98:
		p.submit(kernel.CancelScope(oneOf(r, "game", "slow", "flood", "flood")))
	default:
		p.submit(kernel.Inspect())
	}
}

func (s *sim) noise() string { return fmt.Sprint("noise/", s.rand.IntN(4)) }

// tree is a random tree, and its size.
func (s *sim) tree(p *player, depth int) (_ kernel.Task, size int) {
	r := s.rand
	if depth == 0 || r.IntN(4) == 0 {
		delay := time.Duration(r.IntN(200)) * time.Millisecond
		other := kernel.Inspect()
		if earlier := uint64(len(p.tasks)); earlier > 0 && r.IntN(8) > 0 {
			other = oneOf(r, kernel.Ref, kernel.Cancel)(earlier - r.Uint64N(min(earlier, 8)))
		}
		if r.IntN(6) == 0 { // A report's counts need not repeat, so it is not the result.
			return kernel.Sequence(other, kernel.NextTurn()), 3
		}
		return oneOf(r,
			kernel.NextFrame(), kernel.NextTurn().At(kernel.FixedUpdate), kernel.Delay(delay), kernel.Delay(delay).On(kernel.Real),
			kernel.Add(s.noise(), 1), kernel.Set(s.noise(), kernel.Value{}), kernel.WaitChanged(s.noise()), kernel.Fail("on purpose"),
			kernel.WaitUntil(kernel.Truthy(s.noise())), kernel.Hold(heldBy(p)+"tree", kernel.Flag(true)).WithTimeout(delay),
			kernel.HoldScopeScale("slow", 0.5), kernel.CancelScope("slow"), s.driver.GetCube(s.point()),
		), 1
	}
	tasks := make([]kernel.Task, 1+r.IntN(3))
	for i := range tasks {
		var below int
		tasks[i], below = s.tree(p, depth-1)
		size += below
	}
	group := oneOf(r, kernel.WhenAll, kernel.WhenAllSettled, kernel.WhenAny, kernel.Sequence, kernel.Fallback)(tasks...)
	if r.IntN(4) == 0 {
		return kernel.Repeat(r.Uint64N(4), group), size + 2
	}
	return group, size + 1
}

// floodWidth is how many loops a flood's root has.
const floodWidth = 50

// longestRun is the most actions that a flood's round has.
const longestRun = 1000

// flood starts more than a small budget can keep up with, or more than one frame can free.
func (s *sim) flood(p *player) {
	r := s.rand
	roots := 1 + r.IntN(6)
	wait := oneOf(r, kernel.NextTurn(), kernel.WaitChanged(s.noise()), kernel.WaitChanged(spins), kernel.Add(spins, 1), kernel.Delay(20*time.Millisecond))
	if r.IntN(40) == 0 {
		roots, wait = 90, kernel.Delay(time.Hour)
	}
	if r.IntN(8) == 0 { // One loop, whose round may take more than a frame.
		steps := 1 + r.IntN(longestRun)
		p.start(&rule{size: 2 + steps}, kernel.Repeat(0, kernel.Sequence(slices.Repeat([]kernel.Task{kernel.Add(spins, 1)}, steps)...)).InScope("flood"))
		return
	}
	for range roots {
		p.start(&rule{size: 1 + 2*floodWidth}, kernel.WhenAll(slices.Repeat([]kernel.Task{kernel.Repeat(0, wait)}, floodWidth)...).InScope("flood"))
	}
}
