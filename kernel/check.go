package kernel

import (
	"fmt"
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
	spawns  int // among the ancestors

	rank    int // of the worst problem so far; 0 if there is none
	failure Completion

	tree checkedTree
}

// checkedTree is what a check has found out about a tree.
type checkedTree struct {
	tasks int
	// sizeBytes is the memory of the tree's description, which lives until its root ends.
	sizeBytes int
	innerIDs  map[uint64]struct{}
	targets   map[uint64]*sharedResult
}

func init() {
	kinds[kindNone] = behavior{check: func(c *checker, _ spec) {
		c.refuse(ReasonInvalid, "", "the task has no kind; set one, such as delay or when_all")
	}}
	kinds[kindRefused] = behavior{check: func(c *checker, t spec) { c.note(&t.args.problem) }}
}

// pathStep is an ancestor, and the place among its tasks that the path takes.
type pathStep struct {
	id    uint64
	kind  kind
	place int
	// hasJob says that a driver's task has been found among those of a transaction.
	hasJob bool
}

// field is the path from the ancestor to the task.
func (s pathStep) field() string {
	switch s.kind {
	case kindRepeat:
		return "repeat.task"
	case kindSpawn:
		return "spawn.task"
	case kindIfElse:
		return "if_else." + branchNames[s.place]
	default:
		return fmt.Sprintf("%s.tasks[%d]", kinds[s.kind].name, s.place)
	}
}

// ranks says which problem a root fails with when it has several.
var ranks = [reasonCount]int{ReasonInvalid: 5, ReasonDenied: 4, ReasonLimit: 3, ReasonDuplicate: 2, ReasonNotFound: 1}

// overshoot is how far past its limits a tree is still searched for a problem that
// outranks them.
const overshoot = 4

// checkRoot reports whether a root may start. If not, c.failure says why.
func (c *checker) checkRoot(t *Task) bool {
	c.rank, c.tree.tasks, c.tree.sizeBytes = 0, 0, 0
	if len(c.tree.innerIDs) > 64 {
		c.tree.innerIDs = nil // clearing costs what the map once held
	} else if len(c.tree.innerIDs) > 0 {
		clear(c.tree.innerIDs)
	}
	c.task(t, Scaled)

	o := c.owner
	if t.scope != "" || t.key != "" {
		c.name("", "scope", t.scope)
		c.name("", "key", t.key)
	}
	switch {
	case t.replace && t.key == "":
		c.refuse(ReasonInvalid, "replace", "needs a key, which says what to replace")
	case t.key != "" && !t.replace && o.roots.withKey(t.key) != 0:
		c.refuse(ReasonDuplicate, "key", quote(t.key)+" is held by a running task; set replace to cancel that one")
	}
	c.treeSize()
	// What ends at once is exempt, so that an owner at its limit can still cancel.
	if o.usage.treeTasks+c.tree.tasks > c.limits.OwnerTasks && !t.kind.isAction() && !t.kind.isStep() {
		c.refuse(ReasonLimit, "", overLimit("the owner has too many tasks", c.limits.OwnerTasks, "max-owner-tasks"))
	}
	if !t.frees() {
		c.ask(o.world.config.Admit)
		c.ask(o.config.Admit)
	}
	if c.refused() {
		c.tree.targets = nil
	}
	return !c.refused()
}

func (c *checker) refused() bool { return c.rank != 0 }

func (c *checker) ask(admit func(tasks int) *Problem) {
	if admit != nil {
		c.note(admit(c.tree.tasks))
	}
}

