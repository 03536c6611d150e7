package server_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

const digAndPay = `spawn {key: "dig" saved: true task {sequence {
	tasks {delay {seconds: 10}}
	tasks {transaction {tasks {edit {fills {min {y: 100} cube: 3}}} tasks {add {variable: "gold" amount: 1}}}}
}}}`

func TestASpawnRunsWithNoClientAndIsCopiedWithItsWorld(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		f.must(f.copyOf("", "source", nil))
		_, err := f.run("source", spec(digAndPay))
		f.must(err)
		time.Sleep(4 * time.Second)
		report := f.inspect("source")
		if own := report.GetOwners(); report.GetOwnerCount() != 0 || len(own) != 1 || own[0].GetOwnerId() != 0 || own[0].GetHeldBytes() == 0 ||
			own[0].GetTasks()[0].GetKey() != "dig" || !own[0].GetTasks()[0].GetSaved() {
			f.Errorf("the report is {%v}", report)
		}

		copied := f.join(&pb.Hello{World: "copy", From: "source", Create: &pb.WorldConfig{Manual: true}})
		time.Sleep(7 * time.Second)
		f.wantCounts("source", 0, 0, 1)
		copied.value(`delay {seconds: 5}`)
		if gold := copied.value(`get: "gold"`); gold != 0 {
			f.Errorf("after 9 of 10 seconds the copy has %v gold", gold)
		}
		copied.value(`delay {seconds: 2}`)
		if gold, cube := copied.value(`get: "gold"`), copied.value(`get_cube {y: 100}`); gold != 1 || cube != 3 {
			f.Errorf("the copy has %v gold and cube %v", gold, cube)
		}
	})
}

func TestASpawnDoesNotKeepAWorldFromEnding(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		p := f.join(&pb.Hello{World: "brief", Create: &pb.WorldConfig{}})
		p.value(`spawn {task {repeat {every {seconds: 1}}}}`)
		f.must(p.stream.CloseSend())
		f.must(p.finish())
		time.Sleep(time.Hour)
		if _, err := f.worlds.InspectWorld(f.Context(), &pb.InspectWorldRequest{World: "brief"}); err == nil {
			f.Error("the world is still there")
		}
	})
}

func TestASpawnsFailureGoesToTheLogAndTheInspector(t *testing.T) {
	log := new(sharedText)
	withServer(t, server.Config{Logger: slog.New(slog.NewTextHandler(log, nil))}, func(f *fixture) {
		p := f.join(manualWorld("w"))
		p.value(`spawn {key: "oven" task {fail: "burnt"}}`)
		p.submit(spec(`id: 2 spawn {task {move_view {id: 1}}}`))
		p.wantEnd(2, pb.Reason_REASON_INVALID)
		var world struct {
			Failures []struct{ OwnerName, Name, Message string }
		}
		f.inspectorAnswer("world", `{"world":"w"}`, &world)
		if got := fmt.Sprint(world.Failures); !strings.HasSuffix(got, "{world oven burnt}]") {
			f.Errorf("the failures are %s", got)
		}
	})
	if want := `msg="a spawned task failed" world=w key=oven name="" reason=RAISED error=burnt`; !strings.Contains(log.text.String(), want) {
		t.Errorf("the log lacks %s:\n%s", want, &log.text)
	}
}

func TestASpawnGoesOnInALockstepWorldAfterItsParticipantHasLeft(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		stepper := f.join(lockstepWorld(0))
		f.bot("al", func(b *bot) {
			b.await(`spawn {task {repeat {every {seconds: 1} task {add {variable: "n" amount: 1}}}}}`)
		})
		stepper.mustStep(`until_done: "al"`)
		stepper.mustStep(`duration {seconds: 3}`)
		if n := stepper.number("n"); n != 3 {
			f.Errorf("the spawn ran %v rounds in 3 seconds", n)
		}
	})
}
