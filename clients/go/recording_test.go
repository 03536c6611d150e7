package frametide_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/internal/cutproxy"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// A helloLog notes, for each hello that a client sends, whether it has a recording.
type helloLog struct {
	mu           sync.Mutex
	hadRecording []bool
}

type loggedStream struct {
	grpc.ClientStream
	log *helloLog
}

func (l *helloLog) intercept(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := open(ctx, desc, conn, method, opts...)
	return loggedStream{stream, l}, err
}

func (s loggedStream) SendMsg(m any) error {
	if request, ok := m.(*pb.SessionRequest); ok && request.Hello != nil {
		s.log.mu.Lock()
		s.log.hadRecording = append(s.log.hadRecording, request.Hello.FromRecording != nil)
		s.log.mu.Unlock()
	}
	return s.ClientStream.SendMsg(m)
}

func TestARecordingIsSentOnlyInTheFirstHello(t *testing.T) {
	folder := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		_, err := serveConfig(t, server.Config{RecordDir: folder}).connect(t).Run(t.Context(), ft.Set("gold", 5))
		must(t, err)
	})
	paths, err := filepath.Glob(filepath.Join(folder, "*.ftrec"))
	must(t, err)
	recording, err := os.ReadFile(paths[0])
	must(t, err)

	synctest.Test(t, func(t *testing.T) {
		var log helloLog
		n := serveConfig(t, server.Config{AssetDir: folder}).tunnel(t, cutproxy.Faults{})
		source := ft.WithFromRecording(recording, ft.LastFrame)
		logged := ft.WithDialOptions(grpc.WithStreamInterceptor(log.intercept))

		reader, err := n.connect(t, source, logged, ft.WithCreate(ft.WorldConfig{})).OpenAsset(t.Context(), filepath.Base(paths[0]), 0)
		must(t, err)
		reader.Close()
		s := n.connect(t, source, logged, ft.WithCreate(ft.WorldConfig{}), ft.WithGrace(time.Minute))
		n.Cut()
		if gold := number(t, s, "gold"); gold != 5 {
			t.Errorf("%v gold, want 5", gold)
		}
		// A session and its reader, then a session and its resume.
		if want := []bool{true, false, true, false}; !slices.Equal(log.hadRecording, want) {
			t.Errorf("the hellos with a recording are %v, want %v", log.hadRecording, want)
		}
	})
}

func TestAServerThatIgnoresARecordingIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, old := servePuppet(t, map[string]uint64{"max-request-bytes": 1 << 20})
		_, err := ft.Connect(t.Context(), inProcess, old.dialer, ft.WithFromRecording([]byte("any"), 1), ft.WithLogger(slog.New(slog.DiscardHandler)))
		wantErr(t, err, ft.ErrWorldState)
		if !strings.Contains(err.Error(), "too old") {
			t.Error(err)
		}
	})
}
