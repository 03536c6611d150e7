package server

import (
	"context"
	"log/slog"
	"math"
	"net"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	grpcprom "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/selector"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/cluster/forward"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/rpc"
	"github.com/frametide/frametide/server/internal/session"
	"github.com/frametide/frametide/server/internal/transport"
)

const (
	// By default grpc-go drops a client that pings more often than every five minutes.
	minClientPing = 5 * time.Second
	// Pings begin after the handshake, which gets as long as a ping does.
	handshakeTimeout = transport.PingAfter + transport.PingTimeout
)

// Fixed windows for requests turn off grpc-go's bandwidth estimate, whose ping after a small request
// costs as much as the request. A larger message still gets a window of its own size.
const (
	streamWindowBytes     = 256 << 10
	connectionWindowBytes = 4 << 20
)

// oversizeFactor is how far past max-request-bytes a request is still read, to be refused.
const oversizeFactor = 4

func (s *Server) newGRPCServer(host session.Host) *grpc.Server {
	calls, inForce := grpcprom.NewServerMetrics(), s.env.Limits
	s.env.Metrics.Registry.MustRegister(calls)
	logger := logging.LoggerFunc(s.logCall)
	logged := []logging.Option{
		logging.WithLogOnEvents(logging.FinishCall),
		logging.WithLevels(func(code codes.Code) logging.Level { return logging.Level(transport.LogLevel(code)) }),
		logging.WithErrorFields(func(err error) logging.Fields { return logging.Fields{finalStatusKey, err} }),
		logging.WithDisableLoggingFields(logging.SystemTag[0], logging.ComponentFieldKey, logging.ServiceFieldKey, logging.MethodTypeFieldKey),
	}
	// Health checks and reflection would drown the rest.
	ours := selector.MatchFunc(func(_ context.Context, call interceptors.CallMeta) bool {
		return strings.HasPrefix(call.Service, "frametide.")
	})
	recovered := recovery.WithRecoveryHandler(func(cause any) error {
		s.env.Logger.Error("call failed", "panic", cause, "stack", string(debug.Stack()))
		return ending.Internal.Errorf("the call failed; the server's log has the cause")
	})

	secrecy := insecure.NewCredentials()
	if s.security.certificates.Enabled() {
		secrecy = credentials.NewTLS(s.security.certificates.Config("h2"))
	}
	limiter := sessionLimiter{s.security.gate}
	// A forwarded Run was counted by the server that the client called.
	direct := selector.MatchFunc(func(ctx context.Context, _ interceptors.CallMeta) bool { return !forward.IsMarked(ctx) })

	server := grpc.NewServer(
		grpc.Creds(transport.WatchGRPC(secrecy)),
		grpc.InTapHandle(s.tapPeersToo),
		// A client queues calls past this in silence, so it is above the limit that tap names.
		grpc.MaxConcurrentStreams(uint32(inForce.AddressCalls+2*access.StrangerCallsPerAddress)),
		grpc.MaxHeaderListSize(mostHeaderBytes),
		grpc.StaticStreamWindowSize(streamWindowBytes),
		grpc.StaticConnWindowSize(connectionWindowBytes),
		rpc.Codec(),
		// grpc-go's refusal names no limit and has no details, so it is only a backstop.
		grpc.MaxRecvMsgSize(max(inForce.RequestBytes, oversizeFactor*min(inForce.RequestBytes, math.MaxInt32/oversizeFactor))),
		grpc.ConnectionTimeout(handshakeTimeout),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: transport.PingAfter, Timeout: transport.PingTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: minClientPing, PermitWithoutStream: true}),
		grpc.ChainUnaryInterceptor(
			calls.UnaryServerInterceptor(),
			selector.UnaryServerInterceptor(logging.UnaryServerInterceptor(logger, logged...), ours),
			recovery.UnaryServerInterceptor(recovered),
			auth.UnaryServerInterceptor(authorize),
			selector.UnaryServerInterceptor(limiter.unary(), direct),
			rpc.ChargeUnsent(s.env.Capacity.Memory),
		),
		grpc.ChainStreamInterceptor(
			calls.StreamServerInterceptor(),
			selector.StreamServerInterceptor(logging.StreamServerInterceptor(logger, logged...), ours),
			recovery.StreamServerInterceptor(recovered),
			auth.StreamServerInterceptor(authorize),
			limiter.stream(),
		),
	)
	rpc.Register(server, host)
	for service := range server.GetServiceInfo() {
		s.health.SetServingStatus(service, healthpb.HealthCheckResponse_SERVING)
	}
	healthpb.RegisterHealthServer(server, s.health)
	reflection.Register(server)
	calls.InitializeMetrics(server)
	return server
}

// finalStatusKey carries a call's error from the middleware to logCall, which has its context.
const finalStatusKey = "final"

// logCall writes the line of a call that has finished. A session's says who it was, and how it ended.
func (s *Server) logCall(ctx context.Context, level logging.Level, message string, fields ...any) {
	var final error
	if i := slices.Index(fields, any(finalStatusKey)); i >= 0 {
		final, _ = fields[i+1].(error)
		fields = slices.Delete(fields, i, i+2)
	}
	who := session.LogFields(ctx)
	if method, _ := grpc.Method(ctx); method == pb.KernelService_Session_FullMethodName {
		who = append(who, "ended", transport.LossOf(ctx).HowEnded(final))
	}
	s.env.Logger.Log(ctx, slog.Level(level), message, append(who, fields...)...)
}

// cuttingListener closes its new connections when cutoff ends. Even Stop does not close one
// that has yet to finish its handshake: it waits for it.
type cuttingListener struct {
	net.Listener
	cutoff context.Context
}

// Accept does not wrap the connection, since grpc-go tunes only a *net.TCPConn.
func (l cuttingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		forget := context.AfterFunc(l.cutoff, func() { _ = conn.Close() })
		time.AfterFunc(handshakeTimeout, func() { forget() })
	}
	return conn, err
}
