package save

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel"
)

// A change that nobody waits for is put off, so that a busy world does not take all of a disk that others
// share. Each is the least time from the start of the last commit.
const (
	changesEvery = 100 * time.Millisecond
	clocksEvery  = 10 * time.Second
	retryEvery   = time.Second
)

// timeKey is that of the record of when the state was taken, in nanoseconds since 1970. No key of the kernel's
// begins with a 0.
const timeKey = "\x00time"

// state is what a world saves beside its cubes: the kernel's journal, and new settings.
type state struct {
	journal *kernel.Journal // may be nil
	// onDisk says that the store has some of the kernel's state, which every commit must then keep up to date.
	onDisk bool
	// unsaved is in no running commit.
	unsaved newSettings
}

// newSettings are a world's latest, and those who wait for them or earlier ones to be saved.
type newSettings struct {
	settings []byte
	waiters  []func(error)
}

// statePart is a commit's share of the state.
type statePart struct {
	newSettings
	batch   *kernel.Batch
	takenAt time.Time
	// awaited says that some transaction ends with the commit.
	awaited bool
}

func (s *state) kept() bool { return s.journal != nil && (s.onDisk || s.journal.InUse()) }

func (s *state) awaited() bool { return s.journal != nil && s.journal.Awaited() }

// patience is how long after the last commit began the next is due, if there is anything to save.
func (s *state) patience() (_ time.Duration, unsaved bool) {
	switch {
	case s.unsaved.settings != nil || s.awaited():
		return 0, true
	case !s.kept():
		return 0, false
	case s.journal.Pending():
		return changesEvery, true
	}
	return clocksEvery, !s.onDisk || s.journal.ClocksMoved()
}

var errNoState = errors.New("the world has failed, so its variables and spawns are not known to agree with its cubes")

func (s *state) take(now time.Time) (part statePart, _ error) {
	if s.kept() {
		part.awaited = s.awaited()
		part.batch, part.takenAt = s.journal.Take(), now
		if part.batch == nil {
			return part, errNoState
		}
		s.onDisk = true
	}
	part.newSettings, s.unsaved = s.unsaved, newSettings{}
	return part, nil
}

// addTo encodes the part. Any goroutine may call it.
func (p *statePart) addTo(change *store.Change) {
	change.Settings = p.settings
	if p.batch == nil {
		return
	}
	records := p.batch.Records()
	change.State = append(make([]store.StateRecord, 0, len(records)+1),
		store.StateRecord{Key: timeKey, Value: binary.LittleEndian.AppendUint64(nil, uint64(p.takenAt.UnixNano()))})
	for _, r := range records {
		change.State = append(change.State, store.StateRecord{Key: string(r.Key), Value: r.Value})
	}
}

// end tells those who waited for a part how its commit went.
func (s *state) end(p *statePart, err error) {
	if p.batch != nil {
		s.journal.Done(err)
	}
	if err != nil && s.unsaved.settings == nil {
		s.unsaved.settings = p.settings
	}
	for _, done := range p.waiters {
		done(err)
	}
}

// ReadState returns the kernel's state as the store has it, or nil if that has none.
func (s *Saver) ReadState(ctx context.Context) (*kernel.Snapshot, error) {
	if !s.config.World.Header.Extended {
		return nil, nil
	}
	stored, err := s.config.World.World.ReadState(ctx)
	if err != nil || len(stored) == 0 {
		return nil, err
	}
	var takenAt time.Time
	records := make([]kernel.Record, 0, len(stored))
	for _, r := range stored {
		if r.Key == timeKey && len(r.Value) == 8 {
			takenAt = time.Unix(0, int64(binary.LittleEndian.Uint64(r.Value)))
		} else {
			records = append(records, kernel.Record{Key: []byte(r.Key), Value: r.Value})
		}
	}
	if takenAt.IsZero() {
		return nil, fmt.Errorf("%w: its saved state has no time", store.ErrDamaged)
	}
	closedFor := max(time.Since(takenAt), 0)
	if s.config.Tracker.Manual() {
		closedFor = 0
	}
	s.state.onDisk = true
	return kernel.ReadSnapshot(records, closedFor)
}

// SaveSettings replaces the world's settings in the next commit, and calls done once that has ended. If it
// fails, later commits try again.
func (s *Saver) SaveSettings(settings []byte, done func(error)) {
	s.state.unsaved = newSettings{append([]byte{}, settings...), append(s.state.unsaved.waiters, done)}
	s.config.Tracker.Wake()
}
