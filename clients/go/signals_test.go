package frametide_test

import (
	"fmt"
	"slices"
	"testing"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
)

func TestSignalsArriveOnceAndInOrder(t *testing.T) {
	inBothWorlds(t, func(t *testing.T, listener, speaker *ft.Session) {
		chat, err := listener.Listen(t.Context(), "chat/")
		must(t, err)
		next := listener.Start(t.Context(), ft.NextSignal("chat/red"))
		must(t, listener.Sync(t.Context()))
		_, err = speaker.Run(t.Context(), ft.Sequence(
			ft.Emit("chat/all", "hi"), ft.Emit("chat/all", "hi"), ft.Emit("other", 1), ft.Emit("chat/red", []int{1}), ft.Emit("chat/all", nil)))
		must(t, err)
		if speaker.Info().Config.Manual {
			_, err = speaker.Run(t.Context(), ft.Step(1))
			must(t, err)
		}
		var got []string
		// Each loop stops within the frame's signals, and the next goes on from there.
		for range 4 {
			for signal, err := range chat.Signals(t.Context()) {
				must(t, err)
				if signal.Sender.OwnerID != speaker.Info().OwnerID || signal.Frame == 0 {
					t.Errorf("got %+v", signal)
				}
				got = append(got, fmt.Sprint(signal.Topic, " ", signal.Value))
				break
			}
		}
		if want := []string{"chat/all hi", "chat/all hi", "chat/red [1]", "chat/all <nil>"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		result, err := next.Wait(t.Context())
		if err != nil || result.Value.String() != "[1]" {
			t.Errorf("the next signal: got %v, %v", result.Value, err)
		}
		chat.Cancel()
		rest, err := collect(chat.Signals(t.Context()))
		wantErr(t, err, ft.ErrCancelled)
		if len(rest) > 0 {
			t.Errorf("also got %v", rest)
		}
	})
}

func TestAListenDeliversFromInsideATree(t *testing.T) {
	w := frametidetest.New(t)
	h := w.Start(ft.WhenAny(ft.IfElse(ft.Var("deaf"), ft.Task{}, ft.Listen("t").Named("ears")), ft.DelayFrames(3)))
	w.Start(ft.Emit("t", 7))
	w.Step(3)
	got, err := collect(h.Signals(t.Context()))
	if err != nil || len(got) != 1 || got[0].Name != "ears" || got[0].Value.Number() != 7 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAListenerThatFallsBehindFailsWithoutAGap(t *testing.T) {
	const sent = 100
	w := frametidetest.New(t, frametidetest.WithClientOptions(ft.WithBacklog(4096)))
	h, err := w.Session.Listen(t.Context(), "t")
	must(t, err)
	for i := range sent {
		w.Start(ft.Emit("t", i))
		w.Step(1)
	}
	got, err := collect(h.Signals(t.Context()))
	wantErr(t, err, ft.ErrLimit)
	wantErr(t, waitErr(t, h), ft.ErrLimit)
	for i, signal := range got {
		if signal.Value.Number() != float64(i) {
			t.Fatalf("signal %d has %v", i, signal.Value)
		}
	}
	if len(got) == 0 || len(got) == sent {
		t.Errorf("%d signals were kept", len(got))
	}
}

func TestListenSaysWhyItCannot(t *testing.T) {
	_, err := frametidetest.New(t).Session.Listen(t.Context(), "")
	wantErr(t, err, ft.ErrInvalid)
}
