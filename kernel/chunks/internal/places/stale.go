package places

import (
	"iter"
	"maps"
	"math"

	"github.com/frametide/frametide/kernel/chunks/internal/plan"
)

// Stale is the places whose snapshots lack some edits. Its zero value is empty.
type Stale struct {
	lacks map[plan.Place]span
	// since is what Since last returned, or 0 if that may have changed.
	since uint64
}

// span is the first and the latest edit that a snapshot lacks.
type span struct{ first, latest uint64 }

// Len is the number of places.
func (s *Stale) Len() int { return len(s.lacks) }

// SizeBytes is the memory that s holds.
func (s *Stale) SizeBytes() int {
	const entryBytes = 56
	return entryBytes * len(s.lacks)
}

// All yields the places in no order.
func (s *Stale) All() iter.Seq[plan.Place] { return maps.Keys(s.lacks) }

// Mark notes that a place lacks the edits from first to latest, which follow any that it lacked.
func (s *Stale) Mark(place plan.Place, first, latest uint64) {
	if s.lacks == nil {
		s.lacks = map[plan.Place]span{}
	}
	if earlier, stale := s.lacks[place]; stale {
		first = earlier.first
	}
	s.lacks[place], s.since = span{first, latest}, min(s.since, first)
}

// Refresh notes a new snapshot of a place, and reports whether that too lacks some edits.
func (s *Stale) Refresh(place plan.Place, asOf uint64) (stale bool) {
	lacks, stale := s.lacks[place]
	if !stale || lacks.latest <= asOf {
		s.Delete(place)
		return false
	}
	s.lacks[place], s.since = span{max(lacks.first, asOf+1), lacks.latest}, 0
	return true
}

// Delete removes a place, if s has it.
func (s *Stale) Delete(place plan.Place) {
	if _, stale := s.lacks[place]; stale {
		delete(s.lacks, place)
		s.since = 0
	}
}

// Since is the first edit that any place lacks, or the largest uint64.
func (s *Stale) Since() uint64 {
	if s.since == 0 {
		s.since = math.MaxUint64
		for _, lacks := range s.lacks {
			s.since = min(s.since, lacks.first)
		}
	}
	return s.since
}
