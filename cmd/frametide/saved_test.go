//go:build unix

package main

import (
	"cmp"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/cmd/frametide/internal/banktest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// unpackSaved returns a data folder that is a copy of one in testdata.
func unpackSaved(t *testing.T, name string) string {
	t.Helper()
	packed, err := os.Open(filepath.Join("testdata", name+".db.gz"))
	check(t, err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	check(t, err)
	database, err := io.ReadAll(unpacked)
	check(t, err)
	data := t.TempDir()
	check(t, os.WriteFile(filepath.Join(data, "worlds.db"), database, 0o600))
	return data
}

// Users have folders like this one, so every later version must pass this test as it is.
// Never change the file or these values: for a new format, add another.
func TestAFolderOfFormat1Opens(t *testing.T) {
	t.Parallel()
	const lowest, highest = -1 << 30, 1<<30 - 1
	server := serveData(t, unpackSaved(t, "format1"))
	hills, cuts := server.join(t, "default"), server.join(t, "cuts")
	server.join(t, "cuts", ft.WithCreate(ft.WorldConfig{Persistent: true, Terrain: ft.Flat, Seed: 42, FrameRate: 120}))

	for _, want := range []struct {
		world    *ft.Session
		position ft.Int3
		cube     ft.Cube
		revision uint64 // of the chunk
	}{
		// A shaft through the hills, and the terrain in and beyond its chunks.
		{hills, at(0, -40, 0), 0, 1},
		{hills, at(-1, -40, -1), 0, 1},
		{hills, at(5, -40, 5), 1, 1},
		{hills, at(40, -40, 5), 1, 0},
		{hills, at(3, 100, -3), 7, 2},

		// One cube of each cut, in a row across a border.
		{cuts, at(-19, 0, 0), 0x1000002, 1},
		{cuts, at(-18, 0, 0), 0x2003000, 1},
		{cuts, at(-17, 0, 0), 0x3005004, 1},
		{cuts, at(-16, 0, 0), 0x4001fff, 6},
		{cuts, at(-15, 0, 0), 0x5fff001, 6},
		{cuts, at(-14, 0, 0), 0x6007006, 6},
		{cuts, at(-1, 0, 0), 9, 6},
		{cuts, at(0, 0, 0), 0, 0},
		{cuts, at(0, -1, 0), 1, 0},

		// The corners of the world.
		{cuts, at(lowest, lowest, lowest), 11, 2},
		{cuts, at(lowest+1, lowest, lowest), 1, 2},
		{cuts, at(highest, highest, highest), 12, 3},
		{cuts, at(highest-1, highest, highest), 0, 3},

		// A chunk of one value, and one of 301.
		{cuts, at(4100, -9, 7), 0, 4},
		{cuts, at(0, 32, 0), 100, 5},
		{cuts, at(11, 33, 2), 399, 5},
		{cuts, at(12, 33, 2), 0, 5},
	} {
		wantCube(t, want.world, want.position, want.cube)
		if got := chunkRevision(t, want.world, ft.ChunkOf(want.position), ft.Cubes); got != want.revision {
			t.Errorf("the chunk of %v has revision %d, want %d", want.position, got, want.revision)
		}
	}
	// The meshes of unedited chunks take their revisions from their neighbours' borders.
	for chunk, want := range map[ft.Int3]uint64{at(0, 0, 0): 6, at(-3, 0, 0): 0, at(-2, -1, 0): 1} {
		if got := chunkRevision(t, cuts, chunk, ft.Meshes); got != want {
			t.Errorf("the mesh of %v has revision %d, want %d", chunk, got, want)
		}
	}
	if a, b := setCube(t, hills, at(0, 0, 0), 2), setCube(t, cuts, at(0, 0, 0), 2); a != 3 || b != 7 {
		t.Errorf("the next edits have revisions %d and %d, want 3 and 7", a, b)
	}
}

func chunkRevision(t *testing.T, s *ft.Session, position ft.Int3, content ft.Content) (revision uint64) {
	t.Helper()
	ctx := patiently(t)
	for chunk, err := range s.Start(ctx, ft.LoadChunks(position, 0, content)).Chunks(ctx) {
		check(t, err)
		revision = chunk.Revision
	}
	return revision
}

// The same holds of this one. Its manual world "kept" was stopped 90 frames into the spawns below.
func TestAFolderOfFormat2Opens(t *testing.T) {
	t.Parallel()
	server := serveData(t, unpackSaved(t, "format2"))
	wantCube(t, server.join(t, "default"), at(0, 100, 0), 7)
	conn := banktest.Dial(t, server.grpc)
	run := func(task string) *pb.Completion {
		t.Helper()
		response, err := banktest.Run(patiently(t), conn, "kept", "%s", task)
		check(t, err)
		return response.GetCompletion()
	}
	wantValues := func(values map[string]string) {
		t.Helper()
		for name, text := range values {
			var want pb.Value
			check(t, prototext.Unmarshal([]byte(text), &want))
			if got := run(`get: "` + name + `"`).GetValue(); !proto.Equal(cmp.Or(got, &pb.Value{}), &want) {
				t.Errorf("%s is {%v}, want {%s}", name, got, text)
			}
		}
	}

	report := run(`inspect {}`).GetReport()
	if now, config := report.GetNow(), report.GetConfig(); now.GetFrame() != 90 || now.GetTimeScale() != 2 || now.GetScaled().AsDuration() != 3*time.Second ||
		now.GetUnscaled().AsDuration() != 1500*time.Millisecond || config.GetPlayers().GetMaxPlayers() != 5 || config.GetSaved().GetVariables()[0] != "s/" {
		t.Errorf("the world is at {%v}, with {%v}", now, config)
	}
	wantValues(map[string]string{
		"s/flag": `flag: false`, "s/number": `number: -0.1`, "s/text": `text: "é"`, "s/data": `data: "\x00\xff"`, "s/json": `json: "[1]"`,
		"s/" + strings.Repeat("n", 100): `number: 1`, "s/gone": ``, "unsaved": ``,
		"s/crafted": `number: 1`, "s/ticks": `number: 3`, "s/changed": ``, "s/late": ``,
	})
	// craft: add 1, wait 120 frames, and then add 1 and place a cube. tick: add 1 every 25 frames, five times.
	// change: wait for s/text to change. race: time out after 2 s.
	run(`step {frames: 29}`)
	wantValues(map[string]string{"s/crafted": `number: 1`, "s/ticks": `number: 4`, "s/changed": ``, "s/late": ``})
	run(`set {variable: "s/text"}`)
	run(`step {frames: 60}`)
	wantValues(map[string]string{"s/crafted": `number: 2`, "s/ticks": `number: 5`, "s/changed": `number: 1`, "s/late": `number: 1`})
	s := server.join(t, "kept")
	cubes := s.Start(patiently(t), ft.WhenAll(ft.GetCube(at(0, 0, 0)), ft.GetCube(at(1, 0, 0))))
	_, err := s.Run(patiently(t), ft.Step(2))
	check(t, err)
	result, err := cubes.Wait(patiently(t))
	if check(t, err); result.Results[0].Value.Cube() != 3 || result.Results[1].Value.Cube() != 4 {
		t.Errorf("the cubes are %v", result.Results)
	}
}
