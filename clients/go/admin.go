package frametide

import (
	"context"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// An Admin manages the worlds of a server. Its errors carry a gRPC status for
// [status.Code], and match an [EndReason], such as [ErrUnknownWorld], where
// the server gives one.
type Admin struct {
	conn   *grpc.ClientConn
	worlds pb.WorldServiceClient
}

// NewAdmin returns an Admin for the server at addr, which connects when it is
// first used. Options that concern only sessions have no effect.
func NewAdmin(addr string, opts ...Option) (*Admin, error) {
	conn, _, err := dial(addr, opts)
	if err != nil {
		return nil, err
	}
	return &Admin{conn: conn, worlds: pb.NewWorldServiceClient(conn)}, nil
}

// Close closes the connection.
func (a *Admin) Close() error { return a.conn.Close() }

// CreateWorld makes a world that stays when it has no sessions.
func (a *Admin) CreateWorld(ctx context.Context, world string, config WorldConfig) (*Report, error) {
	return a.CopyWorld(ctx, world, "", config)
}

// CopyWorld is [Admin.CreateWorld] for a world that starts with the clocks, cubes
// and variables of source, but not those that are held. It has the terrain of
// source, and shares nothing with it afterwards.
func (a *Admin) CopyWorld(ctx context.Context, world, source string, config WorldConfig) (*Report, error) {
	response, err := a.worlds.CreateWorld(ctx, &pb.CreateWorldRequest{World: world, Config: config.encode(), From: source})
	if err != nil {
		return nil, adminError(ctx, err)
	}
	return decodeReport(response.GetReport()), nil
}

// A WorldUpdate has the settings of a running world to replace. A nil one stays as it is.
type WorldUpdate struct {
	Players *PlayerRules
	Saved   *Saved
}

// UpdateWorld changes a running world's rules, for its present sessions too, or what it saves.
func (a *Admin) UpdateWorld(ctx context.Context, world string, update WorldUpdate) (*Report, error) {
	request := &pb.UpdateWorldRequest{World: world, Players: update.Players.encode(), Saved: update.Saved.encode()}
	response, err := a.worlds.UpdateWorld(ctx, request)
	if err != nil {
		return nil, adminError(ctx, err)
	}
	return decodeReport(response.GetReport()), nil
}

// ListWorlds reports on every world, without its owners.
func (a *Admin) ListWorlds(ctx context.Context) ([]*Report, error) {
	response, err := a.worlds.ListWorlds(ctx, &pb.ListWorldsRequest{})
	return convert(response.GetWorlds(), decodeReport), adminError(ctx, err)
}

// InspectWorld reports on a world and on all that is running in it.
func (a *Admin) InspectWorld(ctx context.Context, world string) (*Report, error) {
	response, err := a.worlds.InspectWorld(ctx, &pb.InspectWorldRequest{World: world})
	if err != nil {
		return nil, adminError(ctx, err)
	}
	return decodeReport(response.GetReport()), nil
}

// DeleteWorld ends a world's sessions and removes it. It refuses a persistent
// world.
func (a *Admin) DeleteWorld(ctx context.Context, world string) error {
	_, err := a.worlds.DeleteWorld(ctx, &pb.DeleteWorldRequest{World: world})
	return adminError(ctx, err)
}

// EraseWorld is like [Admin.DeleteWorld], but removes a persistent world too,
// with all that it has saved.
func (a *Admin) EraseWorld(ctx context.Context, world string) error {
	_, err := a.worlds.DeleteWorld(ctx, &pb.DeleteWorldRequest{World: world, Erase: true})
	return adminError(ctx, err)
}

// DisconnectOwner ends one session, and returns once its tasks are cancelled.
func (a *Admin) DisconnectOwner(ctx context.Context, world string, ownerID uint64) error {
	_, err := a.worlds.DisconnectOwner(ctx, &pb.DisconnectOwnerRequest{World: world, OwnerId: ownerID})
	return adminError(ctx, err)
}

// DisconnectPlayer is [Admin.DisconnectOwner] for the session of a signed player.
// To keep the player out, take it off [PlayerRules.Allowed].
func (a *Admin) DisconnectPlayer(ctx context.Context, world, player string) error {
	_, err := a.worlds.DisconnectOwner(ctx, &pb.DisconnectOwnerRequest{World: world, Player: player})
	return adminError(ctx, err)
}

func adminError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if reason, ok := endReason(status.Convert(err)); ok {
		return fmt.Errorf("frametide: %w: %w", reason, err)
	}
	if ctx.Err() != nil {
		return fmt.Errorf("frametide: %w: %w", ctx.Err(), err)
	}
	if answeredInHTTP(err.Error()) {
		return fmt.Errorf("frametide: %w%s", err, portHint)
	}
	return fmt.Errorf("frametide: %w", err)
}
