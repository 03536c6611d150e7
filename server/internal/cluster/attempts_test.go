package cluster

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
)

func TestACallIsAttemptedUntilAMemberAnswers(t *testing.T) {
	hangs, noLeader := context.DeadlineExceeded, rpctypes.ErrNoLeader
	for name, c := range map[string]struct {
		several bool
		// outcomes are those of the attempts in turn, and the last repeats.
		outcomes []error
		want     error
		attempts int
		takes    time.Duration
	}{
		"a member with no leader is passed over": {true, []error{noLeader, nil}, nil, 2, firstPause},
		"so is one that hangs":                   {true, []error{hangs, nil}, nil, 2, hedgeDelay},
		"an only member is waited for":           {false, []error{hangs, nil}, hangs, 1, callTimeout},
		"hedging is bounded":                     {true, []error{hangs}, hangs, mostInFlight, callTimeout},
		"the want of a leader is reported":       {true, []error{noLeader}, noLeader, 20, callTimeout},
		"a refusal is final":                     {true, []error{rpctypes.ErrLeaseNotFound}, rpctypes.ErrLeaseNotFound, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), callTimeout)
				defer cancel()
				var attempts atomic.Int32
				began := time.Now()
				_, err := ask(ctx, &connection{hasSeveralMembers: c.several}, func(ctx context.Context) (any, error) {
					err := c.outcomes[min(int(attempts.Add(1)), len(c.outcomes))-1]
					if errors.Is(err, hangs) {
						<-ctx.Done()
					}
					return nil, err
				})
				if !errors.Is(err, c.want) || int(attempts.Load()) != c.attempts || time.Since(began) != c.takes {
					t.Errorf("%d attempts took %v, and gave %v", attempts.Load(), time.Since(began), err)
				}
			})
		})
	}
}
