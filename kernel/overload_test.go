package kernel_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/frametide/frametide/kernel"
)

const testBudget = 300

// crowded makes a real-time world with a heavy owner, and a light one that ticks in every frame.
// Its runFrames fails if the light owner misses one.
func crowded(t *testing.T) (w *kernel.World, heavy *client, runFrames func(int)) {
	w, heavy = alone(t, kernel.Config{})
	w.SetFrameBudget(testBudget)
	light := join(t, w, kernel.OwnerConfig{})
	return w, heavy, func(frames int) {
		t.Helper()
		for range frames {
			light.events = nil
			if !light.TrySubmit(kernel.NextFrame(), light.Ticket()) {
				t.Fatalf("the light owner was refused after frame %d", w.Now().Frame)
			}
			if w.RunFrame(1); len(light.events) != 1 {
				t.Fatalf("the light owner missed frame %d", w.Now().Frame)
			}
		}
	}
}

// endsByFrame collects the ids of an owner's completions, and counts them for each frame.
func endsByFrame(c *client) (ids *[]uint64, counts map[uint64]int) {
	ids, counts = new([]uint64), map[uint64]int{}
	c.then = func(e kernel.Event) {
		if completion, ok := e.Body.(*kernel.Completion); ok {
			*ids = append(*ids, completion.ID)
			counts[e.Frame]++
		}
	}
	return ids, counts
}

func TestOverloadIsLateButInOrder(t *testing.T) {
	const count = 3000
	for name, test := range map[string]struct{ wait, trigger kernel.Task }{
		"timers":  {kernel.AtFrame(40), kernel.Done(kernel.Value{})},
		"waiters": {kernel.WaitUntil(kernel.Truthy("go")), kernel.Set("go", kernel.Flag(true))},
		"cancels": {kernel.Promise(), kernel.CancelAll()},
		"retimed": {kernel.Delay(time.Minute).InScope("s"), kernel.SetScopeScale("s", 100)},
	} {
		t.Run(name, func(t *testing.T) {
			w, heavy, runFrames := crowded(t)
			for id := range uint64(count) {
				heavy.Submit(test.wait.WithID(id + 1))
			}
			runFrames(30) // It pays for starting so many at once.
			ids, counts := endsByFrame(heavy)
			if !heavy.TrySubmit(test.trigger.Forget(), heavy.Ticket()) {
				t.Fatal("the owner is still paused")
			}
			runFrames(200)
			if len(*ids) != count {
				t.Fatalf("%d tasks ended, want %d", len(*ids), count)
			}
			// Waiters that start before their owner is large, and after, are woken apart.
			if name != "waiters" && !slices.IsSorted(*ids) {
				t.Error("they did not end in start order")
			}
			if most := slices.Max(slices.Collect(maps.Values(counts))); most > testBudget {
				t.Errorf("%d ended in one frame, with a budget of %d", most, testBudget)
			}
			if load := w.Load(); load.PausedOwners != 0 || load.LiveTasks != 0 {
				t.Errorf("afterwards the load is %+v", load)
			}
		})
	}
}

func TestManualWorldHasNoBudget(t *testing.T) {
	w, c := alone(t, kernel.Config{Manual: true})
	w.SetFrameBudget(testBudget)
	_, counts := endsByFrame(c)
	for range 10 * testBudget {
		c.Submit(kernel.NextFrame())
	}
	if c.step(1); counts[1] != 10*testBudget {
		t.Errorf("the ends by frame are %v, want all in frame 1", counts)
	}
}

func TestHeavyOwnersShareAlike(t *testing.T) {
	w, first, runFrames := crowded(t)
	for name, c := range map[string]*client{"a": first, "b": join(t, w, kernel.OwnerConfig{})} {
		for range 1000 {
			c.Submit(kernel.Repeat(0, kernel.Add(name, 1)))
		}
	}
	runFrames(600)
	reader := join(t, w, kernel.OwnerConfig{})
	a, b := reader.run(kernel.Get("a")).Value.Number(), reader.run(kernel.Get("b")).Value.Number()
	if a < 5000 || a > 1.1*b || b > 1.1*a {
		t.Errorf("they did %v and %v rounds", a, b)
	}
	if paused := w.Load().PausedOwners; paused != 2 {
		t.Errorf("%d owners are paused, want 2", paused)
	}
}

func TestOwnerThatNeverCatchesUpCanCancel(t *testing.T) {
	_, heavy, runFrames := crowded(t)
	for range 2000 {
		heavy.Submit(kernel.Repeat(0, kernel.NextFrame()).Forget())
	}
	runFrames(50)
	ticket, waited := heavy.Ticket(), 0
	for ; waited < 100 && !heavy.TrySubmit(kernel.CancelAll(), ticket); waited++ {
		runFrames(1)
	}
	if runFrames(100); waited == 0 || heavy.LiveTasks() != 0 {
		t.Errorf("the cancel waited %d frames and left %d tasks; want it to wait its turn and leave none", waited, heavy.LiveTasks())
	}
}

