// Package server serves Frametide's worlds over gRPC and WebSocket.
//
// It imports net/http/pprof, which adds unguarded handlers to http.DefaultServeMux. A program
// that embeds a server should not expose that mux.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"

	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/limits"
	"github.com/frametide/frametide/server/internal/logs"
	"github.com/frametide/frametide/server/internal/metrics"
	"github.com/frametide/frametide/server/internal/session"
	"github.com/frametide/frametide/server/internal/transport/websocket"
	"github.com/frametide/frametide/server/internal/world"
)

// Config describes a server. Its zero value works: it saves nothing, logs nothing, and
// serves only on loopback.
type Config struct {
	// DataDir is the folder of the persistent worlds, which one server uses at a time.
	// Without it no world is persistent, not even "default".
	DataDir string
	// Cluster, if set, makes this server one of several that act as one. Its database takes the
	// place of DataDir.
	Cluster *ClusterConfig
	// AssetDir is the folder that load_asset and load_scene read. Without it they fail.
	AssetDir string
	// RecordDir, if set, is the folder in which each run of a world is recorded, for [Replay]. The files hold
	// players' data.
	RecordDir string
	// Replay, if set, is a recording to show. There can then be no DataDir or Cluster.
	Replay *ShownReplay
	// Logger is called from one goroutine, and never waited for: lines that it cannot take are dropped.
	Logger *slog.Logger
	// AdminTokenFile and PlayerTokenFile have one bearer token a line. With neither, and no
	// JWT keys, everyone is an admin.
	AdminTokenFile, PlayerTokenFile string
	// JWTKeyFile or JWKSURL admits players by signed tokens, whose subject is the player's id. The file has PEM
	// public keys or certificates, a JWKS, or a shared secret. A signed token is never an admin's.
	JWTKeyFile, JWKSURL string
	// JWTIssuer, if set, must be a signed token's issuer, and JWTAudience one of its audiences.
	JWTIssuer, JWTAudience string
	// Insecure allows listeners beyond loopback without tokens.
	Insecure bool
	// TLSCertFile and TLSKeyFile, in PEM, turn on TLS for both listeners. With TLSClientCAFile
	// every client needs a certificate from one of its authorities.
	TLSCertFile, TLSKeyFile, TLSClientCAFile string
	// AllowedHosts are the names, besides localhost, by which a loopback HTTP listener may be
	// reached. AllowedOrigins are the other web origins that may open a WebSocket. "*" is any.
	AllowedHosts, AllowedOrigins []string
	// Heartbeat, if set, is how often a gRPC session and its client each send something, so that a dead
	// client is noticed behind a proxy that answers HTTP/2's pings itself.
	Heartbeat time.Duration
	// Limits changes limits from their defaults, by the names that [Limits] lists.
	Limits map[string]uint64

	// Functions answer the calls of their methods in every world, and Drivers make drivers that do.
	// Both come before any serve. No two may have the same method.
	Functions map[string]Function
	Drivers   []NewDriver
	// FunctionWorkers is how many Functions may run at once, of which one owner gets at most half. The
	// default, which suits functions that only compute, is one fewer than the processors and at least two.
	FunctionWorkers int

	// Generators are terrains of your own, by the names that a world's config may give as its generator.
	Generators map[string]chunks.Generator
	// TerrainServices are more of them: each is the HOST:PORT of a TerrainService, which is called without TLS.
	TerrainServices map[string]string
}

// Limit describes one of a server's limits.
type Limit struct {
	// Name is its key in Config.Limits and in a Welcome, and its flag.
	Name    string
	Usage   string
	Default uint64
}

// Limits lists the limits that a Config can change.
func Limits() []Limit {
	var all []Limit
	for _, e := range limits.Default().Entries() {
		all = append(all, Limit{Name: e.Name, Usage: e.Usage, Default: e.Value()})
	}
	return all
}

// Server is a set of worlds and the services that reach them.
type Server struct {
	env       *world.Environment
	log       *logs.Queue
	security  security
	backend   backend
	health    *health.Server
	grpc      *grpc.Server
	http      *http.Server
	sockets   *websocket.Handler
	resumable *session.Resumable

	// storeFailing is what followStore has found.
	storeFailing atomic.Bool

	// cutoff ends when a shutdown stops waiting for clients.
	cutoff       context.Context
	cut          context.CancelFunc
	shutdownOnce sync.Once
	shutdownErr  error
}

const leastHeartbeat = 10 * time.Millisecond

