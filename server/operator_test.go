package server_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/internal/usage"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

func TestAnOwnerThatHoldsMuchIsRefusedAloneAndNamed(t *testing.T) {
	var log sharedText
	usage.HeapBytes()
	config := limited("max-memory-bytes", usage.HeapBytes()+64<<20)
	config.Logger = slog.New(slog.NewTextHandler(&log, nil))
	withServer(t, config, func(f *fixture) {
		hog := f.join(&pb.Hello{ClientName: "hog"})
		hog.keepMiB(63, true)
		if c := hog.event().GetCompletion(); c.GetReason() != pb.Reason_REASON_LIMIT || !strings.Contains(c.GetMessage(), "this owner would hold") {
			f.Fatalf("got {%v}", c)
		}
		other := f.join(nil)
		other.submit(spec(`id: 1 edit {fills {cube: 1}}`))
		other.wantSuccess(1)

		report := f.inspect("")
		if held := report.GetOwners()[0].GetHeldBytes(); held < 48<<20 || report.GetHeldBytes() < held || report.GetOwners()[1].GetHeldBytes() > 4096 {
			f.Errorf("the world holds %d, the hog %d and the other %d", report.GetHeldBytes(), held, report.GetOwners()[1].GetHeldBytes())
		}
		hog.disconnect()
		f.scrape("frametide_memory_full 0")
		time.Sleep(5 * time.Second)
	})
	for _, want := range []string{`level=WARN msg="memory is short" world=default owner=1 client=hog held_bytes=`, `was="memory is short"`} {
		if !strings.Contains(log.text.String(), want) {
			t.Errorf("no %q in the log:\n%s", want, &log.text)
		}
	}
}

func TestAReportSaysWhyAnOwnersWorkWaits(t *testing.T) {
	withServer(t, limited("max-outbox-bytes", 1024), func(f *fixture) {
		f.join(nil).submit(spec(`repeat {task {id: 9 done {text: "` + strings.Repeat("x", 60_000) + `"}}}`))
		f.join(nil)
		time.Sleep(time.Second)
		owners := f.inspect("").GetOwners()
		if owners[0].GetWaitingFor() != "its client to read" || owners[1].GetWaitingFor() != "" {
			f.Errorf("they wait for %q and %q", owners[0].GetWaitingFor(), owners[1].GetWaitingFor())
		}
	})
}

func TestLabelledCountersStartAtZero(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		f.scrape(`frametide_completions_total{outcome="failed",reason="STORAGE"} 0`, `frametide_completions_total{outcome="cancelled",reason="WORLD_CLOSED"} 0`,
			`frametide_sessions_ended_total{reason="WORLD_FAILED"} 0`, `frametide_sessions_ended_total{reason="CANCELED"} 0`,
			`frametide_log_lines_dropped_total{cause="stalled"} 0`)
	})
}

type stalledLog chan struct{}

func (s stalledLog) Write(line []byte) (int, error) {
	<-s
	return len(line), nil
}

func TestAStalledLogHoldsUpNeitherCallsNorAShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := make(stalledLog)
		defer close(log)
		f, began := startFixture(t, server.Config{Logger: slog.New(slog.NewTextHandler(log, nil))}), time.Now()
		for range 150 {
			_, err := f.run("", spec(`done {}`))
			f.must(err)
		}
		f.scrape(`frametide_log_lines_dropped_total{cause="excess"} 50`)
		synctest.Wait() // Or the scrape's connection may not be idle yet, and net/http polls for that.
		f.must(f.server.Shutdown(f.Context()))
		if took := time.Since(began); took > 2*time.Second {
			f.Errorf("it took %v", took)
		}
	})
}

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

// The kinds of loss need real TCP. Silence is tested with the keepalive, on a fake clock.
func TestTheLogTellsACloseFromAReset(t *testing.T) {
	log := make(logLines, 100)
	s, err := server.New(server.Config{Logger: slog.New(slog.NewTextHandler(log, nil))})
	f := &fixture{T: t}
	f.must(err)
	listen := func() net.Listener {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		f.must(err)
		return listener
	}
	grpcListener, httpListener, served := listen(), listen(), make(chan error)
	go func() { served <- s.Serve(grpcListener, httpListener) }()
	defer func() {
		f.must(s.Shutdown(context.Background()))
		f.must(<-served)
	}()
	dialled := make(chan *net.TCPConn, 10)
	dial := func(ctx context.Context, _, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err == nil {
			dialled <- conn.(*net.TCPConn)
		}
		return conn, err
	}
	transports := map[string]func(hello *pb.Hello) (cancel func()){
		"call": func(hello *pb.Hello) func() {
			conn, err := grpc.NewClient(grpcListener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()),
				grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) { return dial(ctx, "", address) }))
			f.must(err)
			t.Cleanup(func() { conn.Close() })
			return f.joinOver(conn, hello).disconnect
		},
		"WebSocket": func(hello *pb.Hello) func() {
			conn, _, err := websocket.Dial(t.Context(), "ws://"+httpListener.Addr().String()+"/v1/session", &websocket.DialOptions{ //nolint:bodyclose // The library does.
				Subprotocols: []string{"frametide.v1.proto"}, HTTPClient: &http.Client{Transport: &http.Transport{DialContext: dial}},
			})
			f.must(err)
			t.Cleanup(func() { _ = conn.CloseNow() })
			request, _ := proto.Marshal(&pb.SessionRequest{Hello: hello})
			f.must(conn.Write(t.Context(), websocket.MessageBinary, request))
			_, _, err = conn.Read(t.Context())
			f.must(err)
			return func() { _ = conn.Close(websocket.StatusNormalClosure, "") }
		},
	}
	for _, c := range []struct{ transport, act, want string }{
		{"call", "cancel", "cancelled"}, {"call", "close", "closed"}, {"call", "reset", "reset"},
		{"WebSocket", "cancel", "closed"}, {"WebSocket", "close", "closed"}, {"WebSocket", "reset", "reset"},
	} {
		cancel := transports[c.transport](&pb.Hello{ClientName: c.act})
		switch conn := <-dialled; c.act {
		case "cancel":
			cancel()
		case "close":
			f.must(conn.CloseWrite())
		default:
			f.must(errors.Join(conn.SetLinger(0), conn.Close()))
		}
		line := <-log
		for !strings.Contains(line, "finished") {
			line = <-log
		}
		if want := `msg="finished ` + c.transport + `" world=default owner=\d client=` + c.act + ` ended=` + c.want + ` `; !regexp.MustCompile(want).MatchString(line) {
			t.Errorf("got %swant %s", line, want)
		}
	}
}
