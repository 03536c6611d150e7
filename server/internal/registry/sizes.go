package registry

import (
	"sync"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// sizeWait is how long a report or a scrape waits for the store. Both are wanted most when it hangs.
const sizeWait = 250 * time.Millisecond

// storedSize is a figure that only the store knows. Its zero value is ready.
type storedSize struct {
	mu        sync.Mutex
	lastBytes uint64
	// measuring is closed when the measurement under way has ended. It is nil if there is none.
	measuring chan struct{}
}

// read returns a new measurement if one succeeds before a deadline, and otherwise the last that did, or 0.
// A slow one goes on, for the next read.
func (s *storedSize) read(deadline time.Time, measure func() (uint64, error)) uint64 {
	if wait := time.Until(deadline); wait > 0 {
		select {
		case <-s.begin(measure):
		case <-time.After(wait):
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastBytes
}

// begin starts a measurement unless one is under way, and returns a channel that is closed at its end.
func (s *storedSize) begin(measure func() (uint64, error)) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.measuring != nil {
		return s.measuring
	}
	s.measuring = make(chan struct{})
	go func() {
		sizeBytes, err := measure()
		s.mu.Lock()
		defer s.mu.Unlock()
		if err == nil {
			s.lastBytes = sizeBytes
		}
		close(s.measuring)
		s.measuring = nil
	}()
	return s.measuring
}

// StoreBytes is the room that the whole store takes.
func (r *Registry) StoreBytes() uint64 {
	return r.storeSize.read(time.Now().Add(sizeWait), func() (uint64, error) { return r.catalog.Store.Bytes(r.measurements) })
}

// describe adds to a report what its world does not know.
func (r *Registry) describe(report *pb.Report, deadline time.Time) {
	r.placement.Describe(report)
	name := report.GetWorld()
	if size := r.table.storedSize(name); size != nil && report.GetConfig().GetPersistent() {
		report.StoredBytes = size.read(deadline, func() (uint64, error) { return r.catalog.Store.WorldBytes(r.measurements, name) })
	}
}
