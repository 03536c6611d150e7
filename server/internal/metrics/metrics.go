// Package metrics has the figures that all of a server's worlds and sessions add to.
// docs/production.md lists them. No label has a world's name, which is a client's text.
package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/ending"
)

const namespace = "frametide"

// What a world holds.
const (
	liveTasks = iota
	pooledTasks
	pausedOwners
	outboxBytes
	loadCount
)

const reasonCount = kernel.ReasonWorldClosed + 1

// Metrics is a server's figures. Any goroutine may call it.
type Metrics struct {
	// Registry serves them, and takes more.
	Registry *prometheus.Registry

	AwaySessions prometheus.Gauge
	Resumes      prometheus.Counter

	frameTime, frameLateness prometheus.Histogram
	// completions is by reason, where 0 is success.
	completions [reasonCount]prometheus.Counter
	sessionEnds *prometheus.CounterVec
	loads       [loadCount]prometheus.Gauge
}

// New starts every labelled counter at 0. An alert on a rise would otherwise miss the first.
func New() *Metrics {
	m := &Metrics{Registry: prometheus.NewRegistry()}
	add := promauto.With(m.Registry)
	histogram := func(name, help string) prometheus.Histogram {
		return add.NewHistogram(prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.000125, 2, 14)})
	}
	m.frameTime = histogram("frame_seconds", "How long real-time frames with something in them took.")
	m.frameLateness = histogram("frame_lateness_seconds", "How long after their time those frames began.")
	for load, opts := range [loadCount]prometheus.Opts{
		liveTasks:    named("live_tasks", "Tasks that are running."),
		pooledTasks:  named("pooled_tasks", "Promises that wait to be used again."),
		pausedOwners: named("paused_owners", "Owners that are paused, for overload or for not reading."),
		outboxBytes:  named("outbox_bytes", "Size of the responses that wait to be sent."),
	} {
		m.loads[load] = add.NewGauge(prometheus.GaugeOpts(opts))
	}

	completions := m.newCounters("completions_total", "Completions that were sent.", "outcome", "reason")
	m.completions[0] = completions.WithLabelValues(kernel.Succeeded.String(), "")
	for reason := kernel.ReasonInvalid; reason < reasonCount; reason++ {
		outcome := kernel.Failed
		if reason >= kernel.ReasonRequested {
			outcome = kernel.Cancelled
		}
		// A number that is no reason has no name.
		if name := reason.String(); name[0] >= 'A' {
			m.completions[reason] = completions.WithLabelValues(outcome.String(), name)
		}
	}
	m.AwaySessions = add.NewGauge(prometheus.GaugeOpts(named("away_sessions", "Sessions that have lost their connection, and are within their grace.")))
	m.Resumes = add.NewCounter(prometheus.CounterOpts(named("resumes_total", "Times that a session went on over a new connection.")))
	m.sessionEnds = m.newCounters("sessions_ended_total", "Sessions that ended or were refused.", "reason")
	for _, reason := range append(ending.Reasons(), ending.PlainReasons...) {
		m.sessionEnds.WithLabelValues(reason)
	}
	return m
}

func named(name, help string) prometheus.Opts {
	return prometheus.Opts{Namespace: namespace, Name: name, Help: help}
}

// newCounters adds a counter with labels. The caller must start each at 0.
func (m *Metrics) newCounters(name, help string, labels ...string) *prometheus.CounterVec {
	return promauto.With(m.Registry).NewCounterVec(prometheus.CounterOpts(named(name, help)), labels)
}

// Number is what a figure can be read as. A duration is served in seconds.
type Number interface {
	int | int64 | uint64 | time.Duration
}

func asFloat[N Number](read func() N) func() float64 {
	return func() float64 {
		value := read()
		if d, ok := any(value).(time.Duration); ok {
			return d.Seconds()
		}
		return float64(value)
	}
}

// Gauge adds a figure that is read at each scrape.
func Gauge[N Number](m *Metrics, name, help string, read func() N) {
	promauto.With(m.Registry).NewGaugeFunc(prometheus.GaugeOpts(named(name, help)), asFloat(read))
}

// Counter is Gauge for a figure that never falls.
func Counter[N Number](m *Metrics, name, help string, read func() N) {
	promauto.With(m.Registry).NewCounterFunc(prometheus.CounterOpts(named(name, help)), asFloat(read))
}

// Flag is Gauge for a figure that is 1 or 0.
func Flag(m *Metrics, name, help string, read func() bool) {
	Gauge(m, name, help, func() int {
		if read() {
			return 1
		}
		return 0
	})
}

// Frame counts a real-time frame that had something in it.
func (m *Metrics) Frame(lateness, took time.Duration) {
	m.frameLateness.Observe(lateness.Seconds())
	m.frameTime.Observe(took.Seconds())
}

// SessionEnded counts a session by its final status.
func (m *Metrics) SessionEnded(final error) {
	m.sessionEnds.WithLabelValues(ending.ReasonOf(final)).Inc()
}

// Tally is what one world has to add. Its loop keeps it, so that an event costs no atomic operation
// and a scrape waits for no loop.
type Tally struct {
	completions [reasonCount]uint32
	loads       [loadCount]int // as last published
}

// Count counts a completion, where a reason of 0 is success.
func (t *Tally) Count(reason kernel.Reason) { t.completions[reason]++ }

// Publish moves a tally's counts to the metrics, and replaces its world's load.
func (m *Metrics) Publish(t *Tally, load kernel.Load, outboxSize int) {
	loads := [loadCount]int{liveTasks: load.LiveTasks, pooledTasks: load.PooledTasks, pausedOwners: load.PausedOwners, outboxBytes: outboxSize}
	for i, load := range loads {
		if load != t.loads[i] {
			m.loads[i].Add(float64(load - t.loads[i]))
		}
	}
	t.loads = loads
	for reason, count := range t.completions {
		if count > 0 && m.completions[reason] != nil {
			m.completions[reason].Add(float64(count))
		}
	}
	t.completions = [reasonCount]uint32{}
}
