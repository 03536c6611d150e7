package frametidetest_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
)

func wantValue(t *testing.T, w *frametidetest.World, variable string, want any) {
	t.Helper()
	if result, err := w.Run(ft.Get(variable)); err != nil || result.Value.Any() != want {
		t.Errorf("%s is %v, %v; want %v", variable, result.Value, err, want)
	}
}

func inAndOutOfABubble(t *testing.T, test func(*testing.T)) {
	t.Run("in real time", test)
	t.Run("in a bubble", func(t *testing.T) { synctest.Test(t, test) })
}

func TestAPlayerGoesThroughATunnel(t *testing.T) {
	inAndOutOfABubble(t, func(t *testing.T) {
		w := frametidetest.New(t, frametidetest.WithPlayers(ft.PlayerRules{Write: []string{"bag/{player}"}, PresencePrefix: "online/"}))
		ann, bob := w.JoinPlayer("ann", ft.WithGrace(time.Minute)), w.JoinPlayer("bob")
		if _, err := w.Await(ann.Start(t.Context(), ft.Set("bag/bob", 0))); !errors.Is(err, ft.ErrDenied) {
			t.Errorf("Ann emptied Bob's bag: %v", err)
		}
		smelt := ann.Start(t.Context(), ft.Sequence(ft.Delay(time.Second), ft.Set("bag/ann", "ingot")))

		restore := w.Cut(ann)
		w.Cut(bob)
		w.Step(60)
		wantValue(t, w, "online/ann", "away")
		wantValue(t, w, "online/bob", nil)
		wantValue(t, w, "bag/ann", "ingot")
		if frametidetest.Ended(smelt) || ann.State() != ft.Reconnecting || !errors.Is(bob.Err(), ft.ErrDisconnected) {
			t.Errorf("Ann is %s, and Bob has %v", ann.State(), bob.Err())
		}
		restore()
		wantValue(t, w, "online/ann", "here")
		if !frametidetest.Ended(smelt) {
			t.Error("Ann has not caught up")
		}
		if result, err := w.Await(ann.Start(t.Context(), ft.DelayFrames(5))); err != nil || result.Frame != 65 {
			t.Errorf("Ann's delay ended in frame %d: %v", result.Frame, err)
		}
		w.Cut(ann) // A test may end so.
	})
}

func TestARestartKeepsWhatIsSaved(t *testing.T) {
	inAndOutOfABubble(t, func(t *testing.T) {
		w := frametidetest.New(t, frametidetest.WithConfig(ft.WorldConfig{Persistent: true, Saved: &ft.Saved{Variables: []string{"farm/"}}}))
		grow := ft.Every(time.Second, ft.Forever, ft.Add("farm/wheat", 1))
		w.Start(ft.Sequence(ft.Set("weather", "rain"), ft.Spawn(grow, ft.SpawnConfig{Key: "field", Saved: true})))
		w.Step(90)
		wantValue(t, w, "farm/wheat", 1.0)
		before := w.Session
		w.Restart()
		w.Step(30)
		wantValue(t, w, "farm/wheat", 2.0)
		wantValue(t, w, "weather", nil)
		if w.Session.Now().Frame != 120 || before.Err() == nil {
			t.Errorf("it is frame %d, and the old session has %v", w.Session.Now().Frame, before.Err())
		}
	})
}

func TestABotCanBeASignedPlayer(t *testing.T) {
	w := frametidetest.New(t, frametidetest.WithLockstep(0), frametidetest.WithPlayers(ft.PlayerRules{Write: []string{"bag/{player}"}}))
	rob := func(ctx context.Context, session *ft.Session) error {
		_, err := session.Run(ctx, ft.Set("bag/bob", 0))
		return err
	}
	if err := w.StartPlayerBot("ann", rob).Wait(); !errors.Is(err, ft.ErrDenied) {
		t.Errorf("Ann emptied Bob's bag: %v", err)
	}
	if err := errors.Join(w.StartPlayerBot("bob", rob).Wait(), w.Play("admin", rob)); err != nil {
		t.Error(err)
	}
}
