package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Config describes a Member.
type Config struct {
	Etcd Etcd
	// Lease is how long etcd waits for a silent server, in whole seconds.
	Lease time.Duration
	// Clients reach this server at Address and HTTPAddress, and other servers at PeerAddress.
	Address, HTTPAddress, PeerAddress string
	MaxWorlds                         int
	// Certificate returns the one that this server presents now. It is nil without TLS.
	Certificate func() *tls.Certificate
	Logger      *slog.Logger
}

// Host is what runs a member's worlds.
type Host interface {
	// Sessions counts those that are open.
	Sessions() int
	// Evict stops every world, and waits until each has.
	Evict(cause error)
	// Fenced stops a world whose store no longer takes its edits.
	Fenced(world string)
	// Tend makes the running worlds match a term's claims. Calls do not overlap.
	Tend(ctx context.Context, term *Term) error
	// Inherit places the worlds of a server that has gone.
	Inherit(ctx context.Context, serverID string) error
	// Revive places the worlds that must run though nobody wants them, if no server has them.
	Revive(ctx context.Context, term *Term) error
}

// Member is this server's part in a cluster: a series of terms, each under a lease of its own.
type Member struct {
	config Config
	etcd   *connection
	// secret is in this server's record, so whoever sends it can read the cluster's keys.
	secret   string
	database string
	host     Host

	term       atomic.Pointer[Term]
	leasesLost atomic.Uint64
	leaving    context.Context
	leave      context.CancelFunc
	running    sync.WaitGroup
}

// New does not wait for etcd; Join does. The caller must call Leave.
func New(config Config) (*Member, error) {
	if config.Lease < 2*time.Second || config.Lease > time.Hour || config.Lease%time.Second != 0 {
		return nil, fmt.Errorf("--lease is %v; it must be whole seconds, from 2s to 1h", config.Lease)
	}
	config.Etcd.Prefix = strings.TrimSuffix(config.Etcd.Prefix, "/") + "/"
	config.PeerAddress = cmp.Or(config.PeerAddress, config.Address)
	connection, err := config.Etcd.connect()
	if err != nil {
		return nil, err
	}
	m := &Member{config: config, etcd: connection, secret: rand.Text()}
	m.leaving, m.leave = context.WithCancel(context.Background())
	return m, nil
}

// Join begins the first term, and another whenever one is lost. The database is an id that every
// server must share.
func (m *Member) Join(host Host, database string) error {
	m.host, m.database = host, database
	term, err := m.beginTerm()
	if err != nil {
		return err
	}
	m.running.Go(func() {
		for term != nil {
			m.serve(term)
			term = m.rejoin(term)
		}
	})
	return nil
}

// serve returns when a term has ended and its worlds have stopped.
func (m *Member) serve(t *Term) {
	var duties sync.WaitGroup
	duties.Go(t.renew)
	duties.Go(func() { m.lookAfter(t) })
	<-t.ctx.Done()
	if m.leaving.Err() == nil {
		m.leasesLost.Add(1)
		m.config.Logger.Error("lost the lease; stopping every world", "cause", context.Cause(t.ctx))
	}
	m.host.Evict(t.Err())
	duties.Wait()
	t.peers.close()
}

// rejoin returns the next term, or nil once the member is leaving.
func (m *Member) rejoin(last *Term) *Term {
	var complaint string
	for m.leaving.Err() == nil {
		// An etcd that restarts gives each lease its full length again, and the claims would wait for that.
		err := last.revoke(m.leaving)
		if err == nil {
			var next *Term
			if next, err = m.beginTerm(); err == nil {
				return next
			}
		}
		if err.Error() != complaint && m.leaving.Err() == nil {
			complaint = err.Error()
			m.config.Logger.Warn("cannot join the cluster again yet", "error", err)
		}
		sleep(m.leaving, m.beat())
	}
	return nil
}

// lookAfter does a term's rounds until it ends.
func (m *Member) lookAfter(t *Term) {
	var known, departed []string
	// The first wait lets servers that start together share the worlds.
	reviveEvery := 10 * m.beat()
	reviveAt := time.Now().Add(reviveEvery)
	for ; t.ctx.Err() == nil; sleep(t.ctx, m.beat()) {
		// If etcd is at fault, the renewals will say so.
		servers, err := t.survey()
		if err != nil {
			continue
		}
		var present []string
		for _, s := range servers {
			present = append(present, s.ID())
		}
		departed = append(departed, slices.DeleteFunc(known, func(id string) bool { return slices.Contains(present, id) })...)
		known = present
		// One server is enough. A world that it misses still opens when it is wanted.
		eldest := slices.MinFunc(servers, func(a, b *Server) int { return cmp.Compare(a.joinedAt, b.joinedAt) })
		departed = slices.DeleteFunc(departed, func(id string) bool { return !eldest.IsSelf() || m.host.Inherit(t.ctx, id) == nil })
		if eldest.IsSelf() && time.Now().After(reviveAt) {
			_ = m.host.Revive(t.ctx, t) // It is tried again as often if it fails.
			reviveAt = time.Now().Add(reviveEvery)
		}
		if m.host.Tend(t.ctx, t) == nil {
			_ = t.publish(t.ctx) // The next round tries again.
		}
	}
}

// Leave gives up the lease, and with it every claim. Stop the worlds first. A nil Member may leave.
func (m *Member) Leave() {
	if m == nil {
		return
	}
	m.leave()
	m.running.Wait()
	if t := m.term.Load(); t != nil {
		if err := t.revoke(context.Background()); err != nil {
			m.config.Logger.Warn("the worlds are not handed over, and will wait for the lease to end", "error", err)
		}
	}
	_ = m.etcd.Close() // It reports that it was cancelled.
}

// Term returns the present term, or why there is none.
func (m *Member) Term() (*Term, error) {
	t := m.term.Load()
	if t == nil {
		return nil, errors.New("this server has not joined its cluster")
	}
	return t, t.Err()
}

// Addresses returns where clients reach this server.
func (m *Member) Addresses() (grpc, http string) { return m.config.Address, m.config.HTTPAddress }

// LeasesLost counts the terms that ended before the member left.
func (m *Member) LeasesLost() uint64 { return m.leasesLost.Load() }

// Confirm is [Term.Confirm] in the present term, for the store. It returns this server's id.
func (m *Member) Confirm(world string) (server string, err error) {
	t, err := m.Term()
	if err != nil {
		return "", err
	}
	return t.Self().ID(), t.Confirm(world)
}

// Fenced passes the store's news on to the host.
func (m *Member) Fenced(world string) { m.host.Fenced(world) }

// beat is the pause between renewals, and between rounds.
func (m *Member) beat() time.Duration { return min(m.config.Lease/10, time.Second) }

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
