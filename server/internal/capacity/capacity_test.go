package capacity

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestBudgetFollowsTheLoad(t *testing.T) {
	b := newBudget(2)
	now := b.since
	// run has the loops take this many processors when the budget is full.
	run := func(demand float64) (processors float64) {
		for range 20 {
			processors = demand * float64(b.PerFrame(60)) / fullBudget
			now = now.Add(adjustEvery)
			b.Spend(time.Duration(processors*float64(adjustEvery)), now)
		}
		return processors
	}
	if run(1); b.PerFrame(30) != fullBudget || b.PerFrame(240) != fullBudget/4 {
		t.Errorf("with room to spare, frames at 30 and 240 Hz get %d and %d", b.PerFrame(30), b.PerFrame(240))
	}
	if taken := run(20); taken < 1.3 || taken > 1.5 || b.Exhausted() {
		t.Errorf("loops that want 20 processors take %.2f of 2", taken)
	}
	if run(1000); !b.Exhausted() || b.PerFrame(1000) == 0 {
		t.Errorf("under a hopeless load a frame at 1000 Hz gets %d, and Exhausted is %v", b.PerFrame(1000), b.Exhausted())
	}
	if run(1); b.PerFrame(60) != fullBudget {
		t.Errorf("a second after the load the budget is %d", b.PerFrame(60))
	}
}

func TestLongRunsTakeTurnsAndShortOnesDoNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lanes := newLanes(1)
		var (
			running sync.WaitGroup
			order   []int // The lane guards it.
		)
		for id := range 2 {
			running.Go(func() {
				r := Runner{Lanes: lanes}
				r.Begin(t.Context())
				defer r.Rest()
				time.Sleep(slice + time.Duration(id))
				for range 3 {
					r.Yield(t.Context())
					order = append(order, id)
					time.Sleep(slice)
				}
			})
		}
		time.Sleep(slice * 3 / 2)
		began, short := time.Now(), Runner{Lanes: lanes}
		short.Begin(t.Context())
		short.Yield(t.Context())
		short.Rest()
		lanes.Do(t.Context(), false, func() {})
		if waited := time.Since(began); waited != 0 {
			t.Errorf("short work waited %v", waited)
		}
		if running.Wait(); !slices.Equal(order, []int{0, 1, 0, 1, 0, 1}) || len(lanes) != 0 {
			t.Errorf("the turns were %v, and %d lanes are still held", order, len(lanes))
		}
	})
}

func TestHeavyWorkWaitsForALaneUntilItsContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lanes, began := newLanes(1), time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		lanes.Do(t.Context(), true, func() {
			lanes.Do(ctx, true, func() {})
			if time.Since(began) != time.Second || len(lanes) != 1 {
				t.Errorf("it waited %v, and left %d lanes held", time.Since(began), len(lanes))
			}
		})
	})
}
