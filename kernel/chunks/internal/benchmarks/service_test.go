// Package benchmarks_test measures the chunk world through a server, where it needs the built-in terrain's code too.
package benchmarks_test

import (
	"context"
	"net"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/encoding/prototext"

	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/kernel/chunks/internal/terrain"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// hills is a TerrainService that is as quick as the built-in terrain.
type hills struct {
	pb.UnimplementedTerrainServiceServer
}

func (hills) Generate(_ context.Context, request *pb.GenerateRequest) (*pb.GenerateResponse, error) {
	generator, response := terrain.New(terrain.Hills, request.GetSeed()), &pb.GenerateResponse{}
	for _, p := range request.GetPositions() {
		cubes := generator.Generate(chunks.Pos{X: p.GetX(), Y: p.GetY(), Z: p.GetZ()})
		response.Chunks = append(response.Chunks, &pb.Cubes{Palette: cubes.Palette, Indices: cubes.Indices})
	}
	return response, nil
}

// BenchmarkTerrainService is the time of the reference view in a cold world whose hills come over
// loopback, against built-in ones. The worlds are manual, so that no time goes in waiting for frames.
func BenchmarkTerrainService(b *testing.B) {
	serviceListener, serverListener := listen(b), listen(b)
	service := grpc.NewServer(grpc.NumStreamWorkers(4)) // Their stacks stay grown, as the chunk workers' do.
	pb.RegisterTerrainServiceServer(service, hills{})
	go func() { _ = service.Serve(serviceListener) }()
	defer service.Stop()
	s, err := server.New(server.Config{TerrainServices: map[string]string{"hills": serviceListener.Addr().String()}})
	check(b, err)
	go func() { _ = s.Serve(serverListener, nil) }()
	defer func() { check(b, s.Shutdown(context.Background())) }()
	conn, err := grpc.NewClient(serverListener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	check(b, err)
	defer conn.Close()

	var builtIn, served time.Duration
	for b.Loop() {
		builtIn += timeView(b, conn, "")
		served += timeView(b, conn, "hills")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(builtIn.Seconds()*1000/float64(b.N), "baseline-ms")
	b.ReportMetric(served.Seconds()/builtIn.Seconds(), "times")
}

func timeView(b *testing.B, conn *grpc.ClientConn, generator string) time.Duration {
	var request pb.SessionRequest
	check(b, prototext.Unmarshal([]byte(`hello {create {manual: true generator: "`+generator+`"}}
		tasks {id: 1 view {radius: 2 far_radius: 5 content: CONTENT_MESHES}} tasks {id: 2 move_view {id: 1}}
		tasks {id: 3 step {frames: 10}}`), &request))
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	began := time.Now()
	stream, err := pb.NewKernelServiceClient(conn).Session(ctx)
	check(b, err)
	check(b, stream.Send(&request))
	for {
		response, err := stream.Recv()
		check(b, err)
		for _, event := range response.GetEvents() {
			switch c := event.GetCompletion(); {
			case c.GetId() == 2 && c.GetMessage() == "":
				return time.Since(began)
			case c != nil:
				b.Fatalf("a task ended before the view was sent: %v", c)
			}
		}
	}
}

func listen(b *testing.B) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(b, err)
	return listener
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
