package server_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/server"
)

func withFunction(function server.Function) server.Config {
	return server.Config{Functions: map[string]server.Function{"f": function}, FunctionWorkers: 2}
}

// connectClient joins a flat world with the Go client.
func (f *fixture) connectClient(world string, manual bool) (*ft.Session, error) {
	dial := func(ctx context.Context, _ string) (net.Conn, error) { return f.grpc.DialContext(ctx) }
	s, err := ft.Connect(f.Context(), "passthrough:///test", ft.WithDialOptions(grpc.WithContextDialer(dial)),
		ft.WithWorld(world), ft.WithCreate(ft.WorldConfig{Manual: manual, Terrain: ft.Flat}))
	if err == nil {
		f.Cleanup(func() { s.Close() })
	}
	return s, err
}

// libraryClient is a session of the Go client that steps its world if that is manual.
type libraryClient struct {
	*ft.Session
	f *fixture
}

func (f *fixture) libraryClient(manual bool) libraryClient {
	f.Helper()
	s, err := f.connectClient("w", manual)
	f.must(err)
	return libraryClient{s, f}
}

func (c libraryClient) start(task ft.Task) *ft.Handle { return c.Start(c.f.Context(), task) }

func (c libraryClient) run(task ft.Task) (ft.Result, error) {
	h := c.start(task)
	if c.Info().Config.Manual {
		c.start(ft.StepUntil(h, 0))
	}
	return h.Wait(c.f.Context())
}

// usage returns the client's own part of a report, once the server is at rest.
func (c libraryClient) usage() ft.OwnerReport {
	synctest.Wait()
	result, err := c.Run(c.f.Context(), ft.Inspect())
	c.f.must(err)
	for _, owner := range result.Report.Owners {
		if owner.OwnerID == c.Info().OwnerID {
			return owner
		}
	}
	c.f.Fatal("the report lacks its own owner")
	return ft.OwnerReport{}
}

func inBothKindsOfWorld(t *testing.T, config server.Config, test func(*fixture, libraryClient)) {
	for name, manual := range map[string]bool{"real-time": false, "manual": true} {
		t.Run(name, func(t *testing.T) {
			withServer(t, config, func(f *fixture) { test(f, f.libraryClient(manual)) })
		})
	}
}

func (f *fixture) wantTaskError(err error, reason ft.Reason, text string) {
	f.Helper()
	if !errors.Is(err, reason) || !strings.Contains(err.Error(), text) {
		f.Errorf("got %.300v, want %v with %q", err, reason, text)
	}
}

func TestAFunctionGetsItsCallAndComesBeforeAServe(t *testing.T) {
	config := withFunction(func(_ context.Context, call *server.Call) (any, error) {
		var in struct{ N int }
		err := call.Decode(&in)
		return []any{in.N + 1, call.Method, call.World.Name, call.Sender.OwnerID, call.Sender.Admin}, err
	})
	inBothKindsOfWorld(t, config, func(f *fixture, c libraryClient) {
		_, _ = c.Serve(f.Context(), "f", func(context.Context, ft.Value, ft.Sender) (any, error) { return "served", nil })
		result, err := c.run(ft.Call("f", map[string]int{"n": 1}))
		if want := fmt.Sprintf(`[2,"f","w",%d,true]`, c.Info().OwnerID); err != nil || result.Value.String() != want {
			f.Errorf("got %v, %v; want %s", result.Value, err, want)
		}
		_, err = c.run(ft.Call("f", "text"))
		f.wantTaskError(err, ft.ErrInvalid, "call.value")
	})
}

