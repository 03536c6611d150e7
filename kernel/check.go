package kernel

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// checker examines a whole tree before any of it starts, and gathers what starting
// it will need. Each owner has one, which is reused.
type checker struct {
	owner  *Owner
	limits *Limits
	// path leads from the root to the task that is being examined.
	path    []pathStep
	repeats int

	rank    int // of the worst problem so far; 0 if there is none
	failure Completion

	tasks    int
	innerIDs map[uint64]struct{}
	targets  map[uint64]*sharedResult
}

// pathStep is an ancestor, and the place among its tasks that the path takes.
type pathStep struct {
	id    uint64
	kind  kind
	place int
}

// ranks says which problem a root fails with when it has several.
var ranks = [reasonCount]int{ReasonInvalid: 5, ReasonDenied: 4, ReasonLimit: 3, ReasonDuplicate: 2, ReasonNotFound: 1}

// overshoot is how far past its limits a tree is still searched for a problem that
// outranks them.
const overshoot = 4

// checkRoot reports whether a root may start. If not, c.failure says why.
func (c *checker) checkRoot(t *Task) bool {
	c.rank, c.tasks, c.targets = 0, 0, nil
	if len(c.innerIDs) > 64 {
		c.innerIDs = nil // clearing costs what the map once held
	} else if len(c.innerIDs) > 0 {
		clear(c.innerIDs)
	}
	c.task(t, Scaled)

	o := c.owner
	c.name("", "scope", t.scope)
	c.name("", "key", t.key)
	switch {
	case t.replace && t.key == "":
		c.refuse(ReasonInvalid, "replace", "needs a key, which says what to replace")
	case t.key != "" && !t.replace && o.keys[t.key] != 0:
		c.refuse(ReasonDuplicate, "key", quote(t.key)+" is held by a running task; set replace to cancel that one")
	}
	if c.tasks > c.limits.TreeTasks {
		c.refuse(ReasonLimit, "", overLimit("the tree has too many tasks", c.limits.TreeTasks, "max-tree-tasks"))
	}
	// What ends at once is exempt, so that an owner at its limit can still cancel.
	if o.reserved+c.tasks > c.limits.OwnerTasks && !t.kind.isAction() && !t.kind.isStep() {
		c.refuse(ReasonLimit, "", overLimit("the owner has too many tasks", c.limits.OwnerTasks, "max-owner-tasks"))
	}
	if !t.frees() {
		c.ask(o.world.config.Admit)
		c.ask(o.config.Admit)
	}
	return c.rank == 0
}

func (c *checker) ask(admit func(tasks int) *Problem) {
	if admit == nil {
		return
	}
	if problem := admit(c.tasks); problem != nil {
		c.note(problem)
	}
}

func (c *checker) task(t *Task, clock Clock) {
	c.tasks++
	c.common(t)
	clock = inherit(t.clock, clock)
	c.operands(t, clock)
	if len(t.children) == 0 {
		return
	}

	if len(c.path)+1 >= c.limits.TreeDepth {
		c.refuseRoot(ReasonLimit, overLimit("the tree is too deep", c.limits.TreeDepth, "max-tree-depth"))
		if len(c.path) >= overshoot*c.limits.TreeDepth {
			return
		}
	}
	repeats := c.repeats
	if t.kind == kindRepeat {
		c.repeats++
	}
	c.path = append(c.path, pathStep{id: t.id, kind: t.kind})
	for i := 0; i < len(t.children) && c.tasks <= overshoot*c.limits.TreeTasks; i++ {
		c.path[len(c.path)-1].place = i
		c.task(&t.children[i], clock)
	}
	c.path, c.repeats = c.path[:len(c.path)-1], repeats
}

// common checks the fields that every kind of task has.
func (c *checker) common(t *Task) {
	if t.timing >= timingCount {
		c.refuse(ReasonInvalid, "timing", "is not one of the 16 timings, such as TIMING_UPDATE")
	}
	const unknownClock = "is not CLOCK_SCALED, CLOCK_UNSCALED or CLOCK_REAL"
	if t.clock > Real {
		c.refuse(ReasonInvalid, "clock", unknownClock)
	}
	if t.timeoutClock > Real {
		c.refuse(ReasonInvalid, "timeout_clock", unknownClock)
	}
	if t.hasTimeout {
		c.duration("timeout", t.timeout)
	}
	c.name("", "name", t.name)
	if len(c.path) > 0 {
		c.rootOnly("scope", t.scope != "")
		c.rootOnly("key", t.key != "")
		c.rootOnly("replace", t.replace)
		c.rootOnly("forget", t.forget)
		c.rootOnly("step", t.kind.isStep())
	}
	if t.id != 0 {
		c.id(t.id)
	}
}

func (c *checker) rootOnly(field string, used bool) {
	if used {
		c.refuse(ReasonInvalid, field, "is allowed only on a root, a task that is submitted directly")
	}
}

