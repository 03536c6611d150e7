package rpc

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/assets"
	"github.com/frametide/frametide/kernel/chunks"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/capacity"
	"github.com/frametide/frametide/server/internal/drivers"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/limits"
	"github.com/frametide/frametide/server/internal/metrics"
	"github.com/frametide/frametide/server/internal/registry"
	"github.com/frametide/frametide/server/internal/session"
	"github.com/frametide/frametide/server/internal/world"
)

// These tests cause what no client can: stalls and panics. Package server has the rest.

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startHost puts a server together without transports. It has the built-in drivers, and any others.
func startHost(t testing.TB, logger *slog.Logger, inForce *limits.Limits, folder *assets.Folder, others ...world.OpenDriver) (session.Host, *chunks.Engine) {
	saved, err := store.Open(t.Context(), store.Config{})
	must(t, err)
	engine, err := chunks.NewEngine(chunks.EngineConfig{Limits: inForce.Chunks})
	must(t, err)
	shared := capacity.NewShared(inForce, drivers.ChunkCache{Engine: engine})
	env := &world.Environment{
		Limits: inForce, Logger: logger, Capacity: shared, Metrics: metrics.New(),
		Drivers: append(others, drivers.Chunks(engine, saved, folder, shared.Memory, nil), drivers.Assets(folder)),
	}
	worlds, err := registry.New(env, &registry.Catalog{Store: saved}, registry.Local{})
	must(t, err)
	t.Cleanup(func() {
		must(t, worlds.Close())
		shared.Memory.Close()
		must(t, engine.Close())
		if held := shared.Memory.Stats().ReservedBytes; held != 0 {
			t.Errorf("%d bytes stay reserved", held)
		}
	})
	resumable := session.NewResumable()
	t.Cleanup(resumable.Close)
	return session.Host{Env: env, Worlds: worlds, Resumable: resumable}, engine
}

func startWith(t testing.TB, log io.Writer, others ...world.OpenDriver) session.Host {
	host, _ := startHost(t, slog.New(slog.NewTextHandler(log, nil)), limits.Default(), nil, others...)
	return host
}

func asAdmin(t testing.TB) context.Context { return access.WithRole(t.Context(), access.Admin) }

// onLoop runs f on a world's loop.
func onLoop(t *testing.T, host session.Host, name string, f func(*kernel.World)) {
	if err := host.Worlds.Running(name).Look(t.Context(), func(sight world.Sight) { f(sight.Kernel) }); err != nil {
		t.Error(err)
	}
}

// client is a Stream that half-closes after its first request.
type client struct {
	request   []byte
	responses chan *pb.SessionResponse
	ended     chan error
}

func (c *client) Recv() (request []byte, err error) {
	if request, c.request = c.request, nil; request == nil {
		return nil, io.EOF
	}
	return request, nil
}

func (c *client) Send(encoded []byte) error {
	response := &pb.SessionResponse{}
	err := proto.Unmarshal(encoded, response)
	if len(response.GetEvents()) > 0 {
		c.responses <- response
	}
	return err
}

func encodeRequest(t *testing.T, text string) []byte {
	var request pb.SessionRequest
	must(t, prototext.Unmarshal([]byte(text), &request))
	encoded, err := proto.Marshal(&request)
	must(t, err)
	return encoded
}

func connect(t *testing.T, r session.Host, request string) *client {
	c := &client{request: encodeRequest(t, request), responses: make(chan *pb.SessionResponse, 100), ended: make(chan error, 1)}
	go func() { c.ended <- r.Serve(asAdmin(t), c) }()
	synctest.Wait()
	return c
}

