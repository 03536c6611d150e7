package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

var wantsProgress = http.Header{"Accept": {"application/x-ndjson"}}

func TestTheInspectorActsOnlyOnTheRunThatItShowed(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		var old, current struct{ Run string }
		f.join(manualWorld("w"))
		f.inspectorAnswer("world", `{"world":"w"}`, &old)
		_, err := f.worlds.DeleteWorld(f.Context(), &pb.DeleteWorldRequest{World: "w"})
		f.must(err)
		f.join(manualWorld("w"))
		f.inspectorAnswer("world", `{"world":"w"}`, &current)
		calls := [][2]string{
			{"map", ""}, {"settings", ""}, {"tasks", ""}, {"variables", ""},
			{"step", `,"frames":1`}, {"time-scale", `,"scale":0`}, {"disconnect", `,"owner":1`},
		}
		for _, c := range calls {
			if code, text := f.inspectorCall(c[0], fmt.Sprintf(`{"world":"w","run":%q%s}`, old.Run, c[1]), nil); code != 404 || !strings.Contains(text, "has gone") {
				f.Errorf("%s of the old run gave %d and %s", c[0], code, text)
			}
		}
		if r := f.inspect("w"); r.GetNow().GetFrame() != 0 || r.GetNow().GetTimeScale() != 1 || r.GetOwnerCount() != 1 {
			f.Errorf("the new world is now {%v}", r)
		}
		for _, c := range calls {
			f.inspectorAnswer(c[0], fmt.Sprintf(`{"world":"w","run":%q%s}`, current.Run, c[1]), &struct{}{})
		}
	})
}

func TestALongStepReportsProgressAndThenItsCause(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		f.join(&pb.Hello{World: "w", ClientName: "ada", TakesTurns: true, Create: &pb.WorldConfig{Manual: true, Lockstep: &pb.Lockstep{}}})
		start := time.Now()
		_, text := f.inspectorCall("step", `{"world":"w","frames":7}`, wantsProgress)
		lines := strings.Split(strings.TrimSpace(text), "\n")
		var last struct{ Refusal struct{ Message string } }
		f.must(json.Unmarshal([]byte(lines[len(lines)-1]), &last))
		if lines[0] != `{"partial":{"lastFrame":7}}` || !strings.Contains(last.Refusal.Message, `"ada"`) || time.Since(start) != 10*time.Second {
			f.Errorf("after %v the answer was %s", time.Since(start), text)
		}
	})
}

func TestAStepOfTheInspectorMayTakeAnyTime(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		f.join(&pb.Hello{World: "w", ClientName: "ada", TakesTurns: true, Create: &pb.WorldConfig{Manual: true, Lockstep: &pb.Lockstep{}}})
		// This step holds up the inspector's until its participant is disconnected.
		f.join(&pb.Hello{World: "w"}).submit(spec(`id: 1 step {frames: 1 max_wait {seconds: 60}}`))
		synctest.Wait()
		var world struct{ Owners []struct{ ID uint64 } }
		f.inspectorAnswer("world", `{"world":"w","ownerFilter":"ada"}`, &world)
		start := time.Now()
		var admin sync.WaitGroup
		admin.Go(func() {
			time.Sleep(40 * time.Second)
			f.inspectorCall("disconnect", fmt.Sprintf(`{"world":"w","owner":%d}`, world.Owners[0].ID), nil)
		})
		_, text := f.inspectorCall("step", `{"world":"w","frames":7}`, nil)
		admin.Wait()
		if frame := f.inspect("w").GetNow().GetFrame(); text != "{}\n" || frame != 8 || time.Since(start) < 40*time.Second {
			f.Errorf("after %v the frame is %d, and the answer was %s", time.Since(start), frame, text)
		}
	})
}
