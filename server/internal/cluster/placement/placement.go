// Package placement is the registry.Placement of a cluster. A world runs on the server that has its
// claim in etcd.
package placement

import (
	"context"
	"errors"
	"log/slog"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/cluster"
	"github.com/frametide/frametide/server/internal/cluster/forward"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/registry"
)

// Etcd is the placement of one member.
type Etcd struct {
	member *cluster.Member
	logger *slog.Logger
	worlds *registry.Registry
}

// New returns a placement that joins the cluster when its registry starts.
func New(member *cluster.Member, logger *slog.Logger) *Etcd {
	return &Etcd{member: member, logger: logger}
}

// Start implements registry.Placement. A saved world starts when it is wanted.
func (p *Etcd) Start(worlds *registry.Registry) error {
	p.worlds = worlds
	if err := p.member.Join(&steward{worlds: worlds, logger: p.logger}, worlds.Catalog().Store.ID()); err != nil {
		return err
	}
	// The server is of use without it, and its first user tries again.
	if _, err := worlds.Find(context.Background(), registry.DefaultWorld); err != nil && !ending.WorldElsewhere.Is(err) {
		p.logger.Warn("the default world is not open yet", "error", ending.MessageOf(err))
	}
	return nil
}

// Check implements registry.Placement. It fails while the server has no lease.
func (p *Etcd) Check() error {
	_, err := p.member.Term()
	return clusterError(err)
}

// Describe implements registry.Placement.
func (p *Etcd) Describe(report *pb.Report) { report.Address, report.HttpAddress = p.member.Addresses() }

// Locate implements registry.Placement.
func (p *Etcd) Locate(ctx context.Context, name string) error {
	_, _, err := p.holder(ctx, name)
	return err
}

// holder reports whether this server has the claim to a world, and fails if another has.
func (p *Etcd) holder(ctx context.Context, name string) (term *cluster.Term, held bool, err error) {
	if err := p.worlds.CheckName("world", name); err != nil {
		return nil, false, err
	}
	if term, err = p.member.Term(); err != nil {
		return nil, false, clusterError(err)
	}
	holder, err := term.Holder(ctx, name)
	return term, holder != nil, checkHolder(ctx, name, holder, err)
}

// Claim implements registry.Placement.
func (p *Etcd) Claim(ctx context.Context, name string, where func() (registry.Destination, error)) (registry.Claim, error) {
	term, held, err := p.holder(ctx, name)
	if err != nil {
		return nil, err
	} else if held {
		return claim{term, name}, nil
	}
	destination, err := where()
	if err != nil || destination == registry.Nowhere {
		return nil, err
	}
	var holder *cluster.Server
	if destination != registry.ThisServer {
		holder, err = term.Place(ctx, name)
	}
	if destination == registry.ThisServer || destination == registry.AnyServerOrThis && errors.Is(err, cluster.ErrFull) {
		holder, err = term.Take(ctx, name)
	}
	if err := checkHolder(ctx, name, holder, err); err != nil {
		return nil, err
	}
	return claim{term, name}, nil
}

// checkHolder takes what was learnt of a claim, and fails unless that is this server's or nobody's.
func checkHolder(ctx context.Context, name string, holder *cluster.Server, err error) error {
	switch {
	case err != nil:
		return callError(ctx, err)
	case holder == nil || holder.IsSelf():
		return nil
	case holder.IsPredecessor():
		return ending.Cluster.Errorf("world %q ran on an earlier server at this address, and opens again when that one's lease has ended", name)
	}
	return &forward.ElsewhereError{World: name, Server: holder}
}

// callError is the ending of a call that etcd failed.
func callError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ending.OfContext(ctx)
	}
	return clusterError(err)
}

func clusterError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, cluster.ErrFull):
		return ending.OverLimit.Errorf("%v (max-worlds)", err)
	}
	return ending.Cluster.Errorf("%v", err)
}

// claim is the claim to a world in one term.
type claim struct {
	term *cluster.Term
	name string
}

func (c claim) Confirm() error { return clusterError(c.term.Confirm(c.name)) }
func (c claim) Err() error     { return clusterError(c.term.Err()) }

// Release ignores a failure: the steward releases the claim later, or the end of the lease does.
func (c claim) Release() { _ = c.term.Release(c.name) }
