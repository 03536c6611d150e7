package rpc

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/session"
	"github.com/frametide/frametide/server/internal/wire"
	"github.com/frametide/frametide/server/internal/world"
)

// stub takes over get_materials, and does what a test says in each frame.
type stub struct {
	wire.AssetCodec
	loop kernel.Loop
	jobs []kernel.Job
	pump func(*stub, kernel.Job)
}

func stubDriver(pump func(*stub, kernel.Job)) world.OpenDriver {
	return func(string, wire.WorldConfig) (world.Driver, error) {
		s := &stub{pump: pump}
		return world.Driver{Kernel: s, Codec: s}, nil
	}
}

func (s *stub) Task(spec *pb.TaskSpec) (kernel.Task, bool) {
	return kernel.Drive(s, s), spec.GetGetMaterials() != nil
}

func (*stub) Kind() string                                        { return "stub" }
func (*stub) NeedsID() kernel.IDRule                              { return kernel.IDOptional }
func (*stub) Check(*kernel.Owner, kernel.Request) *kernel.Problem { return nil }
func (*stub) Cancel(kernel.Job)                                   {}
func (*stub) WaitingFor(kernel.Job) string                        { return "the test" }
func (*stub) Tend()                                               {}
func (s *stub) Attach(loop kernel.Loop)                           { s.loop = loop }

// cursedID is that of a job whose start panics.
const cursedID = 666

func (s *stub) Start(job kernel.Job, _ kernel.Request) *kernel.Problem {
	if job.ID() == cursedID {
		panic("cursed")
	}
	s.jobs = append(s.jobs, job)
	return nil
}

func (s *stub) Pump() bool {
	for _, job := range s.jobs {
		s.pump(s, job)
	}
	s.jobs = nil
	return false
}

func TestAPanicOnAReadersGoroutineFailsTheWorldAsOneOnTheLoopDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		host := startWith(t, &log, stubDriver(nil))
		bystander := connect(t, host, `tasks {id: 1 promise {}}`)
		for _, c := range []*client{connectIdle(t, host, `tasks {id: 666 get_materials {}}`), bystander} {
			if err := <-c.ended; !ending.WorldFailed.Is(err) {
				t.Errorf("got %v", err)
			}
		}
		if !strings.Contains(log.String(), "TrySubmit") {
			t.Errorf("the panic was not on a reader's goroutine: %s", &log)
		}
		must(t, <-connect(t, host, `tasks {next_frame {}}`).ended)
	})
}

// lateSender joins, and sends its request once the world is asleep.
type lateSender struct {
	*client
	joined bool
}

func (s *lateSender) Recv() ([]byte, error) {
	if !s.joined {
		s.joined = true
		return []byte{}, nil
	}
	time.Sleep(time.Millisecond)
	return s.client.Recv()
}

func connectIdle(t *testing.T, host session.Host, request string) *client {
	c := &client{request: encodeRequest(t, request), responses: make(chan *pb.SessionResponse, 100), ended: make(chan error, 1)}
	go func() { c.ended <- host.Serve(asAdmin(t), &lateSender{client: c}) }()
	return c
}

type strangeDetail struct{}

func (strangeDetail) SizeBytes() int { return 0 }

func TestWhatCannotBeEncodedEndsOnlyItsOwnSession(t *testing.T) {
	for want, pump := range map[string]func(*stub, kernel.Job){
		"event of type string":             func(_ *stub, job kernel.Job) { job.Emit("strange") },
		"result of type rpc.strangeDetail": func(_ *stub, job kernel.Job) { job.Succeed(kernel.Value{}, strangeDetail{}) },
	} {
		synctest.Test(t, func(t *testing.T) {
			var log strings.Builder
			host := startWith(t, &log, stubDriver(pump))
			other := connect(t, host, `tasks {delay {seconds: 1}}`)
			err := <-connect(t, host, `tasks {get_materials {}} tasks {id: 1 promise {}}`).ended
			if !ending.Internal.Is(err) || !strings.Contains(err.Error(), want) || !strings.Contains(log.String(), want) {
				t.Errorf("got %v, and the log %q", err, &log)
			}
			must(t, <-other.ended)
		})
	}
}

func TestAManualWorldThatWaitsForItsDriverHoldsUpNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := startWith(t, io.Discard, stubDriver(func(s *stub, job kernel.Job) {
			_ = job.Reserve(12345)
			if job.ID() == 1 {
				time.Sleep(time.Second) // So long a frame makes the world queue for a lane.
			} else {
				s.loop.Await(nil)
			}
		}))
		var waiting []*client
		for range cap(host.Env.Capacity.Lanes) {
			waiting = append(waiting, connect(t, host, `hello {create {manual: true}} `+
				`tasks {id: 1 get_materials {}} tasks {step {}} tasks {id: 2 get_materials {}} tasks {step {}}`))
		}
		time.Sleep(time.Minute)
		must(t, <-connect(t, host, `tasks {done {text: "`+strings.Repeat("x", 5000)+`"}}`).ended)
		list, err := host.Worlds.List(t.Context())
		must(t, err)
		if held := list.GetWorlds()[1].GetHeldBytes(); held < 2*12345 {
			t.Errorf("a world that waits is listed with %d bytes", held)
		}
		must(t, host.Worlds.Close())
		for _, c := range waiting {
			if err := <-c.ended; !ending.Shutdown.Is(err) {
				t.Errorf("got %v", err)
			}
		}
	})
}

type contextStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s contextStream) Context() context.Context { return s.ctx }
func (contextStream) RecvMsg(any) error          { return nil }

func TestACallWithoutARoleMayDoNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := startWith(t, io.Discard)
		_, runErr := Kernel{host}.Run(t.Context(), nil)
		for _, err := range []error{runErr, host.Serve(t.Context(), &client{request: []byte{}})} {
			if !ending.Denied.Is(err) {
				t.Errorf("a session got %v", err)
			}
		}
		for _, ctx := range []context.Context{t.Context(), access.WithRole(t.Context(), access.Player)} {
			for description, service := range map[*grpc.ServiceDesc]any{&pb.WorldService_ServiceDesc: NewWorlds(host), &pb.InspectorService_ServiceDesc: newTracer(host)} {
				for _, method := range description.Methods {
					if _, err := method.Handler(service, ctx, func(any) error { return nil }, nil); !ending.Denied.Is(err) {
						t.Errorf("%s got %v", method.MethodName, err)
					}
				}
				for _, stream := range description.Streams {
					if err := stream.Handler(service, contextStream{ctx: ctx}); !ending.Denied.Is(err) {
						t.Errorf("%s got %v", stream.StreamName, err)
					}
				}
			}
		}
	})
}
