//go:build linux

package benchmarks_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/prototext"

	"github.com/frametide/frametide/internal/servicetest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

const (
	manualWorld = `hello {create {manual: true}}`
	// largestEdit is 30 bytes that reach max-edit-chunks.
	largestEdit = `edit {fills {max {x: 511 y: 255 z: 511} cube: 1}}`
)

var largeVariable = `set {variable: "large" value {text: "` + strings.Repeat("x", 60_000) + `"}}`

// slowestEdits is a request of eight edits. Each fills most of the same 64 chunks 2,048 times, which
// is max-edit-pairs.
var slowestEdits = strings.Repeat(`tasks {edit {`+numbered(1, 2048, `fills {min {x: 1 y: 1 z: 1} max {x: 62 y: 62 z: 62} cube: %d} `)+`}} `, 8)

// resourceAttacks cost what all worlds share: memory, the cache, workers, the database and the log.
var resourceAttacks = []attack{
	{name: "large-fills", limitMiB: 64, watch: 3 * time.Second, run: func(a *arena) {
		a.join("").reads().submit(600, largestEdit)
	}},
	{name: "cancelled-fills", limitMiB: 64, watch: 2 * time.Second, run: func(a *arena) {
		a.join(manualWorld).reads().submit(50, largestEdit).submit(1, `cancel {all {}}`)
	}},
	{name: "overlapping-fills", watch: 3 * time.Second, run: overlapFills},
	{name: "sigterm-in-fills", watch: time.Second, staying: true, run: overlapFills},
	{name: "wide-views", limitMiB: 256, run: func(a *arena) {
		for range 200 {
			a.join("").reads().submit(1, `id: 1 view {radius: 32}`)
		}
	}},
	{name: "unread-sessions", limitMiB: 256, watch: 3 * time.Second, run: func(a *arena) {
		a.join("").submit(1, largeVariable).settle()
		for range 200 {
			a.join("").submit(1, `repeat {every {nanos: 1} task {id: 1 get: "large"}}`)
		}
	}},
	{name: "unread-runs", limitMiB: 256, watch: 3 * time.Second, run: leaveRunsUnread},
	{name: "walkers", limitMiB: 128, watch: time.Millisecond, run: walk},
	{name: "idle-caches", watch: time.Millisecond, run: fillIdleCaches, flags: func(*arena) []string {
		return []string{fmt.Sprint("--max-cache-bytes=", 32<<20)}
	}},
	{name: "manual-waits", watch: 3 * time.Second, run: func(a *arena) {
		// The busy frames before the edits make the world take a lane.
		a.join(manualWorld).reads().submit(1000, endlessLoop).
			submit(1, `sequence {tasks {delay_frames: 100} tasks {when_all {`+slowestEdits+`}}}`).submit(1, `step {frames: 200}`)
	}},
	{name: "frozen-database", flags: startCluster, staying: true, run: func(a *arena) {
		// The cache is too small for these chunks, so reading them again needs the database.
		editor := a.connect(a.attacking)
		a.await(editor, `id: 1 edit {fills {min {y: -9} max {x: 1023 y: -8 z: 1023} cube: 7}}`)
		a.await(editor, `id: 2 delay {seconds: 1}`)
		a.freezeDatabase()
		a.join("").reads().send(1, numbered(1, 63, `tasks {id: %[1]d load_chunks {center {x: %[1]d z: %[1]d} radius: 2}} `)).
			submit(1, `edit {fills {min {x: -99} cube: 7}}`)
	}},
	{name: "stalled-log", watch: 2 * time.Second, run: func(a *arena) {
		a.logStalled.Store(true)
		// Each call logs a line, and these are several times what a pipe holds.
		for range 3000 {
			ctx, cancel := context.WithTimeout(a.attacking, time.Second)
			_, err := a.worlds.ListWorlds(ctx, &pb.ListWorldsRequest{})
			cancel()
			if err != nil {
				a.b.Log("a call failed: ", err)
				return
			}
		}
	}},
}

func overlapFills(a *arena) {
	for _, hello := range []string{"", `hello {create {}}`} {
		a.join(hello).reads().send(4, slowestEdits)
	}
}