func TestAStallIsOneLongFrameAndTheGridStays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const ms = time.Millisecond
		r, start := startWith(t, io.Discard), time.Now()
		c := connect(t, r, `hello {world: "w" create {frame_rate: 10 max_delta {nanos: 300000000}}} tasks {repeat {count: 4 task {next_frame {}}}}`)
		time.Sleep(150 * ms)
		onLoop(t, r, "w", func(*kernel.World) { time.Sleep(1010 * ms) })
		<-c.responses
		for _, want := range []struct {
			frame                  uint64
			wall, unscaled, scaled time.Duration
		}{
			{2, 1160 * ms, 1100 * ms, 400 * ms},
			{3, 1200 * ms, 1200 * ms, 500 * ms},
			{4, 1300 * ms, 1300 * ms, 600 * ms},
		} {
			now := (<-c.responses).GetNow()
			if now.GetFrame() != want.frame || time.Since(start) != want.wall ||
				now.GetUnscaled().AsDuration() != want.unscaled || now.GetScaled().AsDuration() != want.scaled {
				t.Errorf("at %v got {%v}, want %+v", time.Since(start), now, want)
			}
		}
		must(t, <-c.ended)
	})
}

func TestARealDelayIsNotEarlyAfterAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, start := startWith(t, io.Discard), time.Now()
		onLoop(t, r, "default", func(*kernel.World) { time.Sleep(5 * time.Second) })
		must(t, <-connect(t, r, `tasks {delay {seconds: 1} clock: CLOCK_REAL}`).ended)
		if got := time.Since(start); got != 6*time.Second {
			t.Errorf("a second's delay from 5s ended at %v", got)
		}
	})
}

func TestAPanicEndsOnlyItsOwnWorld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		r := startWith(t, &log)
		doomed := []*client{connect(t, r, `tasks {id: 1 promise {}}`), connect(t, r, `tasks {delay {seconds: 9}}`)}
		other := connect(t, r, `hello {create {}} tasks {delay {seconds: 1}}`)
		onLoop(t, r, "default", func(k *kernel.World) { k.Post(kernel.Update, func() { panic("a secret") }) })

		for _, c := range doomed {
			s := status.Convert(<-c.ended)
			if s.Code() != codes.Internal || s.Details()[0].(*errdetails.ErrorInfo).GetReason() != "WORLD_FAILED" || strings.Contains(s.Message(), "secret") {
				t.Errorf("got %v", s)
			}
		}
		must(t, <-other.ended)
		must(t, <-connect(t, r, `tasks {next_frame {}}`).ended)
		if worlds, sessions := r.Worlds.Counts(); worlds != 2 || sessions != 0 {
			t.Errorf("%d worlds and %d sessions are left", worlds, sessions)
		}
		if !strings.Contains(log.String(), `world=default panic="a secret" stack=`) {
			t.Errorf("the log is %q", &log)
		}
	})
}

type panickingWriter struct{ *client }

func (panickingWriter) Send([]byte) error { panic("send") }

func TestAPanicInAWriterEndsOnlyItsSession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startWith(t, io.Discard)
		other := connect(t, r, `tasks {delay {seconds: 1}}`)
		stream := panickingWriter{&client{request: encodeRequest(t, `tasks {id: 1 promise {}}`)}}
		if err := r.Serve(asAdmin(t), stream); status.Code(err) != codes.Internal {
			t.Errorf("got %v", err)
		}
		must(t, <-other.ended)
		if _, sessions := r.Worlds.Counts(); sessions != 0 {
			t.Errorf("%d sessions are left", sessions)
		}
	})
}

func TestARunThatSucceededIsNotUndoneByAShutdown(t *testing.T) {
	result := &session.Result{Root: kernel.Completion{Outcome: kernel.Succeeded}, Ended: ending.ShuttingDown()}
	if got, err := succeeded(result, nil); got != result || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestOnlyARealTimeLoopThatIsStuckCountsAsStalled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, release := startWith(t, io.Discard), make(chan struct{})
		for name, config := range map[string]*pb.WorldConfig{"stuck": {}, "manual": {Manual: true}, "slow": {FrameRate: 1}} {
			_, err := r.Worlds.Create(asAdmin(t), registry.Order{Name: name, Config: config})
			must(t, err)
			if name != "slow" {
				go onLoop(t, r, name, func(*kernel.World) { <-release })
			}
		}
		want := func(after time.Duration, names ...string) {
			t.Helper()
			time.Sleep(after)
			if !slices.Equal(r.Worlds.Stalled(), names) {
				t.Errorf("got %q, want %q", r.Worlds.Stalled(), names)
			}
		}
		want(10 * time.Second)
		want(time.Second, "stuck")
		close(release)
		want(time.Second)
	})
}