func (c *checker) task(t *Task, clock Clock) {
	c.tree.tasks++
	c.common(t)
	clock = inherit(t.clock, clock)
	c.tree.sizeBytes += t.heapBytes() + len(t.children)*taskBytes
	if rules := c.owner.config.Rules; rules != nil {
		// First, so that a driver is not asked about a call that is denied.
		c.note(rules.denial(t.kind, t.operands))
	}
	if check := kinds[t.kind].check; check != nil {
		check(c, spec{t.id, t.number, len(t.children), t.operands, t.kind, clock, t.hasTimeout})
	}
	if len(t.children) == 0 {
		return
	}

	if len(c.path)+1 >= c.limits.TreeDepth {
		c.refuseRoot(ReasonLimit, overLimit("the tree is too deep", c.limits.TreeDepth, "max-tree-depth"))
		if len(c.path) >= overshoot*c.limits.TreeDepth {
			return
		}
	}
	repeats, spawns := c.repeats, c.spawns
	switch t.kind {
	case kindRepeat:
		c.repeats++
	case kindSpawn:
		c.spawns, clock = spawns+1, Scaled
	default:
	}
	c.path = append(c.path, pathStep{id: t.id, kind: t.kind})
	for i := 0; i < len(t.children) && c.tree.tasks <= overshoot*c.limits.TreeTasks; i++ {
		c.path[len(c.path)-1].place = i
		c.task(&t.children[i], clock)
	}
	c.path, c.repeats, c.spawns = c.path[:len(c.path)-1], repeats, spawns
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
	if t.name != "" {
		c.name("", "name", t.name)
	}
	if len(c.path) > 0 {
		c.rootOnly("scope", t.scope != "")
		c.rootOnly("key", t.key != "")
		c.rootOnly("replace", t.replace)
		c.rootOnly("forget", t.forget)
		c.rootOnly("step", t.kind.isStep())
		if parent := &c.path[len(c.path)-1]; parent.kind == kindTransaction {
			checkInTransaction(c, t, parent)
		}
		if c.spawns > 0 {
			checkSpawned(c, t)
		}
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
	if c.owner.roots.idTaken(id) {
		c.refuse(ReasonDuplicate, "id", fmt.Sprint(id, " is in use until the root that has it ends"))
	}
	if len(c.path) == 0 {
		return
	}
	if _, seen := c.tree.innerIDs[id]; seen || id == c.path[0].id {
		c.refuse(ReasonDuplicate, "id", fmt.Sprint(id, " is used twice in this tree"))
	}
	if c.tree.innerIDs == nil {
		c.tree.innerIDs = map[uint64]struct{}{}
	}
	c.tree.innerIDs[id] = struct{}{}
	c.tree.sizeBytes += mapEntryBytes
}

// isBelow reports whether the task that is being examined has an ancestor with this id.
func (c *checker) isBelow(id uint64) bool {
	return slices.ContainsFunc(c.path, func(p pathStep) bool { return p.id == id })
}

func (c *checker) delivers(t spec, field string) {
	if t.id == 0 && len(c.path) > 0 {
		c.refuse(ReasonInvalid, field, "needs an id below the root, to label what it delivers")
	}
}

func (c *checker) someID(field string, id uint64) {
	if id == 0 {
		c.refuse(ReasonInvalid, field, "is 0, which is no id; give the id of a task")
	}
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
	if !v.finite() {
		c.refuse(ReasonInvalid, join(parent, field), fmt.Sprint("is ", v.number, "; a number must be finite"))
	}
	if v.kind == JSONValue {
		if problem := jsonProblem(v, c.limits); problem != nil {
			c.refuse(problem.Reason, join(parent, field), problem.Message)
		}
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

// note keeps the first problem of the highest rank. p may be nil.
func (c *checker) note(p *Problem) {
	if p == nil {
		return
	}
	rank := 1
	if p.Reason.known() {
		rank = max(ranks[p.Reason], 1)
	}
	if rank <= c.rank {
		return
	}
	var path strings.Builder
	for _, step := range c.path {
		path.WriteString(step.field() + ".")
	}
	c.rank, c.failure = rank, p.completion(path.String())
}

// treeSize comes after a whole tree has been examined.
func (c *checker) treeSize() {
	if c.tree.tasks > c.limits.TreeTasks {
		c.refuse(ReasonLimit, "", overLimit("the tree has too many tasks", c.limits.TreeTasks, "max-tree-tasks"))
	}
}
