package benchmarks_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/prototext"

	"github.com/frametide/frametide/internal/signed/signedtest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// In the server "guarded", each file's token is its name.
const adminToken, staticToken = "admin-token", "static-token"

func init() {
	servers["guarded"] = func(listener net.Listener) error {
		write := func(name, text string) error { return os.WriteFile(name, []byte(text), 0o600) }
		err := errors.Join(write(adminToken, adminToken), write(staticToken, staticToken), write("key", signedtest.Secret))
		if err != nil {
			return err
		}
		s, err := server.New(server.Config{AdminTokenFile: adminToken, PlayerTokenFile: staticToken, JWTKeyFile: "key"})
		if err != nil {
			return err
		}
		return s.Serve(listener, nil)
	}
}

// BenchmarkRules is the server's CPU time for a signed player's task, whose name is the last of eight in
// its list. The baseline is a static player's, in a world without rules. The two take turns, and the ratio is
// the median of the turns.
func BenchmarkRules(b *testing.B) {
	const player, batch, batches, turns = "Kx3vR9mQ2bTz7LwE5nYc8HaJ4dUf", 500, 20, 31
	list := []string{"boss/health", "bag/{player}/", "team/", "quest/{player}/", "score", "position/", "ping/{player}", "pos/{player}"}
	p := start(b, "guarded")
	join := func(token string, hello *pb.Hello) session {
		stream, leave, err := p.greet(metadata.AppendToOutgoingContext(b.Context(), "authorization", "Bearer "+token), hello)
		b.Cleanup(leave)
		check(b, err)
		return stream
	}
	// Manual worlds have no frame budget to pause a player, and no idle frames to count.
	join(adminToken, &pb.Hello{World: "open", Create: &pb.WorldConfig{Manual: true}})
	join(adminToken, &pb.Hello{World: "ruled", Create: &pb.WorldConfig{Manual: true, Players: &pb.PlayerRules{Read: list, Write: list, Emit: list}}})
	static, signed := join(staticToken, &pb.Hello{World: "open"}), join(signedtest.Token(b, player), &pb.Hello{World: "ruled"})

	for _, task := range []string{`set {variable: %q value {number: 1}}`, `add {variable: %q amount: 1}`, `emit {topic: %q value {number: 1}}`} {
		request := &pb.SessionRequest{}
		check(b, prototext.Unmarshal([]byte(strings.Repeat(fmt.Sprintf("tasks {"+task+"}", "pos/"+player), batch)), request))
		cost := func(stream session) float64 {
			return float64(p.cpuOf(func() { p.repeat(stream, request, batches) })) / (batch * batches)
		}
		b.Run(strings.Fields(task)[0], func(b *testing.B) {
			var without, with, ratios []float64
			for b.Loop() {
				for range turns {
					baseline, ours := cost(static), cost(signed)
					without, with, ratios = append(without, baseline), append(with, ours), append(ratios, ours/baseline)
				}
			}
			middle := func(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(middle(without), "baseline-ns/task")
			b.ReportMetric(middle(with), "server-ns/task")
			b.ReportMetric(middle(ratios), "times-baseline")
		})
	}
}

// repeat sends a request some times, each once all the tasks of the last have succeeded.
func (p *process) repeat(stream session, request *pb.SessionRequest, times int) {
	for range times {
		check(p.b, stream.Send(request))
		for left := len(request.GetTasks()); left > 0; {
			response, err := stream.Recv()
			check(p.b, err)
			for _, event := range response.GetEvents() {
				if event.GetCompletion().GetOutcome() != pb.Outcome_OUTCOME_SUCCEEDED {
					p.b.Fatalf("got {%v}", event)
				}
				left--
			}
		}
	}
}
