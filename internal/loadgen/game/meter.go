package game

import (
	"context"
	"time"

	"github.com/frametide/frametide/internal/loadgen"
)

// A Meter reads what a server has used.
type Meter func(ctx context.Context) (Usage, error)

// Usage is a server at one moment.
type Usage struct {
	CPUSeconds, ResidentBytes float64
	PausedOwners              int
}

// MeterOf reads a server's metrics.
func MeterOf(probe loadgen.Probe) Meter {
	return func(ctx context.Context) (Usage, error) {
		metrics, err := probe.Scrape(ctx)
		return Usage{
			CPUSeconds: metrics["process_cpu_seconds_total"], ResidentBytes: metrics["process_resident_memory_bytes"],
			PausedOwners: int(metrics["frametide_paused_owners"]),
		}, err
	}
}

const sampleEvery = time.Second

// A serverWatch waits out the phases of a game, and samples the server meanwhile if it has a meter.
type serverWatch struct {
	meter Meter
	// last is the latest sample, which was taken at lastAt.
	last   Usage
	lastAt time.Time
	server Server
	err    error
}

func watchServer(ctx context.Context, meter Meter) (*serverWatch, error) {
	w := &serverWatch{meter: meter}
	w.sample(ctx)
	w.server = Server{BytesBefore: w.last.ResidentBytes}
	return w, w.err
}

func (w *serverWatch) sample(ctx context.Context) {
	if w.meter == nil || w.err != nil {
		return
	}
	w.last, w.err = w.meter(ctx)
	w.lastAt = time.Now()
	s := &w.server
	s.Samples++
	s.PeakBytes = max(s.PeakBytes, w.last.ResidentBytes)
	s.MostPaused = max(s.MostPaused, w.last.PausedOwners)
	s.PausedSamples += min(w.last.PausedOwners, 1)
}

// wait samples until done is closed or the deadline has come, and once more then. It returns the
// peak of memory.
func (w *serverWatch) wait(ctx context.Context, done <-chan struct{}, deadline time.Time) (peakBytes float64) {
	for ended := false; !ended; {
		left := time.Until(deadline)
		select {
		case <-time.After(min(left, sampleEvery)):
			ended = left <= sampleEvery
		case <-done:
			ended = true
		case <-ctx.Done():
			return 0
		}
		w.sample(ctx)
		peakBytes = max(peakBytes, w.last.ResidentBytes)
	}
	return peakBytes
}

func (w *serverWatch) joining(ctx context.Context, joined <-chan struct{}, timeout time.Duration) {
	before := w.last
	w.wait(ctx, joined, time.Now().Add(timeout))
	w.server.JoinCPUSeconds = w.last.CPUSeconds - before.CPUSeconds
}

func (w *serverWatch) playing(ctx context.Context, duration time.Duration) {
	if duration <= 0 {
		return
	}
	before, beforeAt, began := w.last, w.lastAt, time.Now()
	for third := range w.server.BytesByThird {
		w.server.BytesByThird[third] = w.wait(ctx, nil, began.Add(duration*time.Duration(third+1)/3))
	}
	if w.lastAt.After(beforeAt) {
		w.server.Cores = (w.last.CPUSeconds - before.CPUSeconds) / w.lastAt.Sub(beforeAt).Seconds()
	}
}

func (w *serverWatch) result(players int) (*Server, error) {
	if w.meter == nil || w.err != nil {
		return nil, w.err
	}
	s := w.server
	s.CoresPerPlayer = s.Cores / float64(players)
	s.BytesPerPlayer = max(s.PeakBytes-s.BytesBefore, 0) / float64(players)
	return &s, nil
}
