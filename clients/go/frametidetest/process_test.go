package frametidetest_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
)

// actAsBotIfSpawned makes the test's own program a bot, whose arguments are "bot", a role and an address.
func actAsBotIfSpawned() {
	if len(os.Args) != 4 || os.Args[1] != "bot" {
		return
	}
	ctx, role := context.Background(), os.Args[2]
	switch role {
	case "broken":
		log.Fatal("no config")
	case "absent":
		os.Exit(0)
	}
	s, err := ft.Connect(ctx, os.Args[3], ft.WithWorld(os.Getenv("FRAMETIDE_WORLD")), ft.WithClientName(os.Getenv("FRAMETIDE_CLIENT_NAME")))
	if err != nil {
		log.Fatal(err)
	}
	if role != "brief" {
		s.Start(ctx, ft.Hold("here", true))
		result, _ := s.Run(ctx, ft.DelayFrames(10))
		fmt.Print(result.Frame)
	}
	if role == "crash" {
		log.Fatal("out of ore")
	}
	s.Close()
	os.Exit(0)
}

func spawn(w *frametidetest.World, role string) *frametidetest.Bot {
	return w.SpawnBot("ann", os.Args[0], "bot", role, "$FRAMETIDE_ADDR")
}

func TestASpawnedBotIsKilledAndStartedAgain(t *testing.T) {
	w := lockstep(t)
	here := func() bool {
		result, err := w.Run(ft.Get("here"))
		must(t, err)
		return result.Value.Bool()
	}
	first := spawn(w, "player")
	w.Step(4)
	wantEqual(t, here(), "true")
	first.Kill()
	wantEqual(t, here(), "false")
	if err := first.Wait(); !errors.Is(err, frametidetest.ErrKilled) {
		t.Error(err)
	}

	second := spawn(w, "player")
	must(t, second.Wait())
	wantEqual(t, second.Output(), "14")
}

func TestABotThatFailsSaysWhy(t *testing.T) {
	for role, want := range map[string]string{"broken": "no config", "absent": "exit status 0"} {
		wantAll(t, failures(t, func(t testing.TB) {
			w := lockstep(t)
			spawn(w, role)
			w.Step(1)
		}), `bot "ann" exited before it joined`, want)
	}
	wantAll(t, fmt.Sprint(spawn(lockstep(t), "crash").Wait()), "exit status 1", "out of ore")
	must(t, spawn(lockstep(t), "brief").Wait())
}

// helper returns a command that runs one test of this program, which does nothing unless it is run so.
func helper(t *testing.T, test string, env ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+test+"$")
	cmd.Env = append(append(os.Environ(), "AS_HELPER=1", "FRAMETIDE_SEED="), env...)
	return cmd
}

func TestABotDiesWithTheTest(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux promises it")
	}
	if os.Getenv("AS_HELPER") != "" {
		// This bot would never notice that its server has gone. It holds the pipe of the outer test.
		lockstep(t).SpawnBot("ann", "sh", "-c", fmt.Sprintf("exec >/proc/%d/fd/1; echo started; exec sleep 100", os.Getpid()))
		time.Sleep(time.Minute)
	}
	output, input, err := os.Pipe()
	must(t, err)
	defer output.Close()
	must(t, output.SetReadDeadline(time.Now().Add(time.Minute)))
	cmd := helper(t, t.Name())
	cmd.Stdout = input
	must(t, errors.Join(cmd.Start(), input.Close()))
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		if lines.Text() == "started" {
			break
		}
	}
	wantEqual(t, lines.Text(), "started")
	must(t, cmd.Process.Kill())
	_ = cmd.Wait() // It was killed.
	_, err = io.ReadAll(output)
	must(t, err)
}

func TestSeedsStopsAtAFailureAndSaysHowToRepeatIt(t *testing.T) {
	if os.Getenv("AS_HELPER") != "" {
		frametidetest.Seeds(t, 5, func(t *testing.T, seed uint64) {
			if seed == 2 {
				t.Error("a race")
			}
		})
		return
	}
	output, err := helper(t, t.Name()).Output()
	wantAll(t, string(output), "seed=0", "seed=1", "FRAMETIDE_SEED=2 go test -run '^"+t.Name()+"$'")
	if err == nil || strings.Contains(string(output), "seed=3") {
		t.Errorf("it went on: %v\n%s", err, output)
	}
	output, err = helper(t, t.Name(), "FRAMETIDE_SEED=9").Output()
	if err != nil || !strings.Contains(string(output), "seed=9") || strings.Contains(string(output), "seed=0") {
		t.Errorf("with one seed: %v\n%s", err, output)
	}
}
