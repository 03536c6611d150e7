package server_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/frametide/frametide/kernel/chunks"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// layers fills each chunk with the material that is its y plus the seed, unless it is off.
type layers struct{ off atomic.Bool }

func (l *layers) generate(_ context.Context, seed uint64, positions []chunks.Pos) (generated []chunks.Generated, _ error) {
	if l.off.Load() {
		return nil, errors.New("it is off")
	}
	for _, p := range positions {
		generated = append(generated, chunks.GeneratedUniform(uint32(p.Y)+uint32(seed)))
	}
	return generated, nil
}

func (l *layers) config(data string) server.Config {
	return server.Config{DataDir: data, Generators: map[string]chunks.Generator{"layers": l.generate, "other": l.generate}}
}

func (f *fixture) wantCubeAtY(world string, y int, want float64) {
	f.Helper()
	response, err := f.run(world, spec(fmt.Sprint("get_cube {y: ", y, "}")))
	f.must(err)
	if got := response.GetCompletion().GetValue().GetNumber(); got != want {
		f.Fatalf("in %s the cube at y = %d is %v, want %v", world, y, got, want)
	}
}

func (f *fixture) wantUnavailable(world, text string) (message string) {
	f.Helper()
	_, err := f.run(world, spec("get_cube {y: 1600}"))
	if status.Code(err) != codes.Unavailable || !strings.Contains(err.Error(), text) {
		f.Fatalf("got %v, want UNAVAILABLE and %q", err, text)
	}
	return err.Error()
}

func TestAGeneratorIsKeptByCopiesRestartsAndBackups(t *testing.T) {
	config := new(layers).config(t.TempDir())
	withServer(t, config, func(f *fixture) {
		f.must(f.create("source", &pb.WorldConfig{Generator: "layers", Seed: 20}))
		f.succeedIn("source", `edit {fills {min {} max {} cube: 3}}`)
		f.must(f.copyOf("source", "w", &pb.WorldConfig{Persistent: true}))
		f.wantEnding(f.copyOf("source", "x", &pb.WorldConfig{Generator: "other"}), codes.InvalidArgument, "BAD_REQUEST", "its source's generator")
		f.wantEnding(f.copyOf("source", "x", &pb.WorldConfig{Terrain: pb.TerrainKind_TERRAIN_KIND_HILLS}), codes.InvalidArgument, "BAD_REQUEST", "its source's generator")
		f.wantEnding(f.copyOf("default", "x", &pb.WorldConfig{Generator: "layers"}), codes.InvalidArgument, "BAD_REQUEST", "its source's generator")
		f.wantEnding(f.refusal(&pb.Hello{World: "source", Create: &pb.WorldConfig{Seed: 20}}), codes.FailedPrecondition, "OTHER_CONFIG", `its generator is "layers", not ""`)

		f = f.reopen(0, server.Config{DataDir: config.DataDir})
		f.wantEnding(f.refusal(&pb.Hello{World: "w"}), codes.Unavailable, "STORAGE", `no generator named "layers"`)
		f.wantEnding(f.create("w", nil), codes.Unavailable, "STORAGE", `no generator named "layers"`)
		f.succeedIn("default", `get_cube {}`)
		restored := f.TempDir()
		f.must(os.WriteFile(filepath.Join(restored, "worlds.db"), f.backupOfW(), 0o600))

		for _, config.DataDir = range []string{config.DataDir, restored} {
			f = f.reopen(0, config)
			f.wantCubeAtY("w", 0, 3)
			f.wantCubeAtY("w", 1, 20)
			f.wantCubeAtY("w", 32, 22)
			if c := f.inspect("w").GetConfig(); c.GetGenerator() != "layers" || c.GetTerrain() != 0 {
				f.Errorf("the config is %v", c)
			}
		}
	})
}

