// Package lockstep_test puts a bot in each language in one lockstep world, with a referee and a bot
// that is killed, and checks that every run gives the same transcript. See README.md.
package lockstep_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
)

var (
	launchers = flag.String("bots", "", "the `folder` with a program named for each language but Go; without it, Go's bot plays every part")
	runs      = flag.Int("runs", 2, "how many times to play")
	budget    = flag.Duration("for", 0, "start no run after this long, if it is set")
)

var languages = []string{"csharp", "go", "python", "typescript"}

func TestEveryRunGivesOneTranscript(t *testing.T) {
	want, err := os.ReadFile("testdata/transcript.txt")
	if err != nil {
		t.Fatal(err)
	}
	programs, begin := findBots(t), time.Now()
	played := 0
	for ; played < *runs && (*budget == 0 || time.Since(begin) < *budget); played++ {
		// The transcript must not depend on a bot's language either.
		victim := languages[played%len(languages)]
		passed := t.Run(fmt.Sprint("run ", played+1, " kills ", victim), func(t *testing.T) {
			if got := play(t, programs, victim); got != string(want) {
				t.Errorf("the transcript differs from testdata/transcript.txt:\n%s", got)
			}
		})
		if !passed {
			return
		}
	}
	t.Logf("%d runs gave one transcript in %v", played, time.Since(begin).Round(time.Second))
}

// findBots returns the program for each language.
func findBots(t *testing.T) map[string]string {
	goBot := filepath.Join(t.TempDir(), "bot.exe")
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", goBot, "./go").CombinedOutput()
	if err != nil {
		t.Fatalf("building Go's bot: %v\n%s", err, output)
	}
	programs := make(map[string]string)
	for _, language := range languages {
		programs[language] = goBot
		if *launchers != "" && language != "go" {
			programs[language] = filepath.Join(*launchers, language)
		}
	}
	return programs
}

func play(t *testing.T, programs map[string]string, victimLanguage string) string {
	w := frametidetest.New(t, frametidetest.WithLockstep(0))
	w.StartBot("referee", referee)
	// This name sorts among the others, so its death changes the scores of some.
	victim := w.SpawnBot("killed", programs[victimLanguage])
	bots := make([]*frametidetest.Bot, len(languages))
	for i, language := range languages {
		bots[i] = w.SpawnBot(language, programs[language])
	}

	w.Step(10) // The referee is at work on the victim's first claim.
	victim.Kill()

	var transcript strings.Builder
	for i, bot := range bots {
		err := bot.Wait()
		if err != nil {
			t.Fatalf("%s: %v", languages[i], err)
		}
		fmt.Fprintf(&transcript, "== %s\n%s", languages[i], bot.Output())
	}
	score, err := w.Run(ft.Get("score"))
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprintf(&transcript, "== the score is %v in frame %d\n", score.Value, score.Frame)
	return transcript.String()
}

// referee takes two frames to grant a claim, and numbers those that it grants.
func referee(ctx context.Context, session *ft.Session) error {
	serve, err := session.Serve(ctx, "claim", func(ctx context.Context, name ft.Value, _ ft.Sender) (any, error) {
		var result ft.Result
		for _, task := range []ft.Task{ft.DelayFrames(2), ft.Add("claims", 1)} {
			time.Sleep(time.Millisecond + rand.N(4*time.Millisecond)) // thinking
			var err error
			result, err = session.Run(ctx, task)
			if err != nil {
				return nil, err
			}
		}
		return fmt.Sprint(name.Text(), "#", result.Value), nil
	})
	if err != nil {
		return err
	}
	_, err = serve.Wait(ctx)
	return err
}
