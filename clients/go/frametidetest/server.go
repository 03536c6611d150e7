package frametidetest

import (
	"context"
	"net"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"

	frametide "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/server"
)

// serve runs a server in process until the test ends, and says how to dial it.
func serve(t testing.TB, config server.Config) (addr string, dialer frametide.Option) {
	t.Helper()
	srv, err := server.New(config)
	if err != nil {
		t.Fatalf("frametidetest: starting a server: %v", err)
	}
	listener := bufconn.Listen(256 << 10)
	served := make(chan error, 1)
	go func() { served <- srv.Serve(listener, nil) }()
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 10*time.Second)
		defer cancel()
		if err := srv.Shutdown(ctx); err != nil {
			t.Errorf("frametidetest: stopping the server: %v", err)
		}
		if err := <-served; err != nil {
			t.Errorf("frametidetest: serving: %v", err)
		}
	})
	dial := func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }
	return "passthrough:///in-process", frametide.WithDialOptions(grpc.WithContextDialer(dial))
}
