package server_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/frametide/frametide/internal/pipetest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fixture is a server on in-memory listeners, with a connection to it.
type fixture struct {
	*testing.T
	server     *server.Server
	grpc, http *bufconn.Listener
	conn       *grpc.ClientConn
	worlds     pb.WorldServiceClient
	// secure is how HTTP requests and WebSockets speak TLS, or nil.
	secure *tls.Config
}

// withServer runs a test against a server of its own, on a fake clock that starts with the
// default world. There a sleep takes no time.
func withServer(t *testing.T, config server.Config, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(startFixture(t, config)) })
}

func limited(name string, value uint64) server.Config {
	return server.Config{Limits: map[string]uint64{name: value}}
}

func startFixture(t *testing.T, config server.Config) *fixture {
	t.Helper()
	if *recordAll && config.RecordDir == "" {
		config = withRecording(t, config)
	}
	s, err := server.New(config)
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{T: t, server: s, grpc: bufconn.Listen(64 << 10), http: bufconn.Listen(64 << 10)}
	served := make(chan error, 1)
	go func() { served <- s.Serve(f.grpc, pipetest.LikeTCP(f.http)) }()
	t.Cleanup(func() {
		if err := errors.Join(s.Shutdown(context.Background()), <-served); err != nil {
			t.Error(err)
		}
	})
	f.conn = f.dial()
	f.worlds = pb.NewWorldServiceClient(f.conn)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) dial(options ...grpc.DialOption) *grpc.ClientConn {
	f.Helper()
	conn, err := grpc.NewClient("passthrough:///test", append([]grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return f.grpc.DialContext(ctx) }),
		// A fixed window keeps small what the transport holds for a client that does not read.
		grpc.WithStaticStreamWindowSize(64 << 10),
	}, options...)...)
	f.must(err)
	f.Cleanup(func() { conn.Close() })
	return conn
}

func (f *fixture) dialHTTP(ctx context.Context, _, _ string) (net.Conn, error) {
	conn, err := f.http.DialContext(ctx)
	if err == nil && f.secure != nil {
		conn = tls.Client(conn, f.secure)
	}
	return conn, err
}

func (f *fixture) run(world string, task *pb.TaskSpec) (*pb.RunResponse, error) {
	return pb.NewKernelServiceClient(f.conn).Run(f.Context(), &pb.RunRequest{World: world, Task: task})
}

func (f *fixture) inspect(world string) *pb.Report {
	f.Helper()
	response, err := f.worlds.InspectWorld(f.Context(), &pb.InspectWorldRequest{World: world})
	f.must(err)
	return response.GetReport()
}

// wantCounts waits for the server to be at rest, and checks what a world holds.
func (f *fixture) wantCounts(world string, owners, tasks, variables int) {
	f.Helper()
	synctest.Wait()
	r := f.inspect(world)
	if got, want := [...]int{int(r.GetOwnerCount()), int(r.GetLiveTasks()), len(r.GetVariables())}, [...]int{owners, tasks, variables}; got != want {
		f.Fatalf("owners, tasks and variables are %v, want %v", got, want)
	}
}

// wantEnding checks a status, its ErrorInfo, and that its message holds some text.
func (f *fixture) wantEnding(err error, code codes.Code, reason, text string) {
	f.Helper()
	s := status.Convert(err)
	info := detail[*errdetails.ErrorInfo](err)
	if s.Code() != code || info.GetReason() != reason || info.GetDomain() != "frametide" || !strings.Contains(s.Message(), text) {
		f.Fatalf("got %v with {%v}, want %v, %s and %q", err, info, code, reason, text)
	}
}

func detail[T any](err error) (found T) {
	for _, d := range status.Convert(err).Details() {
		if found, ok := d.(T); ok {
			return found
		}
	}
	return found
}

// peer is one session, as its client sees it.
type peer struct {
	*fixture
	stream     pb.KernelService_SessionClient
	disconnect context.CancelFunc
	welcome    *pb.Welcome
	last       *pb.SessionResponse
	unread     []*pb.TaskEvent
}

// open starts a stream, and sends nothing.
func (f *fixture) open(conn *grpc.ClientConn) *peer {
	f.Helper()
	// Keepalive keeps the fake clock going, so a stuck test would otherwise never end.
	ctx, cancel := context.WithTimeout(f.Context(), 20*time.Minute)
	f.Cleanup(cancel)
	stream, err := pb.NewKernelServiceClient(conn).Session(ctx)
	f.must(err)
	return &peer{fixture: f, stream: stream, disconnect: cancel}
}

func (f *fixture) join(hello *pb.Hello) *peer {
	f.Helper()
	return f.joinOver(f.conn, hello)
}

func (f *fixture) joinOver(conn *grpc.ClientConn, hello *pb.Hello) *peer {
	f.Helper()
	p := f.open(conn)
	p.must(p.greet(hello))
	return p
}

// greet sends a hello, and returns the status of a session that does not start.
func (p *peer) greet(hello *pb.Hello) error {
	p.Helper()
	_ = p.stream.Send(&pb.SessionRequest{Hello: hello}) // A refusal may come first, and receive has it.
	err := p.receive()
	p.welcome = p.last.GetWelcome()
	return err
}

// refusal is the status of a session that must not start.
func (f *fixture) refusal(hello *pb.Hello) error {
	f.Helper()
	return f.open(f.conn).greet(hello)
}

func manualWorld(name string) *pb.Hello {
	return &pb.Hello{World: name, Create: &pb.WorldConfig{Manual: true}}
}

func (p *peer) submit(tasks ...*pb.TaskSpec) {
	p.Helper()
	p.must(p.stream.Send(&pb.SessionRequest{Tasks: tasks}))
}

// receive reads one response, and checks that none was skipped.
func (p *peer) receive() error {
	p.Helper()
	response, err := p.stream.Recv()
	if err != nil {
		return err
	}
	if got, want := response.GetSequence(), p.last.GetSequence()+1; got != want {
		p.Fatalf("response %d came in place of %d", got, want)
	}
	p.last, p.unread = response, append(p.unread, response.GetEvents()...)
	return nil
}

func (p *peer) event() *pb.TaskEvent {
	p.Helper()
	for len(p.unread) == 0 {
		p.must(p.receive())
	}
	event := p.unread[0]
	p.unread = p.unread[1:]
	return event
}

// wantEnd checks that the next event ends a task for a reason, where 0 is success.
func (p *peer) wantEnd(id uint64, reason pb.Reason) *pb.TaskEvent {
	p.Helper()
	event := p.event()
	c := event.GetCompletion()
	if c.GetId() != id || c.GetReason() != reason || (c.GetOutcome() == pb.Outcome_OUTCOME_SUCCEEDED) != (reason == 0) {
		p.Fatalf("got {%.300v}, want the end of task %d with %v", event, id, reason)
	}
	return event
}

func (p *peer) wantSuccess(id uint64) *pb.TaskEvent {
	p.Helper()
	return p.wantEnd(id, 0)
}

// finish reads to the end of the stream, and returns its status.
func (p *peer) finish() error {
	p.Helper()
	for {
		if err := p.receive(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
