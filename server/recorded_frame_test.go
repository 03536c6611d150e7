package server_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/kernel/chunks"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// recordSiege returns a recording of frames 0 to 100 of the manual world "siege". A spawned task adds 1 to "wave" in every tenth
// frame, and builds a cube in frame 50. A guard joins in frame 20, holds "guarded", and fails a task in frame 30.
func recordSiege(t *testing.T) []byte {
	folder := t.TempDir()
	withServer(t, server.Config{RecordDir: folder}, func(f *fixture) {
		hello := manualWorld("siege")
		hello.Create.Terrain, hello.Create.FrameRate = pb.TerrainKind_TERRAIN_KIND_EMPTY, 20
		p := f.join(hello)
		p.mustDo(`spawn {key: "waves" task {repeat {task {sequence {tasks {delay_frames: 10} tasks {add {variable: "wave" amount: 1}}}}}}}`)
		p.mustDo(`spawn {key: "wall" task {sequence {tasks {delay_frames: 50} tasks {edit {fills {min {x: 3} cube: 2}}}}}}`)
		p.mustDo(`step {frames: 20}`)
		guard := f.join(&pb.Hello{World: "siege", ClientName: "guard"})
		guard.submit(spec(`name: "on watch" hold {variable: "guarded" value {flag: true}}`), spec(`name: "patrol" sequence {tasks {delay_frames: 10} tasks {fail: "lost"}}`))
		guard.mustDo(`done {}`)
		p.mustDo(`step {frames: 80}`)
	})
	file, err := os.ReadFile(recordings(t, folder, "siege")[0])
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// siegeState sums up what a world that began from the siege has.
func (p *peer) siegeState() string {
	p.Helper()
	report := p.inspect(p.welcome.GetWorld())
	parts := []string{fmt.Sprint("frame ", report.GetNow().GetFrame(), " at ", report.GetConfig().GetFrameRate(), " Hz")}
	for _, v := range report.GetVariables() {
		parts = append(parts, fmt.Sprint(v.GetName(), " ", v.GetValue().GetNumber()))
	}
	p.submit(spec(`id: 7001 get_cube {x: 3}`), spec(`id: 7002 step {}`))
	parts = append(parts, fmt.Sprint("cube ", p.wantSuccess(7001).GetCompletion().GetValue().GetNumber()))
	p.wantSuccess(7002)
	return strings.Join(parts, ", ")
}

func fromRecording(file []byte, frame *uint64) *pb.Hello {
	return &pb.Hello{Create: &pb.WorldConfig{Manual: true}, FromRecording: &pb.RecordedFrame{Recording: file, Frame: frame}}
}

func TestAWorldStartsFromAnyFrameOfARecordingOrOfItsCut(t *testing.T) {
	file := recordSiege(t)
	for frame, want := range map[*uint64]string{
		new(uint64(0)):  "frame 0 at 20 Hz, cube 0",
		new(uint64(39)): "frame 39 at 20 Hz, wave 3, cube 0",
		new(uint64(40)): "frame 40 at 20 Hz, wave 4, cube 0",
		new(uint64(75)): "frame 75 at 20 Hz, wave 7, cube 2",
		nil:             "frame 100 at 20 Hz, wave 10, cube 2",
	} {
		cut, err := server.CutRecording(t.Context(), bytes.NewReader(file), frame)
		if err != nil {
			t.Fatal(err)
		}
		withServer(t, server.Config{}, func(f *fixture) {
			for i, hello := range []*pb.Hello{fromRecording(file, frame), fromRecording(cut, frame), fromRecording(cut, nil)} {
				p := f.join(hello)
				if got := p.siegeState(); got != want {
					f.Errorf("got %s, want %s", got, want)
				}
				// The spawned tasks go on from where they were.
				p.mustDo(fmt.Sprintf(`step {frames: %d}`, 120-p.last.GetNow().GetFrame()))
				if got := p.siegeState(); got != "frame 120 at 20 Hz, wave 12, cube 2" {
					f.Errorf("source %d went from %s to %s", i, want, got)
				}
			}
		})
	}
}

func TestARecordingThatCannotStartAWorldSaysWhy(t *testing.T) {
	file := recordSiege(t)
	cut, err := server.CutRecording(t.Context(), bytes.NewReader(file), new(uint64(40)))
	if err != nil {
		t.Fatal(err)
	}
	damaged := bytes.Clone(file)
	damaged[len(file)/2] ^= 1
	withServer(t, server.Config{}, func(f *fixture) {
		both, otherTerrain := fromRecording(file, nil), fromRecording(file, nil)
		both.From, otherTerrain.Create.Terrain = "default", pb.TerrainKind_TERRAIN_KIND_FLAT
		for want, hello := range map[string]*pb.Hello{
			"ends in frame 100, before frame 101": fromRecording(file, new(uint64(101))),
			"begins in frame 40, after frame 39":  fromRecording(cut, new(uint64(39))),
			"not a Frametide recording":           fromRecording([]byte("siege.ftrec, by name"), nil),
			"damaged":                             fromRecording(damaged, nil),
			"give one of them":                    both,
			"its source's terrain":                otherTerrain,
		} {
			f.wantEnding(f.refusal(hello), codes.InvalidArgument, "BAD_REQUEST", want)
		}
	})
	withMatch(t, server.Config{}, gameRules, func(f *fixture) {
		player := f.open(f.dialAs(playerToken))
		f.wantEnding(player.greet(fromRecording(file, nil)), codes.PermissionDenied, "DENIED", "only an admin")
	})
}

func showing(file []byte, frame *uint64) server.Config {
	return server.Config{Replay: &server.ShownReplay{File: io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))), Frame: frame}}
}

