package kernel_test

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/frametide/frametide/internal/tape"
	"github.com/frametide/frametide/internal/tape/tapetest"
	"github.com/frametide/frametide/kernel"
)

// withTape has a world, which is about to be made, recorded. When the test ends it must replay to the same digests.
func withTape(t tester, config kernel.Config) kernel.Config {
	memory := new(tapetest.Memory)
	config.Tape = tape.NewRecorder(memory, nil)
	t.Cleanup(func() {
		if err := play(memory.Pieces, kernel.ReplayConfig{}); !errors.Is(err, io.EOF) || memory.Aborted != "" {
			t.Errorf("the replay ended with %v, and the recording with %q", err, memory.Aborted)
		}
	})
	return config
}

// play replays some pieces of a tape, to their end unless the config has a Paused.
func play(pieces [][]byte, config kernel.ReplayConfig) error {
	config.Tape = tape.NewPlayer(&tapetest.Memory{Pieces: slices.Clone(pieces)}, nil)
	if config.Paused == nil {
		config.Paused = func(*kernel.World) (uint64, bool) { return math.MaxUint64, true }
	}
	return kernel.Replay(config)
}
