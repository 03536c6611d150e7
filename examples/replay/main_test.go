package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"net"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/server"
)

var update = flag.Bool("update", false, "write the fixture again, from a new match")

// recordMatch plays on a fake clock, and returns the path of the recording.
func recordMatch(t *testing.T) string {
	folder := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		s, err := server.New(server.Config{RecordDir: folder})
		if err != nil {
			t.Fatal(err)
		}
		listener, served := bufconn.Listen(64<<10), make(chan error)
		go func() { served <- s.Serve(listener, nil) }()
		dialer := grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) })
		hp, err := playMatch(t.Context(), "passthrough:///in-process", ft.WithDialOptions(dialer))
		err = errors.Join(err, s.Shutdown(t.Context()), <-served)
		if err != nil || hp != -5 {
			t.Fatalf("hp is %v, want -5: %v", hp, err)
		}
	})
	paths, err := filepath.Glob(filepath.Join(folder, "dungeon-*.ftrec"))
	if err != nil || len(paths) != 1 {
		t.Fatal(paths, err)
	}
	return paths[0]
}

func TestANewRecordingShowsTheBugAndItsFix(t *testing.T) {
	path := recordMatch(t)
	if before, after := playOn(t, path, hitRacily), playOn(t, path, hit); before != -5 || after != 0 {
		t.Fatalf("hp is %v before the fix and %v after it, want -5 and 0", before, after)
	}
	if *update {
		err := writeFixture(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
	}
}

func writeFixture(ctx context.Context, path string) error {
	recording, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	cut, err := server.CutRecording(ctx, bytes.NewReader(recording), new(uint64(119)))
	if err != nil {
		return err
	}
	return os.WriteFile(fixture, cut, 0o600)
}
