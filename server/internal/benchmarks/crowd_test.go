//go:build linux

package benchmarks_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/frametide/frametide/internal/loadgen/game"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

var walkTime = flag.Duration("walk", 3*time.Minute, "how long the players of BenchmarkWalkers play")

// apart is a spread at which players share next to no terrain.
const apart = 100_000

// BenchmarkMassJoin has worlds of 4 players each open a view, all at once. The baseline is the same
// players joining 40 at a time.
func BenchmarkMassJoin(b *testing.B) {
	binary := findBinary(b)
	for _, worlds := range []int{100, 500} {
		b.Run(fmt.Sprint(worlds), func(b *testing.B) {
			g := game.Game{
				Players: 4 * worlds, Worlds: worlds, Config: &pb.WorldConfig{},
				Activities: game.Activities{View: true, Radius: 2, FarRadius: 2, Spread: apart},
			}
			for b.Loop() {
				g.JoinAtOnce = 40
				inTurn := play(b, binary, g)
				g.JoinAtOnce = 0
				atOnce := play(b, binary, g)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(atOnce.Server.JoinCPUSeconds/inTurn.Server.JoinCPUSeconds, "cpu-times")
				b.ReportMetric(atOnce.Server.JoinCPUSeconds, "cpu-s")
				b.ReportMetric(atOnce.Views.MedianMs/1000, "half-done-s")
				b.ReportMetric(atOnce.JoinSeconds, "all-done-s")
				b.ReportMetric(atOnce.Server.PeakBytes/(1<<20), "peak-MiB")
				b.ReportMetric(inTurn.JoinSeconds, "in-turn-s")
				b.ReportMetric(inTurn.Server.PeakBytes/(1<<20), "in-turn-peak-MiB")
			}
		})
	}
}

// BenchmarkWalkers has 200 players join four worlds at once, and then walk over new terrain and dig.
// The baseline is the server before it was tuned for crowds.
func BenchmarkWalkers(b *testing.B) {
	g := game.Game{
		Players: 200, Worlds: 4, Duration: *walkTime, Config: &pb.WorldConfig{},
		Activities: game.Activities{View: true, Radius: 2, FarRadius: 2, Spread: apart, Speed: 8, DigEvery: time.Second},
	}
	for _, server := range []struct {
		name string
		find func(*testing.B) string
	}{{"untuned", findUntunedBinary}, {"frametide", findBinary}} {
		b.Run(server.name, func(b *testing.B) {
			binary := server.find(b)
			for b.Loop() {
				result := play(b, binary, g)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(result.Server.Cores, "cores")
				b.ReportMetric(result.PlacesPerSecond, "places/s")
				b.ReportMetric(result.JoinSeconds, "join-s")
				b.ReportMetric(result.Digs.P99Ms, "dig-p99-ms")
				b.ReportMetric(result.Digs.LongestMs, "dig-longest-ms")
				for third, peakBytes := range result.Server.BytesByThird {
					b.ReportMetric(peakBytes/(1<<20), fmt.Sprintf("third%d-MiB", third+1))
				}
			}
		})
	}
}

// play runs a game on a server of its own, with limits that let all its players in from one address.
func play(b *testing.B, binary string, g game.Game) *game.Result {
	sessions := g.Players + 1
	s := serve(b, binary, fmt.Sprint("--max-worlds=", g.Worlds+1), fmt.Sprint("--max-sessions=", sessions),
		fmt.Sprint("--max-session-rate=", sessions), fmt.Sprint("--max-address-calls=", sessions), fmt.Sprint("--max-connections=", 4*sessions))
	g.Prefix, g.Seed, g.JoinTimeout = "game", 1, 2*time.Minute
	g.Dial = game.OverGRPC(s.address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	g.Meter = func(context.Context) (game.Usage, error) {
		cpu, _ := s.used()
		return game.Usage{CPUSeconds: cpu.Seconds(), ResidentBytes: s.statusMiB("VmRSS") * (1 << 20)}, nil
	}
	result, err := g.Run(b.Context())
	check(b, err)
	check(b, result.Err())
	s.timeToExit(time.Minute)
	return result
}

// findUntunedBinary returns the program that FRAMETIDE_UNTUNED_BIN names, or else builds it from the history.
func findUntunedBinary(b *testing.B) string {
	const commit = "dfdbfb6"
	if path := os.Getenv("FRAMETIDE_UNTUNED_BIN"); path != "" {
		return path
	}
	dir := b.TempDir()
	build := exec.Command("sh", "-c", `git -C ../../.. archive "$1" | tar -x -C "$2" && go build -C "$2" -o frametide ./cmd/frametide`, "sh", commit, dir)
	output, err := build.CombinedOutput()
	if err != nil {
		b.Skipf("commit %s could not be built: %v: %s", commit, err, output)
	}
	return filepath.Join(dir, "frametide")
}
