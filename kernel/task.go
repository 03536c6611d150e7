package kernel

import "time"

// Task describes a wait, an action, or a tree of them. It is a plain value: its
// methods return a changed copy, and it may be submitted any number of times.
type Task struct {
	id           uint64
	name         string
	scope        string
	key          string
	timeout      time.Duration
	kind         kind
	timing       Timing
	clock        Clock
	timeoutClock Clock
	hasTimeout   bool
	replace      bool
	forget       bool

	// number is the kind's main operand: a duration, a count of frames or rounds,
	// or an id. Waits need no other, so making one allocates nothing.
	number   uint64
	children []Task
	operands *operands
}

// operands holds whatever else a kind of task needs.
type operands struct {
	text      string // a variable, prefix, scope, key or message
	value     Value
	condition Condition
	present   bool // whether text or duration, where it is optional, is given
	missed    Missed
	duration  time.Duration // a repeat's period, or a step's delta
	maxFrames uint64
	fault     *Fault
	lockstep  *Lockstep
	spawn     *spawnSpec
	driver    Driver
	request   Request
	problem   Problem
}

// WithID names the task in its events and to other tasks. An id is unique among
// an owner's unfinished trees, and 0 is none. Tasks below the root are reported
// only if they have one.
func (t Task) WithID(id uint64) Task {
	t.id = id
	return t
}

// WithName labels the task in its completion and in reports.
func (t Task) WithName(name string) Task {
	t.name = name
	return t
}

// At sets where in the frame the task's waits end. It is inherited, and is Update
// at the root.
func (t Task) At(timing Timing) Task {
	t.timing = timing
	return t
}

// On sets what measures the task's delays and periods. It is inherited, and is
// Scaled at the root.
func (t Task) On(clock Clock) Task {
	t.clock = clock
	return t
}

// WithTimeout fails the task, and stops its work, after this long.
func (t Task) WithTimeout(timeout time.Duration) Task {
	t.timeout, t.hasTimeout = timeout, true
	return t
}

// WithTimeoutClock sets what measures the timeout. It is Unscaled by default, so
// that a timeout fires in a paused world too.
func (t Task) WithTimeoutClock(clock Clock) Task {
	t.timeoutClock = clock
	return t
}

// InScope puts a root among those that are cancelled or slowed together.
func (t Task) InScope(scope string) Task {
	t.scope = scope
	return t
}

// WithKey makes a root fail with ReasonDuplicate while another has this key.
func (t Task) WithKey(key string) Task {
	t.key = key
	return t
}

// Replacing makes a root cancel the holder of its key instead of failing.
func (t Task) Replacing() Task {
	t.replace = true
	return t
}

// Forget reports a root's completion only if it fails.
func (t Task) Forget() Task {
	t.forget = true
	return t
}

// Refuse stands for a task that could not be built, such as one read from a
// malformed message. The root that holds it fails its check with this problem.
func Refuse(problem Problem) Task {
	return Task{kind: kindRefused, operands: &operands{problem: problem}}
}

func withText(k kind, text string, value Value) Task {
	return Task{kind: k, operands: &operands{text: text, value: value}}
}

// frees reports whether a root can only end tasks, remove a variable or look: what an owner needs
// in order to make room.
func (t *Task) frees() bool {
	return kinds[t.kind].frees || t.kind == kindSet && t.operands.value.kind == NoValue
}
