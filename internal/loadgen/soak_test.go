package loadgen

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	"github.com/frametide/frametide/internal/pipetest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withSoak gives a test a short soak of a server of its own, on a fake clock.
func withSoak(t *testing.T, limits map[string]uint64, test func(*testing.T, Soak)) {
	synctest.Test(t, func(t *testing.T) {
		s, err := server.New(server.Config{DataDir: t.TempDir(), Limits: limits})
		must(t, err)
		grpcListener, httpListener, served := bufconn.Listen(64<<10), bufconn.Listen(64<<10), make(chan error, 1)
		go func() { served <- s.Serve(grpcListener, pipetest.LikeTCP(httpListener)) }()
		defer func() { must(t, errors.Join(s.Shutdown(context.Background()), <-served)) }()
		test(t, Soak{
			Sessions: 6, Worlds: 3, Duration: 6 * time.Second, Lifetime: time.Second, Pause: 200 * time.Millisecond, Settle: time.Second, Prefix: "soak",
			OnSample: func(Sample) {},
			Dial: func() (*grpc.ClientConn, error) {
				return grpc.NewClient("passthrough:///test", grpc.WithTransportCredentials(insecure.NewCredentials()),
					grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return grpcListener.DialContext(ctx) }))
			},
			Probe: Probe{URL: "http://localhost", Client: &http.Client{Transport: &http.Transport{
				DisableKeepAlives: true,
				DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return httpListener.DialContext(ctx) },
			}}},
		})
	})
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q in it", err, text)
		}
	}
}

func TestASoundServerPassesTheSoak(t *testing.T) {
	withSoak(t, nil, func(t *testing.T, soak Soak) {
		result, err := soak.Run(t.Context())
		must(t, err)
		must(t, result.Err())
		if result.Abrupt < 10 || result.Abrupt == result.Sessions || result.Events < result.Requests || result.Growth == 0 {
			t.Errorf("got %+v", result)
		}
	})
}

func TestTheSoakFindsWhatIsLeftOverAndWhatGrows(t *testing.T) {
	withSoak(t, nil, func(t *testing.T, soak Soak) {
		conn, err := soak.Dial()
		must(t, err)
		defer conn.Close()
		var leaked [][]byte
		soak.OnSample = func(Sample) {
			if leaked = append(leaked, make([]byte, 6<<20)); len(leaked) != 2 {
				return
			}
			for _, world := range []string{"soak-0", "default"} {
				stream, err := pb.NewKernelServiceClient(conn).Session(t.Context())
				must(t, err)
				must(t, new(soaking).send(stream, &pb.SessionRequest{Hello: &pb.Hello{World: world}}, `tasks {hold {variable: "held/x" value {flag: true}}}`))
			}
		}
		result, err := soak.Run(t.Context())
		must(t, err)
		wantError(t, result.Err(), "memory did not level off", "1 owners in world soak-0", "1 tasks in", "1 held variables in",
			"frametide_sessions is 1, and was 0", heapMetric)
	})
}

func TestASoakStopsAtAFailedTaskAndRemovesItsWorlds(t *testing.T) {
	withSoak(t, map[string]uint64{"max-owner-tasks": 2}, func(t *testing.T, soak Soak) {
		_, err := soak.Run(t.Context())
		wantError(t, err, "a task failed with REASON_LIMIT", "max-owner-tasks")
		synctest.Wait()
		metrics, err := soak.Probe.read(t.Context())
		must(t, err)
		if worlds := metrics["frametide_worlds"]; worlds != 1 {
			t.Errorf("%v worlds are left", worlds)
		}
	})
}
