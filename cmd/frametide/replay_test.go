//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/frametide/frametide/internal/cutproxy"
)

func recordingsIn(t testing.TB, folder, world string) []string {
	paths, err := filepath.Glob(filepath.Join(folder, world+"*.ftrec"))
	check(t, err)
	return paths
}

// recordDuel returns the recording of a manual world, in which a trap takes hp below 0 for an instant of frame 60.
func recordDuel(t *testing.T) string {
	folder := t.TempDir()
	server := startServe(t, nil, "--data=", "--record", folder)
	cli := terminal{T: t, address: server.grpc}
	for _, args := range [][]string{
		{"worlds", "create", "duel", "--manual"},
		{"run", "--world=duel", "--client-name=medic", "[set: {variable: hp, value: 10}, set: {variable: pos/a, value: \"x\\e[2J\"}]"},
		{"run", "--world=duel", "--client-name=trap", "[{name: spikes, sequence: [delay: 1s, add: {variable: hp, amount: -15}, set: {variable: hp, value: 0}]}, step: 90]"},
	} {
		if exit, _, stderr := cli.run(append(args, "--addr", cli.address)...); exit != 0 {
			t.Fatal(stderr)
		}
	}
	check(t, server.Process.Signal(syscall.SIGTERM))
	check(t, server.Wait())
	return recordingsIn(t, folder, "duel")[0]
}