func TestAShownReplayCanBeInspectedAndCopiedButNotChanged(t *testing.T) {
	withServer(t, showing(recordSiege(t), new(uint64(25))), func(f *fixture) {
		before := f.inspect("siege")
		guard := before.GetOwners()[len(before.GetOwners())-1]
		if before.GetNow().GetFrame() != 25 || guard.GetClientName() != "guard" || len(guard.GetTasks()) != 2 || len(before.GetVariables()) != 2 {
			f.Fatalf("the report is %v", before)
		}
		list, err := f.worlds.ListWorlds(f.Context(), &pb.ListWorldsRequest{})
		if err != nil || len(list.GetWorlds()) != 1 {
			f.Errorf("the worlds are %v: %v", list, err)
		}
		if got := f.join(&pb.Hello{From: "siege", Create: &pb.WorldConfig{Manual: true}}).siegeState(); got != "frame 25 at 20 Hz, wave 2, cube 0" {
			f.Errorf("its copy has %s", got)
		}

		_, runErr := f.run("siege", spec(`step {}`))
		_, updateErr := f.worlds.UpdateWorld(f.Context(), &pb.UpdateWorldRequest{World: "siege"})
		trace, err := pb.NewInspectorServiceClient(f.conn).TraceWorld(f.Context())
		f.must(err)
		f.must(trace.Send(&pb.TraceWorldRequest{World: "siege"}))
		_, traceErr := trace.Recv()
		_, importErr := f.importScene(&pb.ImportSceneRequest{World: "siege", Data: []byte("VOX ")})
		_, ownerErr := f.worlds.DisconnectOwner(f.Context(), &pb.DisconnectOwnerRequest{World: "siege", OwnerId: guard.GetOwnerId()})
		_, playerErr := f.worlds.DisconnectOwner(f.Context(), &pb.DisconnectOwnerRequest{World: "siege", Player: "ada"})
		for _, err := range []error{
			f.refusal(&pb.Hello{World: "siege"}), f.refusal(manualWorld("siege")), runErr, updateErr, traceErr, importErr, ownerErr, playerErr,
		} {
			f.wantEnding(err, codes.FailedPrecondition, "WRONG_STATE", "is a replay")
		}
		if after := f.inspect("siege"); !proto.Equal(before, after) {
			f.Errorf("it has changed to %v", after)
		}
	})
}

