package registry

import (
	"context"
	"sync"

	"github.com/frametide/frametide/server/internal/ending"
)

// nameLocks keeps two callers from making, starting or deleting the same world at once. Any of
// those may wait for the disk or the network, so other names must not wait.
type nameLocks struct {
	// closing is closed when no more locks are given.
	closing chan struct{}
	holders sync.WaitGroup

	mu sync.Mutex
	// held has a channel for each name that is locked, which is closed when it no longer is.
	held   map[string]chan struct{}
	closed bool
}

func newNameLocks() *nameLocks {
	return &nameLocks{closing: make(chan struct{}), held: map[string]chan struct{}{}}
}

func (l *nameLocks) lock(ctx context.Context, name string) (unlock func(), err error) {
	for {
		l.mu.Lock()
		closed, busy := l.closed, l.held[name]
		if !closed && busy == nil {
			l.held[name] = make(chan struct{})
			l.holders.Add(1)
		}
		l.mu.Unlock()
		if closed {
			return nil, ending.ShuttingDown()
		} else if busy == nil {
			return func() { l.unlock(name) }, nil
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return nil, ending.OfContext(ctx)
		}
	}
}

func (l *nameLocks) unlock(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.held[name])
	delete(l.held, name)
	l.holders.Done()
}

// close refuses new locks. Those that are held go on until wait returns.
func (l *nameLocks) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		l.closed = true
		close(l.closing)
	}
}

func (l *nameLocks) wait() { l.holders.Wait() }
