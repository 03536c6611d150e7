package drivers

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/server/internal/wire"
)

// storage is the world.Storage of a persistent world's chunk driver.
type storage struct {
	driver  *chunks.Driver
	journal *kernel.Journal
	// saved is the list that the journal has.
	saved *wire.Saved
}

// savedVariables returns nil for a world that saves none.
func savedVariables(saved *wire.Saved) func(name string) bool {
	if saved == nil {
		return nil
	}
	return saved.Variables.Has
}

func (s *storage) Journal() *kernel.Journal { return s.journal }

func (s *storage) Read() (*kernel.Snapshot, error) { return s.driver.SavedState(context.Background()) }

func (s *storage) Flush() error { return s.driver.Flush() }

func (s *storage) SaveConfig(config wire.WorldConfig, done func(error)) {
	settings, err := proto.Marshal(config.Proto())
	if err != nil {
		done(err)
		return
	}
	if config.Saved != s.saved {
		s.saved = config.Saved
		s.journal.SetSaved(savedVariables(s.saved))
	}
	s.driver.SaveSettings(settings, done)
}
