package kernel

// kind is what a task or a node does.
type kind uint8

const (
	kindNone kind = iota

	// Plain waits, which need nothing beyond their node.
	kindDelay
	kindDelayFrames
	kindNextTurn
	kindNextFrame
	kindAtFrame
	kindAtTime
	kindPromise
	kindUnstarted // the root of a spawn, before its task starts

	// Tasks that keep a detail while they run.
	kindWhenAll
	kindWhenAllSettled
	kindWhenAny
	kindSequence
	kindFallback
	kindIfElse
	kindTransaction
	kindRepeat
	kindRef
	kindWaitUntil
	kindWaitChanged
	kindHold
	kindHoldScale
	kindWatch
	kindCall
	kindServe
	kindListen
	kindInject
	kindSpawn
	kindJob

	// Actions, which end as soon as their effects are done.
	kindDone
	kindFail
	kindCancelID
	kindCancelScope
	kindCancelKey
	kindCancelAll
	kindCancelSpawned
	kindResolve
	kindReject
	kindGet
	kindSet
	kindAdd
	kindCheck
	kindSetScale
	kindReply
	kindEmit
	kindInspect

	// Tasks that never get a node.
	kindStepFrames
	kindStepFor
	kindStepUntil
	kindStepUntilDone
	kindRefused

	// Hidden nodes: timers that are children of a task, but not tasks themselves.
	kindTimeout
	kindNextPeriod    // before a round of a repeat with a period
	kindHeldRound     // before a round that would be the second in one pass
	kindInjectedDelay // before a task that an inject has hit
	kindRetryDelay    // before a job of the world's own starts again

	kindCount
)

func (k kind) hasDetail() bool { return k >= kindWhenAll && k <= kindJob }
func (k kind) isAction() bool  { return k >= kindDone && k <= kindInspect }
func (k kind) isStep() bool    { return k >= kindStepFrames && k <= kindStepUntilDone }
func (k kind) hidden() bool    { return k >= kindTimeout }

// behavior is all that the kernel knows about one kind of task. To add a kind, give it a constant
// in the right group above, and a constructor and a behavior in a kind_*.go file. A kind that has
// children also needs a case in childEnded. One that waits needs a case in checkSpawned or in resumer.leaf.
// Owners with rules are denied a kind until it has a case in Rules.denial. Add the kind at the end of
// recordedKinds too. docs/architecture.md lists what it needs outside the kernel.
//
// The functions are never given a *Task or a *Completion, which would then escape to the heap.
type behavior struct {
	// name is that of the field of TaskSpec, so that messages and reports read the same in every
	// language.
	name string
	// check, if set, examines what is particular to the kind, before any of the tree starts.
	check func(c *checker, t spec)
	// begin starts the task, and may end it. It is given the Task's number and operands.
	begin func(r running, number uint64, args *operands)
	// fire is called when the task's pass reaches it. If it is nil, the task succeeds.
	fire func(r running)
	// release, if set, lets go of what the task holds outside itself, however the task ends.
	release func(r running)
	// stage, if set, lets the kind be in a transaction. It does what begin does, but to the draft.
	stage func(o *Owner, args *operands) (Value, *Problem)
	// commit, if set, does what the draft cannot hold, once the transaction is sure to succeed.
	commit func(o *Owner, args *operands)
	// waitingFor says why the task is still running. Actions need none.
	waitingFor func(r running) string
	// holds says that other owners can see what the task holds, so that Drop releases it at once.
	holds bool
	// frees says that the task can only end others or look, which an owner may do when it is refused
	// all else.
	frees bool
}

// kinds is filled in by the init functions of the kind_*.go files, since behaviors refer back to it.
var kinds [kindCount]behavior

// spec is what a behavior's check needs of a Task.
type spec struct {
	id, number uint64
	tasks      int // its children
	args       *operands
	kind       kind
	clock      Clock // its own, or the one that it inherits
	hasTimeout bool
}

func (t spec) field() string { return kinds[t.kind].name }
