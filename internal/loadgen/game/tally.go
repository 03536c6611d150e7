package game

import (
	"math"
	"slices"
	"sync"
	"time"
)

// A latency is one of the things that are timed.
type latency int

const (
	joinLatency latency = iota
	viewLatency
	callLatency
	digLatency
	latencyCount
)

// maxFailureKinds bounds a result, whatever reasons a server makes up.
const maxFailureKinds = 32

// A tally collects the times and failures of all players, in bounded memory.
type tally struct {
	mu        sync.Mutex
	latencies [latencyCount]histogram
	failures  []Failure
}

func (t *tally) time(kind latency, took time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.latencies[kind].add(took)
}

// stillRunning counts a task that has not ended towards the longest time alone.
func (t *tally) stillRunning(kind latency, soFar time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := &t.latencies[kind]
	h.longest = max(h.longest, soFar)
}

func (t *tally) fail(kind, message string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.failures, func(f Failure) bool { return f.Kind == kind })
	if i >= 0 {
		t.failures[i].Count++
	} else if len(t.failures) < maxFailureKinds {
		t.failures = append(t.failures, Failure{Kind: kind, Count: 1, First: message})
	}
}

func (t *tally) fill(r *Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r.Joins, r.Views = t.latencies[joinLatency].summary(), t.latencies[viewLatency].summary()
	r.Calls, r.Digs = t.latencies[callLatency].summary(), t.latencies[digLatency].summary()
	r.Errors = append([]Failure{}, t.failures...)
}

// A histogram has buckets that each end 2% after the last, from a microsecond to some hours.
type histogram struct {
	buckets [1200]int
	count   int
	longest time.Duration
}

const bucketRatio = 1.02

func (h *histogram) add(d time.Duration) {
	bucket := math.Ceil(math.Log(max(float64(d)/float64(time.Microsecond), 1)) / math.Log(bucketRatio))
	h.buckets[min(int(bucket), len(h.buckets)-1)]++
	h.count++
	h.longest = max(h.longest, d)
}

func (h *histogram) quantile(q float64) time.Duration {
	left := int(math.Ceil(q * float64(h.count)))
	for bucket, count := range h.buckets {
		left -= count
		if left <= 0 && count > 0 {
			return min(time.Duration(math.Pow(bucketRatio, float64(bucket))*float64(time.Microsecond)), h.longest)
		}
	}
	return h.longest
}

func (h *histogram) summary() *Latency {
	if h.count == 0 && h.longest == 0 {
		return nil
	}
	return &Latency{Count: h.count, MedianMs: milliseconds(h.quantile(0.5)), P99Ms: milliseconds(h.quantile(0.99)), LongestMs: milliseconds(h.longest)}
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
