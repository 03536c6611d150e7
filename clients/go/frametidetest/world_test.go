package frametidetest_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
	"github.com/frametide/frametide/server"
)

func TestMain(m *testing.M) {
	actAsBotIfSpawned()
	goleak.VerifyTestMain(m)
}

// A recorder is a test that may fail without failing the real one.
type recorder struct {
	testing.TB
	ctx      context.Context
	cleanups []func()
	failures strings.Builder
	logs     strings.Builder
}

func (r *recorder) Context() context.Context { return r.ctx }
func (r *recorder) Cleanup(f func())         { r.cleanups = append(r.cleanups, f) }

func (r *recorder) Failed() bool { return r.failures.Len() > 0 }

func (r *recorder) Logf(format string, args ...any) { fmt.Fprintf(&r.logs, format+"\n", args...) }

func (r *recorder) Errorf(format string, args ...any) { fmt.Fprintf(&r.failures, format+"\n", args...) }

func (r *recorder) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	runtime.Goexit()
}

// failures runs a test as package testing would, and returns what it reported.
func failures(t *testing.T, test func(testing.TB)) string { return record(t, test).failures.String() }

func record(t *testing.T, test func(testing.TB)) *recorder {
	ctx, cancel := context.WithCancel(t.Context())
	r := &recorder{TB: t, ctx: ctx}
	done := make(chan struct{})
	go func() {
		defer close(done)
		test(r)
	}()
	<-done
	cancel()
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	return r
}

func wantAll(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

func TestALeakFailsTheTestAndSaysWhatItWaitsFor(t *testing.T) {
	got := failures(t, func(t testing.TB) {
		w := frametidetest.New(t)
		w.Step(2)
		w.Start(ft.Sequence(ft.WaitUntil(ft.Var("door/open"))).Named("cutscene").InScope("level"))
		bob := w.Join("bob")
		for range 25 {
			bob.Start(t.Context(), ft.Promise())
		}
	})
	t.Log(got)
	wantAll(t, got, "leaked", `sequence "cutscene" in scope "level", started in frame 2`, "door/open", `session "bob"`, "and 5 more")
}

func TestCancelledTasksAreNoLeak(t *testing.T) {
	got := failures(t, func(t testing.TB) {
		w := frametidetest.New(t)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		w.Session.Start(ctx, ft.Promise())
		t.Cleanup(w.Start(ft.Promise()).Cancel)
		bob := w.Join("bob")
		defer bob.Close()
		bob.Start(t.Context(), ft.Promise())
		w.Step(1)
	})
	if got != "" {
		t.Error(got)
	}
}

func TestAwaitGivesUpOnATaskThatCannotEnd(t *testing.T) {
	got := failures(t, func(t testing.TB) {
		w := frametidetest.New(t)
		h := w.Start(ft.WaitUntil(ft.Var("never")))
		defer h.Cancel()
		_, err := w.Await(h)
		t.Errorf("Await returned %v", err)
	})
	wantAll(t, got, "stepping", "after frame 216000", "never")
}

func TestAStepFollowsWhatEverySessionDid(t *testing.T) {
	w := frametidetest.New(t, frametidetest.WithConfig(ft.WorldConfig{FrameRate: 10}))
	for range 50 {
		bob := w.Join("bob")
		bob.Start(t.Context(), ft.HoldTimeScale(0))
		frame := bob.Start(t.Context(), ft.NextFrame())
		delay := w.Start(ft.Delay(100 * time.Millisecond))
		w.StepFor(time.Second)
		if !frametidetest.Ended(frame) || frametidetest.Ended(delay) {
			t.Fatal("frames should pass while bob pauses the world, and time should not")
		}
		bob.Close()
		w.Step(1)
		if !frametidetest.Ended(delay) {
			t.Fatal("bob's pause outlived him")
		}
	}
}

func TestTheWorldOutlivesItsFirstSession(t *testing.T) {
	w := frametidetest.New(t)
	h := w.Join("bob").Start(t.Context(), ft.DelayFrames(5))
	w.Session.Close()
	w.Step(2)
	if r, err := w.Await(h); err != nil || r.Frame != 5 {
		t.Errorf("got frame %d, %v", r.Frame, err)
	}
}

func TestInABubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := frametidetest.New(t, frametidetest.WithAddr(""))
		frames := make(chan uint64, 1)
		go func() {
			r, _ := w.Session.Run(t.Context(), ft.Delay(time.Second))
			frames <- r.Frame
		}()
		synctest.Wait()
		w.StepFor(time.Minute)
		if frame := <-frames; frame != 60 {
			t.Errorf("got frame %d, want 60", frame)
		}
	})
}

// runningServer returns the address of a server that is not the kit's own.
func runningServer(t *testing.T) string {
	srv, err := server.New(server.Config{})
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	served := make(chan error, 1)
	go func() { served <- srv.Serve(listener, nil) }()
	t.Cleanup(func() {
		if err := errors.Join(srv.Shutdown(context.WithoutCancel(t.Context())), <-served); err != nil {
			t.Error(err)
		}
	})
	return listener.Addr().String()
}

func TestOnARunningServer(t *testing.T) {
	addr := runningServer(t)
	byOption := frametidetest.New(t, frametidetest.WithAddr(addr))
	t.Setenv("FRAMETIDE_TEST_ADDR", addr)
	byEnv := frametidetest.New(t)
	byOption.Step(1)
	byEnv.Step(2)

	admin, err := ft.NewAdmin(addr)
	if err != nil {
		t.Fatal(err)
	}
	defer admin.Close()
	for i, w := range []*frametidetest.World{byOption, byEnv} {
		report, err := admin.InspectWorld(t.Context(), w.Session.Info().World)
		if err != nil || report.Time.Frame != uint64(i+1) {
			t.Errorf("world %d: got %+v, %v", i, report, err)
		}
	}
}
