//go:build linux

package benchmarks_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// An attack is cheap requests with a large cost, or a fault of something that the server uses. It
// is aimed at the default world, among others, and never at otherWorld.
type attack struct {
	name string
	// limitMiB is max-memory-bytes, unless it is 0.
	limitMiB int
	// flags returns more flags for the server, and starts any services that they name.
	flags func(*arena) []string
	// run returns once the cost is being paid.
	run func(*arena)
	// watch is how long the measuring goes on after that; by default 5 seconds.
	watch time.Duration
	// staying keeps the attackers connected until the server has been told to stop.
	staying bool
}

// otherWorld is a real-time world that saves nothing.
const otherWorld = "other"

// arena is a server under attack.
type arena struct {
	*served
	b *testing.B
	// attacking ends when the attackers leave.
	attacking context.Context
	worlds    pb.WorldServiceClient
	// freezeDatabase is set if the server has a database.
	freezeDatabase func()
}

func (a *arena) join(hello string) *rival { return a.rival(a.attacking, hello) }

// BenchmarkIsolation is how bystanders fare during each attack, what memory the server takes, and
// how soon it stops afterwards. The baseline is the same server at rest. docs/testing.md explains
// the figures.
func BenchmarkIsolation(b *testing.B) {
	binary := findBinary(b)
	for _, attack := range slices.Concat(loopAttacks, resourceAttacks) {
		b.Run(attack.name, func(b *testing.B) {
			for b.Loop() {
				attack.measure(b, binary)
			}
		})
	}
}

func (attack attack) measure(b *testing.B, binary string) {
	attacking, leave := context.WithTimeout(b.Context(), 2*time.Minute)
	defer leave()
	a := attack.setUp(attacking, b, binary)
	same, other := a.bystander("default"), a.bystander(otherWorld)
	observe := func(f func()) (frames gaps, inSame, inOther experience) {
		inSame = same.during(b.Context(), func() {
			inOther = other.during(b.Context(), func() { frames = a.gapsDuring(f) })
		})
		return frames, inSame, inOther
	}

	quiet, quietSame, _ := observe(func() { time.Sleep(2 * time.Second) })
	check(b, quietSame.firstRefusal)
	began := time.Now()
	cpuBefore, _ := a.used()
	loaded, inSame, inOther := observe(func() {
		attack.run(a)
		time.Sleep(cmp.Or(attack.watch, 5*time.Second))
	})
	cpuAfter, peakMiB := a.used()

	b.ReportMetric(0, "ns/op")
	b.ReportMetric((cpuAfter-cpuBefore).Seconds()/time.Since(began).Seconds(), "cores")
	b.ReportMetric(quiet.milliseconds(0.99), "quiet-p99-ms")
	b.ReportMetric(loaded.milliseconds(0.99)/quiet.milliseconds(0.99), "p99-times")
	b.ReportMetric(loaded.milliseconds(1), "longest-ms")
	reportTime(b, slices.Max(slices.Collect(maps.Values(quietSame.longest))), "quiet-probe")
	inSame.report(b, "same")
	inOther.report(b, "other")
	b.ReportMetric(peakMiB, "peak-MiB")
	b.ReportMetric(a.liveMiB(), "live-MiB")
	if attack.limitMiB != 0 {
		b.ReportMetric(peakMiB/float64(attack.limitMiB), "peak-times-limit")
	}
	if !attack.staying {
		leave()
		reportTime(b, a.timeToRest(10*time.Second), "rest")
	}
	reportTime(b, a.timeToExit(time.Minute), "exit")
}

func (attack attack) setUp(attacking context.Context, b *testing.B, binary string) *arena {
	a := &arena{b: b, attacking: attacking}
	var flags []string
	if attack.flags != nil {
		flags = attack.flags(a)
	}
	if attack.limitMiB != 0 {
		flags = append(flags, fmt.Sprint("--max-memory-bytes=", attack.limitMiB<<20))
	}
	a.served = serve(b, binary, flags...)
	conn, err := a.dial()
	check(b, err)
	b.Cleanup(func() { conn.Close() })
	a.worlds = pb.NewWorldServiceClient(conn)
	_, err = a.worlds.CreateWorld(attacking, &pb.CreateWorldRequest{World: otherWorld})
	check(b, err)
	return a
}

func (e experience) report(b *testing.B, world string) {
	for probe, longest := range e.longest {
		reportTime(b, longest, world+"-"+probe)
	}
	b.ReportMetric(float64(e.refused), world+"-refused")
	if e.refused > 0 {
		b.Logf("in the %s world, the first refusal was of a %v", world, e.firstRefusal)
	}
}

func reportTime(b *testing.B, d time.Duration, name string) {
	b.ReportMetric(float64(d.Round(time.Millisecond).Milliseconds()), name+"-ms")
}
