package server_test

import (
	"fmt"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// value runs a task, stepping if the world is manual.
func (p *peer) value(task string) float64 {
	p.Helper()
	p.submit(spec(`id: 1 ` + task))
	if p.welcome.GetConfig().GetManual() {
		p.submit(spec(`forget: true step {until: 1}`))
	}
	return p.wantSuccess(1).GetCompletion().GetValue().GetNumber()
}

func (f *fixture) copyOf(from, name string, config *pb.WorldConfig) error {
	_, err := f.worlds.CreateWorld(f.Context(), &pb.CreateWorldRequest{World: name, From: from, Config: config})
	return err
}

func TestACopyStartsAsItsSourceWasAndSharesNothingAfterwards(t *testing.T) {
	for _, persistent := range [][2]bool{{false, false}, {true, false}, {false, true}, {true, true}} {
		t.Run(fmt.Sprint(persistent), func(t *testing.T) {
			config := server.Config{DataDir: t.TempDir()}
			withServer(t, config, func(f *fixture) {
				source := f.join(&pb.Hello{World: "source", Create: &pb.WorldConfig{FrameRate: 20, Seed: 7, Persistent: persistent[0]}})
				source.submit(spec(`hold {variable: "held" value {number: 1}}`), spec(`set_time_scale {scale: 3 hold: true}`),
					spec(`hold {variable: "overwritten" value {number: 1}}`))
				source.value(`set {variable: "overwritten" value {number: 2}}`)
				source.value(`set_time_scale {scale: 0.5}`)
				source.value(`edit {fills {min {y: 100} max {x: 40 y: 100} cube: 3}}`)
				time.Sleep(time.Minute) // A persistent world has saved by now.
				source.value(`edit {fills {min {x: 40 y: 100} cube: 4}}`)
				before := f.inspect("source").GetNow()

				copied := f.join(&pb.Hello{World: "copy", From: "source", Create: &pb.WorldConfig{Manual: true, Persistent: persistent[1]}})
				now, made := copied.last.GetNow(), copied.welcome.GetConfig()
				if now.GetFrame() != before.GetFrame() || now.GetScaled().AsDuration() != before.GetScaled().AsDuration() || now.GetTimeScale() != 0.5 ||
					made.GetFrameRate() != 20 || made.GetSeed() != 7 {
					f.Errorf("the copy is {%v} at {%v}, and its source was at {%v}", made, now, before)
				}
				source.value(`edit {fills {min {y: 100} cube: 5}}`)
				source.value(`add {variable: "overwritten" amount: 1}`)
				copied.value(`edit {fills {min {x: 1 y: 100} cube: 6}}`)
				cubes := func(p *peer) string {
					return fmt.Sprint(p.value(`get_cube {y: 100}`), p.value(`get_cube {x: 1 y: 100}`), p.value(`get_cube {x: 20 y: 100}`),
						p.value(`get_cube {x: 40 y: 100}`), p.value(`get: "held"`), p.value(`get: "overwritten"`))
				}
				if got := cubes(source) + ", " + cubes(copied); got != "5 3 3 4 1 3, 3 6 3 4 0 2" {
					f.Errorf("the source and the copy have %s", got)
				}
				began := copied.last.GetNow().GetFrame()
				copied.value(`delay {seconds: 1}`)
				if took := copied.last.GetNow().GetFrame() - began; took != 40 {
					f.Errorf("a second at half speed took %d frames", took)
				}
			})
			if persistent[1] {
				withServer(t, config, func(f *fixture) {
					if got := f.join(&pb.Hello{World: "copy"}).value(`get_cube {x: 20 y: 100}`); got != 3 {
						f.Errorf("after a restart the cube is %v", got)
					}
				})
			}
		})
	}
}

func TestACopyHasTheChunksThatAreOnlyOnDisk(t *testing.T) {
	config := server.Config{DataDir: t.TempDir()}
	withServer(t, config, func(f *fixture) { f.join(nil).value(`edit {fills {min {y: 100} max {x: 40 y: 100} cube: 3}}`) })
	withServer(t, config, func(f *fixture) {
		f.join(nil).value(`edit {fills {min {y: 100} cube: 4}}`)
		p := f.join(&pb.Hello{From: "default", Create: &pb.WorldConfig{Manual: true}})
		if got := fmt.Sprint(p.value(`get_cube {y: 100}`), p.value(`get_cube {x: 40 y: 100}`)); got != "4 3" {
			f.Errorf("the copy has %s", got)
		}
	})
}

// Each transaction moves a cube's value and a variable together, so a copy shows whether it is of one instant.
func TestACopyOfAWorldThatIsBeingEditedIsOfOneInstant(t *testing.T) {
	withServer(t, server.Config{DataDir: t.TempDir()}, func(f *fixture) {
		source := f.join(nil)
		for n := 1; n <= 30; n++ {
			source.submit(specf(`forget: true sequence {tasks {delay_frames: %d} tasks {transaction {tasks {set {variable: "n" value {number: %[1]d}}}
				tasks {edit {fills {min {x: %d y: 200} cube: 1} fills {min {y: 300} cube: %[1]d}}}}}}`, n, 16*n))
		}
		for range 8 {
			time.Sleep(70 * time.Millisecond)
			p := f.join(&pb.Hello{From: "default", Create: &pb.WorldConfig{Manual: true}})
			n := int(p.value(`get: "n"`))
			got := fmt.Sprint(p.value(`get_cube {y: 300}`), p.value(`get_cube {x: 16 y: 200}`),
				p.value(fmt.Sprintf(`get_cube {x: %d y: 200}`, 16*n)), p.value(fmt.Sprintf(`get_cube {x: %d y: 200}`, 16*n+16)))
			if got != fmt.Sprint(n, 1, 1, 0) {
				f.Errorf("at %d the copy has %s", n, got)
			}
		}
	})
}

func TestARealTimeCopyKeepsExactTime(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		f.join(manualWorld("old")).mustStep(`duration {seconds: 3600}`)
		p := f.join(&pb.Hello{From: "old", Create: &pb.WorldConfig{FrameRate: 10}})
		time.Sleep(50 * time.Millisecond)
		began := time.Now()
		p.value(`clock: CLOCK_REAL delay {seconds: 1}`)
		if took, now := time.Since(began), p.last.GetNow().GetUnscaled().AsDuration(); took != 1050*time.Millisecond || now != time.Hour+1100*time.Millisecond {
			f.Errorf("a second took %v, and ended at %v", took, now)
		}
	})
}