func TestWorkThatCannotBeSplitIsPaidForAfterwards(t *testing.T) {
	_, heavy, runFrames := crowded(t)
	for range 200 {
		heavy.Submit(kernel.Delay(time.Hour).WithName(strings.Repeat("n", 100)))
	}
	ids, _ := endsByFrame(heavy)
	heavy.Submit(kernel.Repeat(0, kernel.Inspect().WithID(1)))
	if runFrames(100); len(*ids) < 2 || len(*ids) > 25 {
		t.Errorf("it got %d reports in 100 frames", len(*ids))
	}
}

// A watch whose snapshot comes in pieces, with writes between them, must still end up with a
// true copy.
func TestOverloadedWatchLosesNoChange(t *testing.T) {
	w, watcher, runFrames := crowded(t)
	writer := join(t, w, kernel.OwnerConfig{})
	truth, copied := map[string]kernel.Value{}, map[string]kernel.Value{}
	record := func(in map[string]kernel.Value, name string, value kernel.Value) {
		if in[name] = value; value.Kind() == kernel.NoValue {
			delete(in, name)
		}
	}
	set := func(i int, value kernel.Value) {
		name := fmt.Sprintf("v%03d", i)
		writer.Submit(kernel.Set(name, value).Forget())
		record(truth, name, value)
	}
	for i := range 100 {
		set(2*i, kernel.Text(strings.Repeat("x", 8<<10)))
	}
	first, frames := maps.Clone(truth), map[uint64]bool{}
	watcher.then = func(e kernel.Event) {
		changes := e.Body.(*kernel.Changes)
		for _, v := range changes.Variables {
			record(copied, v.Name, v.Value)
		}
		if first != nil {
			if frames[e.Frame] = true; !changes.More {
				if !maps.Equal(copied, first) {
					t.Error("the snapshot is not of the moment at which the watch started")
				}
				first = nil
			}
		}
	}
	watcher.Submit(kernel.Watch("v").WithID(1))
	for i := range 60 {
		set(199-3*i, []kernel.Value{{}, kernel.Number(float64(i))}[i/2%2])
		runFrames(1)
	}
	if runFrames(100); len(frames) < 2 || !maps.Equal(copied, truth) {
		t.Errorf("the snapshot took %d frames, and the copy has %d variables for %d", len(frames), len(copied), len(truth))
	}
	watcher.then = nil
}

// Watches that are flushed a few to a frame each fall behind by many others' flushes.
func TestLaggingWatchesEachGetWhatDiffers(t *testing.T) {
	t.Run("a little behind", func(t *testing.T) { testLaggingWatches(t, 400, 30, 5, 300) })
	t.Run("far behind", func(t *testing.T) { testLaggingWatches(t, 20, 1000, 100, 400) })
}

func testLaggingWatches(t *testing.T, watches uint64, names, writesPerFrame, frames int) {
	w, watcher, runFrames := crowded(t)
	writer := join(t, w, kernel.OwnerConfig{})
	copies := map[uint64]map[string]kernel.Value{}
	watcher.then = func(e kernel.Event) {
		changes := e.Body.(*kernel.Changes)
		for _, v := range changes.Variables {
			if copies[changes.ID][v.Name] == v.Value {
				t.Errorf("watch %d was sent %s, which had not changed", changes.ID, v.Name)
			}
			copies[changes.ID][v.Name] = v.Value
		}
	}
	for id := range watches {
		copies[id+1] = map[string]kernel.Value{}
		watcher.Submit(kernel.Watch("").WithID(id + 1))
	}
	truth, random := map[string]kernel.Value{}, rand.New(rand.NewPCG(1, 2))
	for range frames {
		for range writesPerFrame {
			name, value := fmt.Sprint(random.IntN(names)), kernel.Flag(random.IntN(2) == 0)
			writer.Submit(kernel.Set(name, value).Forget())
			truth[name] = value
		}
		runFrames(1)
	}
	if watcher.Ready() {
		t.Error("the watches kept up")
	}
	runFrames(2000)
	for id, copied := range copies {
		if !maps.Equal(copied, truth) {
			t.Errorf("watch %d has %v, want %v", id, copied, truth)
		}
	}
	watcher.then = nil
}

func TestLargeOwnersCancelledWaitersDoNotPileUp(t *testing.T) {
	w, heavy, runFrames := crowded(t)
	for range testBudget / 2 {
		heavy.Submit(kernel.Delay(time.Hour))
	}
	heavy.Submit(kernel.WaitChanged("v").WithID(1))
	for range 5000 {
		heavy.Submit(kernel.WaitChanged("v").WithKey("again").Replacing().Forget())
	}
	if listed := w.BatchedWaiters("v"); listed > 3*heavy.LiveTasks() {
		t.Errorf("%d waiters are listed for %d tasks", listed, heavy.LiveTasks())
	}
	runFrames(100)
	join(t, w, kernel.OwnerConfig{}).Submit(kernel.Set("v", kernel.Flag(true)))
	if runFrames(10); heavy.LiveTasks() != testBudget/2 || heavy.last.ID != 1 {
		t.Errorf("%d tasks are left, and the last to end was %v", heavy.LiveTasks(), &heavy.last)
	}
}
