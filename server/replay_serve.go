package server

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/replay"
)

// ShownReplay is a recording that a server shows as a world of its name. The inspector steps through it, and other
// worlds can be made from it, but nobody can join it.
type ShownReplay struct {
	// File must stay open while the server runs.
	File *io.SectionReader
	// Frame is the one to show first, or nil for the last.
	Frame *uint64
}

func (s *Server) showReplay(config Config) error {
	if config.DataDir != "" || config.Cluster != nil {
		return errors.New("a server that shows a replay can have no data folder or cluster")
	}
	recording, flaw, err := replay.Survey(config.Replay.File, s.env.Limits.Chunks.UnsavedBytes)
	if err != nil {
		return err
	}
	frame := recording.Last
	if config.Replay.Frame != nil {
		frame = *config.Replay.Frame
	}
	if flaw != nil && frame > recording.Last {
		return fmt.Errorf("%w; frames %d to %d can be shown", flaw, recording.First, recording.Last)
	} else if flaw != nil {
		s.env.Logger.Warn("only the start of the recording can be shown", "last_frame", recording.Last, "error", flaw)
	}
	w, err := s.backend.registry.ShowReplay(recording)
	if err == nil {
		err = w.Seek(context.Background(), frame, func(uint64) {})
	}
	if err != nil {
		return errors.New(ending.MessageOf(err))
	}
	s.env.Logger.Info("showing a replay", "world", recording.World, "frame", frame, "first_frame", recording.First, "last_frame", recording.Last)
	return nil
}
