package world

import (
	"crypto/rand"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/recent"
	"github.com/frametide/frametide/server/internal/wire"
)

// Recording is a file that a world can show at any of its frames.
type Recording struct {
	World       string
	First, Last uint64
	// Rewind starts a Playback at the first frame.
	Rewind func() (Playback, error)
}

// Playback plays a Recording forwards. One goroutine at a time may call it.
type Playback interface {
	AdvanceTo(frame uint64) error
	// Kernel must only be read.
	Kernel() *kernel.World
	Encoder() *wire.Encoder
	Failures() *recent.Failures
	Snapshot() (*Snapshot, error)
	Close()
}

// replay is the part of a world that only shows a recording. Such a world can be read and copied, but not joined.
type replay struct {
	Recording
	// seeking is a lock that Seek holds. Only Seek replaces or advances playback, and it does so on the loop.
	seeking  chan struct{}
	playback Playback
}

// NewReplay returns a world that shows a recording at its first frame. The caller must call Run.
func NewReplay(env *Environment, recording Recording) (*World, error) {
	playback, err := recording.Rewind()
	if err != nil {
		return nil, err
	}
	w := &World{
		env: env, encoder: *playback.Encoder(), mailbox: newMailbox(), accounts: env.Capacity.Memory.NewGroup(recording.World),
		meter: meter{env: env}, observer: newObserver(nil), settings: newSettings(wire.WorldConfig{}), runID: rand.Text(),
		replay: &replay{Recording: recording, seeking: make(chan struct{}, 1)},
	}
	w.spawned.account = w.accounts.NewAccount("world")
	w.observer.frames = recent.NewFrames() // They stay empty, since a replay's frames do not take as long as the world's did.
	w.show(playback)
	return w, nil
}

// show points the world at a playback's kernel. It runs on the loop, whenever the playback has moved or is replaced.
func (w *World) show(playback Playback) {
	w.replay.playback, w.kernel = playback, playback.Kernel()
	w.members, w.players = newRoster(w.kernel), newPlayers(w.Name(), w.kernel, nil)
	w.spawned.owner, w.observer.failures = w.kernel.Self(), *playback.Failures()
	w.encoder.Config = playback.Encoder().Config
	w.encoder.Config.Persistent = false // This server has no store of it.
	w.settings.replace(w.encoder.Config)
}

func (w *World) replayLoop() {
	defer func() { w.replay.playback.Close() }()
	for w.Err() == nil {
		if call, _ := w.mailbox.receive(nil); call != nil {
			call()
		}
	}
}

// Recording returns nil unless the world is a replay.
func (w *World) Recording() *Recording {
	if w.replay == nil {
		return nil
	}
	return &w.replay.Recording
}

// CheckLive refuses to let a replay be changed.
func (w *World) CheckLive() error {
	if w.replay == nil {
		return nil
	}
	return ending.WrongState.Errorf("world %q is a replay, which can only be inspected or copied; to go on from its frame, create a world from it", w.Name())
}
