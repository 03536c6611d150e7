package server_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// withSavedWorld runs a test on a server with a data folder and a persistent world "w".
func withSavedWorld(t *testing.T, config *pb.WorldConfig, test func(f *fixture, data string)) {
	t.Helper()
	data := t.TempDir()
	withServer(t, server.Config{DataDir: data}, func(f *fixture) {
		config.Persistent = true
		f.must(f.create("w", config))
		test(f, data)
	})
}

func saving(variables ...string) *pb.WorldConfig {
	return &pb.WorldConfig{Saved: &pb.Saved{Variables: variables}}
}

// reopen stops the server, and starts another some time later.
func (f *fixture) reopen(after time.Duration, config server.Config) *fixture {
	f.Helper()
	f.must(f.server.Shutdown(context.Background()))
	time.Sleep(after)
	return startFixture(f.T, config)
}

// afterKill starts a second server on what the first has committed of "w" so far.
func (f *fixture) afterKill() *fixture {
	f.Helper()
	synctest.Wait()
	data := f.TempDir()
	f.must(os.WriteFile(filepath.Join(data, "worlds.db"), f.backupOfW(), 0o600))
	return startFixture(f.T, server.Config{DataDir: data})
}

func (f *fixture) backupOfW() (file []byte) {
	f.Helper()
	stream, err := f.worlds.BackupWorld(f.Context(), &pb.BackupWorldRequest{World: "w"})
	for err == nil {
		var piece *pb.BackupWorldResponse
		piece, err = stream.Recv()
		file = append(file, piece.GetData()...)
	}
	if !errors.Is(err, io.EOF) {
		f.Fatal(err)
	}
	return file
}

// commits counts those that have ended.
func (f *fixture) commits() (count int) {
	f.Helper()
	_, metrics := f.get("/metrics")
	_, line, _ := strings.Cut(metrics, "\nframetide_commit_seconds_count")
	_, err := fmt.Sscan(line, &count)
	f.must(err)
	return count
}

func (f *fixture) succeedIn(world string, tasks ...string) {
	f.Helper()
	for _, task := range tasks {
		response, err := f.run(world, spec(task))
		if f.must(err); response.GetCompletion().GetOutcome() != pb.Outcome_OUTCOME_SUCCEEDED {
			f.Fatalf("%s gave %v", task, response.GetCompletion())
		}
	}
}

// wantNumbers checks the variables of "w".
func (f *fixture) wantNumbers(want string) {
	f.Helper()
	numbers := map[string]float64{}
	for _, v := range f.inspect("w").GetVariables() {
		numbers[v.GetName()] = v.GetValue().GetNumber()
	}
	if got := fmt.Sprint(numbers); got != "map["+want+"]" {
		f.Fatalf("the variables are %s, want %s", got, want)
	}
}

func increment(variable string) string { return fmt.Sprintf(`add {variable: %q amount: 1}`, variable) }

func TestOnlyListedVariablesThatAreNotHeldAreSaved(t *testing.T) {
	withSavedWorld(t, saving("gold/", "score"), func(f *fixture, data string) {
		f.succeedIn("w", increment("gold/a"), increment("gold/b"), increment("score"), increment("scores"))
		time.Sleep(time.Second)
		f.succeedIn("w", `set {variable: "gold/b"}`)
		f.join(&pb.Hello{World: "w"}).submit(spec(`hold {variable: "gold/held" value {number: 1}}`))
		f.wantCounts("w", 1, 1, 4)
		f.reopen(0, server.Config{DataDir: data}).wantNumbers("gold/a:1 score:1")
	})
}

func TestATransactionWaitsForTheDiskAndNotForAFrame(t *testing.T) {
	config := saving("*")
	config.FrameRate = 1
	withSavedWorld(t, config, func(f *fixture, _ string) {
		began := time.Now()
		for range 3 {
			f.succeedIn("w", `transaction {tasks {`+increment("a")+`}}`)
		}
		if took := time.Since(began); took > 0 {
			f.Errorf("the transactions took %v of a clock that stands still for the disk", took)
		}
		f.afterKill().wantNumbers("a:3")
	})
}

func TestAKillLosesATenthOfASecondOfChangesAndTenSecondsOfClocks(t *testing.T) {
	for _, manual := range []bool{false, true} {
		config := saving("*")
		config.Manual = manual
		withSavedWorld(t, config, func(f *fixture, _ string) {
			f.succeedIn("w", increment("a"))
			time.Sleep(100 * time.Millisecond)
			f.afterKill().wantNumbers("a:1")
			if manual {
				f.succeedIn("w", `step {duration {seconds: 1}}`)
			}
			time.Sleep(time.Second)
			want := f.inspect("w").GetNow().GetFrame()
			time.Sleep(10 * time.Second)
			if got := f.afterKill().inspect("w").GetNow().GetFrame(); got < want || want < 60 {
				f.Errorf("the world was at frame %d, and opened at %d", want, got)
			}
		})
	}
}

