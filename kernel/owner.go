package kernel

import (
	"github.com/frametide/frametide/kernel/internal/backlog"
	"github.com/frametide/frametide/kernel/internal/node"
	"github.com/frametide/frametide/kernel/internal/topic"
	"github.com/frametide/frametide/kernel/internal/variable"
)

// OwnerConfig describes an owner. Its zero value may do everything and hears
// nothing.
type OwnerConfig struct {
	// Name labels the owner in reports.
	Name string
	// ID, if set, is the owner's id. It must be unique in the world, and 2^32 or more so that it is apart
	// from those that the world counts.
	ID uint64
	// OnEvent is called with each of the owner's events, in order. Of the world it
	// may call only Now, Post, Poll and the owner's Pause.
	OnEvent func(Event)
	// HasRoom, if set, says whether a driver may emit this many more bytes of bulk
	// now. A manual world never asks.
	HasRoom func(sizeBytes int) bool
	// Congested, if set, says whether the owner's events are piling up unread. Calls and signals for it
	// then wait, and it is asked again at the end of each frame. A manual world never asks.
	Congested func() bool
	// PaceWatches makes the owner's watches wait too while it is Congested. Their changes are then merged.
	PaceWatches bool
	// NotAdmin forbids Serve, and shows in the Sender of the owner's calls and signals.
	NotAdmin bool
	// Player, if set, is the id of the person behind the owner. It shows in the owner's Sender and in reports.
	Player string
	// Rules, if set, confine the owner's tasks.
	Rules Rules
	// DenyTimeControl forbids steps and changes to the world's time scale.
	DenyTimeControl bool
	// InspectOwnOnly leaves other owners out of the owner's reports.
	InspectOwnOnly bool
	// Permit, if set, may refuse a request to a driver when its root is checked.
	Permit func(request Request) *Problem
	// Admit is Config.Admit for this owner's roots alone.
	Admit func(tasks int) *Problem
	// Account, if set, is charged for what drivers do for the owner, and for the large results that
	// its running WhenAlls keep.
	Account Account
	// Quota, if set, bounds what the owner leaves in the world.
	Quota Quota
}

// Owner submits tasks to a world and hears how they end. Ids, keys and scopes are
// its own; variables and clocks are the world's.
type Owner struct {
	world  *World
	config OwnerConfig
	member member
	// isWorld says that it is the owner of the spawned tasks.
	isWorld bool
	roots   rootSet
	scopes  scopeTable
	history history
	usage   usage
	work    workQueue
	timers  ownTimers
	checker checker
	window  windowShare
	calls   callLedger
	listens topic.Account
	bursts  burstMeter
	// payer is nil unless the owner has a Quota.
	payer variable.Payer
	// holders are the tasks that hold something outside themselves, which must go at once when the
	// owner does.
	holders node.Queue
	// Two kinds of root run without a node: a step, and a successor, which waits for the holder of
	// its key to end.
	step, successor Task
}

// Join adds an owner.
func (w *World) Join(config OwnerConfig) *Owner {
	if w.tape.Records() {
		defer w.recordJoin(&config).End()
	}
	if w.tape != nil {
		config = tapedOwnerConfig(w.tape, config)
	}
	o := w.newOwner(config)
	w.owners.add(o)
	return o
}

func (w *World) newOwner(config OwnerConfig) *Owner {
	if config.Account == nil {
		config.Account = unlimited{}
	}
	o := &Owner{world: w, config: config, roots: newRootSet(&w.nodes)}
	if config.Quota != nil {
		o.payer = variablePayer{config.Quota, w.tape}
	}
	o.work = workQueue{owner: o, meter: w.budget.NewMeter()}
	o.checker = checker{owner: o, limits: &w.config.Limits}
	o.scopes.open(o, &w.scopes)
	return o
}

// ID counts the world's owners from 1, but for those that were given one.
func (o *Owner) ID() uint64 { return o.member.id }

// Name is the owner's label.
func (o *Owner) Name() string { return o.config.Name }

