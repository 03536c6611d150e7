package server_test

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/internal/cutproxy"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

var cutSeeds = flag.Uint64("cut-seeds", 4, "how many seeds the tests through a cutting proxy try")

// eachBadNetwork cuts at random bytes: for half of the seeds after some latency, and sometimes in silence.
func eachBadNetwork(t *testing.T, config server.Config, maxBytes int, test func(*fixture, cutproxy.Faults)) {
	for seed := range *cutSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			faults := cutproxy.Faults{
				Seed: seed, MaxBytes: maxBytes, Silent: 0.2, OnlyUp: seed%4 == 3, Latency: time.Duration(seed%2) * 30 * time.Millisecond,
			}
			withServer(t, config, func(f *fixture) { test(f, faults) })
		})
	}
}

// Each add ends with the sum so far, so a request that was lost, repeated or out of order shows.
func TestThroughCutsEachRequestIsAppliedOnceAndEachEventComesOnce(t *testing.T) {
	const requests, inFlight = 200, 8
	for _, manual := range []bool{false, true} {
		t.Run(fmt.Sprint("manual ", manual), func(t *testing.T) {
			eachBadNetwork(t, server.Config{}, 9000, func(f *fixture, faults cutproxy.Faults) {
				r := f.newRover(withGrace(&pb.Hello{World: "w", Create: &pb.WorldConfig{Manual: manual}}, 5*time.Minute), faults)
				for heard := uint64(0); ; {
					for id := uint64(len(r.sent)) + 1; id <= min(heard+inFlight, requests); id++ {
						add := specf(`id: %d name: %q add {variable: "sum" amount: 1}`, id, strings.Repeat("x", 100))
						r.send(&pb.SessionRequest{Tasks: []*pb.TaskSpec{add}, HalfClose: id == requests})
					}
					events, err := r.events()
					if errors.Is(err, io.EOF) && heard == requests {
						break
					}
					f.must(err)
					for _, event := range events {
						heard++
						if c := event.GetCompletion(); c.GetId() != heard || c.GetValue().GetNumber() != float64(heard) {
							f.Fatalf("event %d is {%v}", heard, event)
						}
					}
				}
				if r.resumes < 2 {
					f.Errorf("it resumed only %d times", r.resumes)
				}
			})
		})
	}
}

func TestThroughCutsAViewEndsExactAndNoChunkComesTwice(t *testing.T) {
	view := spec(`id: 1 view {radius: 2}`)
	world := &pb.WorldConfig{Seed: 7}
	// note reports whether the view is whole.
	note := func(f *fixture, chunks map[string]*pb.Chunk, event *pb.TaskEvent) bool {
		if chunk := event.GetChunk(); chunk != nil {
			place := chunk.GetPosition().String()
			if chunks[place] != nil {
				f.Fatalf("the chunk at {%s} came again", place)
			}
			chunks[place] = chunk
		}
		return event.GetProgress().GetDone() > 0 && event.GetProgress().GetDone() == event.GetProgress().GetTotal()
	}
	eachBadNetwork(t, server.Config{}, 24_000, func(f *fixture, faults cutproxy.Faults) {
		want, got := map[string]*pb.Chunk{}, map[string]*pb.Chunk{}
		direct := f.join(&pb.Hello{World: "w", Create: world})
		direct.submit(view)
		for whole := false; !whole; {
			whole = note(f, want, direct.event())
		}
		faults.OnlyUp = false
		r := f.newRover(withGrace(&pb.Hello{World: "w", WindowBytes: 4096}, 5*time.Minute), faults)
		r.send(&pb.SessionRequest{Tasks: []*pb.TaskSpec{view}})
		for whole := false; !whole; {
			events, err := r.events()
			f.must(err)
			for _, event := range events {
				whole = note(f, got, event) || whole
			}
		}
		for place, chunk := range want {
			if !proto.Equal(chunk, got[place]) {
				f.Fatalf("the chunk at {%s} differs", place)
			}
		}
		if len(got) != len(want) || r.resumes == 0 {
			f.Errorf("got %d chunks of %d, in %d resumes", len(got), len(want), r.resumes)
		}
	})
}
