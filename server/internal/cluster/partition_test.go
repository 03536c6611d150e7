//go:build linux

package cluster

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/frametide/frametide/internal/servicetest"
)

// idleHost runs no world.
type idleHost struct{ Host }

func (idleHost) Sessions() int                         { return 0 }
func (idleHost) Evict(error)                           {}
func (idleHost) Tend(context.Context, *Term) error     { return nil }
func (idleHost) Inherit(context.Context, string) error { return nil }

func TestAMemberOfEtcdThatIsCutOffFromItsPeersFailsNoCall(t *testing.T) {
	t.Parallel()
	must, members := servicetest.Must, servicetest.StartEtcdCluster(t)
	join := func(address string) (*Member, *Term) {
		m, err := New(Config{Etcd: Etcd{Endpoints: members.Addresses}, Lease: time.Minute, Address: address, MaxWorlds: 99, Logger: slog.New(slog.DiscardHandler)})
		must(t, err)
		t.Cleanup(m.Leave)
		must(t, m.Join(idleHost{}, "database"))
		term, err := m.Term()
		must(t, err)
		return m, term
	}
	m, term := join("first:1")
	// With a follower cut off there is no election, whose length would depend on the machine's load.
	for i, address := range members.Addresses {
		status, err := m.etcd.Status(t.Context(), address)
		must(t, err)
		if status.Leader != status.Header.MemberId {
			members.Isolate(i)
			break
		}
	}
	use := func(term *Term, world string) {
		t.Helper()
		holder, err := term.Take(t.Context(), world)
		if must(t, err); !holder.IsSelf() {
			t.Fatalf("%s went to %s", world, holder.Address)
		}
		must(t, term.Confirm(world))
		must(t, term.Release(world))
	}
	// These span the time in which the member hangs, and that in which it knows that it has no leader.
	for i := range 15 {
		use(term, fmt.Sprint("world", i))
	}
	for renewals, last := 0, term.deadline.Load(); renewals < 2; renewals, last = renewals+1, term.deadline.Load() {
		for term.deadline.Load() == last {
			must(t, term.Err())
			time.Sleep(10 * time.Millisecond)
		}
	}
	late, lateTerm := join("second:1")
	use(lateTerm, "late")
	late.Leave()
	if servers, err := term.Servers(t.Context()); err != nil || len(servers) != 1 || m.LeasesLost() != 0 {
		t.Errorf("there are %d servers and %d lost leases, with %v", len(servers), m.LeasesLost(), err)
	}
}
