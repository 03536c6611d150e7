package main

import (
	"fmt"
	"io"

	"github.com/frametide/frametide/internal/loadgen/game"
)

func printGame(out io.Writer, r *game.Result) {
	row := func(name, format string, values ...any) {
		fmt.Fprintf(out, "%-10s%s\n", name, fmt.Sprintf(format, values...))
	}
	latency := func(name string, l *game.Latency) {
		if l != nil {
			row(name, "%d, in %.1f ms at the median, %.1f at the 99th percentile, %.1f at most", l.Count, l.MedianMs, l.P99Ms, l.LongestMs)
		}
	}
	row("time", "%.1f s to join, and %.1f s of play", r.JoinSeconds, r.PlaySeconds)
	latency("joins", r.Joins)
	latency("views", r.Views)
	latency("calls", r.Calls)
	latency("digs", r.Digs)
	if u := r.Updates; u != nil {
		row("updates", "%.1f a second, and %.1f for the slowest player; the longest gap was %.0f ms", u.PerSecond, u.LeastPerSecond, u.LongestGapMs)
	}
	row("received", "%.1f KiB and %.1f places a second, by each player", r.BytesPerSecond/(1<<10), r.PlacesPerSecond)
	if s := r.Server; s != nil {
		const MiB = 1 << 20
		row("paused", "%s at most; some in %d of %s", counted(s.MostPaused, "owner"), s.PausedSamples, counted(s.Samples, "sample"))
		row("CPU", "%.2f s to join, and %.1f%% of a core in play", s.JoinCPUSeconds, 100*s.Cores)
		row("memory", "%.0f MiB before, and %.0f at most; %.0f, %.0f and %.0f in the thirds of the play",
			s.BytesBefore/MiB, s.PeakBytes/MiB, s.BytesByThird[0]/MiB, s.BytesByThird[1]/MiB, s.BytesByThird[2]/MiB)
		row("a player", "%.3f%% of a core, and %.0f KiB", 100*s.CoresPerPlayer, s.BytesPerPlayer/(1<<10))
	} else {
		row("server", "not measured: that takes its metrics, from --http")
	}
	failed := 0
	for _, failure := range r.Errors {
		failed += failure.Count
	}
	row("errors", "%d", failed)
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
