package benchmarks_test

import (
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/frametide/frametide/internal/vox"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// bareService is the baseline for assets: it answers each task with its file, in the same
// messages, and with no frames, window or checks.
type bareService struct {
	pb.UnimplementedKernelServiceServer
}

func serveBare(listener net.Listener) error {
	s := grpc.NewServer()
	pb.RegisterKernelServiceServer(s, bareService{})
	return s.Serve(listener)
}

func (bareService) Session(stream grpc.BidiStreamingServer[pb.SessionRequest, pb.SessionResponse]) error {
	send := func(event *pb.TaskEvent) error {
		return stream.Send(&pb.SessionResponse{Events: []*pb.TaskEvent{event}})
	}
	for buffer := make([]byte, 255<<10); ; {
		request, err := stream.Recv()
		if err != nil {
			return err
		}
		for _, task := range request.GetTasks() {
			file, err := os.Open(task.GetLoadAsset().GetPath())
			for err == nil {
				var count int
				if count, err = file.Read(buffer); err == nil {
					err = send(&pb.TaskEvent{Kind: &pb.TaskEvent_AssetData{AssetData: &pb.AssetData{Data: buffer[:count]}}})
				}
			}
			file.Close()
		}
		if err := send(&pb.TaskEvent{Kind: &pb.TaskEvent_Completion{Completion: &pb.Completion{}}}); err != nil {
			return err
		}
	}
}

// await runs a task to its end, and returns the bytes of assets that came meanwhile.
func (p *process) await(stream session, task string) (assetBytes int64) {
	p.submit(stream, "tasks {"+task+"}")
	for {
		response, err := stream.Recv()
		check(p.b, err)
		for _, event := range response.GetEvents() {
			assetBytes += int64(len(event.GetAssetData().GetData()))
			if c := event.GetCompletion(); c.GetMessage() != "" {
				p.b.Fatal(c.GetMessage())
			} else if c != nil {
				return assetBytes
			}
		}
	}
}

// BenchmarkAsset streams a sparse file of 2 GiB. The baseline is a bare gRPC stream of it.
func BenchmarkAsset(b *testing.B) {
	const sizeBytes = 2 << 30
	mibPerSecond := func(p *process) float64 {
		path := filepath.Join(p.dir, "bundle")
		check(b, os.WriteFile(path, nil, 0o600))
		check(b, os.Truncate(path, sizeBytes))
		cacheFile(b, path)
		stream := p.connect(b.Context())
		began := time.Now()
		if got := p.await(stream, `load_asset {path: "bundle"}`); got != sizeBytes {
			b.Fatalf("got %d bytes, want %d", got, int64(sizeBytes))
		}
		return sizeBytes / (1 << 20) / time.Since(began).Seconds()
	}
	for b.Loop() {
		p := start(b, "frametide")
		baseline, ours := mibPerSecond(start(b, "bare")), mibPerSecond(p)
		_, peakMiB := p.used()
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(baseline, "baseline-MiB/s")
		b.ReportMetric(ours, "server-MiB/s")
		b.ReportMetric(100*ours/baseline, "percent")
		b.ReportMetric(peakMiB, "server-peak-MiB")
	}
}

// cacheFile reads a file once. In a virtual machine, filling the page cache can cost more than streaming,
// and varies threefold.
func cacheFile(b *testing.B, path string) {
	file, err := os.Open(path)
	check(b, err)
	_, err = io.Copy(io.Discard, file)
	check(b, errors.Join(err, file.Close()))
}

// writeCity saves a scene of towers that has this many cells.
func writeCity(b *testing.B, path string, count int) {
	const side, height, spacing, perRow = 10, 60, 24, 16
	cells := make([]vox.Cell, count)
	for i := range cells {
		tower, within := int32(i/(side*side*height)), int32(i%(side*side*height))
		cells[i] = vox.Cell{
			X: tower%perRow*spacing + within%side, Y: tower/perRow*spacing + within/side%side, Z: within / (side * side),
			Color: uint8(1 + (tower+within/(side*side))%255),
		}
	}
	var palette [256]uint32
	for i := range palette {
		palette[i] = uint32(i)*0x01010100 | 0xff
	}
	file, err := os.Create(path)
	check(b, err)
	check(b, vox.Write(file, &palette, slices.Values(cells)))
	check(b, file.Close())
}

// BenchmarkScene loads a scene of 600,000 cells into a persistent world. The baselines are the
// same server at rest for another owner's gaps between frames, and that scene for one four
// times as large.
func BenchmarkScene(b *testing.B) {
	load := func(cells int) (cpu, elapsed time.Duration, quiet, loaded gaps) {
		p := start(b, "frametide")
		writeCity(b, filepath.Join(p.dir, "city.vox"), cells)
		stream := p.connect(b.Context())
		quiet = p.gapsDuring(func() { time.Sleep(time.Second) })
		loaded = p.gapsDuring(func() {
			began := time.Now()
			cpu = p.cpuOf(func() { p.await(stream, `load_scene {path: "city.vox"}`) })
			elapsed = time.Since(began)
		})
		return cpu, elapsed, quiet, loaded
	}
	for b.Loop() {
		cpu, elapsed, quiet, loaded := load(600_000)
		largerCPU, _, _, _ := load(2_400_000)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(elapsed.Seconds()*1000, "elapsed-ms")
		b.ReportMetric(cpu.Seconds()*1000, "cpu-ms")
		b.ReportMetric(float64(largerCPU)/float64(cpu), "fourfold-cpu-times")
		b.ReportMetric(quiet.milliseconds(1), "quiet-longest-gap-ms")
		b.ReportMetric(loaded.milliseconds(1), "longest-gap-ms")
	}
}
