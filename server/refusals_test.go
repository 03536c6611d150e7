package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

func TestTooLargeARequestIsToldHowMuchOfItFits(t *testing.T) {
	edit := func(count int) []*pb.TaskSpec {
		return []*pb.TaskSpec{spec(`id: 1 edit {` + strings.Repeat(`fills {min {x: 1} max {x: 2} cube: 1}`, count) + `}`)}
	}
	roots := func(count int) []*pb.TaskSpec { return slices.Repeat([]*pb.TaskSpec{spec(`id: 1 done {}`)}, count) }
	for _, c := range []struct {
		limit, noun string
		tasks       func(count int) []*pb.TaskSpec
		fitting     int
	}{
		{"max-request-messages", "fills", edit, 332},
		{"max-request-bytes", "fills", edit, 82},
		{"max-request-messages", "tasks", roots, 500},
		{"max-request-bytes", "tasks", roots, 142},
	} {
		withServer(t, limited(c.limit, 1000), func(f *fixture) {
			p := f.join(nil)
			p.submit(c.tasks(c.fitting)...)
			p.wantSuccess(1)
			p = f.join(nil)
			p.submit(c.tasks(c.fitting + 1)...)
			f.wantEnding(p.finish(), codes.ResourceExhausted, "LIMIT", fmt.Sprintf("(%s); the first %d of its %d %s fit", c.limit, c.fitting, c.fitting+1, c.noun))
		})
	}
}

func TestASequenceThatWasNeverSentIsRefused(t *testing.T) {
	for field, request := range map[string]*pb.SessionRequest{"ack": {Ack: 99}, "received": {Received: 99}, "turn.after": {Turn: &pb.Turn{After: 99}}} {
		withServer(t, server.Config{}, func(f *fixture) {
			request.Tasks = []*pb.TaskSpec{setBig(1)}
			for _, p := range []*peer{f.open(f.conn), f.join(&pb.Hello{WindowBytes: smallWindowBytes})} {
				f.must(p.stream.Send(request))
				f.wantEnding(p.finish(), codes.InvalidArgument, "BAD_REQUEST", field+" is 99, but the last response sent was 1")
			}
			f.wantCounts("", 0, 0, 0)
		})
	}
}

func TestADeletedDefaultWorldCanBeCreatedWithAnotherConfig(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		_, err := f.worlds.DeleteWorld(f.Context(), &pb.DeleteWorldRequest{World: "default", Erase: true})
		f.must(err)
		order := &pb.CreateWorldRequest{World: "default", Config: &pb.WorldConfig{FrameRate: 30}}
		_, err = f.worlds.CreateWorld(f.Context(), order)
		f.must(err)
		if rate := f.inspect("").GetConfig().GetFrameRate(); rate != 30 {
			f.Errorf("it runs at %d Hz", rate)
		}
		_, err = f.worlds.CreateWorld(f.Context(), order)
		f.wantEnding(err, codes.AlreadyExists, "WORLD_EXISTS", "exists already")
	})
}
