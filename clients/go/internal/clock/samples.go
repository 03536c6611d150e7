package clock

import (
	"cmp"
	"math"
	"slices"
)

const (
	maxSamples     = 8
	settledSamples = 4
	// sampleSlack, in seconds, allows for rounding and for drift between two machines' clocks.
	sampleSlack = 0.001
)

type sample struct {
	roundTrip float64
	// offset is the world's unscaled time less local time. It is right to within half the round trip.
	offset float64
}

// samples is what the latest pongs say of the network, and of the world's clock.
type samples struct {
	agreeing   []sample
	roundTrips []float64
	// offset is from the quickest round trip, which left the least room for error.
	offset float64
	// roundTrip is the median, so that one pong that was held up does not count.
	roundTrip float64
}

func (s *samples) add(sentAt, receivedAt, unscaled float64) {
	latest := sample{roundTrip: receivedAt - sentAt, offset: unscaled - (sentAt+receivedAt)/2}
	// Samples that the latest contradicts are from before the world fell behind, or this machine slept.
	s.agreeing = slices.DeleteFunc(s.agreeing, func(old sample) bool {
		return math.Abs(old.offset-latest.offset) > (old.roundTrip+latest.roundTrip)/2+sampleSlack
	})
	s.agreeing = appendLatest(s.agreeing, latest)
	s.offset = slices.MinFunc(s.agreeing, func(a, b sample) int { return cmp.Compare(a.roundTrip, b.roundTrip) }).offset
	s.roundTrips = appendLatest(s.roundTrips, latest.roundTrip)
	s.roundTrip = slices.Sorted(slices.Values(s.roundTrips))[(len(s.roundTrips)-1)/2]
}

func appendLatest[T any](list []T, item T) []T {
	return append(list[max(len(list)+1-maxSamples, 0):], item)
}
