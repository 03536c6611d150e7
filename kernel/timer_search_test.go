package kernel_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	k "github.com/frametide/frametide/kernel"
)

// randomWait ends within a span of frames after the first, at any timing and on any clock.
func randomWait(random *rand.Rand, first, span int) k.Task {
	d := time.Duration(first)*time.Second/60 + time.Duration(random.Int64N(int64(span)*int64(time.Second)/60))
	timing := k.TimeUpdate + k.Timing(random.IntN(16))
	switch random.IntN(8) {
	case 0:
		return k.AtFrame(uint64(first + random.IntN(span))).At(timing)
	case 1:
		return k.Promise().WithTimeout(d)
	case 2:
		return k.Delay(d).On(k.Real).At(timing)
	case 3:
		return k.Delay(d / 2).InScope("slow").At(timing)
	default:
		return k.Delay(d).At(timing)
	}
}

// waitsUnder returns the events of an owner with many random waits, in a world with a budget.
func waitsUnder(t *testing.T, budget int, seed uint64, span int) (events []string, wasLate bool) {
	const count, first = 6000, 150 // By frame first it has paid for starting them.
	w, c := alone(t, k.Config{})
	w.SetFrameBudget(budget)
	writer, random := join(t, w, k.OwnerConfig{}), rand.New(rand.NewPCG(seed, 0))
	scoped := seed%2 == 0 // Without a scaled scope, timers take a shorter path.
	if scoped {
		c.Submit(k.SetScopeScale("slow", 0.5).Forget())
		w.RunFrame(1)
	}
	for id := range uint64(count) {
		task := randomWait(random, first, span)
		if id%10 == 0 && id < 80 {
			task = k.WaitChanged("v").At(k.TimeUpdate + k.Timing(random.IntN(16)))
		}
		c.Submit(task.WithID(id + 1))
	}
	for c.LiveTasks() > 0 {
		if frame := w.Now().Frame; frame < first {
			w.SkipFrames(w.IdleFrames(first - frame))
		} else if frame == first+uint64(span/2) {
			writer.Submit(k.Set("v", k.Flag(true)))
		}
		w.RunFrame(1)
		wasLate = wasLate || len(c.events) > 0 && !c.Ready()
	}
	return c.events, wasLate
}

func withoutStamps(events []string) []string {
	for i, e := range events {
		_, events[i], _ = strings.Cut(e, "#")
	}
	return events
}

func TestSplitSearchKeepsTheOrderOfEvents(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		span := 1 + int(seed/2)*3
		want, _ := waitsUnder(t, 0, seed, span)
		got, wasLate := waitsUnder(t, testBudget, seed, span)
		if !wasLate {
			t.Fatal("the owner was not overloaded")
		}
		wantLines(t, withoutStamps(got), withoutStamps(want))
	}
}

// The owner has far more timers than a frame may look at, and the frames before them are skipped.
func TestLargeOwnerWithinItsBudgetIsOnTime(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		want, _ := waitsUnder(t, 0, seed, 200)
		got, _ := waitsUnder(t, testBudget, seed, 200)
		wantLines(t, got, want)
	}
}

func TestNoFrameSearchesAllOfACrowd(t *testing.T) {
	t.Parallel()
	const count = 12_000
	for name, test := range map[string]struct {
		owners int
		wait   k.Task
	}{
		"delays":      {1, k.Delay(5 * time.Second)},
		"frames":      {1, k.AtFrame(300)},
		"timeouts":    {1, k.Promise().WithTimeout(5 * time.Second)},
		"tickers":     {1, k.Ticker(5*time.Second, 1)},
		"fixed steps": {1, k.AtFrame(301).At(k.FixedUpdate)},
		"four owners": {4, k.AtFrame(300)},
	} {
		t.Run(name, func(t *testing.T) {
			w, _, runFrames := crowded(t)
			for range test.owners {
				o := w.Join(k.OwnerConfig{})
				for range count / test.owners {
					o.Submit(test.wait)
				}
			}
			for frame := 0; w.Tasks() > 0; frame++ {
				before := w.Timers()
				runFrames(1)
				// Each owner's first few timers are in the wheels that all share.
				if found := before - w.Timers(); found > 2*testBudget+300*test.owners || frame > 2000 {
					t.Fatalf("frame %d found %d timers, and %d tasks are left", frame, found, w.Tasks())
				}
			}
		})
	}
}

