package server_test

import (
	"testing"

	"google.golang.org/protobuf/proto"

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
