package frametidetest_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
)

func lockstep(t testing.TB, opts ...frametidetest.Option) *frametidetest.World {
	return frametidetest.New(t, append(opts, frametidetest.WithAddr(""), frametidetest.WithLockstep(0))...)
}

// patient is for tests in which no library may give up: that would outlast the step's max_wait.
var patient = frametidetest.WithConfig(ft.WorldConfig{Lockstep: &ft.Lockstep{Patience: time.Minute}})

func thinkingTime() time.Duration { return time.Millisecond + rand.N(4*time.Millisecond) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual(t testing.TB, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func threeRounds(think func(), frames *[]uint64) func(context.Context, *ft.Session) error {
	return func(ctx context.Context, s *ft.Session) error {
		s.Start(ctx, ft.Watch(""))
		s.Start(ctx, ft.Delay(time.Hour))
		for i, task := range slices.Repeat([]ft.Task{ft.Delay(100 * time.Millisecond), ft.Add("n", 1), ft.Get("n"), ft.Set("m", 1)}, 3) {
			think()
			result, err := s.Run(ctx, task)
			if err != nil {
				return err
			}
			if i%4 == 3 {
				*frames = append(*frames, result.Frame)
			}
		}
		return nil
	}
}

func TestPlayTakesExactFrames(t *testing.T) {
	for name, think := range map[string]func(){
		"at once": func() {},
		"sleep":   func() { time.Sleep(thinkingTime()) },
		"timer":   func() { <-time.After(thinkingTime()) },
	} {
		t.Run(name, func(t *testing.T) {
			var whole, singly []uint64
			w := lockstep(t, patient)
			must(t, w.Play("ann", threeRounds(think, &whole)))
			wantEqual(t, whole, "[6 12 18]")
			wantEqual(t, w.Session.Now().Frame, "18")

			w = lockstep(t, patient)
			bot := w.StartBot("ann", threeRounds(think, &singly))
			for range 18 {
				w.Step(1)
			}
			must(t, bot.Wait())
			wantEqual(t, singly, "[6 12 18]")
		})
	}
}

// flows starts goroutines whose delays end in one frame, and which then think before they add.
func flows(ctx context.Context, s *ft.Session, start func(func())) (sums []float64) {
	sums = make([]float64, 4)
	for i := range sums {
		delay := s.Start(ctx, ft.DelayFrames(3))
		start(func() {
			time.Sleep(thinkingTime())
			_, _ = delay.Wait(ctx) // A failure shows in the sums.
			time.Sleep(thinkingTime())
			result, _ := s.Run(ctx, ft.Add("n", 1))
			sums[i] = result.Value.Number()
		})
	}
	return sums
}

func TestGoroutinesOnOneSessionSendInTheOrderOfTheirEvents(t *testing.T) {
	for range 5 {
		w := lockstep(t, patient)
		must(t, w.Play("ann", func(ctx context.Context, s *ft.Session) error {
			var group sync.WaitGroup
			sums := flows(ctx, s, group.Go)
			group.Wait()
			wantEqual(t, sums, "[1 2 3 4]")
			time.Sleep(thinkingTime())
			last, err := s.Run(ctx, ft.Get("n"))
			wantEqual(t, last.Frame, "3")
			return err
		}))
	}
}

func TestAWaitOnAChannelCostsPatienceOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		begin := time.Now()
		must(t, lockstep(t).Play("ann", func(ctx context.Context, s *ft.Session) error {
			for range 10 {
				select {
				case <-s.Start(ctx, ft.DelayFrames(2)).Done():
				case <-ctx.Done():
				}
				time.Sleep(thinkingTime())
			}
			last, err := s.Run(ctx, ft.Get("n"))
			wantEqual(t, last.Frame, "20")
			return err
		}))
		if took := time.Since(begin); took < 250*time.Millisecond || took >= 500*time.Millisecond {
			t.Errorf("it took %v", took)
		}
	})
}

func TestDeliveriesAndViewsWakeTheirReaders(t *testing.T) {
	w := lockstep(t, patient)
	var seen []string
	watcher := w.StartBot("bob", func(ctx context.Context, s *ft.Session) error {
		err := s.Start(ctx, ft.OpenView(ft.ViewConfig{})).View().Wait(ctx)
		if err != nil {
			return err
		}
		for changes, err := range s.Start(ctx, ft.Watch("n")).Changes(ctx) {
			time.Sleep(thinkingTime())
			echo, _ := s.Run(ctx, ft.Get("n"))
			if !echo.Value.IsZero() {
				seen = append(seen, fmt.Sprint(changes.Frame, ":", echo.Frame, ":", echo.Value))
			}
			if err != nil || echo.Value.Number() == 3 {
				return err
			}
		}
		return nil
	})
	must(t, w.Play("ann", threeRounds(func() {}, new([]uint64))))
	must(t, watcher.Wait())
	wantEqual(t, seen, "[7:7:1 13:13:2 19:19:3]")
}

func TestSlowWorkIsOutOfTurnUnlessItIsBusy(t *testing.T) {
	play := func(t *testing.T, around func(*ft.Session, func()), opts ...frametidetest.Option) string {
		return failures(t, func(t testing.TB) {
			w := lockstep(t, opts...)
			w.StartBot("ann", func(ctx context.Context, s *ft.Session) error {
				around(s, func() { time.Sleep(time.Second) })
				_, err := s.Run(ctx, ft.Set("n", 1))
				return err
			})
			w.Step(1)
			time.Sleep(2 * time.Second)
			w.Step(0)
		})
	}
	synctest.Test(t, func(t *testing.T) {
		plainly := func(_ *ft.Session, work func()) { work() }
		wantAll(t, play(t, plainly), `["ann"] sent requests out of turn`)
		wantEqual(t, play(t, plainly, frametidetest.AllowOutOfTurn()), "")
		wantEqual(t, play(t, (*ft.Session).Busy), "")
	})
}

