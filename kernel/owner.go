package kernel

import "slices"

// OwnerConfig describes an owner. Its zero value may do everything and hears
// nothing.
type OwnerConfig struct {
	// Name labels the owner in reports.
	Name string
	// OnEvent is called with each of the owner's events, in order. Of the world it
	// may call only Now, Post, Poll and the owner's Pause.
	OnEvent func(Event)
	// HasRoom, if set, says whether a driver may emit this many more bytes of bulk
	// now. A manual world never asks.
	HasRoom func(sizeBytes int) bool
	// DenyTimeControl forbids steps and changes to the world's time scale.
	DenyTimeControl bool
	// InspectOwnOnly leaves other owners out of the owner's reports.
	InspectOwnOnly bool
	// Permit, if set, may refuse a request to a driver when its root is checked.
	Permit func(request Request) *Problem
	// Admit is Config.Admit for this owner's roots alone.
	Admit func(tasks int) *Problem
	// Account, if set, is charged for what drivers do for the owner.
	Account Account
}

// Owner submits tasks to a world and hears how they end. Ids, keys and scopes are
// its own; variables and clocks are the world's.
type Owner struct {
	world  *World
	id     uint64
	config OwnerConfig

	firstRoot index
	byID      rootTable
	// innerIDs has the ids taken by tasks below roots: 0 while they are not running.
	innerIDs     map[uint64]index
	keys         map[string]index
	scopes       map[string]index
	defaultScope index
	scaledScopes int
	history      history
	live         int
	reserved     int // the tasks of its unfinished trees, started or not
	// holders are the tasks that hold something outside themselves, which must go
	// at once when the owner does.
	holders queue
	window  windowTurn

	checker checker
	// Two kinds of root run without a node: a step, and a successor, which waits for
	// the holder of its key to end.
	stepTask, successor Task

	agenda []chore
	// pass is the one in which its agenda began. A pause does not make a new one, or a loop that
	// never waits could keep the agenda from ever being done.
	pass uint64
	// backlog is what came due while the owner was paused.
	backlog  line
	caughtUp uint64 // how much has ever been taken from it
	// awaitedIn is a frame in which it only finishes its agenda, because a request waits for that.
	// Later work could leave an agenda half done after every frame.
	awaitedIn uint64
	// spent is its work in the period in which it last did any.
	spent  int
	period uint64
	paused bool
	behind bool // it has an agenda or a backlog that a pause put off
	left   bool
}

// Join adds an owner.
func (w *World) Join(config OwnerConfig) *Owner {
	w.ownerCount++
	if config.Account == nil {
		config.Account = unlimited{}
	}
	o := &Owner{
		world:    w,
		id:       w.ownerCount,
		config:   config,
		byID:     rootTable{buckets: make([]index, minBuckets)},
		innerIDs: map[uint64]index{},
		keys:     map[string]index{},
		scopes:   map[string]index{},
	}
	o.checker = checker{owner: o, limits: &w.config.Limits}
	o.defaultScope = o.newScope("")
	w.owners = append(w.owners, o)
	return o
}

// ID counts the world's owners from 1.
func (o *Owner) ID() uint64 { return o.id }

// LiveTasks is how many of the owner's tasks are running, at every level of their
// trees.
func (o *Owner) LiveTasks() int { return o.live }

// HeldBytes is about how much memory the kernel holds for the owner: its unfinished trees and its
// history. What drivers reserve is in its Account instead.
func (o *Owner) HeldBytes() int {
	const taskBytes = 129
	return taskBytes*o.reserved + o.history.sizeBytes
}

// Submit checks a task and starts it as a root. The root ends exactly once, with a
// Completion; if it is malformed or has nothing to wait for, that is before Submit
// returns. Submit does nothing once the owner has left.
func (o *Owner) Submit(task Task) {
	if w := o.world; o.behind && !o.left {
		w.enter()
		o.catchUp(true)
		w.leave()
	}
	o.submit(&task)
}