func (c *checker) id(id uint64) {
	if c.owner.idTaken(id) {
		c.refuse(ReasonDuplicate, "id", fmt.Sprint(id, " is in use until the root that has it ends"))
	}
	if len(c.path) == 0 {
		return
	}
	if _, seen := c.innerIDs[id]; seen || id == c.path[0].id {
		c.refuse(ReasonDuplicate, "id", fmt.Sprint(id, " is used twice in this tree"))
	}
	if c.innerIDs == nil {
		c.innerIDs = map[uint64]struct{}{}
	}
	c.innerIDs[id] = struct{}{}
}

// operands checks what is particular to a task's kind.
func (c *checker) operands(t *Task, clock Clock) {
	field, args := kindNames[t.kind], t.operands
	switch t.kind {
	case kindNone:
		c.refuse(ReasonInvalid, "", "the task has no kind; set one, such as delay or when_all")
	case kindRefused:
		c.note(&args.problem)
	case kindDelay:
		c.duration(field, t.duration())
	case kindAtTime:
		c.duration(field, t.duration())
		if clock == Real {
			c.refuse(ReasonInvalid, field, "cannot use CLOCK_REAL; use CLOCK_SCALED or CLOCK_UNSCALED")
		}
	case kindWhenAny, kindFallback:
		if len(t.children) == 0 {
			c.refuse(ReasonInvalid, field+".tasks", "is empty; it needs at least one task")
		}
	case kindRepeat:
		c.duration("repeat.every", args.duration)
		if c.repeats >= c.limits.RepeatDepth {
			c.refuse(ReasonLimit, field, overLimit("is nested in too many repeats", c.limits.RepeatDepth, "max-repeat-depth"))
		}
	case kindRef:
		c.target(field, t.number)
	case kindPromise:
		if t.id == 0 {
			c.refuse(ReasonInvalid, field, "needs an id, by which it is resolved")
		}
	case kindWaitUntil, kindCheck:
		c.variable(field, "variable", args.condition.variable)
		c.value(field, testFields[args.condition.test], args.condition.operand)
	case kindWaitChanged, kindSet, kindHold:
		c.variable(field, "variable", args.text)
		c.value(field, "value", args.value)
	case kindAdd:
		c.variable(field, "variable", args.text)
		c.value(field, "amount", args.value)
	case kindGet:
		c.variable("", field, args.text)
	case kindWatch:
		c.name(field, "prefix", args.text)
		c.delivers(t, field)
	case kindInspect:
		c.name(field, "variable_prefix", args.text)
	case kindDone:
		c.value("", field, args.value)
	case kindFail:
		c.value("", field, Text(args.text))
	case kindResolve, kindReject:
		c.someID("resolve.id", t.number)
		c.value(field, "value", args.value)
		c.value(field, "error", Text(args.text))
	case kindCancelID:
		c.cancelID(t)
	case kindCancelScope:
		c.name(field, "scope", args.text)
	case kindCancelKey:
		c.name(field, "key", args.text)
		if args.text == "" {
			c.refuse(ReasonInvalid, "cancel.key", "is empty; give the key of a root")
		}
	case kindSetScale, kindHoldScale:
		c.scale(args)
	case kindStepFrames, kindStepFor, kindStepUntil:
		c.step(t)
	case kindJob:
		c.job(t)
	default: // any operand is right
	}
}

func (c *checker) cancelID(t *Task) {
	c.someID("cancel.id", t.number)
	if t.number == t.id || slices.ContainsFunc(c.path, func(p pathStep) bool { return p.id == t.number }) {
		c.refuse(ReasonInvalid, "cancel.id", fmt.Sprint(t.number, " is this task or one above it; use fail to end those"))
	}
}

func (c *checker) scale(args *operands) {
	if scale := args.value.number; !(scale >= 0 && scale <= maxScale) {
		c.refuse(ReasonInvalid, "set_time_scale.scale", fmt.Sprint("is ", scale, "; it must be from 0 to ", maxScale))
	}
	c.name("set_time_scale", "scope", args.text)
	if !args.present && c.owner.config.DenyTimeControl {
		c.refuse(ReasonDenied, "set_time_scale", "this owner may scale only its own scopes; give a scope")
	}
}

func (c *checker) step(t *Task) {
	args := t.operands
	if t.hasTimeout {
		c.refuse(ReasonInvalid, "timeout", "a step cannot have one; use step.max_frames")
	}
	if args.present && args.duration <= 0 {
		c.refuse(ReasonInvalid, "step.delta", fmt.Sprint("is ", args.duration, "; it must be more than 0s"))
		return
	}
	if args.duration > c.limits.StepDelta {
		c.refuse(ReasonLimit, "step.delta", overLimit("is too long", c.limits.StepDelta, "max-step-delta-seconds"))
	}
	if c.owner.config.DenyTimeControl {
		c.refuse(ReasonDenied, "step", "this owner may not step this world")
	}
	field := "step.frames"
	switch t.kind {
	case kindStepFor:
		field = "step.duration"
		c.duration(field, t.duration())
	case kindStepUntil:
		field = "step.max_frames"
		c.target("step.until", t.number)
	default:
	}
	if c.owner.world.stepLength(t) > uint64(c.limits.StepFrames) {
		c.refuse(ReasonLimit, field, overLimit("is too many frames", c.limits.StepFrames, "max-step-frames"))
	}
}

