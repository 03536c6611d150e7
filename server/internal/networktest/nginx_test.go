//go:build linux

package networktest_test

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/frametide/frametide/internal/credential/credentialtest"
	"github.com/frametide/frametide/internal/cutproxy"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

const heartbeat = time.Second

// nginx runs the manual's configuration in front of a host.
type nginx struct {
	*host
	address string
	trust   *tls.Config
}

func startNginx(t *testing.T) *nginx {
	h := startHost(t, server.Config{Heartbeat: heartbeat, AllowedHosts: []string{"game.example.com"}})
	free, authority, dir := listen(t), credentialtest.NewAuthority(t), t.TempDir()
	must(t, free.Close())
	n, identity := &nginx{host: h, address: free.Addr().String(), trust: authority.Trust(nil)}, authority.Server(t)
	manual, err := os.ReadFile("../../../examples/proxy/nginx.conf")
	must(t, err)
	site := strings.NewReplacer("listen 443", "listen "+n.address, "127.0.0.1:7700", h.grpc, "127.0.0.1:7701", h.http,
		"/etc/ssl/game/cert.pem", identity.CertFile, "/etc/ssl/game/key.pem", identity.KeyFile).Replace(string(manual))
	config := filepath.Join(dir, "nginx.conf")
	must(t, os.WriteFile(config, fmt.Appendf(nil, "daemon off; master_process off; pid nginx.pid; events {}\nhttp { access_log off;\n%s}", site), 0o600))
	command := exec.Command("nginx", "-p", dir, "-c", config, "-e", "stderr")
	command.Stderr, command.SysProcAttr = t.Output(), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, command.Start())
	t.Cleanup(func() {
		must(t, command.Process.Kill())
		_ = command.Wait() // It says that it was killed.
	})
	h.until(time.Minute, "nginx listens", func() bool {
		conn, err := net.Dial("tcp", n.address)
		return err == nil && conn.Close() == nil
	})
	return n
}

func (n *nginx) join(address string, hello *pb.Hello) (pb.KernelService_SessionClient, *pb.Welcome) {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(credentials.NewTLS(n.trust)))
	must(n.T, err)
	n.Cleanup(func() { conn.Close() })
	stream, err := pb.NewKernelServiceClient(conn).Session(n.Context())
	must(n.T, err)
	must(n.T, stream.Send(&pb.SessionRequest{Hello: hello}))
	first, err := stream.Recv()
	must(n.T, err)
	return stream, first.GetWelcome()
}

func text(value string) *pb.Value { return &pb.Value{Kind: &pb.Value_Text{Text: value}} }

func TestBehindNginxASessionSendsManyMegabytes(t *testing.T) {
	n := startNginx(t)
	stream, _ := n.join(n.address, nil)
	set := &pb.TaskSpec_Set{Set: &pb.SetVariable{Variable: "big", Value: text(strings.Repeat("x", 32<<10))}}
	for id := uint64(1); id <= 128; id++ {
		must(t, stream.Send(&pb.SessionRequest{Tasks: []*pb.TaskSpec{{Id: id, Kind: set}}}))
		response, err := stream.Recv()
		must(t, err)
		if c := response.GetEvents()[0].GetCompletion(); c.GetId() != id || c.GetOutcome() != pb.Outcome_OUTCOME_SUCCEEDED {
			t.Fatalf("request %d gave {%v}", id, c)
		}
	}
}

func TestBehindNginxAFrozenClientLosesItsHold(t *testing.T) {
	n := startNginx(t)
	path, err := cutproxy.Listen(n.address, cutproxy.Faults{})
	must(t, err)
	defer path.Close()
	stream, welcome := n.join(path.Addr(), &pb.Hello{Heartbeats: true})
	if got := welcome.GetHeartbeat().AsDuration(); got != heartbeat {
		t.Fatalf("the Welcome asks for a heartbeat every %v", got)
	}
	hold := &pb.TaskSpec{Id: 1, Kind: &pb.TaskSpec_Hold{Hold: &pb.SetVariable{Variable: "here", Value: text("yes")}}}
	must(t, stream.Send(&pb.SessionRequest{Tasks: []*pb.TaskSpec{hold}}))
	// While it answers the server's heartbeats, it stays.
	for began := time.Now(); time.Since(began) < 4*heartbeat; {
		_, err := stream.Recv()
		must(t, err)
		must(t, stream.Send(&pb.SessionRequest{}))
	}
	if held := n.report().GetVariables(); len(held) != 1 {
		t.Fatalf("the variables are %v", held)
	}
	path.Swallow()
	n.until(10*heartbeat, "the hold has gone", func() bool { return len(n.report().GetVariables()) == 0 })
}

func TestBehindNginxACutSessionIsResumed(t *testing.T) {
	n := startNginx(t)
	path, err := cutproxy.Listen(n.address, cutproxy.Faults{})
	must(t, err)
	defer path.Close()
	_, first := n.join(path.Addr(), &pb.Hello{Grace: durationpb.New(time.Minute)})
	path.Cut()
	// Had nginx passed the cut on as a half-close, the session would have finished.
	n.until(time.Minute, "it is away", func() bool { return n.report().GetOwners()[0].GetAway() })
	_, second := n.join(n.address, &pb.Hello{Resume: &pb.Resume{Token: first.GetResumeToken(), Received: 1}})
	if second.GetOwnerId() != first.GetOwnerId() || second.GetRequests() != 0 {
		t.Errorf("the resume got {%v}", second)
	}
}

func TestBehindNginxAPageOpensAWebSocket(t *testing.T) {
	n := startNginx(t)
	conn, _, err := websocket.Dial(t.Context(), "wss://"+n.address+"/v1/session", &websocket.DialOptions{ //nolint:bodyclose // Dial closes it.
		HTTPClient: &http.Client{Transport: &http.Transport{TLSClientConfig: n.trust}}, Subprotocols: []string{"frametide.v1.json"},
		Host: "game.example.com", HTTPHeader: http.Header{"Origin": {"https://game.example.com"}},
	})
	must(t, err)
	request := fmt.Appendf(nil, `{"tasks":[{"forget":true,"set":{"variable":"big","value":{"text":%q}}}]}`, strings.Repeat("x", 32<<10))
	for range 128 {
		must(t, conn.Write(t.Context(), websocket.MessageText, request))
	}
	must(t, conn.Write(t.Context(), websocket.MessageText, []byte(`{"halfClose":true}`)))
	for err == nil {
		_, _, err = conn.Read(t.Context())
	}
	if websocket.CloseStatus(err) != websocket.StatusNormalClosure || len(n.report().GetVariables()) != 1 {
		t.Errorf("it ended with %v", err)
	}
}
