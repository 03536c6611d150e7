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
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/frametide/frametide/internal/credential"
	"github.com/frametide/frametide/internal/usage"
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

func TestAPlayerWhoSetsTooMuchAndLeavesIsTheOnlyOneRefused(t *testing.T) {
	const large = 64 << 10
	withRivals(t, server.Config{}, func(f *fixture, greedy *grpc.ClientConn, others []*grpc.ClientConn) {
		p := f.joinOver(greedy, nil)
		for i := range 1200 {
			p.try(setOfSize(fmt.Sprint("greedy/", i), large))
		}
		p.leave()
		for i, conn := range others {
			f.joinOver(conn, nil).mustFit(setOfSize(fmt.Sprint("other/", i), large))
		}

		p = f.joinOver(greedy, lingering("elsewhere"))
		f.wantRefusal(p.try(setOfSize("more", large)),
			"the players at 192.0.2.1 would have too many bytes of variables; the limit is 33554432 (max-player-variable-bytes)")
		for i, freer := range append(others, greedy) {
			f.joinOver(freer, nil).mustFit(specf(`set {variable: "greedy/%d"}`, i))
			p.mustFit(setOfSize(fmt.Sprint("again/", i), large))
			f.wantRefusal(p.try(setOfSize("more", large)), "max-player-variable-bytes")
		}
	})
}

func TestAPlayerWhoFillsMemoryWithWorldsThatLingerIsTheOnlyOneRefused(t *testing.T) {
	usage.HeapBytes() // Pools take two collections to empty.
	config := limited("max-memory-bytes", (usage.HeapBytes()+24<<20)*8/7)
	withRivals(t, config, func(f *fixture, greedy *grpc.ClientConn, others []*grpc.ClientConn) {
		refusal := ""
		for edit := range 47 {
			p := f.joinOver(greedy, lingering(fmt.Sprint("w", edit%8)))
			refusal = p.try(stripes(edit, 160))
			p.leave()
		}
		f.wantRefusal(refusal, "the players at 192.0.2.1 would hold")
		time.Sleep(5 * time.Second)
		for _, conn := range others {
			f.joinOver(conn, lingering("")).mustFit(stripes(0, 160))
		}
		time.Sleep(time.Minute)
		f.joinOver(greedy, lingering("")).mustFit(stripes(0, 160))
	})
}

func TestAPlayerWhoTakesEveryWorldIsTheOnlyOneRefused(t *testing.T) {
	withRivals(t, limited("max-worlds", 8), func(f *fixture, greedy *grpc.ClientConn, others []*grpc.ClientConn) {
		var refusal error
		for i := range 8 {
			p := f.open(greedy)
			refusal = p.greet(lingering(fmt.Sprint("w", i)))
			p.leave()
		}
		for _, conn := range others {
			f.joinOver(conn, lingering(""))
		}
		f.wantEnding(refusal, codes.ResourceExhausted, "LIMIT", "the limit is 4 (max-player-worlds)")
		if got := f.joinOver(greedy, lingering("w1")).welcome.GetLimits()["max-player-worlds"]; got != 4 {
			f.Errorf("the welcome has a quota of %d", got)
		}

		_, err := f.worlds.DeleteWorld(f.Context(), &pb.DeleteWorldRequest{World: "w0"})
		f.must(err)
		f.joinOver(greedy, lingering("in its place"))
		f.wantEnding(f.open(greedy).greet(lingering("")), codes.ResourceExhausted, "LIMIT", "max-player-worlds")
		time.Sleep(time.Minute + time.Second)
		f.joinOver(greedy, lingering("after the linger"))
	})
}

