package frametide

import "math"

// The window decides which responses to acknowledge. Bulk that a loop is
// reading counts as handled once the loop has taken it, so a slow loop slows
// the server. Bulk that nobody is reading counts at once: holding it back
// would stall every load of the session.
type window struct {
	received uint64 // the sequence of the latest response
	lastBulk uint64 // and of the latest with bulk in it
	acked    uint64
	reading  map[*feed]struct{} // bulk feeds with a loop over them
}

// due returns the sequence to acknowledge, or 0 if that would free nothing.
func (w *window) due() uint64 {
	if w.acked >= w.lastBulk {
		return 0
	}
	handled := w.received
	for f := range w.reading {
		if len(f.items) > 0 {
			handled = min(handled, f.items[0].sequence-1)
		}
	}
	if handled <= w.acked {
		return 0
	}
	return handled
}

func (w *window) takeAck() uint64 {
	ack := w.due()
	w.acked = max(w.acked, ack)
	return ack
}

// offerAck wakes the writer if an ack is due. The caller holds s.mu.
func (s *Session) offerAck() {
	if s.window.due() != 0 {
		s.conn.Wake()
	}
}

// bulkLimit returns how many bytes a bulk feed may hold. While it is being
// read the window bounds it, except in a manual world, which ignores acks.
func (s *Session) bulkLimit(f *feed) int {
	if f.readers > 0 && !s.welcome.GetConfig().GetManual() {
		return math.MaxInt
	}
	return s.backlogBytes
}

// pace makes the server wait for a loop over f, until release is called.
func (s *Session) pace(f *feed) (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addReader(f)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.removeReader(f)
	}
}

// addReader and removeReader need s.mu.
func (s *Session) addReader(f *feed) {
	f.readers++
	s.window.reading[f] = struct{}{}
}

func (s *Session) removeReader(f *feed) {
	if f.readers--; f.readers == 0 {
		delete(s.window.reading, f)
		s.offerAck()
	}
}
