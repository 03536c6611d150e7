package server

import (
	"cmp"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/frametide/frametide/internal/tape/tapefile"
	"github.com/frametide/frametide/server/internal/drivers"
	"github.com/frametide/frametide/server/internal/generators"
	"github.com/frametide/frametide/server/internal/limits"
	"github.com/frametide/frametide/server/internal/metrics"
)

// addMetrics adds the figures that are read at each scrape.
func (s *Server) addMetrics() {
	m, worlds, shared := s.env.Metrics, s.backend.registry, s.env.Capacity
	m.Registry.MustRegister(drivers.ChunkMetrics{Engine: s.backend.engine}, generators.Metrics{Set: s.env.Generators, Engine: s.backend.engine},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	metrics.Gauge(m, "worlds", "Worlds that are running.", func() int { count, _ := worlds.Counts(); return count })
	metrics.Gauge(m, "sessions", "Sessions that are open.", func() int { _, count := worlds.Counts(); return count })
	metrics.Gauge(m, "stalled_worlds", "Real-time worlds whose loops make no progress.", func() int { return len(worlds.Stalled()) })
	metrics.Gauge(m, "store_bytes", "Room that the store takes on disk.", worlds.StoreBytes)
	metrics.Gauge(m, "refused_worlds", "Saved worlds that could not be opened at the start.", worlds.Refused)
	metrics.Flag(m, "store_failing", "1 while the store can take no commit.", s.storeFailing.Load)
	metrics.Gauge(m, "frame_budget", "Units of work that a frame at 60 Hz may do.", func() int { return shared.Budget.PerFrame(60) })

	memory := shared.Memory
	metrics.Gauge(m, "memory_limit_bytes", "The limit on memory in use.", func() int64 { return memory.Stats().LimitBytes })
	metrics.Gauge(m, "memory_used_bytes", "Memory in use, without the cache.", func() int64 { return memory.Stats().UsedBytes })
	metrics.Gauge(m, "memory_held_bytes", "The part of it that is charged to owners and players.", func() int64 { return memory.Stats().ReservedBytes })
	metrics.Counter(m, "memory_refusals_total", "Times that an owner was refused memory.", func() uint64 { return memory.Stats().Refusals })
	metrics.Flag(m, "memory_full", "1 while everyone's new work is refused for lack of memory.", memory.Full)

	metrics.Gauge(m, "quota_players", "Players whose use of their quotas is remembered.", shared.Quotas.Players)
	for quota := range limits.QuotaCount {
		m.Registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: "frametide_quota_refusals_total", Help: "Times that a quota refused a player.", ConstLabels: prometheus.Labels{"limit": quota.Name()},
		}, func() float64 { return float64(shared.Quotas.Refusals(quota)) }))
	}

	for cause, count := range map[string]func() uint64{"stalled": s.log.Stalled.Load, "excess": s.log.Excess.Load} {
		m.Registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: "frametide_log_lines_dropped_total", Help: "Lines that the log could not take.", ConstLabels: prometheus.Labels{"cause": cause},
		}, func() float64 { return float64(count()) }))
	}
	recordings := cmp.Or(s.env.Recordings, new(tapefile.Folder))
	metrics.Gauge(m, "recordings", "Worlds that are being recorded.", recordings.Running.Load)
	metrics.Gauge(m, "recordings_bytes", "Size of the recordings in the folder.", recordings.UsedBytes)
	metrics.Counter(m, "recordings_cut_short_total", "Recordings that ended before their worlds did.", recordings.CutShort.Load)
	if member := s.backend.member; member != nil {
		metrics.Flag(m, "lease_held", "1 while the server has its lease in etcd.", func() bool { return worlds.Check() == nil })
		metrics.Counter(m, "leases_lost_total", "Times that it lost its lease, and stopped its worlds.", member.LeasesLost)
	}
}
