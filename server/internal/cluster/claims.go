package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	etcd "go.etcd.io/etcd/client/v3"
)

// ErrFull is the error of placing a world that no server has room for.
var ErrFull = errors.New("every server that answers has too many worlds")

// mostOperations is what etcd allows in a transaction by default.
const mostOperations = 128

// Holder returns the server that has the claim to a world, or nil.
func (t *Term) Holder(ctx context.Context, world string) (*Server, error) {
	response, err := t.transact(ctx, nil, etcd.OpGet(t.key("worlds", world)), t.getServers())
	if err != nil {
		return nil, err
	}
	claim := response.Responses[0].GetResponseRange().Kvs
	servers, err := t.parseServers(response.Responses[1].GetResponseRange().Kvs)
	if err != nil || len(claim) == 0 {
		return nil, err
	}
	for _, s := range servers {
		if s.lease == etcd.LeaseID(claim[0].Lease) {
			return s, nil
		}
	}
	return nil, fmt.Errorf("etcd's key %q belongs to no server; delete it", claim[0].Key)
}

// Claims lists the worlds that a server has the claim to.
func (t *Term) Claims(ctx context.Context, of *Server) ([]string, error) {
	return t.worldsUnder(ctx, t.key("claims", of.ID(), ""))
}

// Claimed lists the worlds that any server has the claim to, in order.
func (t *Term) Claimed(ctx context.Context) ([]string, error) {
	return t.worldsUnder(ctx, t.key("worlds", ""))
}

func (t *Term) worldsUnder(ctx context.Context, prefix string) (worlds []string, err error) {
	response, err := t.transact(ctx, nil, etcd.OpGet(prefix, etcd.WithPrefix(), etcd.WithKeysOnly()))
	if err != nil {
		return nil, err
	}
	for _, pair := range response.Responses[0].GetResponseRange().Kvs {
		worlds = append(worlds, strings.TrimPrefix(string(pair.Key), prefix))
	}
	return worlds, nil
}

// Place claims a world for the least loaded server that answers, and returns the holder, which may
// be another that came first.
func (t *Term) Place(ctx context.Context, world string) (*Server, error) {
	select {
	case t.placing <- struct{}{}:
		defer func() { <-t.placing }()
	case <-t.ctx.Done():
		return nil, t.Err()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	candidates, err := t.candidates(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range candidates {
		if !s.IsSelf() && !s.answers(ctx) {
			continue
		}
		if holder, err := t.claim(ctx, world, s); !errors.Is(err, rpctypes.ErrLeaseNotFound) {
			return holder, err
		}
	}
	return nil, cmp.Or(t.Err(), ErrFull)
}

// candidates lists the servers that have room, by their worlds plus their sessions. Among equals
// this one comes first, which spares a redirect.
func (t *Term) candidates(ctx context.Context) ([]*Server, error) {
	servers, err := t.Servers(ctx)
	if err != nil {
		return nil, err
	}
	var candidates []*Server
	ranks := map[*Server]int{}
	for batch := range slices.Chunk(servers, mostOperations) {
		counts := make([]etcd.Op, len(batch))
		for i, s := range batch {
			counts[i] = etcd.OpGet(t.key("claims", s.ID(), ""), etcd.WithPrefix(), etcd.WithCountOnly())
		}
		response, err := t.transact(ctx, nil, counts...)
		if err != nil {
			return nil, err
		}
		for i, s := range batch {
			if worlds := int(response.Responses[i].GetResponseRange().Count); worlds < s.MaxWorlds {
				candidates, ranks[s] = append(candidates, s), 2*(worlds+s.Sessions)
			}
			if s.IsSelf() {
				ranks[s]--
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b *Server) int { return cmp.Compare(ranks[a], ranks[b]) })
	return candidates, nil
}

// Take is Place, with this server as the only candidate.
func (t *Term) Take(ctx context.Context, world string) (*Server, error) {
	return t.claim(ctx, world, t.Self())
}

func (t *Term) claim(ctx context.Context, world string, s *Server) (*Server, error) {
	key := t.key("worlds", world)
	response, err := t.transact(ctx, []etcd.Cmp{etcd.Compare(etcd.CreateRevision(key), "=", 0)},
		etcd.OpPut(key, s.ID(), etcd.WithLease(s.lease)), etcd.OpPut(t.key("claims", s.ID(), world), "", etcd.WithLease(s.lease)))
	if err != nil {
		return nil, err
	} else if response.Succeeded {
		return s, nil
	}
	holder, err := t.Holder(ctx, world)
	if holder == nil && err == nil {
		err = fmt.Errorf("world %q has just left another server; try again", world)
	}
	return holder, err
}

// Confirm fails unless this server has the claim to a world. It writes the claim again, so that a
// Release that timed out cannot take effect afterwards.
func (t *Term) Confirm(world string) error {
	key := t.key("worlds", world)
	response, err := t.transact(t.ctx, []etcd.Cmp{etcd.Compare(etcd.LeaseValue(key), "=", t.lease)},
		etcd.OpPut(key, t.Self().ID(), etcd.WithLease(t.lease)))
	if err == nil && !response.Succeeded {
		err = errors.New("this server no longer has the claim to the world; try again")
	}
	return err
}

// Release gives up the claim to a world, if this server has it.
func (t *Term) Release(world string) error {
	key := t.key("worlds", world)
	response, err := t.transact(t.ctx, nil, etcd.OpGet(key))
	if err != nil {
		return err
	}
	var revision int64
	deletions := []etcd.Op{etcd.OpDelete(t.key("claims", t.Self().ID(), world))}
	for _, claim := range response.Responses[0].GetResponseRange().Kvs {
		if revision = claim.ModRevision; etcd.LeaseID(claim.Lease) == t.lease {
			deletions = append(deletions, etcd.OpDelete(key))
		}
	}
	_, err = t.transact(t.ctx, []etcd.Cmp{etcd.Compare(etcd.ModRevision(key), "=", revision)}, deletions...)
	return err
}
