package frametidetest_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
)

func TestAStandInAnswersWithinTheFrame(t *testing.T) {
	w := frametidetest.New(t)
	genuine, err := w.Join("real").Serve(t.Context(), "dig", func(context.Context, ft.Value, ft.Sender) (any, error) { return "real", nil })
	if err != nil {
		t.Fatal(err)
	}
	defer genuine.Cancel()
	w.Serve("dig", func(context.Context, ft.Value, ft.Sender) (any, error) { return "stand-in", nil })
	dig := ft.Call("dig", nil).Timeout(time.Millisecond)
	result, err := w.Run(ft.Repeat(20, ft.Sequence(ft.DelayFrames(3), dig, dig)))
	if err != nil || result.Frame != 60 {
		t.Errorf("ended in frame %d: %v", result.Frame, err)
	}
	result, err = w.Run(dig)
	if err != nil || result.Value.Text() != "stand-in" || result.Frame != 60 {
		t.Errorf("got %+v", result)
	}
}

func TestHandlersThatWaitForTheKernelTakeExactFrames(t *testing.T) {
	w := frametidetest.New(t)
	referee := w.Join("referee")
	w.Serve("inner", func(ctx context.Context, _ ft.Value, _ ft.Sender) (any, error) {
		_, err := referee.Run(ctx, ft.DelayFrames(2))
		return nil, err
	})
	w.Serve("outer", func(ctx context.Context, _ ft.Value, _ ft.Sender) (any, error) {
		for range 10 {
			_, err := referee.Run(ctx, ft.Call("inner", nil))
			if err != nil {
				return nil, err
			}
		}
		return nil, nil
	})
	h := w.Start(ft.Call("outer", nil))
	w.Step(19)
	if frametidetest.Ended(h) {
		t.Fatal("too early")
	}
	w.Step(100)
	result, err := w.Await(h)
	if err != nil || result.Frame != 20 || w.Session.Now().Frame != 119 {
		t.Errorf("ended in frame %d of %d: %v", result.Frame, w.Session.Now().Frame, err)
	}
}

func TestAHandlerThatBlocksIsLeftBehindOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := frametidetest.New(t, frametidetest.WithAddr(""))
		cancelled := false
		w.Serve("hang", func(ctx context.Context, _ ft.Value, _ ft.Sender) (any, error) {
			<-ctx.Done()
			cancelled = true
			return nil, nil
		})
		begin := time.Now()
		result, err := w.Run(ft.Call("hang", nil).Timeout(time.Second))
		if took := time.Since(begin); !errors.Is(err, ft.ErrTimeout) || result.Frame != 60 || !cancelled || took != 2*time.Second {
			t.Errorf("got %v in frame %d after %v; the handler was cancelled: %v", err, result.Frame, took, cancelled)
		}
	})
}

func TestACallThatIsLeftWaitingIsALeakAndItsStandInIsNot(t *testing.T) {
	got := failures(t, func(t testing.TB) {
		w := frametidetest.New(t)
		never := w.Start(ft.Promise())
		w.Serve("dig", func(ctx context.Context, _ ft.Value, _ ft.Sender) (any, error) { return never.Wait(ctx) })
		w.Start(ft.Call("dig", nil))
	})
	wantAll(t, got, "leaked", `a reply to "dig"`)
	if strings.Contains(got, "referee") {
		t.Errorf("the stand-in is listed:\n%s", got)
	}
}

func TestStepForRunsTheSameFramesWithAReferee(t *testing.T) {
	config := frametidetest.WithConfig(ft.WorldConfig{FrameRate: 30})
	plain, served := frametidetest.New(t, config), frametidetest.New(t, config)
	served.Serve("m", func(context.Context, ft.Value, ft.Sender) (any, error) { return nil, nil })
	for _, d := range []time.Duration{0, time.Second / 30, time.Second/30 + 2*time.Microsecond, time.Second + time.Microsecond, 1050 * time.Millisecond} {
		plain.StepFor(d)
		served.StepFor(d)
		if got, want := served.Session.Now().Frame, plain.Session.Now().Frame; got != want {
			t.Fatalf("after %v: frame %d, want %d", d, got, want)
		}
	}
}