// Player is the id of the person behind the owner, or empty.
func (o *Owner) Player() string { return o.config.Player }

// LiveTasks is how many of the owner's tasks are running, at every level of their
// trees.
func (o *Owner) LiveTasks() int { return o.usage.live }

// Tasks is how many tasks the owner's unfinished trees have, started or not.
func (o *Owner) Tasks() int { return o.usage.treeTasks }

// Submit checks a task and starts it as a root. The root ends exactly once, with a
// Completion; if it is malformed or has nothing to wait for, that is before Submit
// returns. Submit does nothing once the owner has left.
func (o *Owner) Submit(task Task) {
	if o.work.behind() {
		o.catchUp()
	}
	o.submit(&task)
}

func (o *Owner) catchUp() {
	if o.world.tape.Records() {
		defer o.record(callCatchUp, 0).End()
	}
	o.world.phase.enter()
	o.work.catchUp(evenIfPaused)
	o.world.phase.exit()
}

// Ticket is a request's place in the queue behind an owner's work that was put off.
type Ticket struct{ backlog backlog.Position }

// Ticket returns the place of a request that arrives now.
func (o *Owner) Ticket() Ticket { return o.work.ticket() }

// TrySubmit is Submit for an owner that must not hold up others. It does nothing, and reports
// false, while the owner is paused or has work to do from before the ticket. So even an owner
// that can never catch up gets to cancel.
func (o *Owner) TrySubmit(task Task, ticket Ticket) bool {
	if !o.member.left && !o.makeWayFor(ticket) {
		return false
	}
	o.submit(&task)
	return true
}

// makeWayFor reports whether the request with this ticket may be submitted now. It has its own entry in a
// recording, so that a large task that is tried many times is recorded only once.
func (o *Owner) makeWayFor(ticket Ticket) bool {
	if o.work.behind() && o.world.tape.Records() {
		defer o.record(callMakeWay, 0).End()
	}
	return o.work.makeWayFor(ticket)
}

func (o *Owner) submit(task *Task) {
	w := o.world
	if w.tape.Records() {
		o.recordSubmit(task)
		return
	}
	w.phase.mustAllowSubmit()
	if o.member.left {
		return
	}
	w.phase.enter()
	w.passes.BeginExtra()
	o.work.joinPass(w.passes.Number())
	checked := o.checker.checkRoot(task)
	o.work.charge(o.checker.tree.tasks)
	switch {
	case !checked:
		o.reportUnstarted(task, o.checker.failure)
	case task.kind.isStep():
		w.phase.exit()
		runStep(o, task)
		return
	case task.replace && o.roots.withKey(task.key) != 0:
		o.successor = *task
		o.work.push(continuation{run: startSuccessor})
		o.task(o.roots.withKey(task.key)).cancel(ReasonReplaced)
	default:
		startRoot(o, task)
	}
	o.work.run(untilPaused)
	w.phase.exit()
}

// Pause puts off the owner's work while other owners go on. It takes effect even in the
// middle of a cascade, but lets a root finish the actions that it is in the middle of. Nothing is lost:
// after Resume the work is done in order, at the start of the next frame. Submit also does that work
// first, paused or not.
func (o *Owner) Pause() {
	if o.world.tape.Records() {
		defer o.record(callPause, 0).End()
	}
	o.work.setPaused(true)
}

// Resume ends a Pause.
func (o *Owner) Resume() {
	if o.world.tape.Records() {
		defer o.record(callResume, 0).End()
	}
	o.work.setPaused(false)
}

// Ready reports whether the owner is not paused, by Pause or for overload, and has no work
// that was put off.
func (o *Owner) Ready() bool { return !o.work.behind() && !o.work.halted() }

// WaitingFor says why the owner's work is put off, or is "" if the owner is [Owner.Ready].
func (o *Owner) WaitingFor() string { return o.work.waitingFor() }

// task returns the owner's running task at i.
func (o *Owner) task(i index) running { return running{o, i, o.world.nodes.At(i)} }
