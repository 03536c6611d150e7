package server_test

import (
	"bytes"
	"log/slog"
	"runtime/metrics"
	"testing"

	"github.com/frametide/frametide/internal/tape"
	"github.com/frametide/frametide/internal/tape/tapefile"
	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// memoryFile is a tapefile.File, which sends its content when it is closed.
type memoryFile struct {
	bytes.Buffer
	closed chan<- []byte
}

func (m *memoryFile) WriteAt(data []byte, _ int64) (int, error) { return m.Write(data) }
func (m *memoryFile) Truncate(int64) error                      { return nil }

func (m *memoryFile) Close() error {
	m.closed <- m.Bytes()
	return nil
}

func allocatedBytes() uint64 {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}

// FuzzReplay plays any entries, under good checksums. It looks for a crash, a hang or a flood of memory.
func FuzzReplay(f *testing.F) {
	blocks := blocksOf(f, storedRecording)
	for _, count := range []int{1, len(blocks) / 2, len(blocks)} {
		f.Add(bytes.Join(blocks[:count], nil))
	}
	closed := make(chan []byte, 1)
	folder, err := tapefile.OpenFolder(tapefile.Config{
		Path: f.TempDir(), FileBytes: 1 << 30, FolderBytes: 1 << 60, Logger: slog.New(slog.DiscardHandler),
		Create: func(string) (tapefile.File, error) { return &memoryFile{closed: closed}, nil },
	})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, entries []byte) {
		if len(entries) == 0 {
			return
		}
		recording := folder.Begin(tapefile.Header{World: "w"})
		recording.Write(entries, tape.Check{})
		recording.Finish()
		file, before := <-closed, allocatedBytes()
		played, err := server.Replay(t.Context(), bytes.NewReader(file), server.ReplayOptions{
			OnEvent: func(*kernel.Owner, *pb.TaskEvent) {}, OnWrite: func(kernel.VariableWrite, *pb.Value) {},
		})
		if allocated := allocatedBytes() - before; allocated > 512<<20 {
			t.Errorf("the replay gave %+v and %v, and allocated %d bytes", played, err, allocated)
		}
	})
}
