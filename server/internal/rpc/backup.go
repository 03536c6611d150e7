package rpc

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"io"

	"github.com/frametide/frametide/internal/store"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/registry"
)

// BackupWorld streams a copy of a persistent world.
func (s *Worlds) BackupWorld(request *pb.BackupWorldRequest, stream pb.WorldService_BackupWorldServer) error {
	ctx, name := stream.Context(), cmp.Or(request.GetWorld(), registry.DefaultWorld)
	if err := access.Require(ctx, access.Admin); err != nil {
		return err
	}
	if err := s.worlds.CheckSaved(ctx, name); err != nil {
		return err
	}
	var unsent error
	sum, client := sha256.New(), messageWriter(func(data []byte) error {
		unsent = unlessStalled(ctx, s.host.Env.Limits.Stall, func() error { return stream.Send(&pb.BackupWorldResponse{Data: data}) })
		return unsent
	})
	err := s.worlds.Catalog().Store.Backup(ctx, name, io.MultiWriter(sum, client))
	switch {
	case err == nil:
		return stream.Send(&pb.BackupWorldResponse{Sha256: sum.Sum(nil)})
	case ctx.Err() != nil:
		return ending.OfContext(ctx)
	case unsent != nil:
		return unsent
	case errors.Is(err, store.ErrBusy):
		return ending.OverLimit.Errorf("%v", err)
	case errors.Is(err, store.ErrDamaged):
		return ending.StorageDamaged.Errorf("copying %v", err)
	default:
		return ending.StorageFailed.Errorf("copying %v", err)
	}
}
