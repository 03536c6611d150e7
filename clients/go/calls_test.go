package frametide_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/server"
)

// inBothWorlds runs a test in a bubble, with two sessions of a real-time world and then of a manual
// one. The test fails if the referee logs anything but a handler's panic.
func inBothWorlds(t *testing.T, test func(t *testing.T, referee, player *ft.Session)) {
	for name, manual := range map[string]bool{"real-time": false, "manual": true} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var log bytes.Buffer
				h := serve(t, nil)
				referee := h.connect(t, ft.WithCreate(ft.WorldConfig{Manual: manual}), ft.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
				test(t, referee, h.connect(t, ft.WithWorld(referee.Info().World)))
				synctest.Wait()
				for line := range strings.Lines(log.String()) {
					if !strings.Contains(line, "handler panicked") {
						t.Errorf("the referee logged %s", line)
					}
				}
			})
		})
	}
}

func mustServe(t *testing.T, s *ft.Session, method string, handler ft.Handler) *ft.Handle {
	t.Helper()
	h, err := s.Serve(t.Context(), method, handler)
	must(t, err)
	return h
}

func answerWith(result any, err error) ft.Handler {
	return func(context.Context, ft.Value, ft.Sender) (any, error) { return result, err }
}

func TestATypedHandlerGetsTheValueAndTheSender(t *testing.T) {
	type order struct {
		Item  string   `json:"item"`
		Count int      `json:"count"`
		Note  ft.Value `json:"note"`
	}
	inBothWorlds(t, func(t *testing.T, referee, player *ft.Session) {
		mustServe(t, referee, "double", ft.Typed(func(_ context.Context, o order, from ft.Sender) (order, error) {
			if want := (ft.Sender{OwnerID: player.Info().OwnerID, Admin: true}); from != want {
				t.Errorf("the sender is %+v, want %+v", from, want)
			}
			o.Count *= 2
			return o, nil
		}))
		result, err := player.Run(t.Context(), ft.Call("double", map[string]any{"item": "ore", "count": 2, "note": []int{1}}))
		must(t, err)
		var got order
		must(t, result.Value.Decode(&got))
		if got.Item != "ore" || got.Count != 4 || result.Value.String() != `{"count":4,"item":"ore","note":[1]}` {
			t.Errorf("got %+v from %v", got, result.Value)
		}
		_, err = player.Run(t.Context(), ft.Call("double", "ore"))
		if !errors.Is(err, ft.ErrRaised) || !strings.Contains(err.Error(), "does not fit") {
			t.Errorf("text for a struct: got %v", err)
		}
	})
}

func TestAHandlerThatFailsAnswersItsCallAndNothingElse(t *testing.T) {
	var deep any = []any{}
	for range 100 {
		deep = []any{deep}
	}
	failures := []struct {
		handler ft.Handler
		says    string
	}{
		{answerWith(1, errors.New("no ore")), "no ore"},
		{answerWith(nil, errors.New("")), ""},
		{answerWith(nil, errors.New("bad \xff")), "bad \ufffd"},
		{answerWith(nil, errors.New(strings.Repeat("é", 1<<20))), "éé..."},
		{answerWith(nil, (*ft.TaskError)(nil)), "panicked"},
		{answerWith(make(chan int), nil), "chan int"},
		{answerWith("\xff", nil), "UTF-8"},
		{answerWith(math.NaN(), nil), "cannot be sent"},
		{answerWith(deep, nil), "max-json-depth"},
		{answerWith(make([]byte, 100<<10), nil), "max-value-bytes"},
		{answerWith(make([]byte, 2<<20), nil), "max-request-bytes"},
		{func(context.Context, ft.Value, ft.Sender) (any, error) { panic("boom") }, "panicked: boom"},
		{func(context.Context, ft.Value, ft.Sender) (any, error) { runtime.Goexit(); return nil, nil }, "without returning"},
	}
	inBothWorlds(t, func(t *testing.T, referee, player *ft.Session) {
		mustServe(t, referee, "m", func(ctx context.Context, v ft.Value, from ft.Sender) (any, error) {
			if v.IsZero() {
				return nil, nil
			}
			return failures[int(v.Number())].handler(ctx, v, from)
		})
		for i, failure := range failures {
			_, err := player.Run(t.Context(), ft.Call("m", i))
			if !errors.Is(err, ft.ErrRaised) || !strings.Contains(err.Error(), failure.says) {
				t.Errorf("got %.200v, want RAISED with %q", err, failure.says)
			}
		}
		result, err := player.Run(t.Context(), ft.Call("m", nil))
		if err != nil || !result.Value.IsZero() {
			t.Errorf("afterwards: got %v, %v", result.Value, err)
		}
	})
}

