// Package generate calls generators that are not ours, and so may be slow, hang, panic or be wrong.
package generate

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/frametide/frametide/internal/workers"
)

// Set is an engine's generators, by name. It is safe for concurrent use.
type Set struct {
	pool   workers.Config
	logger *slog.Logger

	mu     sync.Mutex
	byName map[string]*Shared
}

// NewSet makes a set in which each generator has a pool of its own, so that none waits for another.
func NewSet(pool workers.Config, logger *slog.Logger) *Set {
	return &Set{pool: pool, logger: logger, byName: map[string]*Shared{}}
}

// Named returns what the worlds of a generator share.
func (s *Set) Named(name string) *Shared {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName[name] == nil {
		s.byName[name] = &Shared{Pool: workers.NewPool(s.pool), calls: workers.NewPool(s.pool), name: name, logger: s.logger}
	}
	return s.byName[name]
}

// Close stops the pools. It does not wait for a call that ignores its context.
func (s *Set) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, shared := range s.byName {
		shared.Pool.Close()
		shared.calls.Stop()
	}
}

// Shared is what the worlds of one generator have in common.
type Shared struct {
	// Pool runs the jobs that wait for the generator.
	Pool   *workers.Pool
	name   string
	logger *slog.Logger
	// calls runs the generator itself, so that a call which ignores its context can be left behind. It
	// then keeps its worker until it returns.
	calls *workers.Pool

	batches, failures, nanoseconds atomic.Uint64

	mu              sync.Mutex
	failureLoggedAt time.Time
	// failing says that the last line in the log was of a failure.
	failing bool
}

// Stats is how a generator is doing.
type Stats struct {
	// Batches counts the batches of chunks that were asked for, and FailedBatches those that lacked a chunk
	// even after their retries.
	Batches, FailedBatches uint64
	// BatchTime is how long they all took.
	BatchTime time.Duration
	// RunningCalls have yet to return.
	RunningCalls uint64
}

// Stats returns the generator's figures.
func (s *Shared) Stats() Stats {
	return Stats{
		Batches: s.batches.Load(), FailedBatches: s.failures.Load(), BatchTime: time.Duration(s.nanoseconds.Load()),
		RunningCalls: uint64(s.calls.Stats().Running),
	}
}

// logEvery is the least time between two lines about a generator's failures.
const logEvery = 10 * time.Second

// record counts a batch, and logs when the generator fails and when it works again.
func (s *Shared) record(took time.Duration, failure *Error) {
	s.batches.Add(1)
	s.nanoseconds.Add(uint64(took))
	if failure != nil {
		s.failures.Add(1)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case failure != nil && time.Since(s.failureLoggedAt) >= logEvery:
		s.failing, s.failureLoggedAt = true, time.Now()
		s.logger.Error("a generator failed", "generator", s.name, "error", failure.cause)
	case failure == nil && s.failing:
		s.failing = false
		s.logger.Info("a generator works again", "generator", s.name)
	}
}
