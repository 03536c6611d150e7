package server_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

func (p *peer) wantEndIn(frame, id uint64, reason pb.Reason, text string) {
	p.Helper()
	event := p.event()
	for event.GetCompletion() == nil {
		event = p.event()
	}
	if c := event.GetCompletion(); event.GetFrame() != frame || c.GetId() != id || c.GetReason() != reason || !strings.Contains(c.GetMessage(), text) {
		p.Fatalf("got {%v}, want task %d to end in frame %d with %v and %q", event, id, frame, reason, text)
	}
}

func TestAnInjectDelaysAndFailsTheTasksThatItMatches(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"level1", "music"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	withServer(t, server.Config{AssetDir: dir}, func(f *fixture) {
		test, p := f.join(manualWorld("w")), f.join(manualWorld("w"))
		test.submit(spec(`id: 1 inject {kind: "load_asset" prefix: "level" delay_frames: 3 fail: "the disk is on fire" count: 1}`),
			spec(`id: 2 inject {kind: "load_asset" prefix: "level" delay_frames: 5}`), spec(`id: 3 done {}`))
		test.wantSuccess(3)
		p.submit(spec(`id: 1 load_asset {path: "level1"}`), spec(`id: 2 load_asset {path: "level1"}`), spec(`id: 3 load_asset {path: "music"}`),
			spec(`id: 4 timeout {nanos: 30000000} load_asset {path: "level1"}`), spec(`forget: true step {frames: 9}`))
		p.wantEndIn(1, 3, 0, "")
		p.wantEndIn(2, 4, pb.Reason_REASON_TIMEOUT, "its timeout passed; it was waiting for frame 5, since an inject delays it")
		p.wantEndIn(3, 1, pb.Reason_REASON_STORAGE, "the disk is on fire")
		p.wantEndIn(6, 2, 0, "")
		test.wantEndIn(1, 1, 0, "")

		test.disconnect()
		f.wantCounts("w", 1, 0, 0)
		p.submit(spec(`id: 5 load_asset {path: "level1"}`), spec(`forget: true step {}`))
		p.wantEndIn(10, 5, 0, "")
	})
}

func TestAnInjectHitsCallsAndTheEditOfATransaction(t *testing.T) {
	withServer(t, limited("max-owner-calls", 1), func(f *fixture) {
		p := f.join(manualWorld("w"))
		p.submit(spec(`id: 9 serve {method: "dig"}`), spec(`forget: true inject {kind: "call" fail: "down" count: 1}`),
			spec(`forget: true inject {kind: "call" delay_frames: 2}`), spec(`forget: true inject {kind: "edit" delay_frames: 1 fail: "full"}`),
			spec(`id: 2 call {method: "dig"}`), spec(`id: 3 call {method: "dig"}`), spec(`forget: true cancel {id: 3}`), spec(`id: 4 call {method: "dig"}`),
			spec(`id: 5 transaction {tasks {add {variable: "ore" amount: 1}} tasks {edit {fills {cube: 1}}}}`), spec(`forget: true step {frames: 2}`))
		p.wantEndIn(0, 2, pb.Reason_REASON_UNAVAILABLE, "down")
		p.wantEndIn(0, 3, pb.Reason_REASON_REQUESTED, "")
		p.wantEndIn(1, 5, pb.Reason_REASON_STORAGE, "full")
		if event := p.event(); event.GetFrame() != 2 || event.GetCall().GetId() != 9 || p.number("ore") != 0 {
			f.Errorf("got {%v}, want the call in frame 2, and no ore", event)
		}
	})
}

func TestAnInjectThatCouldNeverHitIsRefused(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		p := f.join(nil)
		p.submit(spec(`id: 1 inject {kind: "load"}`), spec(`id: 2 inject {kind: "edit" prefix: "a"}`), spec(`id: 3 inject {kind: "edit"}`))
		p.wantEndIn(0, 1, pb.Reason_REASON_INVALID, "inject.kind")
		p.wantEndIn(0, 2, pb.Reason_REASON_INVALID, "inject.prefix")
		p.wantEndIn(0, 3, pb.Reason_REASON_WRONG_STATE, "real time")
	})
}

func TestATimeoutSaysWhatItsTaskWasWaitingFor(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		p := f.join(manualWorld("w"))
		p.submit(spec(`id: 1 timeout {seconds: 1} sequence {tasks {next_frame {}} tasks {wait_until {variable: "score" at_least: 3}}}`), spec(`step {frames: 60}`))
		p.wantEndIn(60, 1, pb.Reason_REASON_TIMEOUT, `its timeout passed; it was waiting for "score" to be at least 3; it has no value`)
	})
}

func TestADriverKnowsNothingOfADelayedTask(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		p := f.join(manualWorld("w"))
		p.submit(spec(`forget: true inject {kind: "view" delay_frames: 9}`), spec(`id: 2 view {}`), spec(`id: 3 move_view {id: 2}`))
		p.wantEndIn(0, 3, pb.Reason_REASON_NOT_FOUND, "no running view 2")
		p.submit(spec(`forget: true inject {kind: "edit" delay_frames: 5 count: 1}`), spec(`forget: true edit {fills {min {y: 200} cube: 3}}`))
		if got := p.value(`get_cube {y: 200}`); got != 0 {
			f.Errorf("a read waited for the delayed edit, and gave %v", got)
		}
	})
}
