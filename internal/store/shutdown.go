package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"
)

const (
	// ShutdownGrace is how long calls have to end, in all, once a shutdown has begun.
	ShutdownGrace = 5 * time.Second
	// closeGrace is how much longer Close may wait, for the calls that were cut off to let go.
	closeGrace = time.Second
)

// ErrCutOff is wrapped by the errors of calls that have not ended within ShutdownGrace.
var ErrCutOff = fmt.Errorf("the store has had its %v to shut down", ShutdownGrace)

var errClosed = errors.New("the store is closed")

// shutdown is the one deadline that all of a store's calls share.
type shutdown struct {
	// cutoff ends when the grace is over or the store is closed, and its cause says which.
	cutoff context.Context
	cut    context.CancelCauseFunc
	begin  func() *time.Timer
}

func newShutdown() *shutdown {
	s := &shutdown{}
	s.cutoff, s.cut = context.WithCancelCause(context.Background())
	s.begin = sync.OnceValue(func() *time.Timer { return time.AfterFunc(ShutdownGrace, func() { s.cut(ErrCutOff) }) })
	return s
}

// BeginShutdown implements [Store].
func (s *shutdown) BeginShutdown() { s.begin() }

// interruption returns why a call must not go on, or nil.
func (s *shutdown) interruption(caller context.Context) error {
	if s.cutoff.Err() != nil {
		return context.Cause(s.cutoff)
	} else if caller.Err() != nil {
		return context.Cause(caller)
	}
	return nil
}

// pace is called before encoding each record of a commit, and returns why to stop, or nil. It yields
// the processor about twice a millisecond: with every processor busy, a frame would otherwise wait
// 10 ms for the scheduler to preempt the commit.
func (s *shutdown) pace(record int) error {
	if record%32 != 31 {
		return nil
	}
	runtime.Gosched()
	return context.Cause(s.cutoff)
}

// bound returns a context that also ends at the cutoff.
func (s *shutdown) bound(caller context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(caller)
	stop := context.AfterFunc(s.cutoff, func() { cancel(context.Cause(s.cutoff)) })
	return ctx, func(cause error) {
		stop()
		cancel(cause)
	}
}

// close runs the function that releases a store, and stops waiting for it after the graces.
func (s *shutdown) close(release func() error) error {
	defer s.cut(errClosed)
	defer s.begin().Stop()
	ctx, giveUp := context.WithCancelCause(context.Background())
	defer giveUp(nil)
	defer after(s.cutoff, closeGrace, func() { giveUp(ErrCutOff) })()
	if err := await(ctx, release); err != nil {
		return fmt.Errorf("closing the store: %w", err)
	}
	return nil
}

// after calls do some time after a context has ended, unless stop is called before the context ends.
func after(ctx context.Context, delay time.Duration, do func()) (stop func() bool) {
	return context.AfterFunc(ctx, func() { time.AfterFunc(delay, do) })
}

// await runs a call that cannot be interrupted, and leaves it behind if ctx ends first.
func await(ctx context.Context, call func() error) error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// slots is a semaphore that serves its waiters in order.
type slots chan struct{}

func (s slots) take(ctx context.Context) error {
	if ctx.Err() == nil {
		select {
		case s <- struct{}{}:
			return nil
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

func (s slots) release() { <-s }
