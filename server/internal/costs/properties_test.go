//go:build !race

package costs_test

import (
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/frametide/frametide/internal/usage"
)

const (
	// memoryLimitBytes is max-memory-bytes, and the live heap may pass it by a half.
	memoryLimitBytes = 64 << 20
	mostLiveBytes    = memoryLimitBytes * 3 / 2
	// historyBytes is max-history-bytes: what an owner may keep of tasks that have ended.
	historyBytes = 1 << 20
	// bytesPerRequestByte is how much memory a request may take uncharged. The densest is a task of
	// five bytes, which needs a decoded spec and a promise.
	bytesPerRequestByte = 64
	// bytesPerChargedByte leaves room for charges that are estimates.
	bytesPerChargedByte = 2
	// spareBytes is for buffers and pools, in memory and on disk.
	spareBytes = 3 << 20
	// diskBytesPerChunk is for a changed chunk of few materials, and the pages that it replaces.
	diskBytesPerChunk = 1 << 10
	// mostCPUToStop is for finishing the slices in hand, saving, and this test's own polling.
	mostCPUToStop = time.Second
	// mostCPUAhead is what others may get while a bystander joins, digs and loads.
	mostCPUAhead = time.Second
)

// A load is something costly that one party starts and then gives up.
type load struct {
	start, stop func()
	// sizeBytes is the size of its requests, and fixedBytes what it may take whatever their size.
	sizeBytes, fixedBytes int
	// changesChunks is how many chunks it may change.
	changesChunks int
	// holdsLoop says that the attacked world is manual and may rightly keep others waiting.
	holdsLoop bool
}

// checkAcceptance checks that decoding and checking some tasks allocates in proportion to their
// size, or is charged. They wait behind a promise, so that none starts.
func (t *trial) checkAcceptance(o *owner, tasks string) {
	request := o.encode(`tasks {scope: "parked" sequence {tasks {id: ${id} promise {}} ` + tasks + `}}`)
	chargedBefore, failedBefore := t.charges().heldBytes, len(o.failures())
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	o.send(request)
	o.startAll("")
	runtime.ReadMemStats(&after)

	allocated, charged := int(after.TotalAlloc-before.TotalAlloc), t.charges().heldBytes-chargedBefore
	if allocated > spareBytes+bytesPerRequestByte*len(request)+bytesPerChargedByte*charged {
		t.Errorf("accepting a request of %d bytes allocated %s, and charged %s", len(request), mib(allocated), mib(charged))
	}
	for _, c := range o.failures()[failedBefore:] {
		if !strings.Contains(c.GetMessage(), "max-memory-bytes") {
			t.Fatalf("the case is refused, so it shows nothing: %s", c.GetMessage())
		}
	}
	o.startAll(`tasks {cancel {scope: "parked"}}`)
}

// check holds a load to each property.
func (t *trial) check(l load) {
	bystander := t.newBystander()
	bystander.play(false)
	before, diskBefore := t.measureMemory(), t.diskBytes()
	peakLiveBytes := watchLiveHeap()
	defer peakLiveBytes()
	uncharged := func(allowedBytes int) error {
		now := t.measureMemory()
		grown := now.heapBytes - before.heapBytes
		held, cached := max(now.heldBytes-before.heldBytes, 0), max(now.cacheBytes-before.cacheBytes, 0)
		if grown > allowedBytes+bytesPerChargedByte*(held+cached) {
			return fmt.Errorf("requests of %d bytes grew the heap by %s, with %s charged and %s cached", l.sizeBytes, mib(grown), mib(held), mib(cached))
		}
		return nil
	}
	allowedBytes := spareBytes + bytesPerRequestByte*l.sizeBytes

	l.start()
	t.letRun(*burstCPU, busyShare)
	bystander.play(l.holdsLoop)
	t.soon("under load", func() error { return uncharged(allowedBytes + l.fixedBytes) })

	l.stop()
	stopped := cpuTime()
	t.letRun(mostCPUToStop, restingShare)
	if spent := cpuTime() - stopped; spent >= mostCPUToStop {
		t.Errorf("the work goes on: it has had %v of CPU time since it was given up", spent)
	}
	t.soon("afterwards", t.workersRest)
	t.soon("afterwards", func() error {
		// Only the changes of a world that saves nothing have to stay.
		keeps := l.changesChunks > 0 && !t.config.GetPersistent()
		if held := t.charges().heldBytes - before.heldBytes; held > historyBytes+spareBytes && !keeps {
			return fmt.Errorf("%s is still charged", mib(held))
		}
		return uncharged(allowedBytes)
	})
	t.soon("afterwards", func() error {
		if grown := t.diskBytes() - diskBefore; grown > spareBytes+diskBytesPerChunk*l.changesChunks {
			return fmt.Errorf("files and the log have grown by %s, for %d changed chunks", mib(grown), l.changesChunks)
		}
		return nil
	})
	bystander.play(false)
	if peak := peakLiveBytes(); peak > mostLiveBytes {
		t.Errorf("the live heap reached %s; max-memory-bytes is %s", mib(peak), mib(memoryLimitBytes))
	}
}

const (
	// glance is how long the server is watched to tell whether it is at work.
	glance = 10 * time.Millisecond
	// These are shares of a processor. A loop within its budget is not busy, and is not resting either.
	busyShare, restingShare = 0.4, 0.15
)

// letRun returns once the process uses less than a share of a processor, or has used some CPU time.
// On a crowded machine it may return early, which can hide a fault but cannot invent one.
func (*trial) letRun(budget time.Duration, share float64) {
	for began, calm := cpuTime(), 0; calm < 2 && cpuTime()-began < budget; calm++ {
		before := cpuTime()
		time.Sleep(glance)
		if float64(cpuTime()-before) >= share*float64(glance) {
			calm = -1
		}
	}
}

func (t *trial) workersRest() error {
	before := t.charges().workerTime
	time.Sleep(glance)
	if grown := t.charges().workerTime - before; grown > 0 {
		return fmt.Errorf("worker_time still grows, by %v in %v", grown, glance)
	}
	return nil
}

// soon fails the test unless a property comes to hold. Work in flight blurs any one measurement.
func (t *trial) soon(when string, property func() error) {
	t.Helper()
	const attempts = 10 // With pauses that double, they span ten seconds.
	err := property()
	for i := 0; err != nil && i < attempts; i++ {
		time.Sleep(glance << i)
		err = property()
	}
	if err != nil {
		t.Errorf("%s: %v", when, err)
	}
}

func cpuTime() time.Duration {
	cpu, _ := usage.Process()
	return cpu
}

func mib(bytes int) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }
