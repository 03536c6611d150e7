package world

import (
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/wire"
)

// Storage is how a driver saves a persistent world's kernel and config, in the same commits as its own state.
type Storage interface {
	// Journal is for the world's kernel.
	Journal() *kernel.Journal
	// Read returns the state that the kernel is to start from, or nil.
	Read() (*kernel.Snapshot, error)
	// Flush returns once a world that has not run yet is on disk.
	Flush() error
	// SaveConfig is called on the loop, and calls done there. It also changes which variables are saved.
	SaveConfig(config wire.WorldConfig, done func(error))
}

// storage returns nil unless the world is persistent.
func (all drivers) storage() Storage {
	for _, d := range all {
		if d.Storage != nil {
			return d.Storage
		}
	}
	return nil
}

// newKernel starts a kernel from a snapshot, or else from what its world has saved. A persistent copy is on disk
// when it returns.
func (all drivers) newKernel(name string, settings kernel.Config, from *Snapshot) (started *kernel.World, err error) {
	storage := all.storage()
	if storage != nil {
		settings.Journal = storage.Journal()
	}
	if from != nil {
		settings.From, err = from.kernel, all.restore(from)
	} else if storage != nil {
		settings.From, err = storage.Read()
	}
	if err != nil {
		return nil, err
	}
	started, err = kernel.New(settings)
	switch {
	case err != nil && from == nil && settings.From != nil: // The store's state is damaged, or over a limit.
		return nil, err
	case err != nil:
		return nil, ending.WorldFailed.Errorf("opening world %q: %v", name, err)
	case storage != nil && from != nil:
		err = storage.Flush()
	}
	return started, err
}
