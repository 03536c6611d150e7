//go:build !race

package costs_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/internal/vox"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

const (
	attackedWorld = "attacked"
	// otherWorld is a real-time world that saves nothing.
	otherWorld = "other"
	// patience bounds a trial, so that a server that hangs fails the test.
	patience = 2 * time.Minute
)

// trial is a server of its own, on loopback.
type trial struct {
	*testing.T
	ctx context.Context
	// config is that of the attacked world.
	config                   *pb.WorldConfig
	grpcAddress, httpAddress string
	worlds                   pb.WorldServiceClient
	// dir has all that the server writes.
	dir    string
	log    countingWriter
	random *rand.Rand
	lastID uint64
}

func startTrial(test *testing.T, config *pb.WorldConfig) *trial {
	ctx, cancel := context.WithTimeout(test.Context(), patience)
	test.Cleanup(cancel)
	t := &trial{T: test, ctx: ctx, config: config, dir: test.TempDir(), random: choices(test), lastID: 100}
	assetDir := t.writeAssets()
	t.Setenv("TMPDIR", t.dir)
	// The server must not count the garbage of the trial before, and is to collect as `frametide serve` does.
	runtime.GC()
	before := debug.SetMemoryLimit(memoryLimitBytes / 10 * 17)
	t.Cleanup(func() { debug.SetMemoryLimit(before) })

	s, err := server.New(server.Config{
		DataDir: filepath.Join(t.dir, "data"), AssetDir: assetDir, Logger: slog.New(slog.NewTextHandler(&t.log, nil)),
		Limits: map[string]uint64{"max-memory-bytes": memoryLimitBytes, "max-history-bytes": historyBytes},
	})
	t.must(err)
	grpcListener, httpListener := t.listen(), t.listen()
	t.grpcAddress, t.httpAddress = grpcListener.Addr().String(), httpListener.Addr().String()
	served := make(chan error, 1)
	go func() { served <- s.Serve(grpcListener, httpListener) }()
	t.Cleanup(func() { t.must(errors.Join(s.Shutdown(ctx), <-served)) })

	t.worlds = pb.NewWorldServiceClient(t.dial())
	// Short frames keep the trial short.
	config.FrameRate = 250
	t.create(attackedWorld, config)
	t.create(otherWorld, &pb.WorldConfig{FrameRate: 250})
	return t
}

func (t *trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *trial) listen() net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	t.must(err)
	return listener
}

func (t *trial) dial() *grpc.ClientConn {
	// A fixed window keeps small what the client's side of this process holds unread.
	conn, err := grpc.NewClient(t.grpcAddress, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(64<<10))
	t.must(err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func (t *trial) create(world string, config *pb.WorldConfig) {
	_, err := t.worlds.CreateWorld(t.ctx, &pb.CreateWorldRequest{World: world, Config: config})
	t.must(err)
}

func (t *trial) newID() uint64 {
	t.lastID++
	return t.lastID
}

var limits = server.Limits()

// expand fills in a message in protobuf's text format. Each ${name} in it is the default of the
// limit with that name, or else:
//
//	id        a new id
//	far       a coordinate, far from any other
//	same      the last far again
//	material  some material
//	large     text of nearly max-value-bytes
//	scene     the bytes of sceneFile
func (t *trial) expand(text string) string {
	var far string
	return os.Expand(text, func(name string) string {
		switch name {
		case "id":
			return fmt.Sprint(t.newID())
		case "far":
			far = fmt.Sprint(t.random.IntN(1 << 24))
			return far
		case "same":
			return far
		case "material":
			return fmt.Sprint(1 + t.random.IntN(100))
		case "large":
			return strings.Repeat("x", 60<<10)
		case "scene":
			return escapedScene()
		}
		for _, limit := range limits {
			if limit.Name == name {
				return fmt.Sprint(limit.Default)
			}
		}
		t.Fatalf("${%s} means nothing", name)
		return ""
	})
}

func (t *trial) parse(text string, into proto.Message) {
	t.must(prototext.Unmarshal([]byte(t.expand(text)), into))
}

const (
	largeFile = "large.bin"
	// sceneFile has one cell in each of sceneChunks chunks, which is four bytes for a whole chunk.
	sceneFile   = "sparse.vox"
	sceneSide   = 20
	sceneChunks = sceneSide * sceneSide * sceneSide
)

var scene = sync.OnceValue(func() []byte {
	var file bytes.Buffer
	err := vox.Write(&file, &[256]uint32{1: 0xff0000ff}, func(yield func(vox.Cell) bool) {
		for i := range int32(sceneChunks) {
			if !yield(vox.Cell{X: i % sceneSide * 16, Y: i / sceneSide % sceneSide * 16, Z: i / sceneSide / sceneSide * 16, Color: 1}) {
				return
			}
		}
	})
	if err != nil {
		panic(err)
	}
	return file.Bytes()
})

var escapedScene = sync.OnceValue(func() string { return `\x` + strings.ReplaceAll(fmt.Sprintf("% x", scene()), " ", `\x`) })

func (t *trial) writeAssets() (dir string) {
	dir = t.TempDir()
	t.must(os.WriteFile(filepath.Join(dir, sceneFile), scene(), 0o600))
	t.must(os.WriteFile(filepath.Join(dir, largeFile), nil, 0o600))
	t.must(os.Truncate(filepath.Join(dir, largeFile), 256<<20))
	return dir
}
