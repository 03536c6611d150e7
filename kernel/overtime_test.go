package kernel_test

import (
	"strings"
	"testing"
	"time"

	k "github.com/frametide/frametide/kernel"
)

var nothing = k.Done(k.Value{})

func valueOf(w *k.World, name string) k.Value {
	for v := range w.Variables(name) {
		if v.Name == name {
			return v.Value
		}
	}
	return k.Value{}
}

// Each owner is paused, as by a full outbox, at the first event of its run.
func TestAPauseWaitsForTheRunToEnd(t *testing.T) {
	for name, middle := range map[string]k.Task{
		"actions":             k.Sequence(copies(16_000, k.Add("y", 1))...),
		"when_all":            k.WhenAll(nothing, k.Add("y", 1)),
		"when_any":            k.WhenAny(k.NextFrame(), nothing),
		"fallback":            k.Fallback(k.Fail(""), nothing),
		"if_else":             k.IfElse(k.Truthy("x"), nothing, nothing),
		"one round":           k.Repeat(1, nothing),
		"a watch":             k.WhenAny(k.Watch("").WithID(9), nothing),
		"a ref to what ended": k.Ref(2),
		"a resolve with refs": k.Resolve(1, k.Value{}),
		"a cancel":            k.Cancel(1),
		"a cancel of a scope": k.CancelScope("refs"),
	} {
		t.Run(name, func(t *testing.T) {
			w, c := alone(t, k.Config{})
			c.submit(k.Promise().WithID(1), nothing.WithID(2))
			c.submit(copies(1000, k.Sequence(k.Ref(1), k.Add("y", 1)).InScope("refs"))...)
			c.submit(k.Sequence(k.NextFrame(), k.Add("x", 1).WithID(3), middle, k.Add("x", -1)), k.NextFrame().WithID(4))
			c.then = func(k.Event) { c.Pause() }
			w.RunFrame(1)
			if x := valueOf(w, "x"); x != k.Number(0) || c.last.ID == 4 {
				t.Errorf("x is %v, and the last to end was %v", x, &c.last)
			}
		})
	}
}

func TestWakingManyWaitersDoesNotSplitARun(t *testing.T) {
	w, heavy, runFrames := crowded(t)
	heavy.submit(copies(20_000, k.WaitChanged("x"))...)
	runFrames(400)
	heavy.submit(k.WhenAll(k.Set("x", k.Number(1)), k.Set("y", k.Number(1))))
	if valueOf(w, "y") != k.Number(1) {
		t.Error("only the first write was made")
	}
	if runFrames(1000); heavy.LiveTasks() != 0 {
		t.Errorf("%d waiters were not woken", heavy.LiveTasks())
	}
}

func TestALargeFanOutIsPausedBetweenOtherRootsRuns(t *testing.T) {
	const roots = 20_000
	for name, action := range map[string]k.Task{"resolve": k.Resolve(1, k.Value{}), "cancel": k.CancelScope("refs")} {
		t.Run(name, func(t *testing.T) {
			w, c := alone(t, k.Config{})
			c.submit(k.Promise().WithID(1))
			c.submit(copies(roots, k.Sequence(k.Ref(1), k.Add("x", 1), k.Add("x", -1)).InScope("refs"))...)
			c.Pause()
			c.submit(k.Sequence(action, k.Set("after", k.Flag(true))))
			if left := c.LiveTasks() / 2; left < roots/2 || left > roots-1000 || valueOf(w, "x").Number() != 0 {
				t.Errorf("%d roots are left, and x is %v", left, valueOf(w, "x"))
			}
			c.Resume()
			if w.RunFrame(1); !valueOf(w, "after").Flag() {
				t.Error("the run did not go on")
			}
		})
	}
}

func TestAPauseWaitsOnlyAsLongAsTheLimit(t *testing.T) {
	w, c := alone(t, k.Config{Limits: k.Limits{AtomicWork: 10_000}})
	c.submit(k.Set("v", k.Text(strings.Repeat("x", 32_000))))
	var gets []k.Task
	for id := range uint64(100) {
		gets = append(gets, k.Get("v").WithID(id+1))
	}
	c.events = nil
	c.Pause()
	c.submit(k.Sequence(gets...))
	if runFrames(w, 3); len(c.events) != 10 {
		t.Errorf("%d results of 1,000 units each were sent, want 10", len(c.events))
	}
	c.Resume()
	if w.RunFrame(1); c.LiveTasks() != 0 {
		t.Error("the run did not go on")
	}
}

func TestALongRunIsPaidForAfterwards(t *testing.T) {
	const steps, workOfAStep, frames = 1000, 6, 300
	w, heavy, runFrames := crowded(t)
	heavy.submit(k.Repeat(0, k.Sequence(copies(steps, k.Add("n", 1))...)).Forget())
	runFrames(frames)
	// A frame and the gap after it pay back a budget each.
	if n, most := int(valueOf(w, "n").Number()), 3*testBudget*frames/workOfAStep; n%steps != 0 || n < most/3 || n > most {
		t.Errorf("it made %d steps, want whole rounds and at most %d", n, most)
	}
}

func TestMissedRounds(t *testing.T) {
	const stall = 150 * 60
	for missed, want := range map[k.Missed][3]float64{0: {1, 75, 76}, k.MissedSkip: {1, 1, 2}, k.MissedBurst: {75, 75, 76}} {
		w, c := alone(t, k.Config{})
		c.submit(k.RepeatEvery(2*time.Second, 0, k.Add("n", 1)).On(k.Unscaled).WithMissed(missed))
		var got [3]float64
		w.RunFrame(stall)
		got[0] = valueOf(w, "n").Number()
		runFrames(w, 119)
		got[1] = valueOf(w, "n").Number()
		runFrames(w, 1)
		got[2] = valueOf(w, "n").Number()
		if got != want {
			t.Errorf("with missed=%d the rounds at 150 s, just before 152 s and at it are %v, want %v", missed, got, want)
		}
	}
}

func TestABurstKeepsUpWithAFastClock(t *testing.T) {
	for missed, want := range map[k.Missed]uint64{0: 600, k.MissedBurst: 360} {
		w, c := alone(t, k.Config{Manual: true})
		c.submit(k.SetTimeScale(10), k.Ticker(100*time.Millisecond, 600).WithMissed(missed).WithID(1), k.StepUntil(1))
		if got := w.Now().Frame; got != want {
			t.Errorf("with missed=%d it took %d frames, want %d", missed, got, want)
		}
	}
}

func TestAnEndlessBurstIsBoundedAndCanBeCancelled(t *testing.T) {
	endless := k.RepeatEvery(0, 0, k.Add("n", 1)).WithMissed(k.MissedBurst).Forget()
	w, c := alone(t, k.Config{Manual: true, Limits: k.Limits{BurstTasks: 100}})
	c.submit(endless, endless)
	if c.step(3); valueOf(w, "n") != k.Number(3*(2+50)) {
		t.Errorf("two bursts made %v rounds in three frames", valueOf(w, "n"))
	}

	_, heavy, runFrames := crowded(t)
	heavy.submit(endless)
	if runFrames(10); !heavy.TrySubmit(k.CancelAll(), heavy.Ticket()) || heavy.LiveTasks() != 0 {
		t.Error("the burst held up its owner's cancel")
	}
}
