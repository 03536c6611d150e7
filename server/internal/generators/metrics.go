package generators

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/frametide/frametide/kernel/chunks"
)

// Metrics collects an engine's figures for each generator of a set.
type Metrics struct {
	Set    *Set
	Engine *chunks.Engine
}

var (
	batchSeconds = describe("frametide_generator_batch_seconds", "How long a generator took for a batch of chunks, retries included.")
	failures     = describe("frametide_generator_failures_total", "Batches that failed, or had an invalid chunk.")
	runningCalls = describe("frametide_generator_calls", "Calls of a generator that have yet to return.")
)

func describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, []string{"generator"}, nil)
}

// Describe implements prometheus.Collector.
func (m Metrics) Describe(to chan<- *prometheus.Desc) { prometheus.DescribeByCollect(m, to) }

// Collect implements prometheus.Collector.
func (m Metrics) Collect(to chan<- prometheus.Metric) {
	for _, name := range m.Set.Names() {
		s := m.Engine.GeneratorStats(name)
		to <- prometheus.MustNewConstSummary(batchSeconds, s.Batches, s.BatchTime.Seconds(), nil, name)
		to <- prometheus.MustNewConstMetric(failures, prometheus.CounterValue, float64(s.FailedBatches), name)
		to <- prometheus.MustNewConstMetric(runningCalls, prometheus.GaugeValue, float64(s.RunningCalls), name)
	}
}