func TestGeneratorsThatAreRefused(t *testing.T) {
	withServer(t, new(layers).config(t.TempDir()), func(f *fixture) {
		for text, config := range map[string]*pb.WorldConfig{
			`no generator named "isles"; it has layers, other`: {Generator: "isles", Persistent: true},
			"generator takes the place of terrain":             {Generator: "layers", Terrain: pb.TerrainKind_TERRAIN_KIND_HILLS},
		} {
			f.wantEnding(f.create("w", config), codes.InvalidArgument, "BAD_REQUEST", text)
		}
		f.wantWorlds("default")
	})
	for text, config := range map[string]server.Config{
		`Config.Generators["a"] is nil`:   {Generators: map[string]chunks.Generator{"a": nil}},
		`a generator is named "a b"`:      {TerrainServices: map[string]string{"a b": "127.0.0.1:1"}},
		`"nowhere"; it must be HOST:PORT`: {TerrainServices: map[string]string{"a": "nowhere"}},
		`"layers" is in both`:             {Generators: new(layers).config("").Generators, TerrainServices: map[string]string{"layers": "127.0.0.1:1"}},
	} {
		_, err := server.New(config)
		if !strings.Contains(fmt.Sprint(err), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
}

func TestASavedSpawnsEditOutlastsAGeneratorsOutage(t *testing.T) {
	var generator layers
	config := generator.config(t.TempDir())
	withServer(t, config, func(f *fixture) {
		f.must(f.create("w", &pb.WorldConfig{Generator: "layers", Persistent: true}))
		generator.off.Store(true)
		f.succeedIn("w", `spawn {key: "dig" saved: true task {edit {fills {min {} max {} cube: 3}}}}`)
		time.Sleep(5 * time.Second)
		f = f.reopen(0, config)
		time.Sleep(5 * time.Second)
		generator.off.Store(false)
		time.Sleep(2 * time.Second)
		f.wantCubeAtY("w", 0, 3)
	})
}

func TestAGeneratorsFailuresAreCountedAndLogged(t *testing.T) {
	var generator layers
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	config := generator.config("")
	config.Logger = slog.New(slog.NewTextHandler(log, nil))
	withServer(t, config, func(f *fixture) {
		f.must(f.create("w", &pb.WorldConfig{Generator: "layers"}))
		generator.off.Store(true)
		f.wantUnavailable("w", `generator "layers" failed: it is off`)
		f.wantUnavailable("w", "it is off")
		generator.off.Store(false)
		f.wantCubeAtY("w", 16, 1)
		f.scrape(`frametide_generator_failures_total{generator="layers"} 2`, `frametide_generator_failures_total{generator="other"} 0`,
			`frametide_generator_batch_seconds_count{generator="layers"} 3`, `frametide_generator_calls{generator="layers"} 0`)
		text, err := os.ReadFile(log.Name())
		f.must(err)
		for _, line := range []string{`msg="a generator failed" generator=layers error="it is off"`, `msg="a generator works again" generator=layers`} {
			if strings.Count(string(text), line) != 1 {
				f.Errorf("the log should have %s once:\n%s", line, text)
			}
		}
	})
}

// terrainService answers in the way that the generator's name says.
type terrainService struct {
	pb.UnimplementedTerrainServiceServer
}

func (terrainService) Generate(_ context.Context, request *pb.GenerateRequest) (*pb.GenerateResponse, error) {
	var response pb.GenerateResponse
	for _, p := range request.GetPositions() {
		cubes := &pb.Cubes{Palette: []uint32{uint32(p.GetY()) + uint32(request.GetSeed())}}
		switch request.GetGenerator() {
		case "short":
			continue
		case "palette":
			cubes.Palette = append(cubes.Palette, 1)
		case "cube":
			cubes.Palette[0] = 1 << 31
		case "error":
			return nil, status.Error(codes.Internal, "out of ink")
		}
		response.Chunks = append(response.Chunks, cubes)
	}
	return &response, nil
}

// switchedListener drops new connections while it is off, and keeps its port.
type switchedListener struct {
	net.Listener
	off atomic.Bool
}

func (l *switchedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil || !l.off.Load() {
			return conn, err
		}
		conn.Close()
	}
}

func TestATerrainServiceThatIsAwayOrWrong(t *testing.T) {
	t.Parallel()
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener, service := &switchedListener{Listener: socket}, grpc.NewServer()
	listener.off.Store(true)
	pb.RegisterTerrainServiceServer(service, terrainService{})
	go func() { _ = service.Serve(listener) }()
	defer service.Stop()
	failures := map[string]string{
		"short": "it returned 0 chunks for 1 positions", "palette": "its chunk (0, 100, 0) is invalid: indices has 0 bytes",
		"cube": "its chunk (0, 100, 0) is invalid", "error": "Internal: out of ink",
	}
	addresses := map[string]string{"good": socket.Addr().String()}
	for name := range failures {
		addresses[name] = socket.Addr().String()
	}
	f := startFixture(t, server.Config{TerrainServices: addresses})
	for name := range addresses {
		f.must(f.create(name, &pb.WorldConfig{Generator: name, Seed: 5}))
	}
	if message := f.wantUnavailable("good", `generator "good" failed: its service is unavailable`); strings.Contains(message, "127.0.0.1") {
		t.Errorf("a client was told the address: %s", message)
	}
	viewer := f.join(&pb.Hello{World: "good"})
	viewer.submit(spec(`id: 1 view {radius: 0}`), spec(`id: 2 move_view {id: 1}`))
	listener.off.Store(false)
	for moved := false; !moved; {
		moved = viewer.event().GetCompletion().GetId() == 2
	}
	f.wantCubeAtY("good", 32, 7)
	for name, text := range failures {
		f.wantUnavailable(name, fmt.Sprintf("generator %q failed: %s", name, text))
	}
}
