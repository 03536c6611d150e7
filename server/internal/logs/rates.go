package logs

import (
	"log/slog"
	"sync"
	"time"

	"github.com/frametide/frametide/server/internal/access"
)

// PeerKey names the field that has a client's HOST:PORT.
const PeerKey = "peer.address"

// Lines a second.
const (
	// sourceRate is for one client's address or, among lines that name none, for one message.
	sourceRate = 100
	// totalRate is for all lines below a warning, and again for all warnings, so that a flood of routine
	// lines hides no trouble. Errors are the server's own, and have no total.
	totalRate = 1000
)

// rates counts the lines of the current second.
type rates struct {
	mu                sync.Mutex
	until             time.Time
	bySource          map[source]int
	routine, warnings int
}

type source struct {
	address access.Address
	message string
}

func sourceOf(record slog.Record) source {
	from := source{message: record.Message}
	record.Attrs(func(a slog.Attr) bool {
		if a.Key == PeerKey {
			from = source{address: access.AddressOf(a.Value.String())}
		}
		return a.Key != PeerKey
	})
	return from
}

// allow counts a line, unless it is past a rate. Whoever asks for debug lines gets them all.
func (r *rates) allow(record slog.Record) bool {
	if record.Level < slog.LevelInfo {
		return true
	}
	from := sourceOf(record)
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := time.Now(); !now.Before(r.until) {
		r.until, r.bySource, r.routine, r.warnings = now.Add(time.Second), map[source]int{}, 0, 0
	}
	total := new(int)
	if record.Level < slog.LevelWarn {
		total = &r.routine
	} else if record.Level < slog.LevelError {
		total = &r.warnings
	}
	if r.bySource[from] >= sourceRate || *total >= totalRate {
		return false
	}
	r.bySource[from]++
	*total++
	return true
}
