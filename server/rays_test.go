package server_test

import (
	"context"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/kernel/chunks"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

func TestARayComposes(t *testing.T) {
	const down, up = `raycast {from {x: -0.5 y: 9 z: 0.5} to {x: -0.5 y: -9 z: 0.5}}`, `raycast {from {y: 1} to {y: 9}}`
	withServer(t, server.Config{}, func(f *fixture) {
		p := f.join(&pb.Hello{World: "w", Create: &pb.WorldConfig{Manual: true, Terrain: pb.TerrainKind_TERRAIN_KIND_FLAT}})
		run := func(task string, reason pb.Reason) *pb.Completion {
			p.submit(spec(`id: 1 `+task), spec(`id: 2 step {frames: 9}`))
			end := p.wantEnd(1, reason).GetCompletion()
			p.wantSuccess(2)
			return end
		}
		ground := &pb.Hit{Position: &pb.Int3{X: -1, Y: -1}, Material: 1, Point: &pb.Vec3{X: -0.5, Z: 0.5}, Normal: &pb.Vec3{Y: 1}}
		both := run(`when_all {tasks {`+down+`} tasks {`+up+`}}`, 0).GetResults()
		if !proto.Equal(both[0].GetHit(), ground) || both[1].GetHit() != nil {
			f.Errorf("a when_all gave %v", both)
		}
		if last := run(`sequence {tasks {`+up+`} tasks {`+down+`}}`, 0); !proto.Equal(last.GetHit(), ground) {
			f.Errorf("a sequence gave {%v}", last)
		}
		run(`spawn {task {sequence {tasks {`+down+`} tasks {add {variable: "casts" amount: 1}}}}}`, 0)
		if casts := p.value(`get: "casts"`); casts != 1 {
			f.Errorf("a spawn cast %v rays", casts)
		}
		p.submit(spec(`id: 3 inject {kind: "raycast" delay_frames: 600}`))
		run(`timeout {nanos: 50000000} `+down, pb.Reason_REASON_TIMEOUT)
	})
}

func TestASavedSpawnsRayStartsAgainAfterARestart(t *testing.T) {
	var released chan struct{}
	held := func(ctx context.Context, seed uint64, positions []chunks.Pos) ([]chunks.Generated, error) {
		select {
		case <-released:
			return new(layers).generate(ctx, seed, positions)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	config := server.Config{DataDir: t.TempDir(), Generators: map[string]chunks.Generator{"held": held}}
	withServer(t, config, func(f *fixture) {
		released = make(chan struct{}) // A wait on a channel from outside the bubble would stop its clock.
		f.must(f.create("w", &pb.WorldConfig{Generator: "held", Persistent: true, Saved: saving("*").GetSaved()}))
		const ray = `raycast {from {y: 1} to {y: 40}}`
		f.succeedIn("w", `spawn {saved: true task {sequence {tasks {`+increment("before")+`} tasks {`+ray+`} tasks {`+increment("after")+`}}}}`)
		time.Sleep(time.Second)
		f = f.reopen(0, config)
		f.succeedIn("w", `delay {seconds: 1}`)
		f.wantNumbers("before:1")
		close(released)
		time.Sleep(time.Second)
		f.wantNumbers("after:1 before:1")
		f = f.reopen(0, config)
		f.succeedIn("w", `delay {seconds: 1}`)
		f.wantNumbers("after:1 before:1")
	})
}
