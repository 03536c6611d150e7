package frametidetest

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"sync"

	frametide "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/server"
)

const (
	// maxUncutBytes is the size of the largest recording that is sent as it is.
	maxUncutBytes = 512 << 10
	// helloBytes is the room that a request needs beside its recording.
	helloBytes = 512 << 10
)

// WithFromRecording starts the world from the file at path, which `frametide serve
// --record` wrote, as the recorded world was at the end of a frame or of
// [frametide.LastFrame]. As with [WithFrom], it gets the source's terrain, materials,
// rates, clocks, variables, cubes and spawned tasks, but not its owners.
//
// The file may be of any size. If the frame alone is too large for a request, the
// kit raises max-request-bytes on a server of its own.
func WithFromRecording(path string, frame uint64) Option {
	return func(o *options) { o.recorded = &recordedFrame{path, frame} }
}

type recordedFrame struct {
	path  string
	frame uint64
}

// loadRecording returns the option for the first session, and makes room for it on the kit's own server.
func (o *options) loadRecording(ctx context.Context) (frametide.Option, error) {
	if o.from != "" {
		return nil, fmt.Errorf("the world cannot start both as a copy of %q and from %s", o.from, o.recorded.path)
	}
	recording, err := o.recorded.load(ctx)
	if err != nil {
		return nil, err
	}
	if len(recording) > maxUncutBytes {
		o.requestBytes = uint64(len(recording) + helloBytes)
	}
	return frametide.WithFromRecording(recording, o.recorded.frame), nil
}

// withRequestBytes returns limits with max-request-bytes, unless that is 0 or the test has chosen its own.
func withRequestBytes(limits map[string]uint64, requestBytes uint64) map[string]uint64 {
	if requestBytes == 0 {
		return limits
	}
	raised := map[string]uint64{"max-request-bytes": requestBytes}
	maps.Copy(raised, limits)
	return raised
}

// latestCut saves the tests of a seed loop from each playing the same long match.
var latestCut struct {
	sync.Mutex
	file      os.FileInfo
	frame     uint64
	recording []byte
}

// load returns a small file as it is, and of a large one only the frame.
func (r *recordedFrame) load(ctx context.Context) ([]byte, error) {
	file, err := os.Open(r.path)
	if err != nil {
		return nil, fmt.Errorf("reading the recording: %w", err)
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, maxUncutBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading the recording: %w", err)
	}
	if len(start) <= maxUncutBytes {
		return start, nil
	}
	info, err := file.Stat()
	if err != nil {
		return nil, fmt.Errorf("reading the recording: %w", err)
	}

	latestCut.Lock()
	defer latestCut.Unlock()
	if latestCut.frame == r.frame && isUnchanged(latestCut.file, info) {
		return latestCut.recording, nil
	}
	frame := &r.frame
	if r.frame == frametide.LastFrame {
		frame = nil
	}
	cut, err := server.CutRecording(ctx, io.MultiReader(bytes.NewReader(start), bufio.NewReader(file)), frame)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.path, err)
	}
	latestCut.file, latestCut.frame, latestCut.recording = info, r.frame, cut
	return cut, nil
}

func isUnchanged(before, now os.FileInfo) bool {
	return before != nil && os.SameFile(before, now) && before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}
