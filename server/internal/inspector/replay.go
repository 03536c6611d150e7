package inspector

import (
	"context"
	"math"
	"time"

	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/world"
)

// recordedFrames are those that a replay can show.
type recordedFrames struct {
	First uint64 `json:"first"`
	Last  uint64 `json:"last"`
}

// recordedFramesOf returns nil unless a world, which may be nil, is a replay.
func recordedFramesOf(w *world.World) *recordedFrames {
	if w == nil || w.Recording() == nil {
		return nil
	}
	return &recordedFrames{w.Recording().First, w.Recording().Last}
}

type seekRequest struct {
	target
	// Frame is any number that the page's box can hold, so that a bad one is refused in plain words.
	Frame float64 `json:"frame"`
	// Relative makes Frame a distance from the frame that is shown, which stops at the recording's ends.
	Relative bool `json:"relative"`
}

func (s service) seek(ctx context.Context, r seekRequest, report func(stepProgress)) (stepProgress, error) {
	w, err := s.find(r.target)
	if err != nil {
		return stepProgress{}, err
	}
	recorded := recordedFramesOf(w)
	if recorded == nil {
		return stepProgress{}, ending.WrongState.Errorf("world %q is not a replay", w.Name())
	}
	first, last := float64(recorded.First), float64(recorded.Last)
	if r.Relative {
		shown, err := frameOf(ctx, w)
		if err != nil {
			return stepProgress{}, err
		}
		r.Frame = min(max(float64(shown)+r.Frame, first), last)
	}
	if r.Frame < first || r.Frame > last || r.Frame != math.Trunc(r.Frame) {
		return stepProgress{}, ending.BadRequest.Errorf("the recording has frames %d to %d", recorded.First, recorded.Last)
	}
	reportedAt := time.Now()
	return stepProgress{}, w.Seek(ctx, uint64(r.Frame), func(frame uint64) {
		if time.Since(reportedAt) >= progressInterval {
			report(stepProgress{Frame: frame, LastFrame: uint64(r.Frame)})
			reportedAt = time.Now()
		}
	})
}
