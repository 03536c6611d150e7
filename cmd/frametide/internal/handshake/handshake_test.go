package handshake

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
)

// listen returns the address of a listener that serve is running on.
func listen(t *testing.T, serve func(net.Listener) error) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go serve(listener) //nolint:errcheck // It ends when the listener closes.
	return listener.Addr().String()
}

// answering serves one connection: it sends a reply and no more.
func answering(reply string) func(net.Listener) error {
	return func(listener net.Listener) error {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		defer conn.Close()
		// A failure here shows as the wrong outcome. Closing with bytes unread would reset the connection.
		_, _ = io.WriteString(conn, reply)
		_ = conn.(*net.TCPConn).CloseWrite()
		_, err = io.Copy(io.Discard, conn)
		return err
	}
}

func TestOutcomes(t *testing.T) {
	https := httptest.NewUnstartedServer(nil)
	https.Config.ErrorLog = log.New(io.Discard, "", 0)
	https.StartTLS()
	defer https.Close()
	server := grpc.NewServer()
	defer server.Stop()
	untrusted := grpc.NewServer(grpc.Creds(credentials.NewServerTLSFromCert(&https.TLS.Certificates[0])))
	defer untrusted.Stop()

	plain, secure := insecure.NewCredentials(), credentials.NewTLS(&tls.Config{})
	for name, c := range map[string]struct {
		address     string
		credentials credentials.TransportCredentials
		want        Outcome
	}{
		"gRPC":                    {listen(t, server.Serve), plain, Succeeded},
		"no listener":             {"unix:" + t.TempDir() + "/absent", plain, Unknown},
		"an unknown authority":    {listen(t, untrusted.Serve), secure, Untrusted},
		"TLS to plain text":       {listen(t, server.Serve), secure, NotTLS},
		"HTTPS without HTTP/2":    {https.Listener.Addr().String(), secure, NotGRPC},
		"another protocol":        {listen(t, answering("SSH-2.0-server\r\n")), plain, NotGRPC},
		"an alert for plain text": {listen(t, answering("\x15\x03\x01\x00\x02\x02\x46")), plain, HungUp},
		"a close":                 {listen(t, answering("")), plain, HungUp},
		"a close during TLS":      {listen(t, answering("")), secure, HungUp},
	} {
		var observer Observer
		conn, err := grpc.NewClient(c.address, grpc.WithTransportCredentials(observer.Wrap(c.credentials).Clone()))
		if err != nil {
			t.Fatal(err)
		}
		_, err = healthpb.NewHealthClient(conn).Check(t.Context(), &healthpb.HealthCheckRequest{})
		if got := observer.Latest(); got != c.want {
			t.Errorf("%s: got outcome %d, want %d; the call gave %v", name, got, c.want, err)
		}
		conn.Close()
	}
}
