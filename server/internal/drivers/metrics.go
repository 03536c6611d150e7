package drivers

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/frametide/frametide/kernel/chunks"
)

// ChunkMetrics collects an engine's figures.
type ChunkMetrics struct{ Engine *chunks.Engine }

// Describe implements prometheus.Collector.
func (c ChunkMetrics) Describe(to chan<- *prometheus.Desc) { prometheus.DescribeByCollect(c, to) }

// Collect implements prometheus.Collector.
func (c ChunkMetrics) Collect(to chan<- prometheus.Metric) {
	describe := func(name, help string) *prometheus.Desc { return prometheus.NewDesc("frametide_"+name, help, nil, nil) }
	counter := func(name, help string, value float64) {
		to <- prometheus.MustNewConstMetric(describe(name, help), prometheus.CounterValue, value)
	}
	gauge := func(name, help string, value float64) {
		to <- prometheus.MustNewConstMetric(describe(name, help), prometheus.GaugeValue, value)
	}
	s := c.Engine.Stats()
	counter("chunk_cache_hits_total", "Places that were ready when a task asked for them.", float64(s.CacheHits))
	counter("chunk_cache_misses_total", "Places that had to wait for a worker.", float64(s.CacheMisses))
	gauge("chunk_cache_bytes", "Size of the cached chunks and meshes.", float64(s.CacheBytes))
	gauge("chunk_cache_room_bytes", "The size that the cache is held to.", float64(s.CacheRoomBytes))
	gauge("worker_queue_jobs", "Jobs that wait for a chunk worker.", float64(s.QueuedJobs))
	gauge("worker_wait_seconds", "How long the oldest of them has waited.", s.OldestQueuedJob.Seconds())
	counter("worker_seconds_total", "Time that the chunk workers have spent.", s.WorkerTime.Seconds())
	gauge("store_reads", "Reads of chunks that wait for the store.", float64(s.QueuedReads+s.RunningReads))
	gauge("store_read_wait_seconds", "How long the oldest of them has waited.", s.OldestRead.Seconds())
	gauge("commit_queue_jobs", "Commits that wait for the store.", float64(s.QueuedCommits))
	counter("commit_failures_total", "Commits that failed.", float64(s.FailedCommits))
	to <- prometheus.MustNewConstSummary(describe("commit_seconds", "How long commits took."), s.Commits, s.CommitTime.Seconds(), nil)
}
