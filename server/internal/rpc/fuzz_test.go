package rpc

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/frametide/frametide/internal/vox"
	"github.com/frametide/frametide/kernel/assets"
	"github.com/frametide/frametide/kernel/chunks"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/limits"
	"github.com/frametide/frametide/server/internal/session"
)

// FuzzSessionBytes sends any bytes as a session's requests, and as a Run.
func FuzzSessionBytes(f *testing.F) {
	for _, script := range randomScripts(20, 200) {
		f.Add(script.request(true), script.request(false), len(script.choices)%2 == 0)
	}
	f.Add([]byte{}, []byte("\x12\x7f"), false)
	dir := fuzzAssets(f)
	f.Fuzz(func(t *testing.T, first, second []byte, player bool) {
		withTrial(t, dir, func(tr *trial) {
			c := tr.call(player)
			c.say(first)
			tr.wait(50 * time.Millisecond)
			c.say(second)
			tr.wait(50 * time.Millisecond)
			tr.run(second)
		})
	})
}

// FuzzSessionScript reads its input as choices: of well-formed requests, which get further than
// random bytes do, and of what several clients and an admin do between them.
func FuzzSessionScript(f *testing.F) {
	for _, script := range randomScripts(60, 1500) {
		f.Add(script.choices)
	}
	dir := fuzzAssets(f)
	f.Fuzz(func(t *testing.T, choices []byte) {
		withTrial(t, dir, func(tr *trial) {
			const mostActs = 100
			var seats [3]*caller
			for s, acts := (&script{choices}), 0; len(s.choices) > 0 && acts < mostActs; acts++ {
				if i := s.below(len(seats)); seats[i] == nil || seats[i].hasEnded() {
					seats[i] = tr.call(s.below(3) == 1)
					seats[i].say(s.request(true))
				} else {
					tr.act(s, seats[i])
				}
				synctest.Wait()
			}
		})
	})
}

func (tr *trial) act(s *script, c *caller) {
	switch n := s.below(64); {
	case n < 40:
		c.say(s.request(false))
	case n < 52:
		tr.wait(time.Duration(s.below(100)) * time.Millisecond)
	case n < 57:
		c.listen(n < 54)
	case n == 57:
		tr.wait(tr.host.Env.Limits.Stall)
	case n == 58:
		c.hangUp()
	case n == 59:
		c.say([]byte(halfClose))
	case n == 60:
		request := new(pb.RunRequest)
		s.fill(request.ProtoReflect(), 2)
		tr.run(marshal(request))
	case n == 61:
		_, err := tr.admin.DisconnectOwner(asAdmin(tr), &pb.DisconnectOwnerRequest{World: s.name(), OwnerId: uint64(2 + s.below(3))})
		tr.checkStatus(err)
	case n == 62:
		_, err := tr.admin.DeleteWorld(asAdmin(tr), &pb.DeleteWorldRequest{World: s.name()})
		tr.checkStatus(err)
	default:
		_, err := tr.admin.InspectWorld(asAdmin(tr), &pb.InspectWorldRequest{World: s.name()})
		tr.checkStatus(err)
	}
}

func randomScripts(count, size int) []*script {
	scripts := make([]*script, count)
	for i := range scripts {
		scripts[i] = &script{make([]byte, size)}
		_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(scripts[i].choices)
	}
	return scripts
}

// fuzzAssets is a folder with two of a script's names: a file of some size, and a scene.
func fuzzAssets(t testing.TB) string {
	var scene strings.Builder
	must(t, vox.Write(&scene, &[256]uint32{1: 0xff0000ff}, slices.Values([]vox.Cell{{Color: 1}, {X: 20, Y: 2, Z: 3, Color: 1}})))
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "a"), []byte(scene.String()), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "b"), make([]byte, 200<<10), 0o600))
	return dir
}

