package world

import (
	"cmp"
	"context"
	"time"

	"github.com/frametide/frametide/server/internal/ending"
)

// Seek shows another frame of a replay. It calls progress with each frame that it reaches on the way.
func (w *World) Seek(ctx context.Context, frame uint64, progress func(frame uint64)) error {
	r := w.replay
	switch {
	case r == nil:
		return ending.WrongState.Errorf("world %q is not a replay", w.Name())
	case frame < r.First || frame > r.Last:
		return ending.BadRequest.Errorf("the recording has frames %d to %d, and not frame %d", r.First, r.Last, frame)
	}
	select {
	case r.seeking <- struct{}{}:
	case <-ctx.Done():
		return ending.OfContext(ctx)
	}
	defer func() { <-r.seeking }()
	var at uint64
	err := w.mailbox.call(ctx, func() { at = w.kernel.Now().Frame })
	if err != nil {
		return err
	}
	if frame < at {
		return w.seekBack(ctx, frame, progress)
	}
	return inSlices(at, frame, progress, func(to uint64) (failure error) {
		err := w.mailbox.call(ctx, func() {
			failure = r.playback.AdvanceTo(to)
			w.show(r.playback)
		})
		return cmp.Or(err, failure)
	})
}

// seekBack plays the recording again from its start, since a kernel cannot run backwards. It does so off the loop,
// which shows the old frame meanwhile.
func (w *World) seekBack(ctx context.Context, frame uint64, progress func(uint64)) error {
	unshown, err := w.replay.Rewind()
	if err != nil {
		return err
	}
	defer func() { unshown.Close() }()
	err = inSlices(w.replay.First, frame, progress, func(to uint64) error {
		if ctx.Err() != nil {
			return ending.OfContext(ctx)
		}
		return cmp.Or(w.Err(), unshown.AdvanceTo(to))
	})
	if err != nil {
		return err
	}
	return w.mailbox.call(ctx, func() {
		old := w.replay.playback
		w.show(unshown)
		unshown = old
	})
}

// inSlices goes from one frame to another in advances that each take about sliceTime. An advance cannot be
// interrupted, so mostFrames bounds the one that meets busy frames after idle ones. That bound grows for a very long
// way, which is then covered in about mostSlices advances.
func inSlices(at, last uint64, progress func(uint64), advance func(to uint64) error) error {
	const sliceTime, mostSlices = 20 * time.Millisecond, 1 << 16
	mostFrames := max(256, (last-at)/mostSlices)
	for frames := uint64(1); at < last; {
		at += min(frames, last-at)
		began := time.Now()
		err := advance(at)
		if err != nil {
			return err
		}
		progress(at)
		if time.Since(began) < sliceTime {
			frames = min(2*frames, mostFrames)
		} else {
			frames = max(frames/2, 1)
		}
	}
	return nil
}
