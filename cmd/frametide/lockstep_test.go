//go:build unix

package main

import (
	"strings"
	"testing"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func TestALockstepWorldIsCreatedSteppedAndInspected(t *testing.T) {
	t.Parallel()
	server := startServe(t, nil, "--data=")
	term := terminal{T: t, address: server.grpc}
	shows := func(want string, args ...string) {
		t.Helper()
		_, stdout, stderr := term.run(append(args, "--addr", server.grpc)...)
		if !strings.Contains(strings.Join(strings.Fields(stdout), " "), want) {
			t.Errorf("%q printed\n%s%swant %s", args, stdout, stderr, want)
		}
	}
	term.prints(`created world "plain": lockstep at 60 Hz, hills terrain, turns by name, patience 250ms`, "worlds", "create", "plain", "--lockstep")
	term.prints(`created world "w": lockstep at 60 Hz, hills terrain, turns by seed 7, patience 1s`, "worlds", "create", "w", "--lockstep-seed=7", "--patience=1s")
	term.fails(1, `for "ada", "bob" to join`, "step", "--world=w", "--participants=ada,bob", "--max-wait=10ms")
	term.fails(1, "not both", "step", "--world=w", "--until-done=ada", "5")
	term.fails(1, "needs a participant's name", "step", "--world=w", "--until-done=")
	term.fails(1, "goes with --until-done", "step", "--world=w", "--max-frames=3")

	ada, _ := server.session(t, `hello {world: "w" client_name: "ada" takes_turns: true}`)
	term.fails(1, `for "ada" to end a turn`, "step", "--world=w", "--max-wait=10ms")
	shows("(waits for its client to end its turn)", "inspect", "w")
	late := &pb.TaskSpec{Forget: true, Kind: &pb.TaskSpec_DelayFrames{DelayFrames: 100}}
	check(t, ada.Send(&pb.SessionRequest{Tasks: []*pb.TaskSpec{late}, OutOfTurn: true, Turn: &pb.Turn{After: 1}}))
	term.prints("frame 2, time 33ms", "step", "--world=w", "--participants=ada", "2")
	term.fails(1, "failed (limit)", "step", "--world=w", "--until-done=ada", "--max-frames=3")
	shows(`out of turn: "ada"`, "inspect", "w")
	shows("1 request out of turn", "inspect", "w")
	shows(`w lockstep 60`, "worlds", "list")
	shows(`world "w": out of turn: "ada"`, "worlds", "list")
	check(t, ada.Send(&pb.SessionRequest{Leave: true}))
	_, err := ada.Recv()
	if err == nil {
		t.Error("the session went on after its leave")
	}
	term.prints("frame 5, time 83ms", "step", "--world=w", "--until-done=ada")
}
