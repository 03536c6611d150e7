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
	// updating has an element during an Update, so that none undoes another.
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
// rules forbid have ended.
func (w *World) Update(ctx context.Context, request *pb.UpdateWorldRequest) error {
	select {
	case w.settings.updating <- struct{}{}:
	case <-ctx.Done():
		return ending.OfContext(ctx)
	}
	defer func() { <-w.settings.updating }()
	config, err := w.Config().Updated(request)
	if err != nil {
		return ending.BadRequest.Errorf("world config: %v", err)
	}
	var refusal error
	err = w.mailbox.call(ctx, func() {
		refusal = w.players.setRules(config.Players, w.members)
		if refusal == nil {
			w.settings.replace(config)
			w.encoder.Config = config
		}
	})
	return cmp.Or(err, refusal)
}
