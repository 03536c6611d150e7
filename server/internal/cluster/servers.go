package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.etcd.io/etcd/api/v3/mvccpb"
	etcd "go.etcd.io/etcd/client/v3"
)

// record is what a server tells the others about itself.
type record struct {
	Address     string `json:"address"`
	HTTPAddress string `json:"http_address,omitempty"`
	PeerAddress string `json:"peer_address"`
	Secret      string `json:"secret"`
	// Certificate is the SHA-256 of the one that it presents, if it speaks TLS.
	Certificate string `json:"certificate,omitempty"`
	Database    string `json:"database"`
	MaxWorlds   int    `json:"max_worlds"`
	Sessions    int    `json:"sessions"`
}

// Server is a member of the cluster, as a term has seen it.
type Server struct {
	record
	seenIn *Term
	lease  etcd.LeaseID
	// joinedAt is a revision of etcd.
	joinedAt int64
}

// ID is the server's lease, as etcdctl prints it.
func (s *Server) ID() string { return fmt.Sprintf("%016x", int64(s.lease)) }

// IsSelf reports whether s is this server, in the term that saw it.
func (s *Server) IsSelf() bool { return s.lease == s.seenIn.lease }

// IsPredecessor reports whether s is another server at this one's address, such as the process
// that this one replaced. Its lease is left to run out: only that shows that it has stopped.
func (s *Server) IsPredecessor() bool {
	return !s.IsSelf() && s.Address == s.seenIn.member.config.Address
}

// Self returns this server, with no more than its id.
func (t *Term) Self() *Server { return &Server{seenIn: t, lease: t.lease} }

func (t *Term) key(parts ...string) string {
	return t.member.config.Etcd.Prefix + strings.Join(parts, "/")
}

func (t *Term) getServers() etcd.Op { return etcd.OpGet(t.key("servers/"), etcd.WithPrefix()) }

// parseServers returns them by address. This server is always among them.
func (t *Term) parseServers(pairs []*mvccpb.KeyValue) ([]*Server, error) {
	servers := make([]*Server, len(pairs))
	for i, pair := range pairs {
		servers[i] = &Server{seenIn: t, lease: etcd.LeaseID(pair.Lease), joinedAt: pair.CreateRevision}
		if err := json.Unmarshal(pair.Value, &servers[i].record); err != nil {
			return nil, fmt.Errorf("etcd's key %q is not a server's record; give this cluster an --etcd-prefix of its own", pair.Key)
		}
	}
	if !slices.ContainsFunc(servers, (*Server).IsSelf) {
		t.end(errLeaseGone)
		return nil, t.Err()
	}
	slices.SortFunc(servers, func(a, b *Server) int { return cmp.Compare(a.Address, b.Address) })
	return servers, nil
}

// Servers lists the members by address.
func (t *Term) Servers(ctx context.Context) ([]*Server, error) {
	response, err := t.transact(ctx, nil, t.getServers())
	if err != nil {
		return nil, err
	}
	return t.parseServers(response.Responses[0].GetResponseRange().Kvs)
}

// survey is Servers, and hangs up on those that have gone, which ends the calls that wait for them.
func (t *Term) survey() ([]*Server, error) {
	dialled := t.peers.dialled() // First, or one that has just joined would seem to have gone.
	servers, err := t.Servers(t.ctx)
	for _, lease := range dialled {
		if err == nil && !slices.ContainsFunc(servers, func(s *Server) bool { return s.lease == lease }) {
			t.peers.hangUp(lease)
		}
	}
	return servers, err
}

// enrol makes this server a member, if it fits the others.
func (t *Term) enrol() error {
	if err := t.publish(t.ctx); err != nil {
		return err
	}
	servers, err := t.Servers(t.ctx)
	for _, s := range servers {
		if s.Database != t.member.database {
			return fmt.Errorf("the server at %s uses another database; give the same --postgres, or another --etcd-prefix for another cluster", s.Address)
		}
		if s.IsPredecessor() {
			t.member.config.Logger.Warn("another lease has this address; unless it is that of a server that died here, change --advertise", "address", s.Address)
		}
	}
	return err
}

// publish writes this server's record if it has changed. The count of sessions may be an eighth
// out, since etcd keeps every version until it is compacted.
func (t *Term) publish(ctx context.Context) error {
	m, old := t.member, t.published
	now := record{
		Address: m.config.Address, HTTPAddress: m.config.HTTPAddress, PeerAddress: m.config.PeerAddress,
		Secret: m.secret, Database: m.database, MaxWorlds: m.config.MaxWorlds, Sessions: m.host.Sessions(),
	}
	if m.config.Certificate != nil {
		now.Certificate = fingerprint(m.config.Certificate().Certificate[0])
	}
	if 8*max(now.Sessions-old.Sessions, old.Sessions-now.Sessions) <= old.Sessions {
		now.Sessions = old.Sessions
	}
	if now == old {
		return nil
	}
	value, err := json.Marshal(now)
	if err != nil {
		return err
	}
	key := t.key("servers", t.Self().ID())
	found, err := t.transact(ctx, nil, etcd.OpGet(key))
	if err != nil {
		return err
	}
	var revision int64
	for _, pair := range found.Responses[0].GetResponseRange().Kvs {
		revision = pair.ModRevision
	}
	// If the condition fails, an earlier attempt has written the key, and the next round writes it again.
	t.published = record{}
	response, err := t.transact(ctx, []etcd.Cmp{etcd.Compare(etcd.ModRevision(key), "=", revision)}, etcd.OpPut(key, string(value), etcd.WithLease(t.lease)))
	if err == nil && response.Succeeded {
		t.published = now
	}
	return err
}