// New opens the data folder and starts its worlds, and one named "default", or else joins its
// cluster. The caller must call Shutdown.
func New(config Config) (*Server, error) {
	inForce, err := limits.New(config.Limits)
	if err != nil {
		return nil, err
	}
	err = checkMethods(config, inForce.Kernel.NameBytes)
	if err != nil {
		return nil, err
	}
	if config.Heartbeat != 0 && config.Heartbeat < leastHeartbeat {
		return nil, fmt.Errorf("--heartbeat is %v; it must be at least %v, or 0 for none", config.Heartbeat, leastHeartbeat)
	}
	s := &Server{log: logs.NewQueue(cmp.Or(config.Logger, slog.New(slog.DiscardHandler)).Handler()), health: health.NewServer()}
	s.env = &world.Environment{Limits: inForce, Logger: s.log.Logger(), Metrics: metrics.New()}
	s.backend.env = s.env
	if err := s.open(config); err != nil {
		s.backend.member.Leave()
		s.security.issuer.Close()
		err = errors.Join(err, s.backend.close())
		s.log.Close()
		return nil, err
	}
	s.cutoff, s.cut = context.WithCancel(context.Background())
	s.resumable = session.NewResumable()
	host := session.Host{Env: s.env, Worlds: s.backend.registry, Resumable: s.resumable}
	s.sockets = &websocket.Handler{Host: host, Gate: s.security.gate, AllowsOrigin: s.security.origins.has, Cutoff: s.cutoff}
	host.Heartbeat = config.Heartbeat // Only now, since WebSockets have their own.
	s.grpc, s.http = s.newGRPCServer(host), s.newHTTPServer(host)
	s.addMetrics()
	go s.followStore(s.cutoff, s.backend.store.Check)
	go s.followLoops(s.cutoff, s.backend.registry.Stalled)
	go (&pressureLog{logger: s.env.Logger, memory: s.env.Capacity.Memory, engine: s.backend.engine}).follow(s.cutoff)
	return s, nil
}

func (s *Server) open(config Config) (err error) {
	if err := s.security.load(config, s.env.Limits, s.env.Logger); err != nil {
		return err
	}
	if config.Cluster != nil {
		if s.backend.member, err = s.newMember(config.Cluster); err != nil {
			return err
		}
	}
	err = s.backend.open(config)
	if err != nil {
		return err
	}
	warnOfSecretAssets(config, s.env.Logger)
	if config.Replay == nil {
		return nil
	}
	err = s.showReplay(config)
	if err != nil {
		_ = s.backend.registry.Close() // It has nothing to save.
	}
	return err
}

// Serve answers gRPC on one listener and, unless that is nil, HTTP on the other. It closes
// both, and returns nil after Shutdown or else the error of the first that fails.
func (s *Server) Serve(grpcListener, httpListener net.Listener) error {
	listeners, addresses := []net.Listener{grpcListener}, []any{"grpc", grpcListener.Addr().String()}
	if httpListener != nil {
		listeners, addresses = append(listeners, httpListener), append(addresses, "http", httpListener.Addr().String())
	}
	defer func() {
		for _, listener := range listeners {
			_ = listener.Close() // Usually it is closed already.
		}
	}()
	for _, listener := range listeners {
		if err := s.security.checkExposure(listener, s.env.Logger); err != nil {
			return err
		}
	}
	s.env.Logger.Info("serving", addresses...)

	stopped := make(chan error, len(listeners))
	go func() { stopped <- s.grpc.Serve(cuttingListener{s.limitConnections(grpcListener), s.cutoff}) }()
	if httpListener != nil {
		limited := s.limitConnections(httpListener)
		if s.security.certificates.Enabled() {
			limited = tls.NewListener(limited, s.security.certificates.Config("http/1.1"))
		}
		go func() { stopped <- s.http.Serve(limited) }()
	}
	for range listeners {
		if err := <-stopped; err != nil && !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, grpc.ErrServerStopped) {
			return err
		}
	}
	return nil
}

func (s *Server) limitConnections(listener net.Listener) net.Listener {
	return access.LimitListener(listener, s.env.Limits.Connections, s.env.Logger)
}

// farewell is how long clients get to read their last events.
const farewell = 3 * time.Second

// Shutdown cancels every task, tells the clients, and releases the data folder or the lease.
// Clients that have not read their last events after 3 seconds, or when ctx ends, are cut off.
func (s *Server) Shutdown(ctx context.Context) error {
	s.shutdownOnce.Do(func() {
		s.health.Shutdown()
		s.security.issuer.Close()
		unsaved := s.backend.stopWorlds()

		ctx, cancel := context.WithTimeout(ctx, farewell)
		defer cancel()
		// GracefulStop alone waits for good on a client that does not read.
		defer context.AfterFunc(ctx, func() {
			s.cut()
			s.grpc.Stop()
		})()
		s.grpc.GracefulStop()
		if s.http.Shutdown(ctx) != nil {
			_ = s.http.Close() // Its error would be about the listener, which is closed.
		}
		s.sockets.Close()
		s.resumable.Close()
		s.cut()
		s.shutdownErr = errors.Join(unsaved, s.backend.close())
		s.env.Logger.Info("stopped")
		s.log.Close()
	})
	return s.shutdownErr
}
