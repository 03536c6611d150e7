package kernel

import (
	"strings"

	"github.com/frametide/frametide/kernel/internal/clock"
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/pass"
	"github.com/frametide/frametide/kernel/internal/spare"
)

// Journal collects the changes to what a world saves: its clocks, its saved variables and its saved
// spawns. Its caller takes a [Batch], writes it in one commit, and says when that is done. Call it from
// the world's goroutine: between frames, or from a driver's Pump or Tend.
type Journal struct {
	world *World
	saves func(variable string) bool
	// changes are those since the last Take, but for the state of the spawns in moved.
	changes changeSet
	moved   []*spawn
	buffer  []byte
	// waiting are the transactions that end with the next batch.
	waiting node.Queue

	// writing is the batch that has been taken and is not done. unsaved is what failed batches had.
	writing *Batch
	unsaved changeSet
	// taken numbers the last batch, and durable the last that is on disk.
	taken, durable uint64
	// clocks are those of the last batch, or those that the world began with.
	clocks clock.State
	// failure says why the last batch could not be saved, or is empty.
	failure string

	// inDraft says that the transaction that is being staged changes something saved.
	inDraft bool
	// closed says that the world has closed. The tasks that this cancels stay saved.
	closed bool
}

// journalEntry is what a Journal keeps in a spawn.
type journalEntry struct {
	// nodes is how many its last state had.
	nodes           int
	moved, recorded bool
}

// What the journal's work costs, in the units of package budget.
const (
	noteWork    = 3
	captureWork = 8 // and a unit for each node
)

// NewJournal returns a journal for one world's Config. It keeps the variables for which saves is true, or
// none if that is nil.
func NewJournal(saves func(variable string) bool) *Journal {
	return &Journal{saves: saves, changes: changeSet{}}
}

// SetSaved changes which variables are saved. The next batch adds and deletes their records. It costs a
// step for each of the world's variables.
func (j *Journal) SetSaved(saves func(variable string) bool) {
	before := j.saves
	j.saves = saves
	if j.open() {
		j.reviewVariables(before)
	}
}

// Pending reports whether there is more to save than the clocks, beyond the batch that is being written.
// No frame is idle meanwhile, so drivers are pumped.
func (j *Journal) Pending() bool {
	return j != nil && (len(j.changes)+len(j.moved)+len(j.waiting) > 0 || j.failure != "" && j.writing == nil)
}

// Awaited reports whether a transaction waits for the next batch.
func (j *Journal) Awaited() bool { return len(j.waiting) > 0 }

// ClocksMoved reports whether a frame has passed, or the time scale has been set, since the last batch.
func (j *Journal) ClocksMoved() bool {
	if j.world == nil {
		return false
	}
	now := j.world.clocks.State()
	return now.Frame != j.clocks.Frame || now.Scale != j.clocks.Scale
}

// Take returns all that has changed since the last batch that was saved, as of now. Frames do most of
// its work beforehand. Call Done before the next Take. After the world's Close, Take returns what there
// was before that. It returns nil if no world has been made with the journal, or if that is half-way
// through a change, as after a panic.
func (j *Journal) Take() *Batch {
	if w := j.world; w == nil || w.phase.changing && !w.drivers.pumping && !j.closed {
		return nil
	}
	if j.writing != nil {
		panic("kernel: Take was called before the last batch was Done")
	}
	j.capture()
	j.taken++
	j.clocks = j.world.clocks.State()
	j.writing = &Batch{header: j.world.header(), older: j.unsaved, newer: j.changes, waiting: j.waiting}
	j.changes, j.unsaved, j.waiting = changeSet{}, nil, nil
	return j.writing
}

// Done says that the batch is on disk, which ends the transactions that waited for it, or why it may not be.
//
// From an error until the next success, whatever would change something saved is refused with
// ReasonStorage, and the world's own tasks are paused. A job of theirs that its driver fails with
// ReasonStorage meanwhile starts again afterwards, or succeeds if it had committed.
func (j *Journal) Done(err error) {
	batch, w := j.writing, j.world
	j.writing, j.failure = nil, ""
	ended := batch.waiting
	if err == nil {
		j.durable = j.taken
	} else {
		j.unsaved, j.failure = batch.merged(), "saving failed: "+strings.ToValidUTF8(err.Error(), "?")
		ended, j.waiting = append(ended, j.waiting...), nil
	}
	w.Self().work.setPaused(err != nil)
	for _, h := range ended {
		if n := w.nodes.Find(h); n != nil {
			j.endOrWait(running{w.scopes.ownerOf(n), h.Index(), n}, err == nil)
		}
	}
}

// endOrWait ends a committed transaction if it is on disk or saving has failed, and else lists it.
func (j *Journal) endOrWait(r running, onDisk bool) {
	w, d := j.world, r.detail()
	switch {
	case onDisk:
	case j.failure == "" || r.owner.isWorld:
		w.nodes.Enqueue(&j.waiting, r.handle())
		return
	default:
		revision := d.result.Revision
		d.result = failure(ReasonStorage, "the transaction is applied but not yet saved, and that will be retried; "+j.failure)
		d.result.Revision = revision
	}
	if w.config.Manual {
		w.passes.Add(pass.Jobs, r.handle()) // The time at which a commit ends must not show in events.
	} else {
		w.handoffs.add(r.handle())
	}
}

// The methods below are the world's, and take a nil Journal too.

func (j *Journal) open() bool    { return j != nil && j.world != nil && !j.closed }
func (j *Journal) failing() bool { return j != nil && j.failure != "" }

func (j *Journal) covers(variable string) bool {
	return j != nil && j.saves != nil && j.saves(variable)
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
		switch key := (recordKey{variableRecord, name}); {
		case v.Held() || was == is:
		case is:
			j.changes.put(key, false, valueOf(v.Value()))
		default:
			j.changes.put(key, true, Value{})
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

// noteVariable is given no value for one that is held.
func (j *Journal) noteVariable(name string, before, after Value) {
	if j.open() && before != after && j.covers(name) {
		j.changes.put(recordKey{variableRecord, name}, before.kind != NoValue, after)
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
	j.changes.put(recordKey{tallyRecord, name}, t.recorded, value)
	t.recorded = wanted
}

func (j *Journal) addSpawn(s *spawn) {
	if j.open() && s.saved {
		j.changes.put(recordKey{sourceRecord, s.key}, false, Text(s.source))
		j.touch(s)
	}
}

func (j *Journal) removeSpawn(s *spawn) {
	if j.open() && s.saved {
		j.changes.put(recordKey{sourceRecord, s.key}, true, Value{})
		j.changes.put(recordKey{stateRecord, s.key}, s.journal.recorded, Value{})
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
			j.changes.put(recordKey{stateRecord, s.key}, s.journal.recorded, Data(j.buffer))
			s.journal.recorded = true
		}
	}
	clear(j.moved)
	j.moved = spare.Slice(j.moved[:0])
}