func TestChangesThatNobodyWaitsForShareFewCommits(t *testing.T) {
	withSavedWorld(t, saving("*"), func(f *fixture, _ string) {
		commitsIn := func(d time.Duration) int {
			before := f.commits()
			time.Sleep(d)
			return f.commits() - before
		}
		if commits := commitsIn(time.Minute); commits < 5 || commits > 6 {
			f.Errorf("an idle minute took %v commits", commits)
		}
		f.succeedIn("w", `spawn {task {repeat {task {sequence {tasks {next_frame {}} tasks {`+increment("a")+`}}}}}}`)
		if commits := commitsIn(time.Second); commits < 9 || commits > 11 {
			f.Errorf("a busy second took %v commits", commits)
		}
	})
	withSavedWorld(t, &pb.WorldConfig{}, func(f *fixture, _ string) {
		f.succeedIn("w", increment("a"), `spawn {task {delay {seconds: 1}}}`)
		time.Sleep(time.Minute)
		if commits := f.commits(); commits != 0 {
			f.Errorf("a world that saves only cubes made %v commits", commits)
		}
	})
}

func TestOnlyTheRealClockCountsTheTimeThatAWorldWasClosed(t *testing.T) {
	withSavedWorld(t, saving("*"), func(f *fixture, data string) {
		for name, clock := range map[string]string{"scaled": "CLOCK_SCALED", "unscaled": "CLOCK_UNSCALED", "real": "CLOCK_REAL"} {
			f.succeedIn("w", `spawn {saved: true task {sequence {tasks {clock: `+clock+` delay {seconds: 600}} tasks {`+increment(name)+`}}}}`)
		}
		time.Sleep(4 * time.Minute)
		f = f.reopen(5*time.Minute, server.Config{DataDir: data})
		for _, step := range []struct {
			after time.Duration
			want  string
		}{{59 * time.Second, ""}, {2 * time.Second, "real:1"}, {298 * time.Second, "real:1"}, {2 * time.Second, "real:1 scaled:1 unscaled:1"}} {
			time.Sleep(step.after)
			f.wantNumbers(step.want)
		}
	})
}

func TestAnUpdateIsOnDiskWithTheVariablesThatItAddsAndDrops(t *testing.T) {
	for _, manual := range []bool{false, true} {
		config := saving("a")
		config.Manual = manual
		withSavedWorld(t, config, func(f *fixture, _ string) {
			f.succeedIn("w", increment("a"), increment("b"))
			time.Sleep(time.Second)
			_, err := f.worlds.UpdateWorld(f.Context(), &pb.UpdateWorldRequest{World: "w", Saved: saving("b").GetSaved(), Players: &pb.PlayerRules{MaxPlayers: 3}})
			f.must(err)
			f = f.afterKill()
			f.wantNumbers("b:1")
			if c := f.inspect("w").GetConfig(); c.GetPlayers().GetMaxPlayers() != 3 || fmt.Sprint(c.GetSaved().GetVariables()) != "[b]" {
				f.Errorf("the config is %v", c)
			}
		})
	}
}

func TestAWorldThatNoLongerFitsIsRefusedAndNotCut(t *testing.T) {
	withSavedWorld(t, saving("*"), func(f *fixture, data string) {
		job := `spawn {saved: true task {sequence {tasks {delay {seconds: 600}} tasks {next_frame {}}}}}`
		f.succeedIn("w", increment("a"), increment("a-long-variable"), `set {variable: "text" value {text: "0123456789"}}`, job, job)
		for name, limit := range map[string]uint64{
			"max-variables": 2, "max-variable-bytes": 20, "max-value-bytes": 9, "max-name-bytes": 14, "max-spawns": 1, "max-tree-tasks": 2,
		} {
			config := limited(name, limit)
			config.DataDir = data
			f = f.reopen(0, config)
			_, err := f.run("w", spec(`next_frame {}`))
			f.wantEnding(err, codes.Unavailable, "STORAGE", name)
			f.succeedIn("default", `next_frame {}`)
		}
		f = f.reopen(0, server.Config{DataDir: data})
		f.wantCounts("w", 0, 4, 3)
	})
}

func TestAWorldWhoseNameWasErasedStartsWithNothing(t *testing.T) {
	withSavedWorld(t, saving("*"), func(f *fixture, data string) {
		f.succeedIn("w", `transaction {tasks {`+increment("a")+`} tasks {spawn {saved: true task {delay {seconds: 600}}}}}`)
		f.must(f.remove("w", true))
		f.must(f.create("w", &pb.WorldConfig{Persistent: true, Saved: saving("*").GetSaved()}))
		f.reopen(0, server.Config{DataDir: data}).wantCounts("w", 0, 0, 0)
	})
}
