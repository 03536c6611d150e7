package server_test

import (
	"fmt"
	"testing"
	"testing/synctest"

	"google.golang.org/grpc"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

func TestPlayersWhoFillASharedLimitLeaveRoomForAdmins(t *testing.T) {
	inTransaction := func(task *pb.TaskSpec) *pb.TaskSpec {
		return &pb.TaskSpec{Kind: &pb.TaskSpec_Transaction{Transaction: &pb.Transaction{Tasks: []*pb.TaskSpec{task}}}}
	}
	for _, c := range []struct {
		name          string
		limit, admits int
		// take uses the i-th piece of the limit, and returns its refusal or "".
		take func(p *peer, i int) string
	}{
		{"max-variables", 32, 30, func(p *peer, i int) string { return p.try(setOfSize(fmt.Sprint(i), 1)) }},
		{"max-variable-bytes", 3200, 30, func(p *peer, i int) string { return p.try(inTransaction(setOfSize(fmt.Sprintf("%02d", i), 98))) }},
		{"max-unsaved-bytes", 32 * 4500, 30, func(p *peer, i int) string { return p.try(stripes(i, 1)) }},
		{"max-tasks", 32, 30, func(p *peer, i int) string {
			refusal := p.try(spec(`next_frame {}`))
			if refusal == "" {
				p.submit(specf(`id: %d promise {}`, i+1))
				synctest.Wait()
			}
			return refusal
		}},
		// The default world is one, and the test has three sessions to begin with.
		{"max-worlds", 32, 29, func(p *peer, _ int) string { return p.refusalOf(p.open(p.conn).greet(lingering(""))) }},
		{"max-sessions", 32, 27, func(p *peer, _ int) string { return p.refusalOf(p.open(p.conn).greet(nil)) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			withRivals(t, limited(c.name, uint64(c.limit)), func(f *fixture, greedy *grpc.ClientConn, others []*grpc.ClientConn) {
				var peers []*peer
				for _, conn := range []*grpc.ClientConn{greedy, others[0], others[1]} {
					theirs := *f
					theirs.conn = conn
					peers = append(peers, theirs.join(nil))
				}
				taken, refusal := -1, ""
				for refusal == "" && taken < 2*c.admits {
					taken++
					refusal = c.take(peers[taken%2], taken)
				}
				f.wantRefusal(refusal, fmt.Sprintf("the limit is %d (%s), and the last %d are kept for admins", c.limit, c.name, c.limit/16))
				if taken != c.admits {
					f.Errorf("the players took %d, want %d", taken, c.admits)
				}
				if refusal := c.take(peers[2], taken); refusal != "" {
					f.Errorf("the admin was refused: %s", refusal)
				}
			})
		})
	}
}

func TestPlayersOpenCallsDoNotKeepAnAdminOut(t *testing.T) {
	config := server.Config{Limits: map[string]uint64{"max-sessions": 2, "max-address-calls": 2}}
	withTokens(t, config, func(f *fixture, _ server.Config) {
		for host := range byte(2) {
			conn := f.dialFrom(host+1, playerToken)
			f.open(conn)
			f.open(conn)
		}
		synctest.Wait()
		f.wantRefusal(f.refusalOf(f.open(f.dialFrom(3, playerToken)).greet(nil)), "too many calls are open")
		f.joinOver(f.dialFrom(4, adminToken), nil)
	})
}
