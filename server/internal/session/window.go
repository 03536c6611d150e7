package session

import "sync/atomic"

// window follows how much of a session's bulk has reached its client. The outbox's lock guards all
// but its atomic fields.
type window struct {
	// delivered is how much of the session's bulk has left the window.
	delivered atomic.Uint64
	// wanted is set by the loop, for onRoom to be called when more has.
	wanted atomic.Bool
	onRoom func()

	// With acks, bulk leaves the window when it is acknowledged instead of when it is sent.
	acks      bool
	acked     uint64
	unacked   []response // without their data
	sentBytes uint64
}

// sent ignores a response that is sent again.
func (w *window) sent(r response) {
	if r.bulkBytes > w.sentBytes {
		w.sentBytes = r.bulkBytes
		w.unacked = append(w.unacked, response{sequence: r.sequence, bulkBytes: r.bulkBytes})
		w.release()
	}
}

func (w *window) ack(sequence uint64) {
	w.acked = max(w.acked, sequence)
	w.release()
}

func (w *window) stopAcks() {
	w.acks = false
	w.release()
}

func (w *window) release() {
	for len(w.unacked) > 0 && (!w.acks || w.unacked[0].sequence <= w.acked) {
		w.delivered.Store(w.unacked[0].bulkBytes)
		w.unacked = w.unacked[1:]
		if w.wanted.Swap(false) {
			w.onRoom()
		}
	}
}
