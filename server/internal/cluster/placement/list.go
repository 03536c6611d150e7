package placement

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/cluster"
	"github.com/frametide/frametide/server/internal/cluster/forward"
	"github.com/frametide/frametide/server/internal/ending"
)

type listOwn = func(context.Context) ([]*pb.Report, error)

// List implements registry.Placement. It lists as much as it can, since a fault is when the list is
// wanted most.
func (p *Etcd) List(ctx context.Context, own listOwn) (*pb.ListWorldsResponse, error) {
	if forward.IsMarked(ctx) {
		return p.listSelf(ctx, own)
	}
	var servers []*cluster.Server
	term, err := p.member.Term()
	if err == nil {
		servers, err = term.Servers(ctx)
	}
	if err != nil {
		return nil, callError(ctx, err)
	}
	var asking sync.WaitGroup
	parts := make([]*pb.ListWorldsResponse, len(servers))
	for i, server := range servers {
		asking.Go(func() { parts[i] = p.listServer(ctx, term, server, own) })
	}
	patient, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	saved, unreadable := p.worlds.Catalog().Configs(patient)
	asking.Wait()

	all := merge(parts, saved)
	if unreadable != nil {
		all.Warnings = append(all.Warnings, strings.ToValidUTF8("saved worlds that are not open may be missing or refused: "+unreadable.Error(), "?"))
	}
	return all, nil
}

func merge(parts []*pb.ListWorldsResponse, saved map[string]*pb.WorldConfig) *pb.ListWorldsResponse {
	all, worlds := &pb.ListWorldsResponse{}, map[string]*pb.Report{}
	for _, part := range parts {
		all.Servers, all.Warnings = append(all.Servers, part.GetServers()...), append(all.Warnings, part.GetWarnings()...)
		for _, report := range part.GetWorlds() {
			if worlds[report.GetWorld()].GetNow() == nil { // One that is just moving may come twice.
				worlds[report.GetWorld()] = report
			}
		}
	}
	for name, config := range saved {
		if worlds[name] == nil {
			worlds[name] = &pb.Report{World: strings.ToValidUTF8(name, "?")}
		}
		if worlds[name].GetConfig() == nil {
			worlds[name].Config = config
		}
	}
	all.Worlds = slices.Collect(maps.Values(worlds))
	return all
}

func (p *Etcd) listSelf(ctx context.Context, own listOwn) (*pb.ListWorldsResponse, error) {
	worlds, err := own(ctx)
	if err != nil {
		return nil, err
	}
	_, sessions := p.worlds.Counts()
	self := &pb.ServerReport{WorldCount: uint32(len(worlds)), SessionCount: uint32(sessions)}
	self.Address, self.HttpAddress = p.member.Addresses()
	return &pb.ListWorldsResponse{Worlds: worlds, Servers: []*pb.ServerReport{self}}, nil
}

// listPatience is how long one server, or the database, may hold up the list of all.
const listPatience = 3 * time.Second

// listServer goes by a server's claims if it does not answer.
func (p *Etcd) listServer(ctx context.Context, term *cluster.Term, server *cluster.Server, own listOwn) *pb.ListWorldsResponse {
	patient, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	var (
		list *pb.ListWorldsResponse
		err  error
	)
	if server.IsSelf() {
		list, err = p.listSelf(patient, own)
	} else {
		list, err = forward.Ask(patient, p.worlds.Closing(), server, func(ctx context.Context, peer *grpc.ClientConn) (*pb.ListWorldsResponse, error) {
			return pb.NewWorldServiceClient(peer).ListWorlds(ctx, &pb.ListWorldsRequest{})
		})
	}
	if err == nil {
		return list
	}
	names, _ := term.Claims(ctx, server) // The warning stands for these too.
	list = &pb.ListWorldsResponse{
		Servers:  []*pb.ServerReport{{Address: server.Address, HttpAddress: server.HTTPAddress, WorldCount: uint32(len(names))}},
		Warnings: []string{fmt.Sprintf("the worlds of %s have no figures: %s", server.Address, ending.MessageOf(err))},
	}
	for _, name := range names {
		list.Worlds = append(list.Worlds, &pb.Report{World: name, Address: server.Address, HttpAddress: server.HTTPAddress})
	}
	return list
}
