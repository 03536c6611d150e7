package kernel

import (
	"github.com/frametide/frametide/kernel/internal/changelog"
	"github.com/frametide/frametide/kernel/internal/variable"
)

// tally counts what happens to a variable while the world's own tasks hold it or wait for it to change.
// Each of those keeps the count that it began with, so a write is one record to save, however many it wakes.
type tally struct {
	counts
	users, savedUsers int
	// recorded says that the journal has it.
	recorded bool
	place    changelog.Place
}

type counts struct{ writes, changes uint64 }

// of returns the count that matters to a hold, or to a wait_changed.
func (c counts) of(k kind) uint64 {
	if k == kindHold {
		return c.writes
	}
	return c.changes
}

// joinTally is for a hold or a wait_changed that has its variable. It keeps the count in detail.started.
func joinTally(r running) {
	if !r.owner.isWorld {
		return
	}
	w, d := r.world(), r.detail()
	name := d.operands.text
	t := w.tallies[name]
	if t == nil {
		t = new(tally)
		w.tallies[name] = t
		w.variables.Observe(w.observeWrite)
	}
	d.started = t.of(r.kind())
	r.keep(mapEntryBytes)
	countUser(r, t, 1)
}

func leaveTally(r running) {
	if r.owner.isWorld {
		countUser(r, r.world().tallies[r.detail().operands.text], -1)
	}
}

func countUser(r running, t *tally, more int) {
	w, name := r.world(), r.detail().operands.text
	t.users += more
	if spawnOf(r).saved {
		t.savedUsers += more
		w.journal.noteTally(name, t)
	}
	if t.users == 0 {
		delete(w.tallies, name)
	}
}

// observeWrite is called just before a variable gets a value.
func (w *World) observeWrite(v *variable.Variable, value variable.Value) {
	if t := w.tallies[v.Name()]; t != nil {
		t.writes++
		if value != v.Value() {
			t.changes++
		}
		w.journal.noteTally(v.Name(), t)
	}
	before := valueOf(v.Value())
	if v.Held() {
		before = Value{}
	}
	w.journal.noteVariable(v, before, valueOf(value))
}
