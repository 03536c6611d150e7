package plan

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/frametide/frametide/kernel/chunks/internal/voxel"
)

func randomPos(r *rand.Rand, reach int32) voxel.Pos {
	return voxel.Pos{X: r.Int32N(reach), Y: r.Int32N(reach), Z: r.Int32N(reach)}
}

func TestVolumeCountsEachPositionOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		boxes, positions := make([]Box, r.IntN(12)), map[voxel.Pos]bool{}
		for i := range boxes {
			low := randomPos(r, 10).Add(diagonal(-5))
			boxes[i] = Box{low, low.Add(randomPos(r, 6)).Add(diagonal(1))}
			for p := range boxes[i].All() {
				positions[p] = true
			}
		}
		if got := Volume(boxes); got != len(positions) {
			t.Fatalf("%v: got %d, want %d", boxes, got, len(positions))
		}
	}
}

func TestCountWithoutAgreesWithWithout(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	shape := func() Shape { return NewShape(randomPos(r, 12), r.Int32N(5), r.Int32N(4)) }
	for range 500 {
		a, b := shape(), shape()
		if got, want := a.countWithout(&b), len(slices.Collect(a.without(&b))); got != want {
			t.Fatalf("%+v without %+v: got %d, want %d", a, b, got, want)
		}
	}
}

func TestALargePlanIsInOrderAndWithinItsEstimate(t *testing.T) {
	var from Plan
	for _, to := range []Shape{NewShape(voxel.Pos{}, 20, 0), NewShape(voxel.Pos{X: 999}, 16, 8)} {
		var before, after runtime.MemStats
		estimate, calls := from.BytesToward(to), 0
		runtime.ReadMemStats(&before)
		p := from.Toward(to, func() bool { calls++; return true })
		runtime.ReadMemStats(&after)
		// What is allocated includes the tables that a map has outgrown, which are as much again.
		if allocated := int(after.TotalAlloc - before.TotalAlloc); allocated > 2*estimate || allocated < estimate*9/10 {
			t.Errorf("it allocated %d bytes, and the estimate is %d", allocated, estimate)
		}
		places := slices.Collect(to.without(&Shape{}))
		Sort(places, to.Center)
		if !slices.EqualFunc(p.Steps, places, func(s Step, p Place) bool { return s == Step{Place: p} }) {
			t.Error("the steps are not the places, nearest first")
		}
		if len(p.Drops) != from.Shape.Count() || !slices.IsSortedFunc(p.Drops, comparePlaces) {
			t.Error("the drops are not the old places, in order")
		}
		if calls < len(places)/stepsPerCall {
			t.Errorf("it asked to proceed only %d times", calls)
		}
		from = Plan{Shape: to}
	}
}
