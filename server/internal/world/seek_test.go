package world

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestASeekFromIdleFramesIntoBusyOnesHoldsTheLoopBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const firstBusy, last = 200_000, 300_000
		var (
			at      uint64
			longest time.Duration
		)
		err := inSlices(at, last, func(uint64) {}, func(to uint64) error {
			took := time.Duration(max(to, firstBusy)-max(at, firstBusy)) * time.Millisecond
			time.Sleep(took)
			at, longest = to, max(longest, took)
			return nil
		})
		if err != nil || at != last || longest > time.Second {
			t.Errorf("it got to frame %d, and its longest advance took %v: %v", at, longest, err)
		}
	})
}

func TestASeekOverYearsOfIdleFramesTakesFewAdvances(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		advances := 0
		err := inSlices(0, 1<<34, func(uint64) { advances++ }, func(uint64) error { return nil })
		if err != nil || advances > 100_000 {
			t.Errorf("it took %d advances: %v", advances, err)
		}
	})
}