func TestAFunctionThatFailsFailsOnlyItsCall(t *testing.T) {
	type answer func(*server.Call) (any, error)
	giving := func(result any, err error) answer { return func(*server.Call) (any, error) { return result, err } }
	reading := func(low, high chunks.Point) answer {
		return func(c *server.Call) (any, error) {
			_, err := c.Cubes(low, high)
			return nil, fmt.Errorf("looking around: %w", err)
		}
	}
	const far = 1 << 29
	cases := []struct {
		answer answer
		reason ft.Reason
		says   string
	}{
		{giving(1, errors.New("no way")), ft.ErrRaised, "no way"},
		{giving(nil, errors.New("bad \xff"+strings.Repeat("é", 1<<20))), ft.ErrRaised, "bad \ufffdéé"},
		{giving("\xff", nil), ft.ErrWrongState, "UTF-8"},
		{giving(math.NaN(), nil), ft.ErrWrongState, "finite"},
		{giving(kernel.JSON("{"), nil), ft.ErrWrongState, "not JSON"},
		{giving(make(chan int), nil), ft.ErrWrongState, "chan int"},
		{giving(make([]byte, 2<<20), nil), ft.ErrLimit, "max-value-bytes"},
		{func(*server.Call) (any, error) { panic("secret") }, ft.ErrWrongState, "panicked; the server's log"},
		{func(*server.Call) (any, error) { runtime.Goexit(); return nil, nil }, ft.ErrWrongState, "without returning"},
		{func(c *server.Call) (any, error) { return nil, c.Reserve(math.MaxInt) }, ft.ErrLimit, "cannot reserve"},
		{func(c *server.Call) (any, error) { return nil, c.Reserve(1 << 30) }, ft.ErrLimit, "max-memory-bytes"},
		{reading(chunks.Point{X: 1}, chunks.Point{}), ft.ErrInvalid, "looking around: the corner (1, 0, 0)"},
		{reading(chunks.Point{}, chunks.Point{X: math.MaxInt32}), ft.ErrInvalid, "past the world"},
		{reading(chunks.Point{}, chunks.Point{X: 2048 * 16}), ft.ErrLimit, "2049 chunks"},
		{reading(chunks.Point{X: -far, Y: -far, Z: -far}, chunks.Point{X: far, Y: far, Z: far}), ft.ErrLimit, "the limit is 2048"},
	}
	config := withFunction(func(_ context.Context, call *server.Call) (any, error) {
		if call.Value.Kind() != kernel.NumberValue {
			return call.Value, nil
		}
		return cases[int(call.Value.Number())].answer(call)
	})
	config.Limits = map[string]uint64{"max-memory-bytes": 1 << 30}
	inBothKindsOfWorld(t, config, func(f *fixture, c libraryClient) {
		// More rounds than there are workers, so that a lost worker would show.
		for range 3 {
			for i, tc := range cases {
				_, err := c.run(ft.Call("f", i))
				f.wantTaskError(err, tc.reason, tc.says)
			}
		}
		result, err := c.run(ft.Call("f", "well"))
		if err != nil || result.Value.Text() != "well" {
			f.Errorf("afterwards: got %v, %v", result.Value, err)
		}
	})
}

func TestAFunctionIsCancelled(t *testing.T) {
	stepAndWait := func(c libraryClient) {
		c.start(ft.Step(1))
		synctest.Wait()
	}
	for name, tc := range map[string]struct {
		manual bool
		act    func(libraryClient, *ft.Handle)
	}{
		"with its call":             {false, func(_ libraryClient, h *ft.Handle) { h.Cancel() }},
		"by its timeout":            {false, func(libraryClient, *ft.Handle) { time.Sleep(2 * time.Second) }},
		"with its owner":            {false, func(c libraryClient, _ *ft.Handle) { c.Close() }},
		"with its world":            {false, func(c libraryClient, _ *ft.Handle) { c.f.must(c.f.server.Shutdown(c.f.Context())) }},
		"before a manual frame":     {true, func(_ libraryClient, h *ft.Handle) { h.Cancel() }},
		"with the owner of a frame": {true, func(c libraryClient, _ *ft.Handle) { stepAndWait(c); c.Close() }},
		"with the world of a frame": {true, func(c libraryClient, _ *ft.Handle) { stepAndWait(c); c.f.must(c.f.server.Shutdown(c.f.Context())) }},
	} {
		t.Run(name, func(t *testing.T) {
			var running atomic.Int32
			config := withFunction(func(ctx context.Context, call *server.Call) (any, error) {
				running.Add(1)
				<-ctx.Done()
				if _, err := call.Cubes(chunks.Point{}, chunks.Point{}); err != nil && call.Yield() != nil {
					running.Add(-1)
				}
				return nil, nil
			})
			withServer(t, config, func(f *fixture) {
				c := f.libraryClient(tc.manual)
				h := c.start(ft.Call("f", nil).Timeout(time.Second))
				synctest.Wait()
				before := running.Load()
				tc.act(c, h)
				synctest.Wait()
				if after := running.Load(); before != 1 || after != 0 {
					f.Errorf("%d ran before, and %d after", before, after)
				}
			})
		})
	}
}

func TestAShutdownWaitsASecondForAFunction(t *testing.T) {
	for takes, want := range map[time.Duration]time.Duration{time.Second / 2: time.Second / 2, 5 * time.Second: time.Second} {
		withServer(t, withFunction(func(ctx context.Context, _ *server.Call) (any, error) {
			<-ctx.Done()
			time.Sleep(takes)
			return nil, nil
		}), func(f *fixture) {
			f.libraryClient(false).start(ft.Call("f", nil))
			synctest.Wait()
			begin := time.Now()
			f.must(f.server.Shutdown(f.Context()))
			if took := time.Since(begin); took != want {
				f.Errorf("with a function that takes %v, the shutdown took %v", takes, took)
			}
			time.Sleep(takes)
		})
	}
}

