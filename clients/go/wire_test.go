package frametide_test

import (
	"context"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/proto"

	ft "github.com/frametide/frametide/clients/go"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A puppet is a server whose side of the stream is played by the test.
type puppet struct {
	pb.UnimplementedKernelServiceServer
	pb.KernelService_SessionServer

	limits   map[string]uint64
	sequence uint64
	requests chan *pb.SessionRequest
	mute     atomic.Bool // drops all that the client writes, like a dead network
}

func (p *puppet) Session(stream pb.KernelService_SessionServer) error {
	p.KernelService_SessionServer = stream
	for {
		request, err := stream.Recv()
		if err != nil {
			return err
		}
		if request.Hello != nil {
			p.sequence = 1
			if err := stream.Send(&pb.SessionResponse{Sequence: 1, Welcome: &pb.Welcome{Limits: p.limits}}); err != nil {
				return err
			}
			continue
		}
		select {
		case p.requests <- request:
		case <-stream.Context().Done():
		}
	}
}

func (p *puppet) respond(t *testing.T, events ...*pb.TaskEvent) {
	t.Helper()
	p.sequence++
	must(t, p.Send(&pb.SessionResponse{Sequence: p.sequence, Events: events}))
	synctest.Wait()
}

// ack returns the latest ack since the last call, or 0.
func (p *puppet) ack() (ack uint64) {
	for {
		synctest.Wait()
		select {
		case request := <-p.requests:
			ack = max(ack, request.Ack)
		default:
			return ack
		}
	}
}

type mutable struct {
	net.Conn
	mute *atomic.Bool
}

func (c mutable) Write(b []byte) (int, error) {
	if c.mute.Load() {
		return len(b), nil
	}
	return c.Conn.Write(b)
}

func connectPuppet(t *testing.T, limits map[string]uint64) (*puppet, *ft.Session) {
	t.Helper()
	p, h := servePuppet(t, limits)
	return p, h.connect(t)
}

func servePuppet(t *testing.T, limits map[string]uint64) (*puppet, host) {
	t.Helper()
	p := &puppet{limits: limits, requests: make(chan *pb.SessionRequest)}
	listener, srv := bufconn.Listen(64<<10), grpc.NewServer()
	pb.RegisterKernelServiceServer(srv, p)
	served := make(chan error, 1)
	go func() { served <- srv.Serve(listener) }()
	t.Cleanup(func() {
		srv.Stop()
		must(t, <-served)
	})
	dial := grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
		conn, err := listener.DialContext(ctx)
		return mutable{conn, &p.mute}, err
	})
	return p, host{dialer: ft.WithDialOptions(dial)}
}

func chunkEvent(id uint64, cubes *pb.Cubes) *pb.TaskEvent {
	return &pb.TaskEvent{Kind: &pb.TaskEvent_Chunk{Chunk: &pb.Chunk{Id: id, Cubes: cubes}}}
}

func TestBatchesFitTheLimits(t *testing.T) {
	for limit, value := range map[string]int{"max-request-bytes": 1000, "max-request-messages": 200} {
		synctest.Test(t, func(t *testing.T) {
			p, s := connectPuppet(t, map[string]uint64{limit: uint64(value)})
			const tasks = 100_000
			for range tasks {
				s.Start(t.Context(), ft.NextFrame())
			}
			requests := 0
			for next := uint64(1); next <= tasks; requests++ {
				request := <-p.requests
				used := map[string]int{"max-request-bytes": proto.Size(request), "max-request-messages": 1 + 2*len(request.Tasks)}
				if used[limit] > value {
					t.Fatalf("a request has %d, and %s is %d", used[limit], limit, value)
				}
				for _, task := range request.Tasks {
					if task.Id != next || task.GetNextFrame() == nil {
						t.Fatalf("got %v, want task %d", task, next)
					}
					next++
				}
			}
			if requests > tasks/5 {
				t.Errorf("%d tasks took %d requests", tasks, requests)
			}
		})
	}
}

func TestStartWaitsForAServerThatDoesNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, s := connectPuppet(t, nil)
		big := ft.Done(make([]byte, 512<<10))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		for started := 0; s.Forget(ctx, big) == nil; started++ {
			if started > 100 {
				t.Fatal("the outbox has no bound")
			}
		}
		wantErr(t, ctx.Err(), context.DeadlineExceeded)

		resumed := make(chan error)
		go func() { resumed <- s.Forget(t.Context(), big) }()
		p.ack() // reads all
		must(t, <-resumed)
	})
}

func TestAcksFollowTheLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, s := connectPuppet(t, nil)
		h := s.Start(t.Context(), ft.LoadChunks(ft.Int3{}, 9))
		chunk := chunkEvent((<-p.requests).Tasks[0].Id, &pb.Cubes{Palette: []uint32{0}})
		want := func(when string, ack uint64) {
			t.Helper()
			if got := p.ack(); got != ack {
				t.Errorf("%s: got ack %d, want %d", when, got, ack)
			}
		}
		p.respond(t, &pb.TaskEvent{})
		want("after an unknown event, with no bulk", 0)
		p.respond(t, chunk)
		want("with nobody reading", 3)

		more := make(chan bool)
		go func() {
			for range h.Chunks(t.Context()) {
				if !<-more {
					return
				}
			}
		}()
		synctest.Wait()
		p.respond(t, chunk, chunk)
		p.respond(t, chunk)
		p.respond(t, chunk)
		want("while the loop is busy", 0)
		more <- true
		want("half way through a response", 0)
		more <- true
		want("at the end of a response", 4)
		more <- false
		want("after the loop is left", 6)
	})
}

func TestChunksAreDecodedAndChecked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, s := connectPuppet(t, nil)
		h := s.Start(t.Context(), ft.LoadChunks(ft.Int3{}, 1))
		id := (<-p.requests).Tasks[0].Id
		const place, slope = 1 + 16*3 + 256*2, 5 | 6<<12 | 4<<24
		cubes := &pb.Cubes{Palette: []uint32{0, slope}, Indices: make([]byte, 512)}
		cubes.Indices[place/8] = 1 << (place % 8)
		p.respond(t, chunkEvent(id, cubes), chunkEvent(id, &pb.Cubes{Palette: []uint32{0, 1}}))

		chunks, err := collect(h.Chunks(t.Context()))
		if len(chunks) != 1 || err == nil || !strings.Contains(err.Error(), "malformed") {
			t.Fatalf("got %d chunks and %v, want one and then an error", len(chunks), err)
		}
		cube := chunks[0].At(1, 2, 3)
		if first, second := cube.Materials(); first != 5 || second != 6 || cube.Cut() != 4 || chunks[0].At(1, 3, 2) != ft.Air {
			t.Errorf("got cube %#x, want %#x, and air elsewhere", cube, slope)
		}
		defer func() {
			if recover() == nil {
				t.Error("a cube outside the chunk did not panic")
			}
		}()
		chunks[0].At(0, 0, 16)
	})
}

func TestKeepaliveNoticesADeadNetwork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, s := connectPuppet(t, nil)
		p.mute.Store(true)
		start := time.Now()
		_, err := s.Run(t.Context(), ft.Promise())
		wantErr(t, err, ft.ErrDisconnected)
		if took := time.Since(start); took > 15*time.Second {
			t.Errorf("it took %v", took)
		}
	})
}