func TestAPlayerWhoFillsTheStoreIsTheOnlyOneRefused(t *testing.T) {
	const chunks = 20
	config := server.Config{DataDir: t.TempDir(), Limits: map[string]uint64{
		"max-player-stored-bytes": 5 * chunks * 4800,
		// Room for one edit, which each commit must give back.
		"max-player-unsaved-bytes": chunks * 4800,
	}}
	withRivals(t, config, func(f *fixture, greedy *grpc.ClientConn, others []*grpc.ClientConn) {
		for edit := range 19 {
			p := f.joinOver(greedy, nil)
			if edit < 5 {
				p.mustFit(stripes(edit, chunks))
			} else {
				f.wantRefusal(p.try(stripes(edit, chunks)), "max-player-stored-bytes")
			}
			p.leave()
		}
		for i, conn := range others {
			f.joinOver(conn, nil).mustFit(stripes(100+i, chunks))
		}

		p := f.joinOver(greedy, nil)
		p.mustFit(erase(0, chunks))
		p.mustFit(stripes(0, chunks))
		f.wantRefusal(p.try(stripes(5, chunks)), "max-player-stored-bytes")
		_, err := f.worlds.DeleteWorld(f.Context(), &pb.DeleteWorldRequest{World: "default", Erase: true})
		f.must(err)
		f.joinOver(greedy, nil).mustFit(stripes(5, chunks))
	})
}

func TestEditsInMemoryCountUntilTheyAreRevertedOrTheirWorldEnds(t *testing.T) {
	const chunks = 20
	withRivals(t, limited("max-player-unsaved-bytes", 3*chunks*4096/2), func(f *fixture, greedy *grpc.ClientConn, others []*grpc.ClientConn) {
		first, second := f.joinOver(greedy, lingering("first")), f.joinOver(greedy, lingering("second"))
		first.mustFit(stripes(0, chunks))
		both := &pb.Transaction{Tasks: []*pb.TaskSpec{spec(`add {variable: "paid" amount: 1}`), stripes(0, chunks)}}
		f.wantRefusal(second.try(&pb.TaskSpec{Kind: &pb.TaskSpec_Transaction{Transaction: both}}), "max-player-unsaved-bytes")
		f.wantCounts("second", 1, 0, 0)

		// Reverting the edits of others earns nothing.
		f.joinOver(others[0], lingering("second")).mustFit(stripes(1, chunks))
		second.mustFit(erase(1, chunks))
		f.wantRefusal(second.try(stripes(0, chunks)), "max-player-unsaved-bytes")

		first.mustFit(erase(0, chunks))
		second.mustFit(stripes(0, chunks))
		second.leave()
		f.wantRefusal(first.try(stripes(0, chunks)), "max-player-unsaved-bytes")
		_, err := f.worlds.DeleteWorld(f.Context(), &pb.DeleteWorldRequest{World: "second"})
		f.must(err)
		first.mustFit(stripes(0, chunks))
	})
}

func TestTasksAndSessionsCountAcrossWorldsUntilTheyEnd(t *testing.T) {
	config := server.Config{Limits: map[string]uint64{"max-tasks": 8, "max-sessions": 5}}
	withRivals(t, config, func(f *fixture, greedy *grpc.ClientConn, others []*grpc.ClientConn) {
		first, second, third := f.joinOver(greedy, nil), f.joinOver(greedy, lingering("w")), f.joinOver(greedy, nil)
		f.wantEnding(f.open(greedy).greet(nil), codes.ResourceExhausted, "LIMIT", "the limit is 3 (max-player-sessions)")
		first.submit(numbered(`id: %d promise {}`, 2)...)
		second.submit(numbered(`id: %d promise {}`, 2)...)
		synctest.Wait()
		f.wantRefusal(third.try(spec(`next_frame {}`)), "the limit is 4 (max-player-tasks)")
		for _, conn := range others {
			f.joinOver(conn, nil).mustFit(spec(`next_frame {}`))
		}

		second.mustFit(spec(`cancel {id: 1}`))
		third.mustFit(spec(`next_frame {}`))
		first.leave()
		f.joinOver(greedy, nil).mustFit(allSpec(numbered(`delay_frames: %d`, 2)...))
	})
}
