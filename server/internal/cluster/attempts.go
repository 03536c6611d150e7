package cluster

import (
	"context"
	"errors"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	etcd "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	// The pause after an attempt that a member could not serve doubles, from firstPause to longestPause.
	firstPause, longestPause = 5 * time.Millisecond, 200 * time.Millisecond
	// hedgeDelay is how long an attempt may go unanswered before another member is asked too.
	hedgeDelay = 200 * time.Millisecond
	// mostInFlight bounds what hedging adds to the load of an etcd that is only slow.
	mostInFlight = 6
)

// ask makes a call to etcd until a member that has a leader answers it, or ctx ends, as it must.
//
// The client sends each attempt to the next member in turn. A member that is cut off from its peers first
// hangs, and then, once it has noticed, refuses calls that require a leader. An attempt that was given up
// may still take effect, so the call must do no harm if it acts twice, or late.
func ask[T any](ctx context.Context, c *connection, call func(context.Context) (T, error)) (T, error) {
	type outcome struct {
		answer T
		err    error
	}
	ctx, cancel := context.WithCancel(etcd.WithRequireLeader(ctx))
	defer cancel()
	var (
		outcomes = make(chan outcome, mostInFlight)
		inFlight int
		last     outcome
		pause    = firstPause
		next     = time.NewTimer(0)
	)
	defer next.Stop()
	// Attempts end with ctx, and theirs is the error that says why.
	for ended := ctx.Done(); ended != nil || inFlight > 0; {
		select {
		case <-ended:
			ended = nil
			next.Stop()
		case <-next.C:
			inFlight++
			go func() {
				answer, err := call(ctx)
				outcomes <- outcome{answer, err}
			}()
			if c.hasSeveralMembers && inFlight < mostInFlight {
				next.Reset(hedgeDelay)
			}
		case last = <-outcomes:
			inFlight--
			if !unavailable(last.err) {
				return last.answer, last.err
			} else if ended != nil {
				next.Reset(pause)
				pause = min(2*pause, longestPause)
			}
		}
	}
	if last.err == nil {
		last.err = ctx.Err()
	}
	return last.answer, last.err
}

// unavailable reports whether another member, or the same one later, may serve a call.
func unavailable(err error) bool {
	if refusal, ok := errors.AsType[rpctypes.EtcdError](err); ok {
		return refusal.Code() == codes.Unavailable
	}
	return status.Code(err) == codes.Unavailable
}
