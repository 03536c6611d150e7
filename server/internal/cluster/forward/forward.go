// Package forward passes a call on to the server of a cluster that has its world. Outside a cluster
// no error ever points elsewhere, so its functions only make the call here.
package forward

import (
	"context"
	"errors"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/cluster"
	"github.com/frametide/frametide/server/internal/ending"
)

// ElsewhereError says that another server has the claim to a world. A session ends with it, and other
// calls are forwarded.
type ElsewhereError struct {
	World  string
	Server *cluster.Server
}

func (e *ElsewhereError) Error() string { return e.GRPCStatus().Message() }

// ForWorld implements registry.Redirect.
func (e *ElsewhereError) ForWorld(name string) error {
	return &ElsewhereError{World: name, Server: e.Server}
}

// GRPCStatus makes the error the ending WORLD_ELSEWHERE.
func (e *ElsewhereError) GRPCStatus() *status.Status {
	return ending.Redirect(e.World, e.Server.Address, e.Server.HTTPAddress)
}

type forwardedKey struct{}

// Mark marks a call as one from another server of the cluster. It is answered here or refused, and
// never forwarded again, so no call can go round in a loop.
func Mark(ctx context.Context) context.Context { return context.WithValue(ctx, forwardedKey{}, true) }

// IsMarked reports whether a context is from Mark.
func IsMarked(ctx context.Context) bool { return ctx.Value(forwardedKey{}) != nil }

// Anywhere answers a call here or, if that finds the world on another server, there. It gives up on
// that server when closing is closed.
func Anywhere[Response any](ctx context.Context, closing <-chan struct{},
	here func() (Response, error), there func(context.Context, *grpc.ClientConn) (Response, error),
) (response Response, err error) {
	// A peer that no longer has the world has done nothing, so it is safe to look again.
	const attempts = 3
	for range attempts {
		response, err = here()
		elsewhere, ok := errors.AsType[*ElsewhereError](err)
		if !ok || IsMarked(ctx) {
			return response, err
		}
		response, err = Ask(ctx, closing, elsewhere.Server, there)
		if !ending.WorldElsewhere.Is(err) {
			return response, err
		}
	}
	return response, ending.Cluster.Errorf("the world is moving between servers; try again")
}

// Stream is Anywhere for a call that sends its own responses.
func Stream(ctx context.Context, closing <-chan struct{}, here func() error, there func(context.Context, *grpc.ClientConn) error) error {
	_, err := Anywhere(ctx, closing, func() (any, error) { return nil, here() },
		func(ctx context.Context, peer *grpc.ClientConn) (any, error) { return nil, there(ctx, peer) })
	return err
}

// Relay passes on a peer's responses, and returns the status of its call.
func Relay[Response any](receive func() (Response, error), send func(Response) error) error {
	for {
		response, err := receive()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = send(response)
		}
		if err != nil {
			return err
		}
	}
}

// Ask makes a call to another server, as ctx's caller.
func Ask[Response any](ctx context.Context, closing <-chan struct{}, server *cluster.Server,
	call func(context.Context, *grpc.ClientConn) (Response, error),
) (response Response, err error) {
	if err := access.Require(ctx, access.Player); err != nil {
		return response, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-closing:
			cancel(ending.ShuttingDown())
		case <-ctx.Done():
		}
	}()
	peer, err := server.Dial()
	if err == nil {
		onBehalf := server.OnBehalf(ctx, access.RoleOf(ctx) < access.Admin)
		response, err = call(cluster.NamePlayer(onBehalf, access.RemoteOf(ctx), access.PlayerOf(ctx)), peer)
	}
	switch s := status.Convert(err); {
	case err == nil || len(s.Details()) > 0: // Whatever a server itself refuses has details.
		return response, err
	case ctx.Err() != nil:
		return response, ending.OfContext(ctx)
	case s.Code() == codes.DeadlineExceeded: // The caller's own, which the peer noticed first.
		return response, err
	default:
		return response, ending.Cluster.Errorf("the server at %s did not answer, and may or may not have acted: %s", server.Address, s.Message())
	}
}
