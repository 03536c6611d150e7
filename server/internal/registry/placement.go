package registry

import (
	"context"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Placement decides which server runs a world: always this one, or one of a cluster. A method that
// finds a world on another server fails with the ending WORLD_ELSEWHERE.
type Placement interface {
	// Start opens the worlds that should run from the beginning.
	Start(r *Registry) error
	// Check fails while this server may run no world.
	Check() error
	// Locate fails if a world that is not running here is another server's. It must not wait for
	// other calls about the same name.
	Locate(ctx context.Context, name string) error
	// Claim gets this server the right to open, create or erase a world. If no server has that, it asks
	// where the world should go, and for Nowhere returns no claim. The name is locked meanwhile.
	Claim(ctx context.Context, name string, where func() (Destination, error)) (Claim, error)
	// Describe adds to a report where its world runs.
	Describe(report *pb.Report)
	// List returns the worlds of all servers, given a way to list those of this one.
	List(ctx context.Context, own func(context.Context) ([]*pb.Report, error)) (*pb.ListWorldsResponse, error)
}

// Redirect is the error of a world that is on another server.
type Redirect interface {
	error
	// ForWorld returns the error that sends the callers of another world to the same server.
	ForWorld(name string) error
}

// Destination says where a world is to run that no server has.
type Destination int

// The destinations.
const (
	Nowhere Destination = iota
	AnyServer
	// AnyServerOrThis falls back on this server if all are full.
	AnyServerOrThis
	ThisServer
)

// Claim is this server's right to one world.
type Claim interface {
	// Confirm makes sure that the claim still stands, at the cost of asking.
	Confirm() error
	// Err fails if the claim is known to have ended.
	Err() error
	// Release gives the claim up.
	Release()
}

// Local is the Placement of a server that is in no cluster.
type Local struct{}

// Start implements Placement. It opens every saved world, and the default one.
func (Local) Start(r *Registry) error { return r.openSaved(context.Background()) }

// Check implements Placement.
func (Local) Check() error { return nil }

// Locate implements Placement.
func (Local) Locate(context.Context, string) error { return nil }

// Claim implements Placement.
func (Local) Claim(context.Context, string, func() (Destination, error)) (Claim, error) {
	return localClaim{}, nil
}

// Describe implements Placement.
func (Local) Describe(*pb.Report) {}

// List implements Placement.
func (Local) List(ctx context.Context, own func(context.Context) ([]*pb.Report, error)) (*pb.ListWorldsResponse, error) {
	worlds, err := own(ctx)
	return &pb.ListWorldsResponse{Worlds: worlds}, err
}

type localClaim struct{}

func (localClaim) Confirm() error { return nil }
func (localClaim) Err() error     { return nil }
func (localClaim) Release()       {}
