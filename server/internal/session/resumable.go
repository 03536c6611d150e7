package session

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/ending"
)

// generationRecords is half of the most ended sessions that are remembered.
const generationRecords = 8192

// record is what is remembered of a session that has ended, to answer a late resume.
type record struct {
	holder access.Holder
	final  error

	world                         string
	owner, requests, lastSequence uint64
}

// Resumable is a server's sessions that have a grace, and how the latest of them ended.
type Resumable struct {
	tokens tokens

	mu         sync.Mutex
	lastNumber uint64
	open       map[uint64]*grace
	// When recent is full it replaces older.
	recent, older map[uint64]*record
}

// NewResumable returns an empty table. The caller must call Close.
func NewResumable() *Resumable {
	return &Resumable{tokens: newTokens(), open: map[uint64]*grace{}, recent: map[uint64]*record{}}
}

// add gives a grace to the session of a first connection, before it joins. The grace takes over the
// session's seat, so that a session counts against the limits for as long as it holds responses.
func (r *Resumable) add(c *connection, holder access.Holder, length time.Duration) *grace {
	s := c.session
	g := &grace{table: r, session: s, holder: holder, length: length, leaveSeat: s.seat.Leave, current: c, oldest: 1, newest: 1}
	s.seat.Leave = func() {}
	c.generation.Store(g.newest)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastNumber++
	g.number = r.lastNumber
	r.open[g.number] = g
	return g
}

// find returns a session's grace, or else its record, or neither if that has been forgotten.
func (r *Resumable) find(number uint64) (*grace, *record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ended := r.recent[number]; ended != nil {
		return nil, ended
	}
	return r.open[number], r.older[number]
}

// remove keeps a record of the session, unless that is nil.
func (r *Resumable) remove(number uint64, ended *record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.open, number)
	if ended == nil {
		return
	}
	if len(r.recent) == generationRecords {
		r.recent, r.older = map[uint64]*record{}, r.recent
	}
	r.recent[number] = ended
}

// Close ends the sessions that are left once the worlds and the transports have stopped, and waits for them.
func (r *Resumable) Close() {
	r.mu.Lock()
	open := slices.Collect(maps.Values(r.open))
	r.mu.Unlock()
	for _, g := range open {
		g.session.stop(ending.ShuttingDown())
	}
	for _, g := range open {
		<-g.session.ended
	}
}
