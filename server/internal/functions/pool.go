// Package functions answers calls with an embedding program's functions, on workers.
//
// A [Driver] and its calls belong to one world's loop. A [Run] is a call's side on a worker. The
// two sides share only the driver's inbox, and the one answer to each request for cubes.
package functions

import (
	"cmp"
	"log/slog"
	"runtime"
	"time"

	"github.com/frametide/frametide/internal/workers"
)

// Pool is the workers that the functions of all worlds share, by time used: between worlds, and
// then between a world's owners. They are not the chunk workers, since a function may block.
type Pool struct {
	workers *workers.Pool
	// ownerWorkers is as many as one owner may have at once. The rest are for other owners, even if
	// its functions never yield.
	ownerWorkers int
	messageBytes int
	logger       *slog.Logger
}

// NewPool makes a pool of count workers or, for 0, of as many as there are chunk workers. The
// messages of failures are clipped to messageBytes.
func NewPool(count, messageBytes int, logger *slog.Logger) *Pool {
	count = cmp.Or(count, max(runtime.GOMAXPROCS(0)-1, 2))
	return &Pool{
		workers: workers.NewPool(workers.Config{Workers: count}), ownerWorkers: max(count/2, 1),
		messageBytes: messageBytes, logger: logger,
	}
}

// closeGrace is how long Close waits for a function that ignores its context.
const closeGrace = time.Second

// Close ends the workers, and waits for the functions to return, so that a program can then close
// what they use. Close the drivers first, which cancels them.
func (p *Pool) Close() {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		p.workers.Close()
	}()
	select {
	case <-closed:
	case <-time.After(closeGrace):
		p.logger.Warn("a cancelled function has not returned", "after", closeGrace)
	}
}
