package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	etcd "go.etcd.io/etcd/client/v3"
)

var (
	errNotRenewed = errors.New("it could not be renewed in time")
	errLeaseGone  = errors.New("etcd no longer has it")
)

// Term is a member's time under one lease. It ends before etcd can have ended that.
type Term struct {
	member *Member
	lease  etcd.LeaseID
	ctx    context.Context
	end    context.CancelCauseFunc
	// deadline is when the term ends unless it is renewed, and expiry ends it then.
	deadline atomic.Pointer[time.Time]
	expiry   *time.Timer

	published record
	peers     peers
	// placing is held from reading the loads to adding to one, or a burst would all go one way.
	placing chan struct{}
}

func (m *Member) beginTerm() (*Term, error) {
	ctx, cancel := context.WithTimeout(m.leaving, callTimeout)
	defer cancel()
	asked := time.Now()
	// A lease that is granted in vain has no key, and runs out by itself.
	granted, err := ask(ctx, m.etcd, func(ctx context.Context) (*etcd.LeaseGrantResponse, error) {
		return m.etcd.Grant(ctx, int64(m.config.Lease/time.Second))
	})
	if err != nil {
		return nil, m.etcd.explain(err)
	}
	t := m.newTerm(granted, asked)
	if err := t.enrol(); err != nil {
		t.end(err)
		t.expiry.Stop()
		_ = t.revoke(m.leaving) // It runs out by itself otherwise.
		return nil, err
	}
	m.term.Store(t)
	m.config.Logger.Info("joined the cluster", "server", t.Self().ID(), "address", m.config.Address)
	return t, nil
}

func (m *Member) newTerm(granted *etcd.LeaseGrantResponse, asked time.Time) *Term {
	t := &Term{member: m, lease: granted.ID, placing: make(chan struct{}, 1)}
	t.ctx, t.end = context.WithCancelCause(m.leaving)
	t.expiry = time.AfterFunc(m.config.Lease, func() { t.end(errNotRenewed) })
	t.extend(asked, granted.TTL)
	return t
}

// extend counts from before etcd was asked, since etcd counts from some moment after. The last
// fifth is left for the worlds to stop in, and for clocks that run at different rates.
func (t *Term) extend(asked time.Time, seconds int64) {
	deadline := asked.Add(min(time.Duration(seconds)*time.Second, t.member.config.Lease) * 4 / 5)
	t.deadline.Store(&deadline)
	t.expiry.Reset(time.Until(deadline))
}

// renew keeps the lease until the term ends. The client's own KeepAlive counts from when an answer
// arrives, and so notices a loss only after etcd may have acted on it.
func (t *Term) renew() {
	defer t.expiry.Stop()
	m := t.member
	for ; t.Err() == nil; sleep(t.ctx, m.beat()) {
		// Short enough that a member of etcd that hangs leaves time to ask another.
		ctx, cancel := context.WithTimeout(t.ctx, m.config.Lease/4)
		asked := time.Now()
		renewed, err := ask(ctx, m.etcd, func(ctx context.Context) (*etcd.LeaseKeepAliveResponse, error) {
			return m.etcd.KeepAliveOnce(ctx, t.lease)
		})
		cancel()
		if errors.Is(err, rpctypes.ErrLeaseNotFound) {
			t.end(errLeaseGone)
		} else if err == nil && t.Err() == nil {
			t.extend(asked, renewed.TTL)
		}
	}
}

// Err says why the term is over, or is nil. It reads the clock, because after a pause the timer
// may not be the first to run.
func (t *Term) Err() error {
	if time.Until(*t.deadline.Load()) <= 0 {
		t.end(errNotRenewed)
	}
	if t.ctx.Err() == nil {
		return nil
	}
	return fmt.Errorf("this server has lost its lease in etcd: %w; try again, here or on another server", context.Cause(t.ctx))
}

func (t *Term) revoke(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := ask(ctx, t.member.etcd, func(ctx context.Context) (*etcd.LeaseRevokeResponse, error) {
		return t.member.etcd.Revoke(ctx, t.lease)
	})
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return nil
	}
	return t.member.etcd.explain(err)
}

// transact runs one transaction, which the end of the term cuts short. It may be sent more than once, so
// one that writes needs a condition that keeps it from undoing a later one.
func (t *Term) transact(ctx context.Context, conditions []etcd.Cmp, then ...etcd.Op) (*etcd.TxnResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	response, err := ask(ctx, t.member.etcd, func(ctx context.Context) (*etcd.TxnResponse, error) {
		return t.member.etcd.Txn(ctx).If(conditions...).Then(then...).Commit()
	})
	if ended := t.Err(); ended != nil {
		return nil, ended
	}
	return response, t.member.etcd.explain(err)
}