func unpadded(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestReplay(t *testing.T) {
	t.Parallel()
	path := recordDuel(t)
	t.Run("filters", func(t *testing.T) { testReplayFilters(t, path) })
	t.Run("faults", func(t *testing.T) { testReplayFaults(t, path) })
}

func testReplayFilters(t *testing.T, path string) {
	for flags, want := range map[string]string{
		"": `owner 1 medic frame 0 - #1 succeeded  owner 1 medic frame 0 - #2 succeeded
			owner 2 trap frame 60 update #1 "spikes" succeeded index=2  owner 2 trap frame 90 - #2 succeeded`,
		"--owner trap --frames 60":     `owner 2 trap frame 60 update #1 "spikes" succeeded index=2`,
		"--owner 2 --frames -59":       ``,
		"--variable pos/ --variable p": `owner 1 medic frame 0 - #2 pos/a = "x\x1b[2J" (set)`,
		"--variable hp": `owner 1 medic frame 0 - #1 hp = 10 (set)
			owner 2 trap frame 60 update #1 hp = -5 (add, task "spikes")  owner 2 trap frame 60 update #1 hp = 0 (set, task "spikes")`,
		"--frames 1-60 --json": `{"owner":{"id":"2","name":"trap"},"frame":"60","timing":"TIMING_UPDATE",` +
			`"completion":{"id":"1","name":"spikes","outcome":"OUTCOME_SUCCEEDED","index":2}}`,
		"--variable hp --owner medic --json": `{"owner":{"id":"1","name":"medic"},"frame":"0",` +
			`"write":{"name":"hp","value":{"number":10},"how":"set","rootId":"1"}}`,
		"--quiet": ``,
	} {
		exit, stdout, stderr := terminal{T: t}.run(append([]string{"replay", path}, strings.Fields(flags)...)...)
		if exit != 0 || unpadded(stdout) != unpadded(want) || !strings.Contains(stderr, `of world "duel" match the recording`) {
			t.Errorf("%q exited with %d and printed\n%s%s", flags, exit, stdout, stderr)
		}
	}
}

func testReplayFaults(t *testing.T, path string) {
	sound, err := os.ReadFile(path)
	check(t, err)
	changed := func(offset int, to byte) []byte {
		file := slices.Clone(sound)
		file[offset] = to
		return file
	}
	last := len(sound) - 1
	for _, c := range []struct {
		file          []byte
		flags, saying string
		lines         int
	}{
		{sound[:last], "", "is truncated within the block at byte", 4},
		{changed(last, ^sound[last]), "", "has a wrong checksum\nframes 0 to 90", 4},
		{sound[:20], "", "truncated within the block at byte 12", 0},
		{changed(8, 9), "", "it has version 9, and this build reads up to 1", 0},
		{[]byte("delay: 1s\n"), "", "not a Frametide recording", 0},
		{sound, "--frames 91-", "begins after the recording", 0},
		{sound, "--frames 9-3", "first frame is after its last", 0},
		{sound, "--frames soon", "must be a frame or a range", 0},
		{sound, "other", "takes one file", 0},
	} {
		faulty := filepath.Join(t.TempDir(), "faulty")
		check(t, os.WriteFile(faulty, c.file, 0o600))
		exit, stdout, stderr := terminal{T: t}.run(append([]string{"replay", faulty}, strings.Fields(c.flags)...)...)
		if exit != 1 || !strings.Contains(stderr, c.saying) || strings.Count(stdout, "\n") != c.lines {
			t.Errorf("want %q, but it exited with %d and printed\n%s%s", c.saying, exit, stdout, stderr)
		}
	}
}

// The tasks that trouble a game. Enough hogs are over any frame's budget, and a flood fills its outbox.
const (
	hog = `tasks {forget: true repeat {task {sequence {tasks {next_frame {}}
		tasks {repeat {count: 40 every {nanos: 1000} missed: MISSED_BURST task {add {variable: "hog" amount: 1}}}}}}}}`
	flood = `tasks {forget: true set {variable: "big" value {text: "%s"}}} tasks {forget: true repeat {task {id: 1 get: "big"}}}`
)

func TestATroubledGameReplaysAfterAKill(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	server := startServe(t, nil, "--record", folder, "--max-outbox-bytes=262144")
	go func() { _, _ = server.log.WriteTo(io.Discard) }()
	cli := terminal{T: t, address: server.grpc}
	ctx := patiently(t)
	game := strings.Fields("bench game --players=6 --duration=1m --radius=1 --far-radius=0 --dig-every=100ms --persistent --addr=" + server.grpc)
	check(t, process(t, "frametide", []string{"FRAMETIDE_HTTP="}, game...).Start())
	await := func(what string, args ...string) string {
		for pattern := regexp.MustCompile(what); ; time.Sleep(50 * time.Millisecond) {
			_, stdout, stderr := cli.run(args...)
			if found := pattern.FindString(stdout); found != "" {
				return found
			} else if ctx.Err() != nil || strings.Contains(stderr, "differs") {
				t.Fatalf("%q never printed %q, but\n%.3000s%s", args, what, stdout, stderr)
			}
		}
	}
	world := await(`game-[\w-]+`, "worlds", "list", "--addr", cli.address)
	inspect := []string{"inspect", world, "--addr", cli.address}
	await(`(?s)(view .*){6}`, inspect...)

	hello := fmt.Sprintf("hello {world: %q} ", world)
	_, err := openSession(ctx, server.grpc, hello+fmt.Sprintf(flood, strings.Repeat("x", 60_000)))
	check(t, err)
	await("put off: its client to read", inspect...)
	hogging, hangUp := context.WithCancel(ctx)
	defer hangUp()
	_, err = openSession(hogging, server.grpc, hello+strings.Repeat(hog, 2000))
	check(t, err)
	await("put off: (over its share|catching up)", inspect...)
	hangUp()

	proxy, err := cutproxy.Listen(server.grpc, cutproxy.Faults{Seed: 1, MinBytes: 3000, MaxBytes: 6000, OnlyDown: true})
	check(t, err)
	defer proxy.Close()
	task := fmt.Sprintf("sequence: [repeat: {count: 20, task: {id: 2, done: %s}}, set: {variable: last, value: 1}]", strings.Repeat("v", 500))
	if exit, _, stderr := cli.run("run", "--addr", proxy.Addr(), "--world", world, "--grace=1m", task); exit != 0 || proxy.Stats().Cuts == 0 {
		t.Fatalf("after %d cuts: %s", proxy.Stats().Cuts, stderr)
	}

	replay := []string{"replay", recordingsIn(t, folder, world)[0], "--variable=last"}
	await("last = 1", replay...)
	check(t, server.Process.Kill())
	_ = server.Wait()
	exit, stdout, stderr := cli.run(replay...)
	// The kill may have come in the middle of a write.
	sound := exit == 0 && strings.Contains(stderr, "the server was killed") || strings.Contains(stderr, "is truncated within the block")
	if !sound || !strings.Contains(stdout, "last = 1") {
		t.Errorf("the replay exited with %d and printed\n%s%s", exit, stdout, stderr)
	}
}
