package rpc

import (
	"cmp"
	"context"

	"google.golang.org/grpc"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/cluster/forward"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/registry"
	"github.com/frametide/frametide/server/internal/session"
)

// Worlds is the WorldService.
type Worlds struct {
	pb.UnimplementedWorldServiceServer
	host   session.Host
	worlds *registry.Registry
	// imports has an element for each scene that is being imported, and so is in memory. Forwarded ones
	// are apart, or two servers could each hold what the other waits for.
	imports, forwardedImports chan struct{}
}

// NewWorlds returns the service.
func NewWorlds(host session.Host) *Worlds {
	return &Worlds{host: host, worlds: host.Worlds, imports: make(chan struct{}, importsAtOnce), forwardedImports: make(chan struct{}, importsAtOnce)}
}

// adminCall answers an admin's unary call here, or on the server of its world.
func adminCall[Response any](ctx context.Context, s *Worlds, method string, request any, here func() (*Response, error)) (*Response, error) {
	if err := access.Require(ctx, access.Admin); err != nil {
		return nil, err
	}
	return forward.Anywhere(ctx, s.worlds.Closing(), here, func(ctx context.Context, peer *grpc.ClientConn) (*Response, error) {
		response := new(Response)
		return response, peer.Invoke(ctx, method, request, response)
	})
}

// CreateWorld makes a world that stays when it has no owners.
func (s *Worlds) CreateWorld(ctx context.Context, request *pb.CreateWorldRequest) (*pb.CreateWorldResponse, error) {
	// Named here, since the name is what gets placed.
	order := registry.Order{
		Name: cmp.Or(request.GetWorld(), registry.NewName()), Config: request.GetConfig(), From: request.GetFrom(), FromRecording: request.GetFromRecording(),
	}
	request = &pb.CreateWorldRequest{World: order.Name, Config: order.Config, From: order.From, FromRecording: order.FromRecording}
	return adminCall(ctx, s, pb.WorldService_CreateWorld_FullMethodName, request, func() (*pb.CreateWorldResponse, error) {
		w, err := s.worlds.Create(ctx, order)
		if err != nil {
			return nil, err
		}
		report, err := s.worlds.Describe(w.Summary(ctx))
		return &pb.CreateWorldResponse{Report: report}, err
	})
}

// ListWorlds reports on every world, by name, without their owners.
func (s *Worlds) ListWorlds(ctx context.Context, _ *pb.ListWorldsRequest) (*pb.ListWorldsResponse, error) {
	if err := access.Require(ctx, access.Admin); err != nil {
		return nil, err
	}
	return s.worlds.List(ctx)
}

// InspectWorld reports on a world, with its owners, tasks and variables.
func (s *Worlds) InspectWorld(ctx context.Context, request *pb.InspectWorldRequest) (*pb.InspectWorldResponse, error) {
	return adminCall(ctx, s, pb.WorldService_InspectWorld_FullMethodName, request, func() (*pb.InspectWorldResponse, error) {
		w, err := s.worlds.Find(ctx, request.GetWorld())
		if err != nil {
			return nil, err
		}
		report, err := s.worlds.Describe(w.Report(ctx))
		return &pb.InspectWorldResponse{Report: report}, err
	})
}

// DeleteWorld ends a world's sessions and removes it.
func (s *Worlds) DeleteWorld(ctx context.Context, request *pb.DeleteWorldRequest) (*pb.DeleteWorldResponse, error) {
	return adminCall(ctx, s, pb.WorldService_DeleteWorld_FullMethodName, request, func() (*pb.DeleteWorldResponse, error) {
		if request.GetWorld() == "" {
			return nil, ending.BadRequest.Errorf("world is empty; name the world to delete")
		}
		return &pb.DeleteWorldResponse{}, s.worlds.Delete(ctx, request.GetWorld(), request.GetErase())
	})
}

// UpdateWorld changes a running world's rules, or what it saves.
func (s *Worlds) UpdateWorld(ctx context.Context, request *pb.UpdateWorldRequest) (*pb.UpdateWorldResponse, error) {
	return adminCall(ctx, s, pb.WorldService_UpdateWorld_FullMethodName, request, func() (*pb.UpdateWorldResponse, error) {
		w, err := s.worlds.Find(ctx, request.GetWorld())
		if err == nil {
			err = w.Update(ctx, request)
		}
		if err != nil {
			return nil, err
		}
		report, err := s.worlds.Describe(w.Summary(ctx))
		return &pb.UpdateWorldResponse{Report: report}, err
	})
}

// DisconnectOwner ends one session, or all of one player's, and returns once its tasks are cancelled.
func (s *Worlds) DisconnectOwner(ctx context.Context, request *pb.DisconnectOwnerRequest) (*pb.DisconnectOwnerResponse, error) {
	return adminCall(ctx, s, pb.WorldService_DisconnectOwner_FullMethodName, request, func() (*pb.DisconnectOwnerResponse, error) {
		w, err := s.worlds.Find(ctx, request.GetWorld())
		if err != nil {
			return nil, err
		}
		kicked := ending.Kicked.Errorf("an admin disconnected this owner")
		switch {
		case request.GetPlayer() == "":
			err = w.Disconnect(ctx, request.GetOwnerId(), kicked)
		case request.GetOwnerId() == 0:
			err = w.DisconnectPlayer(ctx, request.GetPlayer(), kicked)
		default:
			err = ending.BadRequest.Errorf("owner_id and player are both set; give one of them")
		}
		return &pb.DisconnectOwnerResponse{}, err
	})
}
