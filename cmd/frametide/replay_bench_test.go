//go:build linux

package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var playTime = flag.Duration("play", 10*time.Second, "how long the games of BenchmarkRecording last, up to 45s")

// BenchmarkRecording plays one game on two servers at once, so that both meet the same noise. One records.
func BenchmarkRecording(b *testing.B) {
	for _, game := range []struct{ name, flags string }{{"game", ""}, {"room", "--view=false --call=false --dig=false"}} {
		b.Run(game.name, func(b *testing.B) {
			var (
				cpu    [2]time.Duration // without recording, and with it
				folder = b.TempDir()
				flags  = [2][]string{nil, {"--record", folder}}
			)
			for first := 0; b.Loop(); first = 1 - first { // They take turns to start first.
				awaitFirst, awaitSecond := startGame(b, game.flags, flags[first]...), startGame(b, game.flags, flags[1-first]...)
				cpu[first] += awaitFirst()
				cpu[1-first] += awaitSecond()
			}
			b.ReportMetric(100*(cpu[1].Seconds()/cpu[0].Seconds()-1), "%-more-CPU")
			measureReplay(b, recordingsIn(b, folder, "game-")[0])
			b.ReportMetric(0, "ns/op")
		})
	}
}

func cpuOf(command *exec.Cmd) time.Duration {
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime()
}

// startGame returns a function that waits for the game's end, and returns its server's CPU time.
func startGame(b *testing.B, gameFlags string, serveFlags ...string) func() time.Duration {
	server := startServe(b, nil, append(serveFlags, "--data=")...)
	go func() { _, _ = server.log.WriteTo(io.Discard) }()
	args := slices.Concat([]string{"bench", "game", "--addr", server.grpc, "--duration", playTime.String()}, strings.Fields(gameFlags))
	players := process(b, "frametide", []string{"FRAMETIDE_HTTP="}, args...)
	players.Stderr = os.Stderr
	check(b, players.Start())
	return func() time.Duration {
		check(b, players.Wait())
		check(b, server.Process.Signal(syscall.SIGTERM))
		check(b, server.Wait())
		return cpuOf(server.Cmd)
	}
}

func measureReplay(b *testing.B, path string) {
	replay := process(b, "frametide", nil, "replay", "--quiet", path)
	verdict, err := replay.CombinedOutput()
	if err != nil {
		b.Fatalf("%v: %s", err, verdict)
	}
	var frames int
	_, err = fmt.Sscanf(string(verdict), "frames 0 to %d", &frames)
	check(b, err)
	info, err := os.Stat(path)
	check(b, err)
	const frameRate = 20
	seconds := float64(frames) / frameRate
	b.ReportMetric(float64(info.Size())/1024/seconds, "KiB/s")
	b.ReportMetric(seconds/cpuOf(replay).Seconds(), "times-as-fast")
}
