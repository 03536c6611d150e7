package server

import (
	"context"
	"strings"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/ratelimit"
	"google.golang.org/grpc"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/tap"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/access"
)

// roleFor returns the least role that may call a method. What is not listed is for admins.
func roleFor(method string) access.Role {
	switch {
	case strings.HasPrefix(method, "/grpc.health.v1.Health/"):
		return access.Anyone
	case opensSession(method), strings.HasPrefix(method, "/grpc.reflection."):
		return access.Player
	default:
		return access.Admin
	}
}

func opensSession(method string) bool {
	return method == pb.KernelService_Session_FullMethodName || method == pb.KernelService_Run_FullMethodName
}

type callerKey struct{}

func callerOf(ctx context.Context) access.Caller { return ctx.Value(callerKey{}).(access.Caller) }

// tap counts a call as soon as its headers arrive. An interceptor would be too late: gRPC
// waits for a unary call's request, and buffers it, before it runs any.
func (s *security) tap(ctx context.Context, _ *tap.Info) (context.Context, error) {
	var remote string
	if p, ok := peer.FromContext(ctx); ok {
		remote = p.Addr.String()
	}
	token, _ := auth.AuthFromMD(ctx, "bearer") // Any other header counts as none.
	c := s.gate.Caller(remote, strings.TrimSpace(token))
	release, err := s.gate.TakeSlot(c)
	if err != nil {
		return ctx, err
	}
	context.AfterFunc(ctx, release)
	return context.WithValue(ctx, callerKey{}, c), nil
}

func authorize(ctx context.Context) (context.Context, error) {
	method, _ := grpc.Method(ctx)
	return callerOf(ctx).ActAs(ctx, roleFor(method))
}

// sessionLimiter is the middleware's rate limiter, for calls that open a session.
type sessionLimiter struct{ gate *access.Gate }

func (l sessionLimiter) Limit(ctx context.Context) error {
	if method, _ := grpc.Method(ctx); !opensSession(method) {
		return nil
	}
	return l.gate.AwaitRate(ctx, callerOf(ctx).Address)
}

// The middleware's refusal has no ErrorInfo, so unary and stream put the ending in its place.

func (l sessionLimiter) unary() grpc.UnaryServerInterceptor {
	limit := ratelimit.UnaryServerInterceptor(l)
	pass := func(context.Context, any) (any, error) { return nil, nil }
	return func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
		if _, err := limit(ctx, request, info, pass); err != nil {
			return nil, l.gate.TooFast()
		}
		return handler(ctx, request)
	}
}

func (l sessionLimiter) stream() grpc.StreamServerInterceptor {
	limit := ratelimit.StreamServerInterceptor(l)
	pass := func(any, grpc.ServerStream) error { return nil }
	return func(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
		if limit(service, stream, info, pass) != nil {
			return l.gate.TooFast()
		}
		return handler(service, stream)
	}
}