func TestAFloodOfFunctionsLeavesWorkersToOtherOwners(t *testing.T) {
	for name, tc := range map[string]struct {
		flooders int
		yields   bool
	}{"one owner that never yields": {1, false}, "many that do": {5, true}} {
		t.Run(name, func(t *testing.T) {
			var running, begun atomic.Int32
			config := withFunction(func(ctx context.Context, call *server.Call) (any, error) {
				begun.Add(1)
				for call.Value.Flag() && ctx.Err() == nil && (!tc.yields || call.Yield() == nil) {
					if n := running.Add(1); n > 2 {
						t.Errorf("%d functions run on two workers", n)
					}
					time.Sleep(time.Millisecond)
					running.Add(-1)
				}
				return nil, nil
			})
			withServer(t, config, func(f *fixture) {
				var flooders []libraryClient
				for range tc.flooders {
					c := f.libraryClient(false)
					flooders = append(flooders, c)
					for range 100 {
						c.start(ft.Call("f", true))
					}
				}
				time.Sleep(time.Second)
				_, err := f.libraryClient(false).run(ft.Call("f", false).Timeout(50 * time.Millisecond))
				f.must(err)
				if n := int(begun.Load()); n != tc.flooders+1 {
					f.Errorf("%d functions have begun, want one for each owner", n)
				}
				for _, c := range flooders {
					u := c.usage()
					if last := u.Tasks[99].WaitingFor; !strings.Contains(last, `function "f", behind the owner's earlier calls`) {
						f.Errorf("the last call waits for %s", last)
					}
					if fair := 2 * time.Second / 5; tc.yields && (u.WorkerTime-fair).Abs() > fair/10 {
						f.Errorf("an owner has had %v, want about %v", u.WorkerTime, fair)
					}
					defer c.Close()
				}
			})
		})
	}
}

func TestAFunctionsMemoryIsChargedUntilItReturns(t *testing.T) {
	const reserved, leastOfBox = 8 << 20, 2048 * 8
	withServer(t, withFunction(func(ctx context.Context, call *server.Call) (any, error) {
		var err error
		if call.Value.Flag() {
			err = call.Reserve(reserved)
		} else if call.Value.Kind() == kernel.TextValue {
			_, err = call.Cubes(chunks.Point{}, chunks.Point{X: 2048*16 - 1})
		}
		<-ctx.Done()
		return nil, err
	}), func(f *fixture) {
		held := func(value any) (during, after uint64) {
			c := f.libraryClient(false)
			h := c.start(ft.Call("f", value))
			time.Sleep(time.Second)
			during = c.usage().HeldBytes
			h.Cancel()
			return during, c.usage().HeldBytes
		}
		plain, idle := held(nil)
		for value, least := range map[any]uint64{true: reserved, "box": leastOfBox} {
			if during, after := held(value); during < plain+least || after > idle+1024 {
				f.Errorf("%v: held %d and then %d; a plain call holds %d and then %d", value, during, after, plain, idle)
			}
		}
	})
}

// ends reads both ends of a row of cubes, which lie in different chunks.
func ends(_ context.Context, call *server.Call) (any, error) {
	low, high := chunks.Point{X: -40, Y: 3, Z: -1}, chunks.Point{X: 600, Y: 3, Z: 20}
	time.Sleep(time.Duration(call.Value.Number()))
	box, err := call.Cubes(low, high)
	if err != nil {
		return nil, err
	}
	first, _ := box.At(low)
	last, _ := box.At(high)
	if _, inside := box.At(chunks.Point{X: -41, Y: 3}); inside || first != last {
		return nil, fmt.Errorf("the ends are %d and %d; a cube beyond them is inside: %v", first, last, inside)
	}
	return first, nil
}

func fillRow(cube int) ft.Task {
	return ft.Edit(ft.FillBox(ft.Int3{X: -40, Y: 3, Z: -1}, ft.Int3{X: 600, Y: 3, Z: 20}, ft.Cube(cube)))
}

func TestAFunctionSeesWholeEdits(t *testing.T) {
	inBothKindsOfWorld(t, withFunction(ends), func(f *fixture, c libraryClient) {
		var edits []ft.Task
		for cube := range 20 {
			edits = append(edits, fillRow(cube+1))
		}
		_, err := c.run(ft.WhenAll(ft.Sequence(edits...), ft.Repeat(20, ft.Call("f", nil))))
		f.must(err)
		result, err := c.run(ft.Sequence(fillRow(99), ft.Call("f", nil)))
		if err != nil || result.Value.Cube() != 99 {
			f.Errorf("after its owner's edit: got %v, %v", result.Value, err)
		}
	})
}

func TestAManualFrameWaitsForFunctionsAndEndsThemInOrder(t *testing.T) {
	const calls = 40 // more than an owner may have begun
	withServer(t, withFunction(ends), func(f *fixture) {
		c := f.libraryClient(true)
		var tasks []ft.Task
		for i := range calls {
			tasks = append(tasks, ft.Sequence(ft.Call("f", time.Duration(i%7)*100*time.Millisecond), ft.Add("ended", 1)))
		}
		quick := c.start(ft.Call("f", 0))
		synctest.Wait() // It asks for cubes before the edit starts, and gets them only in the frame.
		c.start(fillRow(7))
		result, err := c.run(ft.WhenAll(tasks...))
		f.must(err)
		for i, r := range result.Results {
			if r.Value.Number() != float64(i+1) || result.Frame != 1 {
				f.Fatalf("call %d was number %v to end, in frame %d", i, r.Value, result.Frame)
			}
		}
		result, err = quick.Wait(f.Context())
		if err != nil || result.Value.Cube() != 7 {
			f.Errorf("got %v, %v", result.Value, err)
		}
	})
}
