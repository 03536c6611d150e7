package server

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/frametide/frametide/internal/tape/tapefile"
	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/replay"
	"github.com/frametide/frametide/server/internal/world"
)

// CutRecording returns a recording of one frame of another, or of its last if frame is nil. It has only what a world that
// starts from that frame gets. So it is small, and a change in how the kernel runs the earlier frames cannot affect it.
func CutRecording(ctx context.Context, file io.Reader, frame *uint64) ([]byte, error) {
	snapshot, err := replay.Snapshot(ctx, file, replay.FrameOrEnd(frame), math.MaxInt)
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "frametide-cut-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	err = recordOpening(ctx, snapshot, folder)
	if err != nil {
		return nil, errors.New(ending.MessageOf(err))
	}
	files, err := os.ReadDir(folder)
	if err != nil || len(files) != 1 {
		return nil, errors.Join(errors.New("the frame could not be written to a temporary folder"), err)
	}
	cut, err := os.ReadFile(filepath.Join(folder, files[0].Name()))
	if err == nil {
		// A recording that could not be finished only says so when it is read.
		_, err = replay.Snapshot(ctx, bytes.NewReader(cut), replay.End, math.MaxInt)
	}
	return cut, err
}

// recordOpening opens a world from a snapshot, and closes it before its first frame.
func recordOpening(ctx context.Context, snapshot *world.Snapshot, folder string) error {
	var config Config
	if name := snapshot.Config.Generator; name != "" {
		config.Generators = map[string]chunks.Generator{name: func(context.Context, uint64, []chunks.Pos) ([]chunks.Generated, error) {
			return nil, errors.ErrUnsupported
		}}
	}
	s, err := New(config)
	if err != nil {
		return err
	}
	defer s.Shutdown(ctx) //nolint:errcheck // It has nothing to save.
	env := *s.env
	env.Recordings, err = tapefile.OpenFolder(tapefile.Config{Path: folder, FileBytes: math.MaxInt32, FolderBytes: math.MaxInt32, Logger: env.Logger})
	if err != nil {
		return err
	}
	defer env.Recordings.Close(farewell)
	err = snapshot.Load(ctx, &env)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	unsaved := snapshot.Config
	unsaved.Persistent = false
	w, err := world.New(&env, snapshot.World, unsaved, snapshot)
	if err != nil {
		return err
	}
	w.Stop(ending.ShuttingDown())
	return w.Run(w.Stop)
}
