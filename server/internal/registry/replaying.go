package registry

import (
	"bytes"
	"context"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/replay"
	"github.com/frametide/frametide/server/internal/world"
)

// replayed returns a recorded world as a source. One recording is played at a time, since a small file can
// describe a large world.
func (r *Registry) replayed(ctx context.Context, from *pb.RecordedFrame) (*source, error) {
	select {
	case r.replaying <- struct{}{}:
	case <-ctx.Done():
		return nil, ending.OfContext(ctx)
	}
	defer func() { <-r.replaying }()
	snapshot, err := replay.Snapshot(ctx, bytes.NewReader(from.GetRecording()), replay.FrameOrEnd(from.Frame), r.env.Limits.Chunks.UnsavedBytes)
	switch {
	case ctx.Err() != nil:
		return nil, ending.OfContext(ctx)
	case err != nil:
		return nil, ending.BadRequest.Errorf("from_recording: %v", err)
	}
	return &source{snapshot.Config, func(ctx context.Context) (*world.Snapshot, error) { return snapshot, snapshot.Load(ctx, r.env) }}, nil
}

// ShowReplay replaces the worlds of a registry that has just started with one that shows a recording.
func (r *Registry) ShowReplay(recording world.Recording) (w *world.World, _ error) {
	r.StopAll(ending.ShuttingDown())
	err := r.withWorld(context.Background(), recording.World, ThisServer, func(local localWorld) (err error) {
		w, err = world.NewReplay(r.env, recording)
		if err != nil {
			return err
		}
		return r.launch(local, w, true)
	})
	return w, err
}
