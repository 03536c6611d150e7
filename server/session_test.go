package server_test

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

func TestAnEmptyRequestIsWelcomedAtOnce(t *testing.T) {
	withServer(t, limited("max-variables", 7), func(f *fixture) {
		start := time.Now()
		first, second := f.join(nil), f.join(nil)
		if waited := time.Since(start); waited != 0 {
			f.Errorf("the welcomes took %v", waited)
		}
		w := first.welcome
		if w.GetOwnerId() != 1 || second.welcome.GetOwnerId() != 2 || w.GetWorld() != "default" || w.GetCreated() || w.GetServerVersion() == "" {
			f.Errorf("the welcome is {%v}", w)
		}
		if c := w.GetConfig(); c.GetFrameRate() != 60 || c.GetFixedRate() != 50 || c.GetTerrain() != pb.TerrainKind_TERRAIN_KIND_HILLS || c.GetPersistent() {
			f.Errorf("the config is {%v}", c)
		}
		for _, limit := range server.Limits() {
			want := limit.Default
			switch limit.Name {
			case "max-variables":
				want = 7
			case "max-player-variables": // It is half of that, rounded up.
				want = 4
			}
			if got := w.GetLimits()[limit.Name]; got != want {
				f.Errorf("%s is %d, want %d", limit.Name, got, want)
			}
		}
	})
}

func TestAHalfCloseKeepsTasks(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		start, p := time.Now(), f.join(nil)
		p.submit(delaySpec(1, time.Minute), delaySpec(2, time.Second))
		f.must(p.stream.CloseSend())
		f.must(p.finish())
		p.wantSuccess(2)
		p.wantSuccess(1)
		if got := time.Since(start); got != time.Minute {
			f.Errorf("the stream ended after %v, not with its last task", got)
		}
		f.wantCounts("", 0, 0, 0)
	})
}

func TestAHalfCloseBeforeAnyRequestEndsWithOK(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		p := f.open(f.conn)
		f.must(p.stream.CloseSend())
		f.must(p.finish())
	})
}

func TestAHalfCloseCancelsOnlyWhereNobodyCanStep(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		alone, named := f.join(manualWorld("")), f.join(manualWorld("shared"))
		for _, p := range []*peer{alone, named} {
			p.submit(delaySpec(1, time.Second))
			f.must(p.stream.CloseSend())
		}
		alone.wantEnd(1, pb.Reason_REASON_OWNER_LEFT)
		f.must(alone.finish())

		f.wantCounts("shared", 1, 1, 0)
		_, err := f.run("shared", spec(`step {frames: 60}`))
		f.must(err)
		named.wantSuccess(1)
		f.must(named.finish())
	})
}

func TestADisconnectCancelsTasksAndReleasesHolds(t *testing.T) {
	for name, leave := range map[string]func(*peer){
		"cancel":                  func(p *peer) { p.disconnect() },
		"cancel after half-close": func(p *peer) { p.must(p.stream.CloseSend()); synctest.Wait(); p.disconnect() },
	} {
		t.Run(name, func(t *testing.T) {
			withServer(t, server.Config{}, func(f *fixture) {
				leaver, stayer := f.join(nil), f.join(nil)
				leaver.submit(holdSpec(1), spec(`fallback {tasks {delay {seconds: 1}} tasks {set {variable: "ran" value {flag: true}}}}`))
				f.wantCounts("", 2, 3, 1)
				stayer.submit(spec(`id: 1 wait_until {variable: "here" negate: true}`))
				leave(leaver)
				if frame := stayer.wantSuccess(1).GetFrame(); frame != 1 {
					f.Errorf("the hold was seen to be gone in frame %d, want 1", frame)
				}
				time.Sleep(2 * time.Second)
				f.wantCounts("", 1, 0, 0)
			})
		})
	}
}

func TestARefusedRequestComesAfterTheEventsOfEarlierOnes(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		p := f.join(nil)
		p.submit(append(series(3, 40, getBig), holdSpec(2))...)
		f.must(p.stream.Send(&pb.SessionRequest{Hello: &pb.Hello{}, Tasks: []*pb.TaskSpec{setBig(1)}}))
		f.wantEnding(p.finish(), codes.InvalidArgument, "BAD_REQUEST", "only in the first request")
		for id := range uint64(40) {
			p.wantSuccess(3 + id)
		}
		p.wantEnd(2, pb.Reason_REASON_OWNER_LEFT)
		f.wantCounts("", 0, 0, 0)
	})
}

func TestTheLogNamesAnOwner(t *testing.T) {
	var log strings.Builder
	logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	withServer(t, server.Config{Logger: logger}, func(f *fixture) {
		p := f.join(&pb.Hello{ClientName: "ada"})
		f.must(p.stream.CloseSend())
		f.must(p.finish())
	})
	for _, want := range []string{"world=default owner=1 client=ada", "grpc.method=Session", "grpc.code=OK"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("no %q in the log:\n%s", want, &log)
		}
	}
}
