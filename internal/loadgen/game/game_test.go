package game

import (
	"context"
	"errors"
	"math"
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

// overEachTransport gives a test a small game on a server of its own, on a fake clock. Afterwards
// the server must have no world but its default.
func overEachTransport(t *testing.T, limits map[string]uint64, test func(*testing.T, Game)) {
	for _, transport := range []string{"grpc", "websocket"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				s, err := server.New(server.Config{DataDir: t.TempDir(), Limits: limits})
				must(t, err)
				grpcListener, httpListener, served := bufconn.Listen(64<<10), bufconn.Listen(64<<10), make(chan error, 1)
				go func() { served <- s.Serve(grpcListener, pipetest.LikeTCP(httpListener)) }()
				defer func() { must(t, errors.Join(s.Shutdown(context.Background()), <-served)) }()
				options := []grpc.DialOption{
					grpc.WithTransportCredentials(insecure.NewCredentials()),
					grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return grpcListener.DialContext(ctx) }),
				}
				conn, err := grpc.NewClient("passthrough:///test", options...)
				must(t, err)
				defer conn.Close()
				g := Game{
					Players: 6, Worlds: 2, JoinTimeout: 5 * time.Second, Duration: 2 * time.Second, Prefix: "game",
					Config: &pb.WorldConfig{FrameRate: 20}, Admin: pb.NewWorldServiceClient(conn), Dial: OverGRPC("passthrough:///test", options...),
				}
				if transport == "websocket" {
					dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return httpListener.DialContext(ctx) }
					g.Dial = OverWebSocket(&http.Client{Transport: &http.Transport{DialContext: dial}}, "http://localhost", "")
				}
				test(t, g)

				time.Sleep(time.Second)
				list, err := g.Admin.ListWorlds(t.Context(), &pb.ListWorldsRequest{})
				must(t, err)
				if len(list.GetWorlds()) != 1 {
					t.Errorf("worlds are left: %v", list.GetWorlds())
				}
			})
		})
	}
}

func wantNear(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if math.Abs(got-want) > tolerance {
		t.Errorf("%s is %v, want %v give or take %v", name, got, want, tolerance)
	}
}

func TestAPlainRoomReportsItsUpdatesAndTheServer(t *testing.T) {
	overEachTransport(t, nil, func(t *testing.T, g Game) {
		g.Activities = Activities{WriteEvery: 50 * time.Millisecond, Watch: true}
		began := time.Now()
		g.Meter = func(context.Context) (Usage, error) {
			seconds := time.Since(began).Seconds()
			return Usage{CPUSeconds: 7 + 0.3*seconds, ResidentBytes: 1000 + 300*seconds, PausedOwners: int(seconds)}, nil
		}
		r, err := g.Run(t.Context())
		must(t, err)
		must(t, r.Err())
		wantNear(t, "the slowest player's rate", r.Updates.LeastPerSecond, 20, 1)
		wantNear(t, "the rate of positions", r.Updates.PositionsPerSecond, 60, 3)
		wantNear(t, "the longest gap", r.Updates.LongestGapMs, 50, 1)
		wantNear(t, "the cores of a player", r.Server.CoresPerPlayer, 0.05, 1e-6)
		wantNear(t, "the memory of a player", r.Server.BytesPerPlayer, 100, 1)
		wantNear(t, "the peak of the first third", r.Server.BytesByThird[0], 1200, 1)
		if r.Joins.Count != 6 || r.Views != nil || r.Calls != nil || r.Digs != nil || r.PlacesPerSecond != 0 || r.Server.MostPaused != 2 {
			t.Errorf("got %+v and %+v", r, r.Server)
		}
	})
}

func TestPlayersWalkCallAndDig(t *testing.T) {
	overEachTransport(t, nil, func(t *testing.T, g Game) {
		g.Activities = Activities{View: true, Radius: 1, Speed: 20, CallEvery: 500 * time.Millisecond, DigEvery: time.Second}
		g.JoinAtOnce, g.Config.Persistent = 2, true
		r, err := g.Run(t.Context())
		must(t, err)
		must(t, r.Err())
		if r.Views.Count != 6 || r.Calls.Count < 6*4 || r.Digs.Count < 6 || r.PlacesPerSecond == 0 || r.Updates != nil || r.Server != nil {
			t.Errorf("got %+v, with views %+v, calls %+v and digs %+v", r, r.Views, r.Calls, r.Digs)
		}
		if r.JoinSeconds*1000 < 2*r.Views.MedianMs {
			t.Errorf("all joined in %v s, though each took %v ms and only two may at once", r.JoinSeconds, r.Views.MedianMs)
		}
	})
}

func TestFailedTasksAreCounted(t *testing.T) {
	overEachTransport(t, map[string]uint64{"max-radius": 1}, func(t *testing.T, g Game) {
		g.Activities = Activities{View: true, Radius: 2}
		r, err := g.Run(t.Context())
		must(t, err)
		if err := r.Err(); err == nil || !strings.Contains(err.Error(), "REASON_LIMIT (6 in all)") || !strings.Contains(err.Error(), "max-radius") {
			t.Errorf("got %v", err)
		}
	})
}

func TestARefusedPlayerEndsTheGame(t *testing.T) {
	overEachTransport(t, map[string]uint64{"max-sessions": 4}, func(t *testing.T, g Game) {
		g.CallEvery, g.Config.Persistent = time.Second, true
		_, err := g.Run(t.Context())
		if err == nil || !strings.Contains(err.Error(), "max-sessions") {
			t.Errorf("got %v", err)
		}
	})
}

func TestViewsThatNeverArriveAreErrorsAndCountAsSlow(t *testing.T) {
	overEachTransport(t, nil, func(t *testing.T, g Game) {
		g.View, g.Config.Manual = true, true // Nobody steps.
		r, err := g.Run(t.Context())
		must(t, err)
		if err := r.Err(); err == nil || !strings.Contains(err.Error(), "did not join in time (6 in all)") {
			t.Errorf("got %v", err)
		}
		wantNear(t, "the longest view", r.Views.LongestMs, 7000, 1)
	})
}

func TestQuantilesAreAtMostTwoPercentTooHigh(t *testing.T) {
	var h histogram
	for i := range 1000 {
		h.add(time.Duration(i+1) * time.Millisecond)
	}
	s := h.summary()
	wantNear(t, "the median", s.MedianMs, 505, 5)
	wantNear(t, "the 99th percentile", s.P99Ms, 995, 5)
	wantNear(t, "the longest", s.LongestMs, 1000, 0)
}
