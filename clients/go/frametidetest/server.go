package frametidetest

import (
	"cmp"
	"context"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"

	frametide "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/server"
)

// A host is the server of a world, and how to reach it.
type host struct {
	addr       string
	client     []frametide.Option
	own        *ownServer // nil if the server was running already
	adminToken string     // if the kit made one
}

func newHost(t testing.TB, o options) *host {
	t.Helper()
	hasRules := o.worldConfig().Players != nil
	if o.addr != "" && o.assets == "" && o.server == nil && !hasRules {
		return &host{addr: o.addr, client: o.client}
	}
	own := &ownServer{t: t, config: *cmp.Or(o.server, &server.Config{})}
	own.config.AssetDir = cmp.Or(o.assets, own.config.AssetDir)
	own.config.Limits = withRequestBytes(own.config.Limits, o.requestBytes)
	if o.config.Persistent && own.config.DataDir == "" && own.config.Cluster == nil {
		own.config.DataDir = t.TempDir()
	}
	h := &host{addr: "passthrough:///in-process", own: own}
	if hasRules {
		h.adminToken = admitPlayers(t, &own.config)
		h.client = []frametide.Option{frametide.WithToken(h.adminToken), frametide.WithPlaintextToken()}
	}
	h.client = slices.Concat(h.client, o.client, []frametide.Option{frametide.WithDialOptions(grpc.WithContextDialer(own.dial))})
	own.start()
	t.Cleanup(own.stop)
	return h
}

func (h *host) connect(ctx context.Context, clientName string, opts ...frametide.Option) (*frametide.Session, error) {
	opts = slices.Concat(h.client, opts, []frametide.Option{frametide.WithClientName(clientName)})
	return frametide.Connect(ctx, h.addr, opts...)
}

// publicAddr returns an address that another process can dial.
func (h *host) publicAddr() (string, error) {
	if h.own == nil {
		return h.addr, nil
	}
	return h.own.listenOnPort()
}

// An ownServer runs in the test's process, and can be started again after it has stopped.
type ownServer struct {
	t       testing.TB
	config  server.Config
	serving sync.WaitGroup

	mu       sync.Mutex
	running  *server.Server
	listener *bufconn.Listener
	port     net.Listener // opened on first use, since a port does not work in a synctest bubble
}

func (s *ownServer) start() {
	s.t.Helper()
	running, err := server.New(s.config)
	if err != nil {
		s.t.Fatalf("frametidetest: starting a server: %v", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running, s.listener, s.port = running, bufconn.Listen(256<<10), nil
	s.serve(s.listener)
}

// serve needs s.mu.
func (s *ownServer) serve(listener net.Listener) {
	running := s.running
	s.serving.Go(func() {
		err := running.Serve(listener, nil)
		if err != nil {
			s.t.Errorf("frametidetest: serving: %v", err)
		}
	})
}

func (s *ownServer) stop() {
	s.mu.Lock()
	running := s.running
	s.running = nil
	s.mu.Unlock()
	if running == nil {
		return // It failed to start again.
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.t.Context()), 10*time.Second)
	defer cancel()
	err := running.Shutdown(ctx)
	if err != nil {
		s.t.Errorf("frametidetest: stopping the server: %v", err)
	}
	s.serving.Wait()
}

func (s *ownServer) dial(ctx context.Context, _ string) (net.Conn, error) {
	s.mu.Lock()
	listener := s.listener
	s.mu.Unlock()
	return listener.DialContext(ctx)
}

func (s *ownServer) listenOnPort() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.port == nil {
		port, err := new(net.ListenConfig).Listen(s.t.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		s.port = port
		s.serve(port)
	}
	return s.port.Addr().String(), nil
}
