package server_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

var storeRecording = flag.Bool("store-recording", false, "write "+storedRecording+" anew; never once its format has been released")

const storedRecording = "testdata/match-v1.ftrec"

func TestTheStoredRecordingStillReplays(t *testing.T) {
	if *storeRecording {
		file, err := os.ReadFile(playMatch(t).path)
		if err == nil {
			err = os.WriteFile(storedRecording, file, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	var facts []string
	played, err := replayFile(t, storedRecording, server.ReplayOptions{
		OnWrite: func(write kernel.VariableWrite, value *pb.Value) {
			if write.Name == "boss/health" {
				facts = append(facts, fmt.Sprintf("%s %s %v", write.Root.Owner.Name(), write.How, value.GetNumber()))
			}
		},
		OnEvent: func(owner *kernel.Owner, event *pb.TaskEvent) {
			switch c := event.GetCompletion(); {
			case c.GetValue().GetText() == "slain":
				facts = append(facts, owner.Player()+" is answered")
			case c.GetHit() != nil:
				facts = append(facts, fmt.Sprint("a ray hits y ", c.GetHit().GetPosition().GetY()))
			case owner.ID() == 0:
				facts = append(facts, c.GetName()+" fails: "+c.GetMessage())
			}
		},
	})
	want := []string{"referee set 10", "referee add -5", "referee set 0", "ann is answered", "a ray hits y 40", "dawn fails: dusk"}
	if err != nil || played.World != "match" || played.EndedEarly != "" || !slices.Equal(facts, want) {
		t.Errorf("the replay gave %+v and %v, with %q", played, err, facts)
	}
}