func TestAStandInTakesTurns(t *testing.T) {
	w := lockstep(t, patient)
	w.Serve("double", func(_ context.Context, v ft.Value, _ ft.Sender) (any, error) {
		time.Sleep(thinkingTime())
		return 2 * v.Number(), nil
	})
	result, err := w.Run(ft.Sequence(ft.DelayFrames(4), ft.Call("double", 21)))
	must(t, err)
	wantEqual(t, []any{result.Frame, result.Value}, "[4 42]")
}

func TestCancellingAContextIsPartOfTheTurn(t *testing.T) {
	w := lockstep(t, patient)
	must(t, w.Play("ann", func(ctx context.Context, s *ft.Session) error {
		held, release := context.WithCancel(ctx)
		s.Start(held, ft.Hold("here", true))
		_, _ = s.Run(ctx, ft.DelayFrames(2))
		release()
		result, err := s.Run(ctx, ft.Get("here"))
		wantEqual(t, []any{result.Frame, result.Value.IsZero()}, "[2 true]")
		return err
	}))
}

func TestLeavingAppliesTheRequestsOfTheOpenTurn(t *testing.T) {
	w := lockstep(t, patient)
	must(t, w.Play("ann", func(ctx context.Context, s *ft.Session) error {
		_, err := s.Run(ctx, ft.DelayFrames(2))
		for range 20_000 { // more than one request holds
			s.Start(ctx, ft.Add("n", 1))
		}
		return err
	}))
	result, err := w.Run(ft.Get("n"))
	must(t, err)
	wantEqual(t, result.Value.Number(), "20000")
}

func TestOneGoroutineMayConnectSeveralParticipants(t *testing.T) {
	addr := runningServer(t)
	w := frametidetest.New(t, frametidetest.WithAddr(addr), frametidetest.WithLockstep(0), patient)
	frames := make([][]uint64, 2)
	var players sync.WaitGroup
	for i, name := range []string{"ann", "bob"} {
		s, err := ft.Connect(t.Context(), addr, ft.WithWorld(w.Session.Info().World), ft.WithClientName(name))
		must(t, err)
		players.Go(func() {
			defer s.Close()
			_ = threeRounds(func() { time.Sleep(thinkingTime()) }, &frames[i])(t.Context(), s) // A failure shows in the frames.
		})
	}
	_, err := w.Session.Run(t.Context(), ft.StepUntilDone("ann", 100).Participants("bob").MaxWait(20*time.Second))
	must(t, err)
	players.Wait()
	wantEqual(t, frames, "[[6 12 18] [6 12 18]]")
}

func TestPlayReturnsWhatWentWrong(t *testing.T) {
	w := lockstep(t)
	err := w.Play("ann", func(ctx context.Context, s *ft.Session) error {
		_, err := s.Run(ctx, ft.Step(1))
		return err
	})
	if !errors.Is(err, ft.ErrWrongState) || !strings.Contains(err.Error(), "WithoutTurns") {
		t.Errorf("a participant's step: %v", err)
	}
	err = w.Play("ann", func(context.Context, *ft.Session) error { panic("no ore") })
	wantAll(t, fmt.Sprint(err), `bot "ann" panicked: no ore`)

	wantAll(t, failures(t, func(t testing.TB) {
		_ = frametidetest.New(t).Play("ann", nil)
	}), "needs a lockstep world")
}

func TestAFailedTestShowsTheWorld(t *testing.T) {
	r := record(t, func(t testing.TB) {
		w := lockstep(t)
		w.StartBot("ann", func(ctx context.Context, s *ft.Session) error {
			_, err := s.Run(ctx, ft.Sequence(ft.Set("gold", 7), ft.WaitUntil(ft.Var("door"))))
			return err
		})
		w.Step(5)
		t.Errorf("wrong")
	})
	wantEqual(t, r.failures.String(), "wrong\n")
	wantAll(t, r.logs.String(), "after frame 5", `session "ann"`, `waits for "door"`, `"gold" = 7`)
}

func TestATestThatBlocksWhileNobodyStepsSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wantAll(t, failures(t, func(t testing.TB) {
			w := frametidetest.New(t, frametidetest.WithAddr(""))
			_, err := w.Session.Run(t.Context(), ft.Delay(time.Second).Named("fuse"))
			t.Errorf("%v", err)
		}), "while nobody steps", `delay "fuse"`, "closed")
	})
}

func TestACopyStartsAsItsSourceAndSharesNothing(t *testing.T) {
	level := frametidetest.New(t)
	level.Step(7)
	level.Start(ft.Set("gold", 100))
	for range 2 {
		result, err := level.Copy(t, frametidetest.WithLockstep(1)).Run(ft.Add("gold", -30))
		must(t, err)
		wantEqual(t, []any{result.Frame, result.Value}, "[7 70]")
	}
}

func TestInjectDelaysAndFailsACall(t *testing.T) {
	w := lockstep(t)
	w.Serve("dig", func(context.Context, ft.Value, ft.Sender) (any, error) { return "ore", nil })
	w.Start(ft.Inject(ft.Fault{Kind: "call", Prefix: "di", DelayFrames: 5, Fail: "lost", Count: 1}))
	must(t, w.Play("ann", func(ctx context.Context, s *ft.Session) error {
		first, err := s.Run(ctx, ft.Call("dig", nil))
		if !errors.Is(err, ft.ErrUnavailable) || first.Frame != 5 || !strings.Contains(err.Error(), "lost") {
			t.Errorf("in frame %d: %v", first.Frame, err)
		}
		_, err = s.Run(ctx, ft.Call("dig", nil))
		return err
	}))
}
