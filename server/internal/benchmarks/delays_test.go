package benchmarks_test

import (
	"testing"
	"time"

	"github.com/frametide/frametide/internal/loadgen"
)

func (p *process) run(load loadgen.Load) {
	load.World, load.Duration = "bench", time.Minute
	result, err := loadgen.Run(p.b.Context(), load, p.dial)
	check(p.b, err)
	if want := load.Clients * load.Tasks; result.Tasks != want {
		p.b.Fatalf("%d delays ended, want %d", result.Tasks, want)
	}
}

// BenchmarkDelayOverGRPC is the server's CPU time for a delay, from 4 clients that each keep 50,000
// pending, in batches of 500 and of random lengths from 20 to 120 ms. The baselines are the same
// service on runtime timers, and a server that only echoes.
func BenchmarkDelayOverGRPC(b *testing.B) {
	load := loadgen.Load{
		Clients: 4, Batch: 500, Pending: 50_000, Tasks: 500_000, Delay: 20 * time.Millisecond, Spread: 100 * time.Millisecond,
	}
	cost := func(p *process) float64 {
		return float64(p.cpuOf(func() { p.run(load) })) / float64(load.Clients*load.Tasks)
	}
	timers, echo, frametide := start(b, "timers"), start(b, "echo"), start(b, "frametide")
	for b.Loop() {
		baseline, echoed, ours := cost(timers), cost(echo), cost(frametide)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(baseline, "baseline-ns/delay")
		b.ReportMetric(ours, "server-ns/delay")
		b.ReportMetric(baseline/ours, "times-less")
		b.ReportMetric(echoed, "echo-ns/delay")
		b.ReportMetric(ours/echoed, "times-echo")
	}
}

// BenchmarkMillionOverGRPC is the server's peak of resident memory while a million delays
// start, wait and end.
func BenchmarkMillionOverGRPC(b *testing.B) {
	peak := func(role string) float64 {
		p := start(b, role)
		p.run(loadgen.Load{Clients: 4, Batch: 500, Pending: 250_000, Tasks: 250_000, Delay: 5 * time.Second})
		_, peakMiB := p.used()
		return peakMiB
	}
	for b.Loop() {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(peak("timers"), "baseline-peak-MiB")
		b.ReportMetric(peak("frametide"), "server-peak-MiB")
	}
}
