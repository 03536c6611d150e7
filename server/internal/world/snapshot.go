package world

import (
	"cmp"
	"context"
	"errors"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/capacity"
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
	Config wire.WorldConfig

	kernel *kernel.Snapshot
	// drivers has an element for each of the environment's, which is nil if that has no state.
	drivers []DriverState
	memory  *capacity.Group
}

// Snapshot returns the world as it is between two frames. The caller must close the result.
func (w *World) Snapshot(ctx context.Context) (*Snapshot, error) {
	s := &Snapshot{Config: w.Config(), drivers: make([]DriverState, len(w.drivers))}
	err := w.look(ctx, func() {
		s.kernel = w.kernel.Snapshot()
		for i, d := range w.drivers {
			if d.Snapshot != nil {
				s.drivers[i] = d.Snapshot()
			}
		}
	})
	s.memory = w.env.Capacity.Memory.NewGroup(w.Name())
	account := s.memory.NewAccount("copy")
	defer account.Close()
	for _, state := range s.drivers {
		if state != nil {
			err = cmp.Or(err, state.Load(ctx, account))
		}
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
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
