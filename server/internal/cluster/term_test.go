package cluster

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	etcd "go.etcd.io/etcd/client/v3"
)

// These tests time a term exactly. Those in cmd/frametide/internal/clustertest have a real etcd.

// renewals answers the renewals of a lease in turn, and then falls silent.
type renewals struct {
	etcd.Lease
	answers []answer
}

type answer struct {
	after   time.Duration
	seconds int64
	err     error
}

func (r *renewals) KeepAliveOnce(ctx context.Context, _ etcd.LeaseID) (*etcd.LeaseKeepAliveResponse, error) {
	if len(r.answers) == 0 {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	next := r.answers[0]
	r.answers = r.answers[1:]
	time.Sleep(next.after)
	return &etcd.LeaseKeepAliveResponse{TTL: next.seconds}, next.err
}

func TestATermEndsBeforeItsLeaseCan(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		answers []answer
		lasts   time.Duration
	}{
		"etcd is silent":                         {nil, 8 * s},
		"a renewal counts from when it was sent": {[]answer{{0, 10, nil}, {2 * s, 10, nil}}, 1*s + 8*s},
		"a failure is outlived":                  {[]answer{{2 * s, 0, rpctypes.ErrTooManyRequests}, {0, 10, nil}}, 3*s + 8*s},
		"a retry counts from the first attempt":  {[]answer{{0, 10, nil}, {2 * s, 0, rpctypes.ErrNoLeader}, {0, 10, nil}}, 1*s + 8*s},
		"a late answer revives nothing":          {[]answer{{0, 0, rpctypes.ErrTooManyRequests}, {7*s + s/2, 10, nil}}, 8 * s},
		"a shorter lease counts":                 {[]answer{{0, 5, nil}}, 4 * s},
		"a longer lease does not":                {[]answer{{0, 60, nil}}, 8 * s},
		"the lease is gone":                      {[]answer{{s, 0, rpctypes.ErrLeaseNotFound}}, s},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := &Member{config: Config{Lease: 10 * s}, etcd: &connection{Client: &etcd.Client{Lease: &renewals{answers: c.answers}}}, leaving: t.Context()}
				began := time.Now()
				term := m.newTerm(&etcd.LeaseGrantResponse{TTL: 10}, began)
				go term.renew()
				if <-term.ctx.Done(); time.Since(began) != c.lasts {
					t.Errorf("it lasted %v, want %v", time.Since(began), c.lasts)
				}
				if time.Sleep(s); term.Err() == nil {
					t.Error("it came back")
				}
			})
		})
	}
}

func TestATermIsOverEvenIfItsTimerIsLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &Member{config: Config{Lease: 10 * time.Second}, leaving: t.Context()}
		term := m.newTerm(&etcd.LeaseGrantResponse{TTL: 10}, time.Now())
		term.expiry.Stop()
		if time.Sleep(8*time.Second - 1); term.Err() != nil {
			t.Error("it ended early")
		}
		if time.Sleep(time.Nanosecond); term.Err() == nil {
			t.Error("it outlived its deadline")
		}
	})
}