func TestAHandlerIsCancelled(t *testing.T) {
	type parties struct {
		referee, player *ft.Session
		call            *ft.Handle
		stopServing     context.CancelFunc
	}
	for name, tc := range map[string]struct {
		act        func(parties)
		cause, got error
	}{
		"with its call":    {func(p parties) { p.call.Cancel() }, ft.ErrCancelled, ft.ErrRequested},
		"with its caller":  {func(p parties) { p.player.Close() }, ft.ErrCancelled, ft.ErrClosed},
		"with its serve":   {func(p parties) { p.stopServing() }, context.Canceled, ft.ErrUnavailable},
		"with its session": {func(p parties) { p.referee.Close() }, ft.ErrClosed, ft.ErrUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			inBothWorlds(t, func(t *testing.T, referee, player *ft.Session) {
				ctx, stop := context.WithCancel(t.Context())
				defer stop()
				started, cause := make(chan struct{}), make(chan error, 1)
				_, err := referee.Serve(ctx, "m", func(ctx context.Context, _ ft.Value, _ ft.Sender) (any, error) {
					close(started)
					<-ctx.Done()
					cause <- context.Cause(ctx)
					return nil, ctx.Err()
				})
				must(t, err)
				call := player.Start(t.Context(), ft.Call("m", nil))
				<-started
				tc.act(parties{referee, player, call, stop})
				wantErr(t, <-cause, tc.cause)
				wantErr(t, waitErr(t, call), tc.got)
			})
		})
	}
}

func TestAReplyThatCrossesACancellationIsNotLogged(t *testing.T) {
	inBothWorlds(t, func(t *testing.T, referee, player *ft.Session) {
		for _, failure := range []error{nil, errors.New("late")} {
			// The kernel ends the serve, and with it the call, just before it reads the reply.
			serves := make(chan *ft.Handle, 1)
			serves <- mustServe(t, referee, "m", func(context.Context, ft.Value, ft.Sender) (any, error) {
				(<-serves).Cancel()
				return 1, failure
			})
			_, err := player.Run(t.Context(), ft.Call("m", nil))
			wantErr(t, err, ft.ErrUnavailable)
		}
	})
}

func TestHandlersStartInOrderAndRunTogether(t *testing.T) {
	const calls = 300
	for name, tc := range map[string]struct {
		wait func(ctx context.Context, all <-chan struct{})
		took time.Duration
	}{
		"returning": {func(context.Context, <-chan struct{}) {}, 0},
		"waiting with the context": {func(ctx context.Context, all <-chan struct{}) {
			select {
			case <-all:
			case <-ctx.Done():
			}
		}, 0},
		"blocking without it": {func(_ context.Context, all <-chan struct{}) { <-all }, 20 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			inBothWorlds(t, func(t *testing.T, referee, player *ft.Session) {
				started, all := make(chan int, calls), make(chan struct{})
				mustServe(t, referee, "m", func(ctx context.Context, v ft.Value, _ ft.Sender) (any, error) {
					runtime.Gosched()
					started <- int(v.Number())
					tc.wait(ctx, all)
					return nil, nil
				})
				var tasks []ft.Task
				for i := range calls {
					tasks = append(tasks, ft.Call("m", i))
				}
				begin := time.Now()
				h := player.Start(t.Context(), ft.WhenAll(tasks...))
				var order []int
				for range calls {
					order = append(order, <-started)
				}
				if took := time.Since(begin); took != tc.took || took == 0 && !slices.IsSorted(order) {
					t.Errorf("after %v, want %v, they had started in the order %v", took, tc.took, order)
				}
				close(all)
				must(t, waitErr(t, h))
			})
		})
	}
}

func TestANewRefereeTakesOverWhileTheOldOneFinishes(t *testing.T) {
	inBothWorlds(t, func(t *testing.T, old, player *ft.Session) {
		_, err := player.Run(t.Context(), ft.Call("m", nil))
		wantErr(t, err, ft.ErrUnavailable)
		finish := make(chan struct{})
		mustServe(t, old, "m", func(context.Context, ft.Value, ft.Sender) (any, error) {
			<-finish
			return "old", nil
		})
		first := player.Start(t.Context(), ft.Call("m", nil))
		mustServe(t, player, "m", answerWith("new", nil))
		second, err := player.Run(t.Context(), ft.Call("m", nil))
		must(t, err)
		close(finish)
		result, err := first.Wait(t.Context())
		if err != nil || result.Value.Text() != "old" || second.Value.Text() != "new" {
			t.Errorf("got %v and %v, %v", result.Value, second.Value, err)
		}
	})
}

func TestServeSaysWhyItCannot(t *testing.T) {
	tokens := filepath.Join(t.TempDir(), "players")
	const token = "a-player-token-of-some-length"
	must(t, os.WriteFile(tokens, []byte(token), 0o600))
	player := serveConfig(t, server.Config{PlayerTokenFile: tokens}).connect(t, ft.WithToken(token), ft.WithPlaintextToken())
	_, err := player.Serve(t.Context(), "m", answerWith(nil, nil))
	wantErr(t, err, ft.ErrDenied)

	admin := serve(t, nil).connect(t)
	_, err = admin.Serve(t.Context(), "", answerWith(nil, nil))
	wantErr(t, err, ft.ErrInvalid)
	_, err = admin.Serve(t.Context(), "m", nil)
	wantErr(t, err, ft.ErrInvalid)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = admin.Serve(ended, "m", answerWith(nil, nil))
	wantErr(t, err, context.Canceled)
	if live := liveTasks(t, admin); live != 0 {
		t.Errorf("%d tasks are left", live)
	}
}