func (o *Owner) submit(task *Task) {
	w := o.world
	if w.stepping && w.timing == BetweenFrames {
		panic("kernel: Submit called between the frames of a step")
	}
	if o.left {
		return
	}
	w.enter()
	w.pass++
	o.pass = w.pass
	checked := o.checker.checkRoot(task)
	o.charge(o.checker.tasks)
	switch {
	case !checked:
		o.finishUnstarted(task, o.checker.failure)
	case task.kind.isStep():
		w.leave()
		o.step(task)
		return
	case task.replace && o.keys[task.key] != 0:
		o.successor = *task
		o.push(chore{kind: choreStartSuccessor})
		o.cancel(o.keys[task.key], ReasonReplaced)
	default:
		o.startRoot(task)
	}
	o.work(false)
	w.leave()
}

func (o *Owner) reserve(tasks int) {
	o.reserved += tasks
	o.world.reserved += tasks
}

// finishUnstarted ends a root that has no node.
func (o *Owner) finishUnstarted(t *Task, result Completion) {
	result.ID = t.id
	if len(t.name) <= o.world.config.Limits.NameBytes {
		result.Name = t.name
	}
	o.reportRoot(&result, t.forget)
}

func (o *Owner) reportRoot(result *Completion, forget bool) {
	if !forget || result.Outcome == Failed {
		o.report(result)
	}
	if result.ID != 0 && !o.left {
		o.history.add(result, &o.world.config.Limits)
	}
}

func (o *Owner) report(result *Completion) {
	w := o.world
	if result.Outcome != Succeeded || result.resultBytes > 0 || result.Value.text != "" || result.Detail != nil {
		o.charge(result.workToSend())
	}
	w.reported = *result
	o.emit(&w.reported)
}

func (o *Owner) reportProgress(progress Progress) {
	w := o.world
	w.progress = progress
	o.emit(&w.progress)
}

func (o *Owner) emit(body any) {
	if o.config.OnEvent != nil {
		o.config.OnEvent(Event{Frame: o.world.frame, Timing: o.world.timing, Body: body})
	}
}

// Leave cancels the owner's tasks with ReasonOwnerLeft, reports them, and removes
// the owner. No task reacts to another's end.
func (o *Owner) Leave() { o.depart(ReasonOwnerLeft) }

// Drop is Leave for an owner that no longer listens. Nothing is reported, and while
// other owners see it go at once, a real-time world frees its tasks over several
// frames, so that none is late.
func (o *Owner) Drop() {
	w := o.world
	o.config.OnEvent = nil
	if o.left || w.config.Manual || o.live <= freedPerFrame {
		o.Leave()
		return
	}
	w.enter()
	defer w.leave()
	o.withdraw()
	for _, h := range o.holders {
		if n := w.find(h); n != nil {
			w.release(h.index, n)
		}
	}
	w.dropped = append(w.dropped, o)
}

func (o *Owner) depart(reason Reason) {
	if o.left {
		return
	}
	w := o.world
	w.enter()
	defer w.leave()
	o.withdraw()
	for o.firstRoot != 0 {
		o.discard(o.firstRoot, reason)
	}
	o.reportUnstarted(reason)
	o.freeScopes()
}

// withdraw makes sure that nothing more of the owner's runs.
func (o *Owner) withdraw() {
	w := o.world
	o.left = true
	o.agenda, o.backlog, o.history = nil, line{}, history{}
	isThis := func(other *Owner) bool { return other == o }
	w.owners = slices.DeleteFunc(w.owners, isThis)
	w.behind = slices.DeleteFunc(w.behind, isThis)
}

// reportUnstarted ends the roots that were accepted but have no node.
func (o *Owner) reportUnstarted(reason Reason) {
	for _, t := range []*Task{&o.stepTask, &o.successor} {
		if t.kind != kindNone {
			o.finishUnstarted(t, cancellation(reason))
			*t = Task{}
		}
	}
}

// freedPerFrame keeps the freeing of dropped owners to about half a millisecond.
const freedPerFrame = 8192

func (w *World) freeDropped() {
	for budget := freedPerFrame; budget > 0 && len(w.dropped) > 0; {
		o := w.dropped[0]
		if o.firstRoot == 0 {
			o.freeScopes()
			w.dropped = slices.Delete(w.dropped, 0, 1)
			continue
		}
		budget -= o.live
		o.discard(o.firstRoot, ReasonOwnerLeft)
		budget += o.live
	}
}
