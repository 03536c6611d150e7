package server_test

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

var recordAll = flag.Bool("record", false, "record the worlds of every test's server, and replay them afterwards")

// withRecording has a server, which is about to start, record its worlds. They are replayed once it has shut down.
func withRecording(t *testing.T, config server.Config) server.Config {
	config.RecordDir = t.TempDir()
	t.Cleanup(func() {
		for _, path := range recordings(t, config.RecordDir, "*") {
			_, err := replayFile(t, path, server.ReplayOptions{OnEvent: func(*kernel.Owner, *pb.TaskEvent) {}})
			if err != nil {
				t.Errorf("replaying %s: %v", filepath.Base(path), err)
			}
		}
	})
	return config
}

// recordings lists those of a world, oldest first.
func recordings(t testing.TB, folder, world string) []string {
	paths, err := filepath.Glob(filepath.Join(folder, world+"-*.ftrec"))
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func replayFile(t testing.TB, path string, options server.ReplayOptions) (server.Replayed, error) {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	return server.Replay(context.Background(), file, options)
}