func (c *checker) job(t *Task) {
	driver, request := t.operands.driver, t.operands.request
	if request == nil || !slices.Contains(c.owner.world.config.Drivers, driver) {
		c.refuse(ReasonInvalid, "", "the task needs a request, and a driver that is in this world's Config.Drivers")
		return
	}
	switch needs := request.NeedsID(); {
	case needs == IDAlways && t.id == 0:
		c.refuse(ReasonInvalid, request.Kind(), "needs an id, by which other tasks name it")
	case needs == IDBelowRoot:
		c.delivers(t, request.Kind())
	}
	if permit := c.owner.config.Permit; permit != nil {
		if problem := permit(request); problem != nil {
			c.note(problem)
		}
	}
	if problem := driver.Check(c.owner, request); problem != nil {
		c.note(problem)
	}
}

func (c *checker) delivers(t *Task, field string) {
	if t.id == 0 && len(c.path) > 0 {
		c.refuse(ReasonInvalid, field, "needs an id below the root, to label what it delivers")
	}
}

func (c *checker) someID(field string, id uint64) {
	if id == 0 {
		c.refuse(ReasonInvalid, field, "is 0, which is no id; give the id of a task")
	}
}

// target fixes what a ref to id stands for.
func (c *checker) target(field string, id uint64) {
	c.someID(field, id)
	if c.rank != 0 || c.targets[id] != nil {
		return
	}
	target := c.owner.target(id)
	if c.owner.rootByID(id) == 0 {
		c.owner.charge(c.owner.history.count / 128)
	}
	if target == nil {
		c.refuse(ReasonNotFound, field, fmt.Sprintf(
			"this owner has no root %d, running or among the last that ended, of which %d (max-history-roots) or %d bytes (max-history-bytes) are kept",
			id, c.limits.HistoryRoots, c.limits.HistoryBytes))
		return
	}
	if c.targets == nil {
		c.targets = map[uint64]*sharedResult{}
	}
	c.targets[id] = target
}

func (c *checker) duration(field string, d time.Duration) {
	if d < 0 {
		c.refuse(ReasonInvalid, field, fmt.Sprint("is ", d, "; it must not be negative"))
	} else if d > c.limits.Duration {
		c.refuse(ReasonLimit, field, overLimit("is too long", c.limits.Duration, "max-duration-seconds"))
	}
}

// The checks below take a path in two parts, and join them only for a message.

func (c *checker) name(parent, field, name string) {
	if len(name) > c.limits.NameBytes {
		c.tooLarge(join(parent, field), len(name), c.limits.NameBytes, "max-name-bytes")
	}
}

func (c *checker) variable(parent, field, name string) {
	if name == "" {
		c.refuse(ReasonInvalid, join(parent, field), "is empty; give the name of a variable")
	}
	c.name(parent, field, name)
}

func (c *checker) value(parent, field string, v Value) {
	if math.IsNaN(v.number) || math.IsInf(v.number, 0) {
		c.refuse(ReasonInvalid, join(parent, field), fmt.Sprint("is ", v.number, "; a number must be finite"))
	}
	if len(v.text) > c.limits.ValueBytes {
		c.tooLarge(join(parent, field), len(v.text), c.limits.ValueBytes, "max-value-bytes")
	}
}

func (c *checker) tooLarge(field string, size, limit int, limitName string) {
	c.refuse(ReasonLimit, field, overLimit(fmt.Sprint("has ", size, " bytes"), limit, limitName))
}

func join(parent, field string) string { return strings.TrimPrefix(parent+"."+field, ".") }

func (c *checker) refuse(reason Reason, field, message string) {
	c.note(&Problem{reason, field, message})
}

// refuseRoot is refuse for a problem of the whole tree, which has no path.
func (c *checker) refuseRoot(reason Reason, message string) {
	if ranks[reason] > c.rank {
		c.rank, c.failure = ranks[reason], failure(reason, message)
	}
}

// note keeps the first problem of the highest rank.
func (c *checker) note(p *Problem) {
	rank := max(ranks[p.Reason], 1)
	if rank <= c.rank {
		return
	}
	var path strings.Builder
	for _, step := range c.path {
		if step.kind == kindRepeat {
			path.WriteString("repeat.task.")
		} else {
			fmt.Fprintf(&path, "%s.tasks[%d].", kindNames[step.kind], step.place)
		}
	}
	c.rank, c.failure = rank, p.completion(path.String())
}
