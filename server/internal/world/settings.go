package world

import (
	"cmp"
	"context"
	"sync/atomic"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/wire"
)

// settings is a world's config. Any goroutine may read it, and only the loop replaces it.
type settings struct {
	config atomic.Pointer[wire.WorldConfig]
	// listBytes is the config's ListBytes. Only the loop touches it.
	listBytes int
	// updating has an element from the start of an Update until its commit ends, so that none undoes another.
	updating chan struct{}
}

func newSettings(config wire.WorldConfig) *settings {
	s := &settings{updating: make(chan struct{}, 1)}
	s.replace(config)
	return s
}

func (s *settings) replace(config wire.WorldConfig) {
	s.config.Store(&config)
	s.listBytes = config.ListBytes()
}

// Update replaces the world's rules, or what it saves. When it returns, the sessions and tasks that the new
// rules forbid have ended, and a persistent world has the new config on disk.
func (w *World) Update(ctx context.Context, request *pb.UpdateWorldRequest) error {
	if err := w.CheckLive(); err != nil {
		return err
	}
	select {
	case w.settings.updating <- struct{}{}:
	case <-w.Stopped():
		return w.Err()
	case <-ctx.Done():
		return ending.OfContext(ctx)
	}
	saved := make(chan error, 1)
	done := func(err error) {
		saved <- err
		<-w.settings.updating
	}
	saving, err := w.applyUpdate(ctx, request, done)
	if !saving {
		done(nil)
		return err
	}
	select {
	case err = <-saved:
	case <-w.Stopped():
		return w.Err()
	case <-ctx.Done():
		return ending.OfContext(ctx)
	}
	if err != nil {
		return ending.StorageFailed.Errorf("the update is applied but not yet saved, and saving will be retried: %v", err)
	}
	return nil
}

// applyUpdate reports whether it has given the config to the world's storage, which will then call done.
func (w *World) applyUpdate(ctx context.Context, request *pb.UpdateWorldRequest, done func(error)) (saving bool, _ error) {
	config, err := w.Config().Updated(request)
	if err != nil {
		return false, ending.BadRequest.Errorf("world config: %v", err)
	}
	var refusal error
	err = w.mailbox.call(ctx, func() {
		refusal = w.players.setRules(config, w.members)
		if refusal != nil {
			return
		}
		w.settings.replace(config)
		w.encoder.Config = config
		w.recording.noteConfig(config)
		// An empty update must not give a world a new format.
		if storage := w.drivers.storage(); storage != nil && (config.Players != nil || config.Saved != nil) {
			storage.SaveConfig(config, done)
			saving = true
		}
	})
	return saving, cmp.Or(err, refusal)
}