// leaveRunsUnread makes calls of 200 bytes whose responses are nearly max-response-bytes.
func leaveRunsUnread(a *arena) {
	a.join("").submit(1, largeVariable).settle()
	request := &pb.RunRequest{}
	check(a.b, prototext.Unmarshal([]byte(`task {sequence {`+numbered(1, 16, `tasks {id: %d get: "large"} `)+`}}`), request))
	conn, err := a.dial()
	check(a.b, err)
	context.AfterFunc(a.attacking, func() { conn.Close() })
	for range 800 {
		call, err := conn.NewStream(a.attacking, &grpc.StreamDesc{}, pb.KernelService_Run_FullMethodName)
		check(a.b, err)
		check(a.b, call.SendMsg(request))
		time.Sleep(2 * time.Millisecond)
	}
}

// walk has 200 players in 4 worlds go their own ways and dig, as honest players do. They are fast and
// the memory is small, so that the cache fills in seconds.
func walk(a *arena) {
	const players, moves, pause, strideCubes = 200, 40, 500 * time.Millisecond, 16
	var walking sync.WaitGroup
	for i := range players {
		hello := ""
		if i%4 != 0 {
			hello = fmt.Sprintf(`hello {world: "walk%d" create {seed: %[1]d}}`, i%4)
		}
		x := 1000 * i
		player := a.join(hello).reads().submit(1, fmt.Sprintf(`id: 1 view {position {x: %d} radius: 3 content: CONTENT_MESHES}`, x))
		walking.Go(func() {
			time.Sleep(pause * time.Duration(i) / players)
			for move := range moves {
				player.submit(1, fmt.Sprintf(`move_view {id: 1 position {x: %d z: %d}}`, x, move*strideCubes))
				if move%2 == 0 {
					player.submit(1, fmt.Sprintf(`edit {fills {min {x: %d y: -20 z: %d}}}`, x, move*strideCubes))
				}
				time.Sleep(pause)
			}
		})
	}
	walking.Wait()
	a.b.ReportMetric(a.metric(`frametide_(?:completions|sessions_ended)_total\{.*LIMIT.*\}`), "anyone-refused")
	a.b.ReportMetric(a.metric("frametide_chunk_cache_bytes")/(1<<20), "cache-MiB")
}

// fillIdleCaches has eight manual worlds fill the cache and rest. It reports how much of a small
// load a real-time world can then keep cached.
func fillIdleCaches(a *arena) {
	for range 8 {
		stream, leave, err := a.greet(a.attacking, &pb.Hello{Create: &pb.WorldConfig{Manual: true}})
		a.b.Cleanup(leave)
		check(a.b, err)
		a.await(stream, `id: 1 load_chunks {radius: 12 content: CONTENT_MESHES}} tasks {forget: true step {until: 1}`)
	}
	const radius = 5
	const side = 2*radius + 1
	stream, leave, err := a.greet(a.attacking, &pb.Hello{World: "live", Create: &pb.WorldConfig{}})
	a.b.Cleanup(leave)
	check(a.b, err)
	a.await(stream, fmt.Sprintf(`id: 1 load_chunks {radius: %d}`, radius))
	a.await(stream, `id: 2 delay {seconds: 1}`)
	response, err := a.worlds.InspectWorld(a.attacking, &pb.InspectWorldRequest{World: "live"})
	check(a.b, err)
	a.b.ReportMetric(100*float64(response.GetReport().GetResidentChunks())/(side*side*side), "live-cached-%")
	a.b.ReportMetric(a.metric("frametide_chunk_cache_bytes")/(1<<20), "cache-MiB")
}

// startCluster starts etcd and PostgreSQL, and returns the flags of a server with a small cache.
func startCluster(a *arena) []string {
	etcd, postgres := servicetest.StartEtcd(a.b, nil), servicetest.StartPostgres(a.b, nil)
	url := postgres.NewSchema(a.b)
	conn := servicetest.Connect(a.b, url)
	a.freezeDatabase = func() {
		postgres.Signal(syscall.SIGSTOP)
		a.b.Cleanup(func() { postgres.Signal(syscall.SIGCONT) })
		// Each connection has a process of its own.
		rows, _ := conn.Query(a.attacking, "SELECT pid FROM pg_stat_activity") // CollectRows has the error.
		pids, err := pgx.CollectRows(rows, pgx.RowTo[int])
		check(a.b, err)
		for _, pid := range pids {
			check(a.b, syscall.Kill(pid, syscall.SIGSTOP))
			a.b.Cleanup(func() { check(a.b, syscall.Kill(pid, syscall.SIGCONT)) })
		}
	}
	return strings.Fields(fmt.Sprintf("--etcd=%s --postgres=%s --max-cache-bytes=%d", etcd.Address, url, 256<<10))
}
