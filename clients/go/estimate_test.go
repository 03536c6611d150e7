package frametide_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"testing/synctest"
	"time"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
	"github.com/frametide/frametide/internal/cutproxy"
)

const frame = time.Second / 60

func TestTheEstimateIsWithinAFrameAndSmooth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, h := t.Context(), serve(t, nil)
		s, beside := h.tunnel(t, cutproxy.Faults{Latency: 100 * time.Millisecond}).connect(t), h.connect(t)
		last := s.EstimatedNow()
		watch := func(d time.Duration) {
			t.Helper()
			const step = 5 * time.Millisecond
			for range d / step {
				time.Sleep(step)
				now := s.EstimatedNow()
				if moved := now.Unscaled - last.Unscaled; moved < 0 || moved > 2*step || now.Scaled < last.Scaled || now.Frame < last.Frame {
					t.Fatalf("it went from %+v to %+v", last, now)
				}
				last = now
			}
			must(t, beside.Sync(ctx))
			// The truth is that of the last frame, so it is up to a frame old.
			truth := beside.Now()
			off := max((last.Unscaled - truth.Unscaled).Abs(), (last.Scaled - truth.Scaled).Abs())
			if off > frame || last.Frame != truth.Frame || last.Scale != truth.Scale {
				t.Errorf("the estimate is %+v, and the world at %+v", last, truth)
			}
		}
		watch(2*time.Second + frame/2)
		must(t, beside.Forget(ctx, ft.SetTimeScale(0.25)))
		watch(12 * time.Second)

		took, err := s.Ping(ctx)
		if err != nil || took != 200*time.Millisecond || s.RoundTrip() != took {
			t.Errorf("a ping took %v, %v; the round trip is %v", took, err, s.RoundTrip())
		}
	})
}

func TestProgressFollowsItsClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		s := serve(t, nil).tunnel(t, cutproxy.Faults{Latency: 100 * time.Millisecond}).connect(t)
		s.RoundTrip()
		time.Sleep(2 * time.Second)
		now, delay := s.EstimatedNow(), ft.Delay(10*time.Second)
		handles := map[string]*ft.Handle{}
		for name, task := range map[string]ft.Task{
			"scaled": delay, "unscaled": delay.On(ft.Unscaled), "scoped": delay.InScope("ui"), "promise": ft.Promise(),
			"frames": ft.DelayFrames(600), "at a frame": ft.AtFrame(now.Frame + 606), "at a time": ft.AtTime(now.Scaled + 10100*time.Millisecond),
		} {
			handles[name] = s.Start(ctx, task)
		}
		want := func(scaled, unscaled, scoped float64) {
			t.Helper()
			for name, share := range map[string]float64{
				"scaled": scaled, "at a time": scaled, "unscaled": unscaled, "frames": unscaled, "at a frame": unscaled, "scoped": scoped, "promise": 0,
			} {
				if got := handles[name].EstimatedProgress(); math.Abs(got-share) > 0.004 {
					t.Errorf("%s is at %.4f, want %v", name, got, share)
				}
			}
		}
		time.Sleep(2 * time.Second)
		want(0.19, 0.19, 0.19)
		pause := s.Start(ctx, ft.HoldScopeTimeScale("ui", 0))
		must(t, s.Forget(ctx, ft.SetTimeScale(0.5)))
		time.Sleep(2100 * time.Millisecond)
		want(0.3, 0.4, 0.2)
		pause.Cancel()
		time.Sleep(2100 * time.Millisecond)
		if got := handles["scoped"].EstimatedProgress(); math.Abs(got-0.3) > 0.015 {
			t.Errorf("2 s after its pause, the scope's delay is at %v", got)
		}

		time.Sleep(3950 * time.Millisecond) // It has ended, and the news is on its way.
		h := handles["unscaled"]
		before := h.EstimatedProgress()
		must(t, waitErr(t, h))
		if before < 0.999 || before >= 1 || h.EstimatedProgress() != 1 {
			t.Errorf("it went from %v to %v", before, h.EstimatedProgress())
		}
	})
}

func TestEstimatesInAManualWorld(t *testing.T) {
	w := frametidetest.New(t, frametidetest.WithLockstep(0))
	h := w.Start(ft.Delay(time.Second))
	defer h.Cancel()
	w.Step(15)
	if now := w.Session.EstimatedNow(); now != w.Session.Now() || h.EstimatedProgress() != 0.25 {
		t.Errorf("at %+v the delay is at %v", now, h.EstimatedProgress())
	}
	// The kit fails the test if the pings make a request out of turn.
	must(t, w.Play("ann", func(ctx context.Context, s *ft.Session) error {
		s.RoundTrip()
		_, pinged := s.Ping(ctx)
		result, err := s.Run(ctx, ft.DelayFrames(3))
		if result.Frame != 18 {
			t.Errorf("the delay ended in frame %d", result.Frame)
		}
		return errors.Join(pinged, err)
	}))
}

func TestAnOldServerIsNotPinged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, s := connectPuppet(t, nil)
		_, err := s.Ping(t.Context())
		wantErr(t, err, errors.ErrUnsupported)
	})
}
