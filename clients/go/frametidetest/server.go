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
	addr   string
	client []frametide.Option
	// publicAddr returns an address that another process can dial.
	publicAddr func() (string, error)
}

func newHost(t testing.TB, o options) *host {
	t.Helper()
	if o.addr != "" && o.assets == "" && o.server == nil {
		return &host{addr: o.addr, client: o.client, publicAddr: func() (string, error) { return o.addr, nil }}
	}
	config := *cmp.Or(o.server, &server.Config{})
	config.AssetDir = cmp.Or(o.assets, config.AssetDir)
	serve := startServer(t, config)
	listener := bufconn.Listen(256 << 10)
	serve(listener)
	dial := func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }
	return &host{
		addr:   "passthrough:///in-process",
		client: append(o.client, frametide.WithDialOptions(grpc.WithContextDialer(dial))),
		// On first use, since a port does not work in a synctest bubble.
		publicAddr: sync.OnceValues(func() (string, error) {
			port, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
			if err != nil {
				return "", err
			}
			serve(port)
			return port.Addr().String(), nil
		}),
	}
}

// startServer runs a server in process until the test ends, and returns how to give it a listener.
func startServer(t testing.TB, config server.Config) (serve func(net.Listener)) {
	t.Helper()
	srv, err := server.New(config)
	if err != nil {
		t.Fatalf("frametidetest: starting a server: %v", err)
	}
	var serving sync.WaitGroup
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 10*time.Second)
		defer cancel()
		err := srv.Shutdown(ctx)
		if err != nil {
			t.Errorf("frametidetest: stopping the server: %v", err)
		}
		serving.Wait()
	})
	return func(listener net.Listener) {
		serving.Go(func() {
			err := srv.Serve(listener, nil)
			if err != nil {
				t.Errorf("frametidetest: serving: %v", err)
			}
		})
	}
}

func (h *host) connect(ctx context.Context, clientName string, opts ...frametide.Option) (*frametide.Session, error) {
	opts = slices.Concat(h.client, opts, []frametide.Option{frametide.WithClientName(clientName)})
	return frametide.Connect(ctx, h.addr, opts...)
}