func TestAShownReplayHasNoBackupAndCanBeDeleted(t *testing.T) {
	withServer(t, showing(recordSiege(t), nil), func(f *fixture) {
		backup, err := f.worlds.BackupWorld(f.Context(), &pb.BackupWorldRequest{World: "siege"})
		f.must(err)
		_, err = backup.Recv()
		f.wantEnding(err, codes.FailedPrecondition, "WRONG_STATE", "is not persistent")

		_, err = f.worlds.DeleteWorld(f.Context(), &pb.DeleteWorldRequest{World: "siege"})
		f.must(err)
		if got := f.join(manualWorld("siege")).inspect("siege"); got.GetNow().GetFrame() != 0 || len(got.GetVariables()) != 0 {
			f.Errorf("a new world of its name is %v", got)
		}
	})
}

func TestAReplayIsShownOnlyAtAFrameThatItHas(t *testing.T) {
	s, err := server.New(showing(recordSiege(t), new(uint64(101))))
	if err == nil {
		err = s.Shutdown(context.Background())
	}
	if want := "the recording has frames 0 to 100, and not frame 101"; err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestOfAFlawedFileTheFramesBeforeTheFlawAreShown(t *testing.T) {
	folder := t.TempDir()
	withServer(t, server.Config{RecordDir: folder}, func(f *fixture) {
		p := f.join(manualWorld("slow"))
		for range 20 {
			p.mustDo(increment("steps"))
			p.mustDo(`step {frames: 10}`)
			time.Sleep(time.Second) // Each step gets a block of its own.
		}
	})
	sound, err := os.ReadFile(recordings(t, folder, "slow")[0])
	if err != nil {
		t.Fatal(err)
	}
	flawAt := len(sound) * 3 / 4
	damaged := bytes.Clone(sound)
	damaged[flawAt] ^= 1
	for _, file := range [][]byte{sound[:flawAt], damaged} {
		withServer(t, showing(file, nil), func(f *fixture) {
			report := f.inspect("slow")
			frame := report.GetNow().GetFrame()
			// A write comes just before each tenth frame's step, unless the flaw cuts it off.
			if writes := uint64(report.GetVariables()[0].GetValue().GetNumber()); frame < 50 || frame >= 200 || writes != (frame+9)/10 && writes != frame/10+1 {
				f.Errorf("frame %d is shown, with %d writes", frame, writes)
			}
		})
		_, err = server.New(showing(file, new(uint64(200))))
		if err == nil || !strings.Contains(err.Error(), "can be shown") {
			t.Errorf("a frame after the flaw gave %v", err)
		}
	}
}

func TestAFrameIsCutWithoutItsWorldsGenerator(t *testing.T) {
	sky := func(_ context.Context, _ uint64, positions []chunks.Pos) ([]chunks.Generated, error) {
		return slices.Repeat([]chunks.Generated{chunks.GeneratedUniform(0)}, len(positions)), nil
	}
	config := server.Config{RecordDir: t.TempDir(), Generators: map[string]chunks.Generator{"sky": sky}}
	withServer(t, config, func(f *fixture) {
		f.join(&pb.Hello{World: "aloft", Create: &pb.WorldConfig{Generator: "sky"}}).mustDo(`edit {fills {min {x: 3} max {x: 3} cube: 2}}`)
	})
	file, err := os.ReadFile(recordings(t, config.RecordDir, "aloft")[0])
	if err == nil {
		file, err = server.CutRecording(t.Context(), bytes.NewReader(file), nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	withServer(t, config, func(f *fixture) {
		if got := f.join(fromRecording(file, nil)).siegeState(); !strings.HasSuffix(got, "cube 2") {
			f.Errorf("its copy has %s", got)
		}
	})
}
