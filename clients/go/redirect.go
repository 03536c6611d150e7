package frametide

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/genproto/googleapis/rpc/errdetails"

	"github.com/frametide/frametide/internal/redirect"
)

// Connect joins a world on the server at addr, such as "127.0.0.1:7700". The
// context bounds only the connecting; the session lasts until [Session.Close].
//
// If another server runs the world, Connect goes there with the same options.
// After four such redirects it fails with [ErrWorldElsewhere].
func Connect(ctx context.Context, addr string, opts ...Option) (*Session, error) {
	var s *Session
	err := redirect.Follow(addr, func(to redirect.Destination) (_ *errdetails.ErrorInfo, err error) {
		if to.World != "" {
			opts = append(slices.Clip(opts), WithWorld(to.World))
		}
		s, err = connect(ctx, addr, to.Target, opts...)
		if refusal, ok := errors.AsType[*SessionError](err); ok {
			return &errdetails.ErrorInfo{Reason: string(refusal.Reason), Metadata: refusal.Metadata}, err
		}
		return nil, err
	})
	return s, err
}
