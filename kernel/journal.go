package kernel

import (
	"strings"

	"github.com/frametide/frametide/kernel/internal/changelog"
	"github.com/frametide/frametide/kernel/internal/clock"
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/pass"
)

// Journal collects the changes to what a world saves: its clocks, its saved variables and its saved
// spawns. Its caller takes a [Batch], writes it in one commit, and says when that is done. Call it from
// the world's goroutine: between frames, or from a driver's Pump or Tend.
type Journal struct {
	world *World
	saves func(variable string) bool
	// changes are those since the last Take, but for the state of the spawns in moved.
	changes changelog.Log[change]
	moved   []*spawn
	buffer  []byte
	// waiting are the transactions that end with the next batch.
	waiting node.Queue

	// writing is the batch that has been taken and is not done. unsaved is what failed batches had.
	writing *Batch
	unsaved []change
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
	source, state   changelog.Place
}

// What the journal's work costs, in the units of package budget.
const (
	noteWork    = 6
	captureWork = 8 // and a unit for each node
)

// NewJournal returns a journal for one world's Config. It keeps the variables for which saves is true, or
// none if that is nil.
func NewJournal(saves func(variable string) bool) *Journal {
	return &Journal{saves: saves}
}

// SetSaved changes which variables are saved. The next batch adds and deletes their records. It costs a
// step for each of the world's variables.
func (j *Journal) SetSaved(saves func(variable string) bool) {
	if j.records() {
		defer j.world.record(callSetSaved, oneIf(saves != nil)).End()
	}
	if j.world != nil {
		saves = tapedSaves(j.world.tape, saves)
	}
	before := j.saves
	j.saves = saves
	if j.open() {
		j.reviewVariables(before)
	}
}

// Pending reports whether there is more to save than the clocks, beyond the batch that is being written.
func (j *Journal) Pending() bool {
	return j != nil && (j.changes.Len()+len(j.moved)+len(j.waiting) > 0 || j.failure != "" && j.writing == nil)
}

// InUse reports whether the world has had anything to save: a list of variables, or a saved spawn.
func (j *Journal) InUse() bool { return j.saves != nil || j.taken > 0 || j.Pending() }

// Awaited reports whether a transaction waits for the next batch.
// No frame is idle until that batch is done, so drivers are pumped.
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
	if j.records() {
		defer j.world.record(callTake, 0).End()
	}
	if w := j.world; w == nil || w.phase.changing && !w.drivers.pumping && !j.closed {
		return nil
	}
	if j.writing != nil {
		panic("kernel: Take was called before the last batch was Done")
	}
	j.capture()
	j.taken++
	j.clocks = j.world.clocks.State()
	j.writing = &Batch{header: j.world.header(), merged: j.unsaved, log: j.changes, waiting: j.waiting}
	j.changes, j.unsaved, j.waiting = j.changes.Next(), nil, nil
	return j.writing
}

// Done says that the batch is on disk, which ends the transactions that waited for it, or why it may not be.
//
// From an error until the next success, whatever would change something saved is refused with
// ReasonStorage, and the world's own tasks are paused. A job of theirs that its driver fails with
// ReasonStorage meanwhile starts again afterwards, or succeeds if it had committed.
func (j *Journal) Done(err error) {
	if j.records() {
		defer j.recordDone(err).End()
	}
	batch, w := j.writing, j.world
	j.writing, j.failure = nil, ""
	ended := batch.waiting
	if err == nil {
		j.durable = j.taken
	} else {
		j.unsaved, j.failure = batch.merge(), "saving failed: "+strings.ToValidUTF8(err.Error(), "?")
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
