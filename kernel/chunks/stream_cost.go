package chunks

import (
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks/internal/plan"
)

// streamCost is the memory of a load or a view, beside that of its items.
//
// A stream reserves its plan, its places and a few items before it plans, or else is refused. From
// then on a lack of memory slows it: it requests fewer items ahead, and puts off large updates.
type streamCost struct {
	// planningBytes is for making the next plan, and planBytes for the one that is being sent.
	planningBytes, planBytes int
	placesBytes              int
	// leastItemsBytes stays reserved for items, so that the stream can always go on.
	leastItemsBytes int
	// refused says that the stream last asked for more in vain.
	refused bool
}

const (
	streamBytes = jobBytes + 1024
	leastItems  = 16
	// mostUnreservedBytes is how far a stream's items may turn out larger than it can reserve.
	mostUnreservedBytes = 1 << 20
	// readAheadShare is the part of the spare memory that one stream may request ahead with.
	readAheadShare = 256
)

func (c *streamCost) totalBytes(itemsBytes int) int {
	return streamBytes + c.planningBytes + c.planBytes + c.placesBytes + max(itemsBytes, c.leastItemsBytes)
}

func (s *stream) itemsBytes() int {
	return s.ahead.sizeBytes + s.update.sizeBytes + s.outgoing.sizeBytes
}

// reserveForShape reserves what it takes to bring the client to a shape.
func (s *stream) reserveForShape(shape plan.Shape, placesBytes int) *kernel.Problem {
	cost := s.cost
	cost.planningBytes, cost.placesBytes = s.plan.BytesToward(shape), placesBytes
	cost.leastItemsBytes = min(shape.Count(), leastItems) * estimateBytes(plan.Step{Place: plan.Place{Merged: shape.FarRadius > 0}}, s.content)
	problem := s.memory.Resize(cost.totalBytes(s.itemsBytes()))
	if problem == nil {
		s.cost = cost
	}
	return problem
}

// mayReadAhead keeps requests ahead, which only make a stream faster, from taking the last of the
// memory. A manual world's events must not depend on what is spare.
func (s *stream) mayReadAhead(sizeBytes int) bool {
	most := max(int(s.driver.engine.spareBytes.Load())/readAheadShare, s.cost.leastItemsBytes)
	return s.ahead.sizeBytes+sizeBytes <= most || s.driver.config.Manual
}

// reserveItems reports whether the stream may request more items, of some size.
func (s *stream) reserveItems(sizeBytes int) bool {
	itemsBytes := s.itemsBytes() + sizeBytes
	s.cost.refused = itemsBytes > s.cost.leastItemsBytes && s.memory.Resize(s.cost.totalBytes(itemsBytes)) != nil
	return !s.cost.refused
}

// settleCost makes the reservation what the stream really holds. It fails the stream, and reports
// false, if that is far more than the owner may have.
func (s *stream) settleCost() bool {
	s.ahead.measure()
	s.update.measure()
	sizeBytes := s.cost.totalBytes(s.itemsBytes())
	problem := s.memory.Resize(sizeBytes)
	if problem != nil && sizeBytes > s.memory.SizeBytes()+mostUnreservedBytes {
		s.refuse(problem)
	}
	return !s.ended
}
