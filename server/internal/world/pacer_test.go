package world

import (
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/frametide/frametide/internal/usage"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/capacity"
	"github.com/frametide/frametide/server/internal/limits"
	"github.com/frametide/frametide/server/internal/metrics"
	"github.com/frametide/frametide/server/internal/wire"
)

// BenchmarkLateness is how long after its place on the grid a frame begins. The baseline is a
// time.Sleep loop on such a grid.
func BenchmarkLateness(b *testing.B) {
	const frames, period = 300, time.Second / 60
	median := func(all []time.Duration) float64 {
		slices.Sort(all)
		return all[len(all)/2].Seconds() * 1000
	}
	for b.Loop() {
		var slept, ours []time.Duration
		for i, began := 1, time.Now(); i <= frames; i++ {
			due := began.Add(time.Duration(i) * period)
			time.Sleep(time.Until(due))
			slept = append(slept, time.Since(due))
		}

		w, done := startWorld(b), make(chan struct{})
		cpuBefore, _ := usage.Process()
		err := w.mailbox.call(b.Context(), func() {
			w.kernel.Poll(kernel.TimeUpdate, func() bool {
				if ours = append(ours, time.Since(w.pacer.start)-w.pacer.timeOf(w.pacer.periods)); len(ours) == frames {
					close(done)
				}
				return len(ours) < frames
			})
		})
		if err != nil {
			b.Fatal(err)
		}
		<-done
		cpu, _ := usage.Process()
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(median(slept), "baseline-median-ms")
		b.ReportMetric(median(ours), "median-ms")
		b.ReportMetric(median(ours)/median(slept), "times")
		b.ReportMetric(100*float64(cpu-cpuBefore)/float64(frames*period), "%-of-core")
	}
}

type noCache struct{}

func (noCache) Bytes() int  { return 0 }
func (noCache) SetRoom(int) {}

func startWorld(b *testing.B) *World {
	env := &Environment{Limits: limits.Default(), Logger: slog.Default(), Capacity: capacity.NewShared(limits.Default(), noCache{}), Metrics: metrics.New()}
	w, err := New(env, "w", wire.WorldConfig{FrameRate: 60}, nil)
	if err != nil {
		b.Fatal(err)
	}
	go func() { _ = w.Run(w.Stop) }()
	b.Cleanup(func() {
		w.Stop(errors.New("the benchmark is over"))
		<-w.Stopped()
	})
	return w
}
