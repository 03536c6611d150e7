package connection

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/status"

	"github.com/frametide/frametide/internal/errorinfo"
	"github.com/frametide/frametide/internal/redirect"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

const (
	// attemptTimeout is how long a server has to answer a resume.
	attemptTimeout = 8 * time.Second
	firstPause     = 50 * time.Millisecond
	longestPause   = 2 * time.Second
)

// A GraceError says that no attempt to resume succeeded within the grace.
type GraceError struct {
	grace time.Duration
	last  error
}

func (e *GraceError) Error() string {
	return fmt.Sprintf("the grace of %v ran out; the last attempt to resume failed with: %s", e.grace, status.Convert(e.last).Message())
}

// isLoss tells a failure of the transport from an ending that the server chose.
func isLoss(err error) bool { return !errors.Is(err, io.EOF) && errorinfo.Of(err) == nil }

func isTemporary(err error) bool {
	switch errorinfo.Of(err).GetReason() {
	case "WORLD_ELSEWHERE", "CLUSTER", "RATE_LIMITED", "LIMIT", "ISSUER_UNAVAILABLE":
		return true
	}
	return isLoss(err)
}

// A backoff gives the pauses before attempts: none, and then ever longer ones, with jitter.
type backoff struct{ limit time.Duration }

func (b *backoff) next() time.Duration {
	pause := b.limit/2 + rand.N(b.limit/2+1) //nolint:gosec // jitter is no secret
	b.limit = min(max(2*b.limit, firstPause), longestPause)
	return pause
}

// resume returns the link that replaces one that was lost.
func (c *Connection) resume(lost *Link, pause *backoff) (*Link, error) {
	c.config.Breaker.awaitRestored(c.ctx)
	c.mu.Lock()
	resume := &pb.Resume{Token: lost.Greeting.GetWelcome().GetResumeToken(), Received: c.receipts.received}
	c.mu.Unlock()
	hello := &pb.Hello{World: c.world, Resume: resume, Heartbeats: true}
	// The world's last server may be gone, and then the given one knows what became of the world.
	targets := [2]string{lost.target, c.config.Given}
	deadline := time.Now().Add(c.grace)
	for attempts := 0; ; attempts++ {
		select {
		case <-time.After(min(pause.next(), time.Until(deadline))):
		case <-c.ctx.Done():
			return nil, c.ctx.Err()
		}
		began := time.Now()
		link, err := c.attempt(targets[attempts%2], hello)
		// An attempt that timed out because this process was frozen says nothing of the server.
		wasFrozen := time.Since(began) > 2*attemptTimeout && began.Before(deadline)
		switch {
		case err == nil:
			c.confirm(link.Greeting.GetWelcome().GetRequests())
			return link, nil
		case !isTemporary(err) || c.ctx.Err() != nil:
			return nil, err
		case !time.Now().Before(deadline) && !wasFrozen:
			return nil, &GraceError{c.grace, err}
		}
	}
}

func (c *Connection) attempt(target string, hello *pb.Hello) (link *Link, err error) {
	ctx, cancel := context.WithTimeout(c.ctx, attemptTimeout)
	defer cancel()
	err = redirect.Follow(target, func(to redirect.Destination) (*errdetails.ErrorInfo, error) {
		// A new client, since the last one may hold a dead socket, and has a backoff of its own.
		client, err := c.config.Dial(to.Target)
		if err != nil {
			return nil, err
		}
		link, err = Open(ctx, client, to.Target, hello)
		return errorinfo.Of(err), err
	})
	return link, err
}