func TestCopiesThatAreRefused(t *testing.T) {
	config := limited("max-unsaved-bytes", 8<<10)
	config.DataDir = t.TempDir()
	withServer(t, config, func(f *fixture) {
		err := f.copyOf("nowhere", "a", nil)
		f.wantEnding(err, codes.NotFound, "UNKNOWN_WORLD", `"nowhere" to copy`)
		err = f.copyOf("default", "a", &pb.WorldConfig{Seed: 9})
		f.wantEnding(err, codes.InvalidArgument, "BAD_REQUEST", "terrain and seed")
		err = f.copyOf("default", "default", nil)
		f.wantEnding(err, codes.AlreadyExists, "WORLD_EXISTS", "")

		source := f.join(nil)
		for chunk := range 20 {
			source.value(fmt.Sprintf(`edit {fills {min {x: %d y: 200} cube: 1}}`, 16*chunk))
		}
		err = f.copyOf("default", "a", &pb.WorldConfig{Persistent: true})
		f.wantEnding(err, codes.ResourceExhausted, "LIMIT", "max-unsaved-bytes")
		f.wantEnding(f.refusal(&pb.Hello{World: "a"}), codes.NotFound, "UNKNOWN_WORLD", "")
		source.value(`edit {fills {cube: 1}}`) // Its commits go on.
	})
	withTokens(t, server.Config{}, func(f *fixture, _ server.Config) {
		f.wantEnding(f.open(f.dialAs(playerToken)).greet(&pb.Hello{From: "default"}), codes.PermissionDenied, "DENIED", "hello.from")
	})
}