// searching returns an owner with 5,000 timers that came due in frame 100, which was the one before the last.
func searching(t *testing.T, wait k.Task) (w *k.World, heavy *client, runFrames func(int)) {
	w, heavy, runFrames = crowded(t)
	for id := range uint64(5000) {
		heavy.Submit(wait.WithID(id + 1))
	}
	runFrames(101)
	if w.Timers() < 4000 {
		t.Fatalf("only %d timers are yet to be found", w.Timers())
	}
	return w, heavy, runFrames
}

func TestRequestWaitsBehindTimersThatAreYetToBeFound(t *testing.T) {
	_, heavy, runFrames := searching(t, k.Repeat(0, k.DelayFrames(100)))
	for ticket := heavy.Ticket(); !heavy.TrySubmit(k.CancelAll().Forget(), ticket); {
		runFrames(1)
	}
	runFrames(200)
	if len(heavy.events) != 10_000 || heavy.LiveTasks() != 0 {
		t.Errorf("%d events, and %d tasks left; want a round and a cancel of each", len(heavy.events), heavy.LiveTasks())
	}
}

func TestSubmitFinishesTheSearch(t *testing.T) {
	_, heavy, _ := searching(t, k.AtFrame(100))
	heavy.Submit(k.Done(k.Value{}).WithID(9999))
	if len(heavy.events) != 5001 || heavy.last.ID != 9999 {
		t.Errorf("%d events, of which the last is %v", len(heavy.events), &heavy.last)
	}
}

func TestSearchOfAPausedOwnerEnds(t *testing.T) {
	w, heavy, runFrames := searching(t, k.AtFrame(100))
	heavy.Pause()
	heavy.events = nil
	runFrames(100)
	if len(heavy.events) != 0 || w.Timers() != 0 || w.IdleFrames(10) != 10 {
		t.Errorf("%d events, %d timers and %d idle frames", len(heavy.events), w.Timers(), w.IdleFrames(10))
	}
	heavy.Resume()
	runFrames(100)
	if heavy.LiveTasks() != 0 {
		t.Errorf("%d tasks are left", heavy.LiveTasks())
	}
}

func TestOwnerLeavesDuringTheSearch(t *testing.T) {
	for frames := range 3 {
		w, heavy, runFrames := searching(t, k.AtFrame(100))
		runFrames(12 * frames)
		heavy.Drop()
		runFrames(2)
		wantNoLeaks(t, w)
	}
}

// On a clock that hardly moves, each frame has a few timers due among thousands that it must examine.
func TestSearchThatNeverCatchesUpLetsItsOwnerCancel(t *testing.T) {
	t.Parallel()
	w, heavy, runFrames := crowded(t)
	heavy.Submit(k.SetTimeScale(1e-6))
	for i := range 5000 {
		heavy.Submit(k.Delay(2*time.Microsecond + time.Duration(i)*17))
	}
	runFrames(2 * k.MaxLateFrames)
	ticket, waited := heavy.Ticket(), 0
	for ; !heavy.TrySubmit(k.CancelAll(), ticket); waited++ {
		runFrames(1)
	}
	if runFrames(200); waited < k.MaxLateFrames/2 || waited > k.MaxLateFrames+100 || w.Tasks() != 0 {
		t.Errorf("the cancel waited %d frames and left %d tasks", waited, w.Tasks())
	}
}

// The scale changes while the search has yet to find timers that were due before that.
func TestRescalingDuringTheSearchKeepsTheOrder(t *testing.T) {
	order := func(budget int) []string {
		w, c := alone(t, k.Config{})
		w.SetFrameBudget(budget)
		for id := range uint64(4000) {
			c.Submit(k.AtFrame(100).WithID(id + 1))
			if id == 1000 {
				c.Submit(k.Sequence(k.AtFrame(100), k.SetScopeScale("s", 1.001)).Forget())
			}
		}
		for id := range uint64(20) {
			c.Submit(k.Delay(time.Duration(120-id)*time.Second/60 - time.Millisecond).InScope("s").WithID(id + 5000))
		}
		runFrames(w, 300)
		return withoutStamps(c.events)
	}
	wantLines(t, order(testBudget), order(0))
}
