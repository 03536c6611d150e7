package connection

import (
	"context"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var errCut = status.Error(codes.Unavailable, "the test cut the connection")

// A Breaker lets the test kit cut one session's connection, as a network would. A nil one never does.
type Breaker struct {
	mu       sync.Mutex
	link     *Link
	restored chan struct{} // nil unless it is cut
}

type breakerKey struct{}

// WithBreaker returns a breaker, and a context for Connect that puts a session behind it.
func WithBreaker(ctx context.Context) (context.Context, *Breaker) {
	b := &Breaker{}
	return context.WithValue(ctx, breakerKey{}, b), b
}

// BreakerOf returns the breaker of a context from [WithBreaker], or nil.
func BreakerOf(ctx context.Context) *Breaker {
	b, _ := ctx.Value(breakerKey{}).(*Breaker)
	return b
}

// Cut drops the link, and holds back every attempt to resume until [Breaker.Restore].
func (b *Breaker) Cut() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.restored == nil {
		b.restored = make(chan struct{})
	}
	if b.link != nil {
		b.link.drop(errCut)
	}
}

// Restore lets the session resume.
func (b *Breaker) Restore() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.restored != nil {
		close(b.restored)
		b.restored = nil
	}
}

// IsCut reports whether the last call was Cut, and not Restore.
func (b *Breaker) IsCut() bool { return b.cutUntil() != nil }

func (b *Breaker) cutUntil() <-chan struct{} {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.restored
}

func (b *Breaker) attach(link *Link) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.link = link
	if b.restored != nil {
		link.drop(errCut)
	}
}

func (b *Breaker) awaitRestored(ctx context.Context) {
	if restored := b.cutUntil(); restored != nil {
		select {
		case <-restored:
		case <-ctx.Done():
		}
	}
}
