package server_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/server"
)

// counter is a driver that numbers its world's calls of "count", or breaks a rule if it is asked to.
type counter struct {
	count  float64
	closed *atomic.Int32
}

type strayDetail struct{}

func (strayDetail) SizeBytes() int { return 0 }

func (*counter) Methods() []string                                   { return []string{"count"} }
func (*counter) Check(*kernel.Owner, kernel.Request) *kernel.Problem { return nil }
func (*counter) Cancel(kernel.Job)                                   {}
func (*counter) Pump() bool                                          { return false }
func (*counter) WaitingFor(kernel.Job) string                        { return "nothing" }

func (c *counter) Start(job kernel.Job, request kernel.Request) *kernel.Problem {
	switch request.(*kernel.CallRequest).Value.Text() {
	case "emit":
		job.Emit("stray")
	case "detail":
		job.Succeed(kernel.Value{}, strayDetail{})
	default:
		c.count++
		job.Succeed(kernel.Number(c.count), nil)
	}
	return nil
}

func (c *counter) Close() error {
	c.closed.Add(1)
	return nil
}

func TestADriverIsMadeForEachWorldAndClosedWithIt(t *testing.T) {
	var closed atomic.Int32
	config := server.Config{Drivers: []server.NewDriver{func(world server.WorldInfo) (kernel.MethodDriver, error) {
		if !world.Manual {
			return nil, nil
		}
		return &counter{closed: &closed}, nil
	}}}
	withServer(t, config, func(f *fixture) {
		for i, world := range []string{"a", "b"} {
			s, err := f.connectClient(world, true)
			f.must(err)
			c := libraryClient{s, f}
			_, err = c.run(ft.Call("count", "emit"))
			f.wantTaskError(err, ft.ErrWrongState, "emitted a string")
			_, err = c.run(ft.Call("count", "detail"))
			f.wantTaskError(err, ft.ErrWrongState, "strayDetail")
			_, err = c.run(ft.Repeat(2, ft.Call("count", nil)))
			f.must(err)
			result, err := c.run(ft.Call("count", nil))
			c.Close()
			synctest.Wait()
			if err != nil || result.Value.Number() != 3 || int(closed.Load()) != i+1 {
				f.Errorf("world %s: got %v, %v; %d drivers are closed", world, result.Value, err, closed.Load())
			}
		}
		_, err := f.libraryClient(false).run(ft.Call("count", nil))
		f.wantTaskError(err, ft.ErrUnavailable, "nobody serves")
	})
}

func TestAWorldWhoseDriverCannotBeMadeDoesNotOpen(t *testing.T) {
	type uncomparable struct {
		*counter
		_ []int
	}
	var made, closed atomic.Int32
	config := server.Config{Drivers: []server.NewDriver{
		func(server.WorldInfo) (kernel.MethodDriver, error) {
			made.Add(1)
			return &counter{closed: &closed}, nil
		},
		func(world server.WorldInfo) (kernel.MethodDriver, error) {
			switch world.Name {
			case "fails":
				return nil, errors.New("no map")
			case "panics":
				panic("boom")
			case "twin":
				return &counter{closed: new(atomic.Int32)}, nil
			case "value":
				return uncomparable{}, nil
			}
			return nil, nil
		},
	}}
	withServer(t, config, func(f *fixture) {
		for world, says := range map[string]string{
			"fails": `opening world "fails": Config.Drivers[1]: no map`, "panics": "panicked", "twin": `the method "count"`, "value": "return a pointer",
		} {
			_, err := f.connectClient(world, false)
			if !errors.Is(err, ft.ErrWorldFailed) || !strings.Contains(err.Error(), says) {
				f.Errorf("got %v, want WORLD_FAILED with %q", err, says)
			}
		}
		if open := made.Load() - closed.Load(); open != 1 {
			f.Errorf("%d drivers are open, want only the default world's", open)
		}
	})
}

func TestAConfigWithBadMethodsIsRefused(t *testing.T) {
	function := func(context.Context, *server.Call) (any, error) { return nil, nil }
	newCounter := func(server.WorldInfo) (kernel.MethodDriver, error) { return &counter{closed: new(atomic.Int32)}, nil }
	for says, config := range map[string]server.Config{
		`the method ""`:           {Functions: map[string]server.Function{"": function}},
		`Functions["f"] is nil`:   {Functions: map[string]server.Function{"f": nil}},
		"Drivers[0] is nil":       {Drivers: []server.NewDriver{nil}},
		"FunctionWorkers is -1":   {FunctionWorkers: -1},
		`has the method "count",`: {Functions: map[string]server.Function{"count": function}, Drivers: []server.NewDriver{newCounter}},
	} {
		_, err := server.New(config)
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want an error with %q", err, says)
		}
	}
}
