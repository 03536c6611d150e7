package frametide

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/frametide/frametide/clients/go/internal/clock"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Ping waits for one round trip, and returns how long it took. It does not wait for a
// frame, a step or a turn, but does for a resume. With a server that is too old to
// answer, the error matches [errors.ErrUnsupported].
func (s *Session) Ping(ctx context.Context) (_ time.Duration, err error) {
	if s.conn.IsOld() {
		return 0, fmt.Errorf("frametide: this server is too old to answer pings: %w", errors.ErrUnsupported)
	}
	err = s.Err()
	if err != nil {
		return 0, err
	}
	began, answered := time.Now(), s.conn.Ping()
	// A pong opens no turn, so a participant's must stay open.
	s.activity.Busy(func() {
		select {
		case <-answered:
		case <-s.done:
			err = s.Err()
		case <-ctx.Done():
			err = ctx.Err()
		}
	})
	if err != nil {
		return 0, err
	}
	return time.Since(began), nil
}

// RoundTrip returns the median of the latest round trips, or 0 until one has been
// measured. Its first call starts the pings that [Session.EstimatedNow] describes.
func (s *Session) RoundTrip() time.Duration {
	s.conn.StartSampling()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.clock.RoundTrip()
}

// EstimatedNow returns the world's time at this moment, with no round trip. It moves
// smoothly between responses, follows the time scale, and never goes back. In a
// manual world it is [Session.Now].
//
// The first call starts a few pings, and then one every 10 seconds. Until the first is
// answered, the estimate is behind by the network's delay.
func (s *Session) EstimatedNow() Time {
	if s.welcome.GetConfig().GetManual() {
		return s.Now()
	}
	s.conn.StartSampling()
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.clock.Read(time.Now())
	// Rounding must not take a frame back when a response moves the base of a reading that stands still.
	const tolerance = 1e-3
	return Time{
		Frame:    uint64(max(r.Frame+tolerance, 0)),
		Scaled:   clock.Duration(r.Scaled),
		Unscaled: clock.Duration(r.Unscaled),
		Scale:    s.clock.Scale(),
	}
}

// EstimatedProgress says how far a [Delay], [DelayFrames], [AtTime] or [AtFrame] has
// got, from 0 to 1, by [Session.EstimatedNow]: for a cooldown bar. It never goes back,
// and is 1 only once the task has ended, in any way. For any other task it is 0 until then.
//
// It follows the scale of the task's scope where a root task of the session sets or
// holds that, but not a task inside a tree, nor a hold that was forgotten.
func (h *Handle) EstimatedProgress() float64 {
	s := h.session
	s.conn.StartSampling()
	s.mu.Lock()
	defer s.mu.Unlock()
	if h.ended {
		return 1
	}
	return s.clock.Progress(&h.countdown, time.Now())
}

func (s *Session) sample(pong *pb.SessionResponse, sentAt time.Time) (settled bool) {
	at := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.clock.Sample(pong, sentAt, at)
}

// noteScale tells the clock of a root that has been queued, if it changes a scope's scale. The caller holds s.mu.
func (s *Session) noteScale(root submission) {
	task := root.spec.GetSetTimeScale()
	if task == nil {
		return
	}
	release := s.clock.Rescale(root.id, task, time.Now())
	if release != nil {
		s.roots[root.id].releaseScale = release
	}
}
