package server_test

import (
	"bytes"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// Watches share encodings, and responses reuse buffers. Neither may show, even in what a resume sends again.
func TestEveryWatcherOfARoomGetsEachFramesOwnValues(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		sizes := []int{12, 700, 1500, 3000, 9000, 20_000, 3000, 1500, 700}
		position := func(round int) []byte { return bytes.Repeat([]byte{byte('a' + round)}, sizes[round]) }
		wantRound := func(p *peer, round int) {
			got := p.event().GetChanges().GetVariables()
			if len(got) != 2 || !bytes.Equal(got[0].GetValue().GetData(), position(round)) || !bytes.Equal(got[1].GetValue().GetData(), position(round)) {
				f.Fatalf("round %d brought %.200v", round, got)
			}
		}
		mover := f.join(&pb.Hello{})
		watchers := []*peer{f.joinWithGrace(), f.joinWithGrace(), f.join(&pb.Hello{}), f.join(&pb.Hello{})}
		for i, p := range watchers {
			p.submit(spec(fmt.Sprintf(`id: %d watch {prefix: "pos/"}`, i+1)))
			p.event()
		}
		forgetful := *watchers[0]
		for round := range sizes {
			for _, name := range []string{"pos/a", "pos/b"} {
				value := &pb.Value{Kind: &pb.Value_Data{Data: position(round)}}
				mover.submit(&pb.TaskSpec{Forget: true, Kind: &pb.TaskSpec_Set{Set: &pb.SetVariable{Variable: name, Value: value}}})
			}
			time.Sleep(time.Second)
			for _, p := range watchers {
				wantRound(p, round)
			}
		}
		forgetful.lose()
		resumed := forgetful.resume()
		for round := range sizes {
			wantRound(resumed, round)
		}
	})
}

// A small request may start on its reader's goroutine, while a large one goes to the loop.
func TestSmallRequestsDoNotOvertakeLargeOnes(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		const requests = 600
		p := f.join(&pb.Hello{})
		for id := uint64(1); id <= requests; id++ {
			count := spec(fmt.Sprintf(`id: %d add {variable: "count" amount: 1}`, id))
			if id%3 == 1 {
				padding := setOfSize("padding", 5000)
				padding.Forget = true
				p.submit(padding, count)
			} else {
				p.submit(count)
			}
			if id%30 == 0 {
				synctest.Wait()
			}
		}
		for id := uint64(1); id <= requests; id++ {
			if got := p.wantSuccess(id).GetCompletion().GetValue().GetNumber(); got != float64(id) {
				f.Fatalf("request %d was applied as number %v", id, got)
			}
		}
	})
}
