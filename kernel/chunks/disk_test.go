package chunks_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/kernel/chunks"
	"github.com/frametide/frametide/kernel/chunks/internal/terrain"
)

var (
	errDisk = errors.New("the disk is broken")
	// errUnsure fails a commit that has been written all the same.
	errUnsure = errors.New("the disk did not answer")
)

// disk is a store of one world that counts its calls, and lets a test gate, slow or fail
// them. It keeps the world in memory, unless it wraps another store.
type disk struct {
	store.Store
	wrapped store.World

	mu sync.Mutex
	diskState
}

type diskState struct {
	// The hooks run first, and may block. An error fails the call.
	onRead, onCommit func() error
	damaged          map[pos]bool

	reads    map[pos]int
	commits  int
	revision uint64
	records  map[pos]store.Record
	kept     map[string][]byte
	last     store.Change
}

func newDisk() *disk {
	return &disk{diskState: diskState{damaged: map[pos]bool{}, reads: map[pos]int{}, records: map[pos]store.Record{}, kept: map[string][]byte{}}}
}

func (d *disk) install(e *chunks.Engine) {
	e.WrapStore(func(wrapped store.Store) store.Store {
		d.Store = wrapped
		return d
	})
}

func (d *disk) set(change func(*diskState)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change(&d.diskState)
}

func (d *disk) state() (s diskState) {
	d.set(func(now *diskState) {
		s = *now
		s.reads, s.records, s.kept = maps.Clone(s.reads), maps.Clone(s.records), maps.Clone(s.kept)
	})
	return s
}

func (d *disk) saved() (revision uint64) {
	d.set(func(s *diskState) { revision = s.revision })
	return revision
}

func (d *disk) beforeReads(hook func() error)   { d.set(func(s *diskState) { s.onRead = hook }) }
func (d *disk) beforeCommits(hook func() error) { d.set(func(s *diskState) { s.onCommit = hook }) }

func broken() error { return errDisk }

func (d *disk) Open(ctx context.Context, name string) (_ store.World, header store.Header, err error) {
	d.wrapped, header, err = d.Store.Open(ctx, name)
	if !errors.Is(err, store.ErrNoStore) {
		return d, header, err
	}
	s := d.state()
	return d, store.Header{Extended: len(s.kept) > 0, Colors: s.last.Colors, TerrainVersion: terrain.Version, Revision: s.revision}, nil
}

func (d *disk) Read(ctx context.Context, positions []store.Pos) ([]store.Found, error) {
	hook := func() error { return nil }
	d.set(func(s *diskState) {
		for _, p := range positions {
			s.reads[pos(p)]++
		}
		if s.onRead != nil {
			hook = s.onRead
		}
	})
	if err := hook(); err != nil {
		return nil, err
	}
	if d.wrapped != nil {
		return d.wrapped.Read(ctx, positions)
	}
	found := make([]store.Found, len(positions))
	d.set(func(s *diskState) {
		for i, p := range positions {
			if s.damaged[pos(p)] {
				found[i].Err = fmt.Errorf("chunk %v: %w", p, store.ErrDamaged)
			} else if record, stored := s.records[pos(p)]; stored {
				found[i].Record = &record
			}
		}
	})
	return found, nil
}

func (d *disk) ReadState(context.Context) (records []store.StateRecord, _ error) {
	for key, value := range d.state().kept {
		records = append(records, store.StateRecord{Key: key, Value: value})
	}
	return records, nil
}

func (d *disk) Commit(change store.Change) error {
	hook := func() error { return nil }
	d.set(func(s *diskState) {
		if s.commits++; s.onCommit != nil {
			hook = s.onCommit
		}
	})
	err := hook()
	if err == nil && d.wrapped != nil {
		err = d.wrapped.Commit(change)
	}
	if err != nil && !errors.Is(err, errUnsure) {
		return err
	}
	d.set(func(s *diskState) {
		s.revision, s.last = change.Revision, change
		for _, record := range change.Records {
			s.records[pos(record.Pos)] = record
		}
		for _, record := range change.State {
			s.kept[record.Key] = record.Value
			if record.Value == nil {
				delete(s.kept, record.Key)
			}
		}
	})
	return err
}

// gate holds up those that pass it, until it is opened.
type gate struct {
	tickets chan struct{}
	open    func()
}

func (f *fixture) newGate() *gate {
	g := &gate{tickets: make(chan struct{})}
	g.open = sync.OnceFunc(func() { close(g.tickets) })
	f.gates = append(f.gates, g)
	return g
}

func (g *gate) pass() error {
	<-g.tickets
	return nil
}

// admit lets one through, and reports whether one was waiting.
func (g *gate) admit() bool {
	select {
	case g.tickets <- struct{}{}:
		return true
	default:
		return false
	}
}

func (f *fixture) gateReads() *gate {
	g := f.newGate()
	f.disk.beforeReads(g.pass)
	return g
}

func (f *fixture) gateCommits() *gate {
	g := f.newGate()
	f.disk.beforeCommits(g.pass)
	return g
}

// gateWorkers keeps any work from starting, its reads included.
func (f *fixture) gateWorkers() *gate {
	g := f.newGate()
	f.machine.holdWorkers(g.pass)
	f.machine.holdReaders(g.pass)
	return g
}