// fuzzLimits are low enough to be reached, and to keep any input quick.
var fuzzLimits = map[string]uint64{
	"max-request-messages": 400, "max-tree-tasks": 32, "max-tree-depth": 6, "max-repeat-depth": 2, "max-owner-tasks": 64, "max-tasks": 128,
	"max-value-bytes": 2048, "max-result-bytes": 4096, "max-result-depth": 4, "max-report-bytes": 2048, "max-history-roots": 8,
	"max-variables": 3, "max-scaled-scopes": 2, "max-held-scales": 2, "max-step-frames": 30, "max-radius": 1, "max-far-radius": 1,
	"max-owner-places": 100, "max-edit-chunks": 32, "max-unsaved-bytes": 32 << 10, "max-cache-bytes": 256 << 10,
	"max-json-depth": 3, "max-owner-calls": 4, "max-serve-calls": 3, "max-owner-listens": 3, "max-unheard-bytes": 300,
	"max-outbox-bytes": 256, "max-stall-seconds": 1, "default-window-bytes": 1024, "max-worlds": 4,
	"max-atomic-work": 64, "max-burst-tasks": 16, "max-ray-length": 32,
}

// trial is a registry on a fake clock, with the clients of one input.
type trial struct {
	*testing.T
	host    session.Host
	admin   *Worlds
	callers []*caller
}

// Write takes the registry's log, which has only errors. Each is a panic or lost data.
func (tr *trial) Write(line []byte) (int, error) {
	tr.Errorf("%s", strings.ReplaceAll(string(line), `\n`, "\n"))
	return len(line), nil
}

// withTrial checks that whatever the clients have done, each can still end its session well, another
// owner has not noticed, and nothing stays.
func withTrial(t *testing.T, assetDir string, play func(*trial)) {
	synctest.Test(t, func(t *testing.T) {
		tr := &trial{T: t}
		inForce, err := limits.New(fuzzLimits)
		must(t, err)
		folder, err := assets.OpenFolder(assetDir)
		must(t, err)
		defer folder.Close()
		var engine *chunks.Engine
		tr.host, engine = startHost(t, slog.New(slog.NewTextHandler(tr, &slog.HandlerOptions{Level: slog.LevelError})), inForce, folder)
		tr.admin = NewWorlds(tr.host)

		start, bystander := time.Now(), tr.call(false)
		bystander.say(encodeRequest(t, `tasks {id: 1 clock: CLOCK_UNSCALED repeat {every {nanos: 100000000}}}`))
		synctest.Wait()
		play(tr)
		synctest.Wait()
		if want := uint64(time.Since(start) / (100 * time.Millisecond)); bystander.hasEnded() || bystander.ticks() != want {
			t.Errorf("another owner has had %d ticks of %d", bystander.ticks(), want)
		}
		tr.finish()
		if cached := engine.Stats().CacheBytes; cached != 0 {
			t.Errorf("%d bytes stay cached", cached)
		}
	})
}

func (tr *trial) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (tr *trial) run(request []byte) {
	ctx, cancel := context.WithTimeout(asAdmin(tr), 100*time.Millisecond)
	defer cancel()
	response, err := Kernel{tr.host}.Run(ctx, request)
	tr.checkStatus(err)
	if err := proto.Unmarshal(response, new(pb.RunResponse)); err != nil {
		tr.Errorf("a Run's response cannot be read: %v", err)
	}
}

func (tr *trial) finish() {
	for _, c := range tr.callers {
		c.listen(true)
		c.say(encodeRequest(tr.T, `tasks {cancel {all {}}} half_close: true`))
	}
	for _, c := range tr.callers {
		// One that half-closed earlier may wait for its tasks, and could not cancel them.
		if synctest.Wait(); c.closedEarly || c.takesTurns() {
			c.hangUp()
		}
	}
	for i, c := range tr.callers {
		select {
		case <-c.ended:
			c.checkEnd()
		case <-time.After(time.Minute):
			tr.Fatalf("session %d cancelled its tasks and half-closed, and has not ended", i)
		}
	}
	list, err := tr.admin.ListWorlds(asAdmin(tr), &pb.ListWorldsRequest{})
	must(tr, err)
	for _, report := range list.GetWorlds() {
		// A participant that has gone keeps its tasks until the next step.
		if (report.GetOwnerCount() > 0 || report.GetLiveTasks() > 0) && report.GetConfig().GetLockstep() == nil {
			tr.Errorf("something stays in {%v}", report)
		}
		_, err := tr.admin.DeleteWorld(asAdmin(tr), &pb.DeleteWorldRequest{World: report.GetWorld()})
		tr.checkStatus(err)
	}
	synctest.Wait()
	worlds, sessions := tr.host.Worlds.Counts()
	if got := fmt.Sprint(worlds, sessions, tr.host.Env.Capacity.Tasks.Load()); got != "0 0 0" {
		tr.Errorf("the worlds, sessions and tasks that stay are %s", got)
	}
}
