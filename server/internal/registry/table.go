package registry

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/world"
)

// table is the worlds that run here and the sessions in them. It ends a world that is not permanent
// after its last session. Its lock is never held for long, since the worlds' loops take it.
type table struct {
	mu      sync.Mutex
	running map[string]*entry
	// stopping has the worlds that are retired, and may still be saving.
	stopping map[string]*world.World
	// adding counts the new worlds that have a place within the limit, but are not running yet.
	adding   int
	sessions int
}

type entry struct {
	world     *world.World
	permanent bool
	sessions  int
	lingering *time.Timer
	onRetire  func() // may be nil
	stored    storedSize
}

func (e *entry) stopLingering() {
	if e.lingering != nil {
		e.lingering.Stop()
		e.lingering = nil
	}
}

func newTable() *table {
	return &table{running: map[string]*entry{}, stopping: map[string]*world.World{}}
}

// get returns the world of a name that is running and the one that is stopping. Either may be nil.
func (t *table) get(name string) (running, stopping *world.World) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if e := t.running[name]; e != nil {
		running = e.world
	}
	return running, t.stopping[name]
}

// storedSize returns nil unless the world of a name is running.
func (t *table) storedSize(name string) *storedSize {
	t.mu.Lock()
	defer t.mu.Unlock()
	if e := t.running[name]; e != nil {
		return &e.stored
	}
	return nil
}

func (t *table) list() (worlds []*world.World) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range t.running {
		worlds = append(worlds, e.world)
	}
	return worlds
}

func (t *table) counts() (worlds, sessions int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.running), t.sessions
}

// reserve counts a world that is about to be added, until done is called, and returns how many
// others there are.
func (t *table) reserve() (others int, done func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.adding++
	return len(t.running) + t.adding - 1, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.adding--
	}
}

func (t *table) add(w *world.World, permanent bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running[w.Name()] = &entry{world: w, permanent: permanent}
}

// entryOf returns nil for a world that has been retired. The caller holds mu.
func (t *table) entryOf(w *world.World) *entry {
	if e := t.running[w.Name()]; e != nil && e.world == w {
		return e
	}
	return nil
}

// whenRetired calls f once a world is retired, or at once if w is nil or has been.
func (t *table) whenRetired(w *world.World, f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if w == nil || t.entryOf(w) == nil {
		f()
		return
	}
	t.entryOf(w).onRetire = f
}

// retire tells a world to stop, and reports whether it was running.
func (t *table) retire(w *world.World, cause error) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := t.entryOf(w)
	if e != nil {
		t.retireEntry(e, cause)
	}
	return e != nil
}

// retireAll returns the worlds that have yet to stop.
func (t *table) retireAll(cause error) []*world.World {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range t.running {
		t.retireEntry(e, cause)
	}
	return slices.Collect(maps.Values(t.stopping))
}

func (t *table) retireEntry(e *entry, cause error) {
	name := e.world.Name()
	delete(t.running, name)
	t.stopping[name] = e.world
	e.stopLingering()
	e.world.Stop(cause)
	if e.onRetire != nil {
		e.onRetire()
	}
}

// forget is for a world that has stopped.
func (t *table) forget(w *world.World) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopping[w.Name()] == w {
		delete(t.stopping, w.Name())
	}
}

// openSession counts a session that has no world yet, unless there are limit already.
func (t *table) openSession(limit int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sessions >= limit {
		return false
	}
	t.sessions++
	return true
}

// enter puts a session in a world, unless that has been retired.
func (t *table) enter(w *world.World) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := t.entryOf(w)
	if e != nil {
		e.sessions++
		e.stopLingering()
	}
	return e != nil
}

// closeSession undoes openSession and, unless w is nil, enter.
func (t *table) closeSession(w *world.World) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sessions--
	if w == nil {
		return
	}
	if e := t.entryOf(w); e != nil {
		e.sessions--
		if e.sessions == 0 && !e.permanent {
			t.linger(e)
		}
	}
}

func (t *table) linger(e *entry) {
	abandoned := ending.UnknownWorld.Errorf("world %q was removed after its last owner left", e.world.Name())
	length := e.world.Config().Linger
	if length == 0 {
		t.retireEntry(e, abandoned)
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(length, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if e.lingering == timer {
			t.retireEntry(e, abandoned)
		}
	})
	e.lingering = timer
}
