package world

import (
	"cmp"
	"context"
	"errors"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/capacity"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/wire"
)

// DriverState is one driver's part of a Snapshot.
type DriverState interface {
	// Load does off the loop whatever takes long, and reserves the memory of the result. It is always called,
	// and fails with an ending.
	Load(ctx context.Context, account kernel.Account) error
}

// Snapshot is a world as of one instant, for another to start from.
type Snapshot struct {
	World  string
	Config wire.WorldConfig

	kernel *kernel.Snapshot
	// drivers is in the order of the world's drivers. It has nil for one that has no state, or ends before it.
	drivers []DriverState
	memory  *capacity.Group
}

// NewSnapshot returns a Snapshot that has yet to be loaded.
func NewSnapshot(world string, config wire.WorldConfig, state *kernel.Snapshot, drivers ...DriverState) *Snapshot {
	return &Snapshot{World: world, Config: config, kernel: state, drivers: drivers}
}

// Snapshot returns the world as it is between two frames. The caller must close the result.
func (w *World) Snapshot(ctx context.Context) (*Snapshot, error) {
	var (
		s       *Snapshot
		failure error
	)
	err := w.look(ctx, func() { s, failure = w.takeSnapshot() })
	switch {
	case err != nil:
		return nil, err
	case failure != nil:
		return nil, ending.WrongState.Errorf("world %q cannot be copied: %v", w.Name(), failure)
	}
	return s, s.Load(ctx, w.env)
}

func (w *World) takeSnapshot() (*Snapshot, error) {
	if w.replay != nil {
		return w.replay.playback.Snapshot()
	}
	states := make([]DriverState, len(w.drivers))
	for i, d := range w.drivers {
		if d.Snapshot != nil {
			states[i] = d.Snapshot()
		}
	}
	return NewSnapshot(w.Name(), w.Config(), w.kernel.Snapshot(), states...), nil
}

// Load makes the snapshot ready for use. Unless it fails, the caller must call Close.
func (s *Snapshot) Load(ctx context.Context, env *Environment) (err error) {
	s.memory = env.Capacity.Memory.NewGroup(s.World)
	account := s.memory.NewAccount("copy")
	defer account.Close()
	for _, state := range s.drivers {
		if state != nil {
			err = cmp.Or(err, state.Load(ctx, account))
		}
	}
	if err != nil {
		s.Close()
	}
	return err
}

// Close gives back the snapshot's reservation. It takes nil too.
func (s *Snapshot) Close() {
	if s != nil {
		s.memory.Close()
	}
}

func (all drivers) restore(s *Snapshot) (err error) {
	for i, state := range s.drivers {
		if state != nil {
			err = errors.Join(err, all[i].Restore(state))
		}
	}
	return err
}
