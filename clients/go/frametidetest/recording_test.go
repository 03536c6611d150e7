package frametidetest_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
	"github.com/frametide/frametide/server"
)

// recordMatch returns the path of a recording of frames 0 to 30 at 20 Hz, in which a spawned task adds 1 to "wave" in every
// tenth. It begins with 40 writes of noise, of this many bytes each, to this many variables.
func recordMatch(t *testing.T, noiseBytes, variables int) string {
	folder := t.TempDir()
	t.Run("recording", func(t *testing.T) {
		w := frametidetest.New(t, frametidetest.WithServer(server.Config{RecordDir: folder}), frametidetest.WithConfig(ft.WorldConfig{FrameRate: 20, Seed: 7}))
		random := rand.NewChaCha8([32]byte{})
		for i := range 40 {
			noise := make([]byte, noiseBytes)
			_, _ = random.Read(noise) // It cannot fail.
			w.Start(ft.Set(fmt.Sprint("noise/", i%variables), noise))
		}
		w.Start(ft.Spawn(ft.Repeat(100, ft.Sequence(ft.DelayFrames(10), ft.Add("wave", 1))), ft.SpawnConfig{}))
		w.Step(30)
	})
	paths, err := filepath.Glob(filepath.Join(folder, "*.ftrec"))
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		if !strings.HasPrefix(filepath.Base(path), "default-") {
			return path
		}
	}
	t.Fatalf("the test's world is not among %q", paths)
	return ""
}

func wantWave(t *testing.T, w *frametidetest.World, frame uint64, wave float64) {
	t.Helper()
	got, err := w.Run(ft.Get("wave"))
	config := w.Session.Info().Config
	if err != nil || got.Frame != frame || got.Value.Number() != wave || config.FrameRate != 20 || config.Seed != 7 || !config.Manual {
		t.Errorf("wave %v in frame %d of %+v (%v), want wave %v in frame %d", got.Value, got.Frame, config, err, wave, frame)
	}
}

func TestAWorldStartsFromARecordingOfAnySize(t *testing.T) {
	for name, size := range map[string]struct{ noiseBytes, variables int }{"small": {1, 1}, "large": {40_000, 1}, "large frame": {40_000, 40}} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("FRAMETIDE_TEST_ADDR", "")
			path := recordMatch(t, size.noiseBytes, size.variables)
			info, err := os.Stat(path)
			if err != nil || info.Size() > 1<<20 != (name != "small") {
				t.Fatal(info, err)
			}
			synctest.Test(t, func(t *testing.T) {
				w := frametidetest.New(t, frametidetest.WithFromRecording(path, ft.LastFrame))
				wantWave(t, w, 30, 3)
				wantWave(t, w.Copy(t), 30, 3)
				if raised := w.Session.Info().Limits["max-request-bytes"] > 1<<20; raised != (name == "large frame") {
					t.Errorf("max-request-bytes is raised: %v", raised)
				}
			})
			wantWave(t, frametidetest.New(t, frametidetest.WithFromRecording(path, 0)), 0, 0)
			frametidetest.Seeds(t, 2, func(t *testing.T, seed uint64) {
				w := frametidetest.New(t, frametidetest.WithFromRecording(path, 19), frametidetest.WithLockstep(seed))
				wantWave(t, w, 19, 1)
				err := w.Play("ann", func(ctx context.Context, s *ft.Session) error {
					_, err := s.Run(ctx, ft.NextFrame())
					return err
				})
				if err != nil {
					t.Fatal(err)
				}
				wantWave(t, w, 20, 2)
			})
		})
	}
}

func TestARecordingThatCannotStartAWorldSaysWhy(t *testing.T) {
	fails := func(want string, opts ...frametidetest.Option) {
		t.Helper()
		wantAll(t, failures(t, func(t testing.TB) { frametidetest.New(t, opts...) }), want)
	}
	for _, noiseBytes := range []int{1, 40_000} {
		path := recordMatch(t, noiseBytes, 1)
		fails("ends in frame 30, before frame 31", frametidetest.WithFromRecording(path, 31))
		fails(`both as a copy of "default" and from `+path, frametidetest.WithFromRecording(path, 0), frametidetest.WithFrom("default"))

		// The kit has cut this frame before, and must notice that the file has changed since.
		whole := frametidetest.WithFromRecording(path, 30)
		wantWave(t, frametidetest.New(t, whole), 30, 3)
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		content[len(content)/2] ^= 1
		for want, flawed := range map[string][]byte{"damaged": content[:len(content)-1], "not a Frametide recording": content[2:]} {
			err := os.WriteFile(path, flawed, 0o600)
			if err != nil {
				t.Fatal(err)
			}
			fails(want, whole)
		}
	}
	fails("reading the recording: open missing.ftrec", frametidetest.WithFromRecording("missing.ftrec", 0))
}
