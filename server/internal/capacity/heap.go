package capacity

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

const (
	lookEvery = 50 * time.Millisecond
	// Forced collections take at most a tenth of the time, and come at most once a second.
	gcRestFactor = 10
	leastGCRest  = time.Second
)

// heap works out how much the process holds that is neither reserved nor cached.
type heap struct {
	// Above tightBytes, with garbage, it is worth a collection to know.
	tightBytes int64
	known      func() (reservedBytes, cacheBytes int64)
	publish    func(otherBytes, doubtfulBytes int64)
	// doubted says that an owner was refused, perhaps for memory that has been let go since.
	doubted atomic.Bool

	mu      sync.Mutex
	samples []metrics.Sample
	// cycle numbers the collection that otherBytes is from.
	cycle      uint64
	otherBytes int64
	// doubtfulBytes is how much of otherBytes may be garbage: a collection keeps all that is allocated
	// while it runs.
	doubtfulBytes int64
	// As of the last look: what was reserved or cached, and what had ever been allocated.
	knownBytes, allocatedBytes int64
	nextLook, nextGC           time.Time
	collecting, closed         bool
	collectors                 sync.WaitGroup
}

func newHeap(tightBytes int64, known func() (reservedBytes, cacheBytes int64), publish func(otherBytes, doubtfulBytes int64)) *heap {
	return &heap{tightBytes: tightBytes, known: known, publish: publish, samples: []metrics.Sample{
		{Name: "/gc/cycles/total:gc-cycles"}, {Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}, {Name: "/gc/heap/allocs:bytes"},
	}}
}

func (h *heap) look(now time.Time) {
	if !h.mu.TryLock() {
		return
	}
	defer h.mu.Unlock()
	if now.Before(h.nextLook) {
		return
	}
	h.nextLook = now.Add(lookEvery)
	mayBeTight := h.measure()
	// Only a collection tells garbage from what is held, whichever way that has moved.
	if (mayBeTight || h.doubted.Load()) && !h.collecting && !h.closed && !now.Before(h.nextGC) {
		h.collecting = true
		h.doubted.Store(false)
		h.collectors.Go(h.collect)
	}
}

func (h *heap) measure() (mayBeTight bool) {
	metrics.Read(h.samples)
	cycle := h.samples[0].Value.Uint64()
	live, objects, stacks := int64(h.samples[1].Value.Uint64()), int64(h.samples[2].Value.Uint64()), int64(h.samples[3].Value.Uint64())
	allocated := int64(h.samples[4].Value.Uint64())
	reserved, cached := h.known()
	if cycle != h.cycle {
		// The collection ran between the last look and this one. Taking the larger of what was known at
		// each keeps a cache that has just shrunk from passing for memory in use.
		h.cycle, h.otherBytes = cycle, max(live+stacks-max(h.knownBytes, reserved+cached), 0)
		h.doubtfulBytes = min(allocated-h.allocatedBytes, h.otherBytes)
	}
	h.knownBytes, h.allocatedBytes = reserved+cached, allocated
	h.publish(h.otherBytes, h.doubtfulBytes)
	return max(live, objects)+stacks-cached > h.tightBytes
}

func (h *heap) collect() {
	h.mu.Lock()
	h.measure() // So that only what is allocated from here on is doubtful.
	h.mu.Unlock()
	began := time.Now()
	runtime.GC()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.measure()
	h.collecting, h.nextGC = false, time.Now().Add(max(gcRestFactor*time.Since(began), leastGCRest))
}

func (h *heap) close() {
	h.mu.Lock()
	h.closed = true
	h.mu.Unlock()
	h.collectors.Wait()
}
