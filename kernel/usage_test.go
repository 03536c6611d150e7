package kernel_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	k "github.com/frametide/frametide/kernel"
)

// filler returns text that shares memory with no other.
func filler(id uint64, sizeBytes int) string {
	return strconv.FormatUint(id, 10) + strings.Repeat(".", sizeBytes)
}

type largeRequest struct {
	fakeRequest
	body string
}

func (r largeRequest) SizeBytes() int { return len(r.body) }

// idleDriver accepts any request, and never ends a job.
type idleDriver struct{ fakeDriver }

func (*idleDriver) Check(*k.Owner, k.Request) *k.Problem { return nil }
func (*idleDriver) Start(k.Job, k.Request) *k.Problem    { return nil }

func TestHeldBytesIsNearTheRealHeap(t *testing.T) {
	hour, driver := k.Delay(time.Hour), &idleDriver{}
	large := func(id uint64) k.Value { return k.Text(filler(id, 16<<10)) }
	for name, test := range map[string]struct {
		count uint64
		task  func(id uint64) k.Task
	}{
		"delays": {20_000, hour.WithID},
		"labels and timeouts": {5000, func(id uint64) k.Task {
			return hour.WithName(filler(id, 100)).WithKey(filler(id, 100)).InScope(filler(id, 100)).WithTimeout(time.Hour)
		}},
		"wide groups":    {100, func(uint64) k.Task { return k.WhenAll(copies(100, hour)...) }},
		"long sequences": {100, func(uint64) k.Task { return k.Sequence(copies(200, hour)...) }},
		"large operands": {200, func(id uint64) k.Task { return k.Sequence(hour, k.Done(large(id))) }},
		"large requests": {200, func(id uint64) k.Task { return k.Drive(driver, largeRequest{body: filler(id, 16<<10)}) }},
		"conditions":     {3000, func(id uint64) k.Task { return k.WaitChanged(filler(id, 10)) }},
		"watches":        {3000, func(id uint64) k.Task { return k.Watch(filler(id, 10)) }},
		"serves":         {3000, func(id uint64) k.Task { return k.Serve(filler(id, 10)) }},
		"calls":          {2000, func(id uint64) k.Task { return k.WhenAll(k.Serve("m").WithID(id), k.Call("m", k.Value{})) }},
		"listens":        {3000, func(id uint64) k.Task { return k.Listen(filler(id, 10)) }},
		"unheard signals": {200, func(id uint64) k.Task {
			return k.WhenAll(k.Listen(filler(id, 10)).WithID(id), k.Emit(filler(id, 10), k.Text(filler(id, 100))))
		}},
		"history":          {200, func(id uint64) k.Task { return k.Done(large(id)).WithID(id) }},
		"history of lists": {100, func(id uint64) k.Task { return k.WhenAll(copies(200, k.Get("none"))...).WithID(id) }},
	} {
		t.Run(name, func(t *testing.T) {
			o := newWorld(t, k.Config{Drivers: []k.Driver{driver}}).Join(k.OwnerConfig{})
			before := heapBytes()
			for id := range test.count {
				o.Submit(test.task(id + 1))
			}
			wantHeldNear(t, o, heapBytes()-before)
		})
	}
}

func TestALargeKeptResultIsCountedOnce(t *testing.T) {
	account := &boundedAccount{limit: 1 << 30}
	o := newWorld(t, k.Config{}).Join(k.OwnerConfig{Account: account})
	before := heapBytes()
	for range 300 {
		o.Submit(k.WhenAll(k.Inspect(), k.Delay(time.Hour)))
	}
	heap := heapBytes() - before
	if ratio := float64(o.HeldBytes()+account.reserved) / float64(heap); ratio < 0.7 || ratio > 1.4 {
		t.Errorf("%d bytes are held and %d reserved, and the heap grew by %d", o.HeldBytes(), account.reserved, heap)
	}
}

func wantHeldNear(t *testing.T, o *k.Owner, heap int) {
	t.Helper()
	ratio := float64(o.HeldBytes()) / float64(heap)
	t.Logf("HeldBytes is %.2f times the heap's %d KiB", ratio, heap>>10)
	if ratio < 0.7 || ratio > 1.4 {
		t.Errorf("HeldBytes is %d, and the heap grew by %d", o.HeldBytes(), heap)
	}
}

func TestResultThatARefKeepsIsCounted(t *testing.T) {
	o := newWorld(t, k.Config{Limits: k.Limits{HistoryRoots: 1}}).Join(k.OwnerConfig{})
	before := heapBytes()
	for id := uint64(1); id <= 100; id++ {
		o.Submit(k.Promise().WithID(id))
		o.Submit(k.Sequence(k.Delay(time.Hour), k.Ref(id)))
		o.Submit(k.Resolve(id, k.Text(filler(id, 40<<10))))
	}
	wantHeldNear(t, o, heapBytes()-before)
}

func TestWhenAllKeepsNoMoreResultsThanItCouldReturn(t *testing.T) {
	_, c := alone(t, k.Config{})
	c.submit(k.Set("v", k.Text(filler(0, 60<<10))))
	c.submit(k.WhenAll(append(copies(200, k.Get("v")), k.Promise().WithID(1))...))
	if held := c.HeldBytes(); held > 700<<10 {
		t.Errorf("the owner holds %d KiB, though results are limited to 512", held>>10)
	}
	c.submit(k.Resolve(1, k.Value{}).Forget())
	wantFailure(t, c.last, k.ReasonLimit, "when_all: the results have too many bytes")
}

func TestLaggingWatchIsChargedToItsOwner(t *testing.T) {
	w := newWorld(t, k.Config{Manual: true})
	writer, first, second := w.Join(k.OwnerConfig{}), w.Join(k.OwnerConfig{}), w.Join(k.OwnerConfig{})
	writeAll := func(version string) {
		for id := range uint64(100) {
			writer.Submit(k.Set(filler(id, 0), k.Text(filler(id, 30<<10)+version)))
		}
	}
	writeAll("old")
	first.Submit(k.Watch(""))
	second.Submit(k.Watch(""))
	before := heapBytes()
	writeAll("new")
	heap := heapBytes() - before
	wantHeldNear(t, first, heap)
	first.Leave()
	wantHeldNear(t, second, heap)
	writer.Submit(k.Step(1))
	if held := second.HeldBytes() + writer.HeldBytes(); held > 4<<10 {
		t.Errorf("%d bytes are held after the watch has sent", held)
	}
}

func TestLaggingWatchesKeepABoundedCopyOfOldValues(t *testing.T) {
	const limit, watches = 256 << 10, 100
	w, writer := alone(t, k.Config{Manual: true, Limits: k.Limits{VariableBytes: limit}})
	seen := map[uint64]k.Value{}
	watcher := w.Join(k.OwnerConfig{OnEvent: func(e k.Event) {
		if changes, ok := e.Body.(*k.Changes); ok && len(changes.Variables) > 0 {
			seen[changes.ID] = changes.Variables[0].Value
		}
	}})
	for id := uint64(1); id <= watches; id++ {
		watcher.Submit(k.Watch("v").WithID(id))
		writer.submit(k.Set("v", k.Text(filler(id, 60<<10))))
	}
	if held := watcher.HeldBytes(); held > 2*limit {
		t.Errorf("the watches hold %d KiB", held>>10)
	}
	writer.submit(k.Set("v", k.Value{}))
	writer.step(1)
	for id := uint64(2); id <= watches; id++ {
		if value, sent := seen[id]; !sent || value.Kind() != k.NoValue {
			t.Fatalf("watch %d was not told that the variable is gone", id)
		}
	}
}

func TestLaggingWatchForgetsVariablesThatCameAndWent(t *testing.T) {
	w := newWorld(t, k.Config{})
	writer, lagging := w.Join(k.OwnerConfig{}), w.Join(k.OwnerConfig{})
	lagging.Submit(k.Watch(""))
	lagging.Pause()
	writer.Submit(k.Watch(""))
	for id := range uint64(1000) {
		writer.Submit(k.Set(filler(id, 0), k.Flag(true)))
		w.RunFrame(1)
		writer.Submit(k.Set(filler(id, 0), k.Value{}))
		runFrames(w, int(id%2))
	}
	if held := lagging.HeldBytes(); held > 4<<10 {
		t.Errorf("the watch holds %d bytes for variables that are gone", held)
	}
}

func TestWriteCostsNothingForPrefixesThatItLacks(t *testing.T) {
	w, writer := alone(t, k.Config{})
	watcher := w.Join(k.OwnerConfig{})
	for length := range 250 {
		watcher.Submit(k.Watch("other" + strings.Repeat(".", length)))
	}
	w.SetFrameBudget(1000)
	w.RunFrame(1)
	writer.submit(copies(100, k.Add("mine", 1))...)
	if !writer.Ready() {
		t.Errorf("after 100 writes the writer is %s", writer.WaitingFor())
	}
}

func TestTrimGivesBackAPeakWithoutFrames(t *testing.T) {
	w := newWorld(t, k.Config{Manual: true})
	o := w.Join(k.OwnerConfig{})
	before := heapBytes()
	for id := range uint64(30_000) {
		o.Submit(k.WhenAny(k.Delay(time.Hour), k.NextTurn()).WithID(id + 1).WithKey(filler(id, 0)))
	}
	o.Submit(k.CancelAll())
	w.Trim()
	// The history of ended roots stays, and the slabs' tables of pages.
	if kept := heapBytes() - before; kept > 300<<10 {
		t.Errorf("%d KiB are still held", kept>>10)
	}
}

func TestWaitingForSaysWhyWorkIsPutOff(t *testing.T) {
	w, c := alone(t, k.Config{})
	want := func(reason string) {
		t.Helper()
		if got := c.WaitingFor(); got != reason || c.Ready() != (reason == "") {
			t.Errorf("the owner waits for %q, want %q; Ready is %v", got, reason, c.Ready())
		}
	}
	c.submit(k.NextFrame())
	want("")
	c.Pause()
	w.RunFrame(1)
	want("paused")
	c.Resume()
	want("catching up")
	w.RunFrame(1)
	want("")
	w.SetFrameBudget(100)
	c.submit(k.WhenAll(copies(500, k.NextFrame())...))
	want("over its share of the frame budget")
}
