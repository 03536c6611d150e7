package server_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/frametide/frametide/internal/credential"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// listenerFrom is an in-memory listener whose connections all seem to come from one address.
type listenerFrom struct {
	net.Listener
	remote net.Addr
}

type connFrom struct {
	net.Conn
	remote net.Addr
}

func (l listenerFrom) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return connFrom{conn, l.remote}, err
}

func (c connFrom) RemoteAddr() net.Addr { return c.remote }

// dialFrom connects in memory with a token, as if from 192.0.2.host.
func (f *fixture) dialFrom(host byte, token string) *grpc.ClientConn {
	listener := bufconn.Listen(64 << 10)
	go func() {
		// The fixture's shutdown ends it, and a failure shows in the calls.
		_ = f.server.Serve(listenerFrom{listener, &net.TCPAddr{IP: net.IPv4(192, 0, 2, host), Port: 1}}, nil)
	}()
	return f.dial(grpc.WithPerRPCCredentials(credential.Bearer{Token: token}),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
}

// withRivals runs a test with a greedy player, and others: a player elsewhere, and an admin at the
// greedy one's address.
func withRivals(t *testing.T, config server.Config, test func(f *fixture, greedy *grpc.ClientConn, others []*grpc.ClientConn)) {
	t.Helper()
	withTokens(t, config, func(f *fixture, _ server.Config) {
		test(f, f.dialFrom(1, playerToken), []*grpc.ClientConn{f.dialFrom(2, playerToken), f.dialFrom(1, adminToken)})
	})
}

// try runs a task, and returns the message of its failure for a limit, or "".
func (p *peer) try(task *pb.TaskSpec) string {
	p.Helper()
	task.Id = lastID
	p.submit(task)
	return p.failure(pb.Reason_REASON_LIMIT)
}

func (p *peer) mustFit(task *pb.TaskSpec) {
	p.Helper()
	if refusal := p.try(task); refusal != "" {
		p.Fatal(refusal)
	}
}

func (f *fixture) wantRefusal(got, text string) {
	f.Helper()
	if !strings.Contains(got, text) {
		f.Errorf("the refusal is %q, want one with %q", got, text)
	}
}

func (p *peer) leave() {
	p.disconnect()
	synctest.Wait()
}

func lingering(name string) *pb.Hello {
	return &pb.Hello{World: name, Create: &pb.WorldConfig{Terrain: pb.TerrainKind_TERRAIN_KIND_EMPTY, Linger: durationpb.New(time.Minute)}}
}

func setOfSize(name string, sizeBytes int) *pb.TaskSpec {
	value := &pb.Value{Kind: &pb.Value_Data{Data: make([]byte, sizeBytes)}}
	return &pb.TaskSpec{Kind: &pb.TaskSpec_Set{Set: &pb.SetVariable{Variable: name, Value: value}}}
}

// stripes is an edit that leaves each of a row of chunks with 4 KiB of cubes, high above any terrain.
func stripes(row, chunks int) *pb.TaskSpec {
	var fills strings.Builder
	for i := range 17 {
		fmt.Fprintf(&fills, `fills {min {y: %[1]d z: %[2]d} max {x: %[3]d y: %[1]d z: %[2]d} cube: %[4]d}`, 4096+i/16, 16*row+i%16, 16*chunks-1, 1+i)
	}
	return specf(`edit {%s}`, &fills)
}

// erase reverts stripes.
func erase(row, chunks int) *pb.TaskSpec {
	return specf(`edit {fills {min {y: 4096 z: %d} max {x: %d y: 4111 z: %d}}}`, 16*row, 16*chunks-1, 16*row+15)
}
