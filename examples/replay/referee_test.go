package main

import (
	"context"
	"flag"
	"testing"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
)

const fixture = "testdata/two-traps.ftrec"

var racy = flag.Bool("racy", false, "test the referee that has the bug")

// playOn lets a referee take over a recorded match, and returns the hero's hp once the traps have struck.
func playOn(t *testing.T, recording string, hit hitFunc) float64 {
	t.Helper()
	w := frametidetest.New(t, frametidetest.WithFromRecording(recording, 119), frametidetest.WithLockstep(0))
	w.StartBot("referee", func(ctx context.Context, session *ft.Session) error {
		serving, err := serveHits(ctx, session, hit)
		if err != nil {
			return err
		}
		_, err = serving.Wait(ctx)
		return err
	})
	hp, err := w.Run(ft.Sequence(ft.WaitUntil(ft.Var("hits").AtLeast(3)), ft.Get("hp")))
	if err != nil {
		t.Fatal(err)
	}
	return hp.Value.Number()
}

func TestHPStopsAtZero(t *testing.T) {
	referee := hit
	if *racy {
		referee = hitRacily
	}
	if hp := playOn(t, fixture, referee); hp != 0 {
		t.Errorf("hp is %v, want 0", hp)
	}
}

func TestTheFixtureShowsTheBugInEveryRun(t *testing.T) {
	for range 10 {
		if hp := playOn(t, fixture, hitRacily); hp != -5 {
			t.Fatalf("hp is %v, want -5", hp)
		}
	}
}
