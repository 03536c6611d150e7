package kernel

import (
	"github.com/frametide/frametide/kernel/internal/changelog"
	"github.com/frametide/frametide/kernel/internal/spare"
	"github.com/frametide/frametide/kernel/internal/variable"
)

// The methods in this file are how a world keeps its Journal up to date. It calls them on a nil one too.

func (j *Journal) open() bool    { return j != nil && j.world != nil && !j.closed }
func (j *Journal) failing() bool { return j != nil && j.failure != "" }

func (j *Journal) needsFrame() bool {
	return j != nil && (j.Awaited() || j.failing() || j.writing != nil && len(j.writing.waiting) > 0)
}

func (j *Journal) covers(name string) bool {
	return j != nil && j.saves != nil && j.saves(name)
}

// attach is for a world that has just been made. If stored, the store has its state already, though with
// other deadlines if converted.
func (j *Journal) attach(w *World, stored, converted bool) {
	j.world, j.clocks, w.journal = w, w.clocks.State(), j
	w.variables.Observe(w.observeWrite)
	j.reviewVariables(func(string) bool { return stored })
	for name, t := range w.tallies {
		t.recorded = stored && t.counts != counts{}
		if !stored {
			j.noteTally(name, t)
		}
	}
	for _, s := range w.spawns.byKey {
		s.journal.recorded = stored
		if !stored {
			j.addSpawn(s)
		} else if converted {
			j.touch(s)
		}
	}
	j.capture()
}

func (j *Journal) close() {
	if j.open() {
		j.capture()
		j.closed = true
	}
}

func (j *Journal) reviewVariables(savedBefore func(string) bool) {
	for name, v := range j.world.variables.All("") {
		was, is := savedBefore != nil && savedBefore(name), j.covers(name)
		switch {
		case v.Held() || was == is:
		case is:
			j.put(v.Place(), variableRecord, name, false, valueOf(v.Value()))
		default:
			j.put(v.Place(), variableRecord, name, true, Value{})
		}
	}
}

// admit returns why an owner may not change something saved now.
func (j *Journal) admit(o *Owner) *Problem {
	if j == nil {
		return nil
	}
	// The world's own tasks are paused, and only finish what they had begun.
	if j.failing() && !o.isWorld {
		return &Problem{Reason: ReasonStorage, Message: "the change is refused, because earlier ones are not saved; " + j.failure}
	}
	o.work.charge(noteWork)
	j.inDraft = true
	return nil
}

// takeDraft returns the number of the batch that the staged transaction must wait for, or 0.
func (j *Journal) takeDraft() (batch uint64) {
	if j == nil || !j.inDraft {
		return 0
	}
	j.inDraft = false
	return j.taken + 1
}

func (j *Journal) put(place *changelog.Place, kind byte, name string, existed bool, value Value) {
	j.changes.Put(place, change{kind, name, value}, existed, value.kind != NoValue)
}

// noteVariable is given no value for one that is held.
func (j *Journal) noteVariable(v *variable.Variable, before, after Value) {
	if j.open() && before != after && j.covers(v.Name()) {
		j.put(v.Place(), variableRecord, v.Name(), before.kind != NoValue, after)
	}
}

func (j *Journal) noteTally(name string, t *tally) {
	wanted := t.savedUsers > 0 && t.counts != counts{}
	if !j.open() || !wanted && !t.recorded {
		return
	}
	var value Value
	if wanted {
		j.buffer = t.append(j.buffer[:0])
		value = Data(j.buffer)
	}
	j.put(&t.place, tallyRecord, name, t.recorded, value)
	t.recorded = wanted
}

func (j *Journal) addSpawn(s *spawn) {
	if j.open() && s.saved {
		j.put(&s.journal.source, sourceRecord, s.key, false, Text(s.source))
		j.touch(s)
	}
}

func (j *Journal) removeSpawn(s *spawn) {
	if j.open() && s.saved {
		j.put(&s.journal.source, sourceRecord, s.key, true, Value{})
		j.put(&s.journal.state, stateRecord, s.key, s.journal.recorded, Value{})
	}
}

// touch notes that a spawn's state is changing. The world's own budget pays for the capture in advance, which
// bounds what one frame captures.
func (j *Journal) touch(s *spawn) {
	if j.open() && s.saved && !s.journal.moved {
		s.journal.moved = true
		j.moved = append(j.moved, s)
		j.world.Self().work.charge(captureWork + s.journal.nodes)
	}
}

// capture adds the state of the spawns that have moved to the changes.
func (j *Journal) capture() {
	if j == nil || len(j.moved) == 0 {
		return
	}
	for _, s := range j.moved {
		s.journal.moved = false
		if n := j.world.nodes.Find(s.root); n != nil && !s.cancelled {
			j.buffer, s.journal.nodes = appendState(j.buffer[:0], running{j.world.Self(), s.root.Index(), n})
			j.put(&s.journal.state, stateRecord, s.key, s.journal.recorded, Data(j.buffer))
			s.journal.recorded = true
		}
	}
	clear(j.moved)
	j.moved = spare.Slice(j.moved[:0])
}
