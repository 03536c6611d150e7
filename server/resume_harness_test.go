package server_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/frametide/frametide/internal/cutproxy"
	"github.com/frametide/frametide/internal/errorinfo"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func withGrace(hello *pb.Hello, grace time.Duration) *pb.Hello {
	hello.Grace = durationpb.New(grace)
	return hello
}

func resuming(welcome *pb.Welcome, received uint64) *pb.Hello {
	return &pb.Hello{World: welcome.GetWorld(), Resume: &pb.Resume{Token: welcome.GetResumeToken(), Received: received}}
}

// resumeOn resumes p's session on a stream that has sent nothing, which goes on where p has read to.
func (p *peer) resumeOn(next *peer) error {
	p.Helper()
	_ = next.stream.Send(&pb.SessionRequest{Hello: resuming(p.welcome, p.last.GetSequence())}) // Recv has any refusal.
	first, err := next.stream.Recv()
	if err != nil {
		return err
	}
	if first.GetSequence() != 0 || first.GetWelcome().GetOwnerId() != p.welcome.GetOwnerId() {
		p.Fatalf("a resume began with {%.300v}", first)
	}
	next.welcome, next.last, next.unread = first.GetWelcome(), p.last, p.unread
	return nil
}

func (p *peer) resume() *peer {
	p.Helper()
	next := p.open(p.conn)
	p.must(p.resumeOn(next))
	return next
}

func (p *peer) resumeFailure() error {
	p.Helper()
	return p.resumeOn(p.open(p.conn))
}

// lose ends the connection without a leave, and waits for the server to notice.
func (p *peer) lose() {
	synctest.Wait()
	p.disconnect()
	synctest.Wait()
}

func (p *peer) confirm() {
	_ = p.stream.Send(&pb.SessionRequest{Received: p.last.GetSequence()}) // The next Recv has any ending.
}

// pong pings, and returns the answer, which must be the next response.
func (p *peer) pong(ping uint64) *pb.SessionResponse {
	p.Helper()
	p.must(p.stream.Send(&pb.SessionRequest{Ping: ping}))
	response, err := p.stream.Recv()
	p.must(err)
	if response.GetPong() != ping || response.GetSequence() != 0 {
		p.Fatalf("ping %d got {%.300v}", ping, response)
	}
	return response
}

// rover is a client that resumes whenever a bad network loses its connection, on each transport in turn.
type rover struct {
	*fixture
	hello      *pb.Hello
	grpc, http *bufconn.Listener
	proxies    []*cutproxy.Proxy

	attempts, resumes int
	stream            pb.KernelService_SessionClient
	hangUp            func()
	welcome           *pb.Welcome
	received          uint64
	// sent has every counted request.
	sent []*pb.SessionRequest
}

func (f *fixture) newRover(hello *pb.Hello, faults cutproxy.Faults) *rover {
	r := &rover{fixture: f, hello: hello, grpc: bufconn.Listen(64 << 10), http: bufconn.Listen(64 << 10), hangUp: func() {}}
	r.proxies = []*cutproxy.Proxy{cutproxy.Serve(r.grpc, f.grpc.Dial, faults), cutproxy.Serve(r.http, f.http.Dial, faults)}
	f.Cleanup(func() {
		r.hangUp()
		for _, proxy := range r.proxies {
			proxy.Close()
		}
	})
	f.must(r.connect())
	return r
}

func (r *rover) dialStream() (err error) {
	ctx, cancel := context.WithCancel(r.Context())
	r.hangUp = cancel
	defer time.AfterFunc(8*time.Second, cancel).Stop()
	r.attempts++
	if r.attempts%2 == 0 {
		conn := r.dial(grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return r.grpc.DialContext(ctx) }))
		r.hangUp = func() { cancel(); conn.Close() }
		r.stream, err = pb.NewKernelServiceClient(conn).Session(ctx)
		return err
	}
	raw, err := r.http.Dial()
	r.must(err)
	r.hangUp = func() { cancel(); raw.Close() }
	client := &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return raw, nil }}}
	conn, _, err := websocket.Dial(ctx, "ws://localhost/v1/session", //nolint:bodyclose // Dial closes it.
		&websocket.DialOptions{HTTPClient: client, Subprotocols: []string{protoSocket}})
	if err != nil {
		return err
	}
	synctest.Wait() // As in dialSocket.
	conn.SetReadLimit(-1)
	r.hangUp = func() { cancel(); raw.Close(); _ = conn.CloseNow() }
	r.stream = &socket{ctx: ctx, conn: conn}
	return nil
}

// recv takes silence for a lost connection.
func (r *rover) recv() (*pb.SessionResponse, error) {
	defer time.AfterFunc(8*time.Second, r.hangUp).Stop()
	return r.stream.Recv()
}

// connect joins or resumes, until it has a Welcome or an ending.
func (r *rover) connect() error {
	for range 100 {
		r.hangUp()
		if r.dialStream() != nil {
			continue
		}
		hello := r.hello
		if r.welcome != nil {
			hello = resuming(r.welcome, r.received)
		}
		_ = r.stream.Send(&pb.SessionRequest{Hello: hello}) // Recv fails too.
		first, err := r.recv()
		if errorinfo.Of(err) != nil {
			return err
		} else if err != nil {
			continue
		}
		if r.welcome != nil {
			r.resumes++
		}
		r.welcome, r.received = first.GetWelcome(), max(r.received, first.GetSequence())
		r.confirm()
		for _, request := range r.sent[r.welcome.GetRequests():] {
			_ = r.stream.Send(request) // As above.
		}
		return nil
	}
	return errors.New("no attempt got as far as a Welcome")
}

func (r *rover) confirm() {
	_ = r.stream.Send(&pb.SessionRequest{Received: r.received, Ack: r.received}) // The next Recv fails too.
}

func (r *rover) send(request *pb.SessionRequest) {
	r.sent = append(r.sent, request)
	_ = r.stream.Send(request) // The next Recv fails too.
}

// events returns those of the next response, or io.EOF at the session's orderly end.
func (r *rover) events() ([]*pb.TaskEvent, error) {
	r.Helper()
	for {
		response, err := r.recv()
		switch {
		case errors.Is(err, io.EOF) || errorinfo.Of(err) != nil:
			return nil, err
		case err != nil:
			if err := r.connect(); err != nil {
				return nil, err
			}
			continue
		case response.GetSequence() != r.received+1:
			r.Fatalf("response %d came after %d", response.GetSequence(), r.received)
		}
		r.received++
		r.confirm()
		return response.GetEvents(), nil
	}
}
