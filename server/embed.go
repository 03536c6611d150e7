package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"reflect"
	"runtime/debug"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/functions"
	"github.com/frametide/frametide/server/internal/wire"
	"github.com/frametide/frametide/server/internal/world"
)

// WorldInfo describes the world of a [Call], or the one that a driver is made for.
type WorldInfo struct {
	Name string
	// Manual says that frames run only when they are stepped, and wait for their drivers.
	Manual    bool
	FrameRate int
	Seed      uint64
}

func worldInfo(name string, config wire.WorldConfig) WorldInfo {
	return WorldInfo{Name: name, Manual: config.Manual, FrameRate: config.FrameRate, Seed: config.Seed}
}

// Function answers the calls of a method in every world, on a worker, and several at once. Any
// owner may call it, but for a signed player whose rules do not list the method. Call.Sender says who
// has.
//
// Its result may be nil, a bool, a number, a string, a []byte, a [kernel.Value], or a struct, map or
// slice, which goes as JSON. An error fails the call with RAISED and the error's text, unless it
// wraps one from a method of [Call], which has a reason of its own. A panic, or a result that cannot
// be sent, fails only that call.
//
// The context ends when the call is cancelled, times out or loses its owner, and when the world
// closes. The function keeps its worker until it returns, and a shutdown waits a second for that.
type Function func(ctx context.Context, call *Call) (any, error)

// Call is what a [Function] is asked. Its methods fail once the function's context has ended.
type Call struct {
	World  WorldInfo
	Method string
	Value  kernel.Value
	Sender kernel.Sender

	run *functions.Run
}

// Decode stores the call's value in the variable that target points to, by the rules of
// [encoding/json.Unmarshal]. Its error fails the call with INVALID.
func (c *Call) Decode(target any) error { return functions.Decode(c.Value, target) }

// Cubes returns the world's cubes from low to high, inclusive, as they are at one instant after the
// call began. In a manual world that is the same instant for all of a call's boxes. A box may reach
// 2,048 chunks, and the caller is charged for it until the call ends.
//
// Other calls have the worker while this one waits.
func (c *Call) Cubes(low, high chunks.Point) (*chunks.Box, error) { return c.run.Cubes(low, high) }

// Reserve charges the caller for memory that the function is about to allocate, until it returns.
// Its error says that the caller may not have so much, and fails the call with LIMIT.
func (c *Call) Reserve(sizeBytes int) error { return c.run.Reserve(sizeBytes) }

// Yield is what a long computation calls every few microseconds to milliseconds. It lets the calls
// of owners that have had less time go first, and returns the context's error.
func (c *Call) Yield() error { return c.run.Yield() }

// NewDriver makes one world's driver of some methods, each time that the world opens. It may return
// nil for a world that is to have none. Several worlds may open at once.
//
// The driver runs on the world's loop, by the rules of [kernel.Driver]. If it is an [io.Closer], it
// is closed after its world. An error keeps the world from opening.
type NewDriver func(world WorldInfo) (kernel.MethodDriver, error)

// checkMethods finds what is wrong with a config's own methods, as far as that shows without a world.
func checkMethods(config Config, nameBytes int) error {
	for method, function := range config.Functions {
		switch {
		case method == "" || len(method) > nameBytes:
			return fmt.Errorf("Config.Functions has the method %q; a method has from 1 to %d bytes (max-name-bytes)", method, nameBytes)
		case function == nil:
			return fmt.Errorf("Config.Functions[%q] is nil", method)
		}
	}
	for i, newDriver := range config.Drivers {
		if newDriver == nil {
			return fmt.Errorf("Config.Drivers[%d] is nil", i)
		}
	}
	if config.FunctionWorkers < 0 {
		return fmt.Errorf("Config.FunctionWorkers is %d; it must be 0 or more", config.FunctionWorkers)
	}
	return nil
}

// openFunctions opens the driver of a config's Functions.
func openFunctions(byMethod map[string]Function, pool *functions.Pool) world.OpenDriver {
	return func(name string, config wire.WorldConfig) (world.Driver, error) {
		info, methods := worldInfo(name, config), make(map[string]functions.Func, len(byMethod))
		for method, function := range byMethod {
			methods[method] = func(ctx context.Context, run *functions.Run, request *kernel.CallRequest) (any, error) {
				return function(ctx, &Call{World: info, Method: method, Value: request.Value, Sender: request.Sender, run: run})
			}
		}
		driver := pool.NewDriver(name, config.Manual, methods)
		return world.Driver{Kernel: driver, Link: driver.Link, Close: driver.Close}, nil
	}
}

// openOwnDriver opens the driver at an index of a config's Drivers.
func openOwnDriver(index int, newDriver NewDriver, logger *slog.Logger) world.OpenDriver {
	return func(name string, config wire.WorldConfig) (opened world.Driver, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				logger.Error("making a driver panicked", "world", name, "panic", cause, "stack", string(debug.Stack()))
				err = errors.New("it panicked; the server's log has the cause")
			}
			if err != nil {
				err = ending.WorldFailed.Errorf("opening world %q: Config.Drivers[%d]: %v", name, index, err)
			}
		}()
		driver, err := newDriver(worldInfo(name, config))
		switch {
		case err != nil || driver == nil:
			return world.Driver{}, err
		case !reflect.TypeOf(driver).Comparable():
			return world.Driver{}, fmt.Errorf("a %T cannot be compared; return a pointer", driver)
		}
		opened.Kernel = driver
		if closer, ok := driver.(io.Closer); ok {
			opened.Close = closer.Close
		}
		return opened, nil
	}
}
