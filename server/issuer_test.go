package server_test

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"

	"github.com/frametide/frametide/internal/credential/credentialtest"
	"github.com/frametide/frametide/internal/signed/signedtest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// startWithIssuer runs on the real clock, since the issuer is on loopback.
func startWithIssuer(t *testing.T, issuer *signedtest.Issuer, log io.Writer) (*fixture, *pb.Hello) {
	site := httptest.NewServer(issuer)
	t.Cleanup(site.Close)
	f := startFixture(t, server.Config{
		JWKSURL: site.URL, JWTAudience: "game", AdminTokenFile: credentialtest.File(t, adminToken), Logger: slog.New(slog.NewTextHandler(log, nil)),
	})
	f.worlds = pb.NewWorldServiceClient(f.dialAs(adminToken))
	return f, f.openToSignedPlayers()
}

func (f *fixture) poll(what string, done func() bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("%s did not come", what)
		}
	}
}

// wantSocketAnswer joins over a WebSocket, which openSocket can do only on a fake clock. It tries again if
// no message comes: bufconn expires a deadline on a timer, which can fire after net/http has cleared it.
func (f *fixture) wantSocketAnswer(token, want string) {
	f.Helper()
	answer, err := f.socketAnswer(token)
	for attempts := 1; err != nil && attempts < 3; attempts++ {
		answer, err = f.socketAnswer(token)
	}
	if !strings.Contains(answer, want) {
		f.Errorf("got %s and %v, want %s", answer, err, want)
	}
}

func (f *fixture) socketAnswer(token string) (string, error) {
	f.Helper()
	conn, _, err := websocket.Dial(f.Context(), "ws://localhost/v1/session", &websocket.DialOptions{ //nolint:bodyclose // Dial closes it.
		HTTPClient: &http.Client{Transport: &http.Transport{DialContext: f.dialHTTP}}, HTTPHeader: bearer(token), Subprotocols: []string{jsonSocket},
	})
	f.must(err)
	defer func() { _ = conn.CloseNow() }()
	_ = conn.Write(f.Context(), websocket.MessageText, []byte(`{"hello": {"world": "match"}}`)) // A refusal may come first.
	_, answer, err := conn.Read(f.Context())
	return string(answer), err
}

func issued(keyID string) string {
	return signedtest.RSAToken(keyID, signedtest.RSAKey(0), signedtest.Object{"aud": "game"})
}

func TestAServerStartsWhileItsIssuerIsDown(t *testing.T) {
	t.Parallel()
	f, hello := startWithIssuer(t, &signedtest.Issuer{}, io.Discard)
	f.wantEnding(f.open(f.dialAs(issued("a"))).greet(hello), codes.Unavailable, "ISSUER_UNAVAILABLE", "try again")
	f.wantSocketAnswer(issued("a"), "ISSUER_UNAVAILABLE")
	f.must(f.open(f.dialAs(adminToken)).greet(hello))
	if code, _, err := f.getWith("/metrics", bearer(issued("a"))); code != http.StatusServiceUnavailable {
		f.Errorf("got %d, %v", code, err)
	}
}

func TestASlowIssuerHoldsUpOnlyTokensWithNewKeys(t *testing.T) {
	t.Parallel()
	var issuer signedtest.Issuer
	issuer.Publish(signedtest.JWKS(signedtest.JWK("a", signedtest.RSAKey(0))))
	var log sharedText
	f, hello := startWithIssuer(t, &issuer, &log)
	cached := issued("a")
	f.poll("the first fetch", func() bool {
		log.Lock()
		defer log.Unlock()
		return strings.Contains(log.text.String(), "fetched the issuer's keys")
	})
	issuer.Hang()
	// Both tokens share one connection.
	run := func(token string) error {
		ctx := metadata.AppendToOutgoingContext(f.Context(), "authorization", "Bearer "+token)
		_, err := pb.NewKernelServiceClient(f.conn).Run(ctx, &pb.RunRequest{World: hello.GetWorld(), Task: delaySpec(0, time.Millisecond)})
		return err
	}
	waited := make(chan error, 1)
	go func() { waited <- run(issued("b")) }()
	f.poll("the second fetch", func() bool { return issuer.Fetches() > 1 })
	f.must(run(cached))
	f.wantSocketAnswer(cached, "welcome")
	f.wantEnding(<-waited, codes.Unavailable, "ISSUER_UNAVAILABLE", "try again")
	f.must(run(cached))
}
