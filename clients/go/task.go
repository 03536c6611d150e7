package frametide

import (
	"fmt"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// A Task describes a wait, an action, a load, or a tree of them. It is
// immutable: its methods return a changed copy, and it can be started any
// number of times. A method that is called again replaces its setting, so a task
// has one timeout; for two, wrap it in a [Sequence]. A task built from bad arguments fails with [ErrInvalid]
// when it is started, and so does the zero Task.
type Task struct {
	spec *pb.TaskSpec // shared between copies, so never written once set
	traits
}

// traits is what starting a tree needs to know without walking it.
type traits struct {
	problem string   // why the tree is malformed, if the client can tell
	session *Session // whose handles the tree names, if any
	service *service // if it is the root of a Serve
	below   int32    // tasks under the root, saturating
	depth   int32    // levels under the root
	marked  bool     // some task under the root needs an id
	hasView bool     // some task is a view
	paced   bool     // it is the root of an AssetReader, which the server waits for from the first byte
	settles bool     // it steps or inspects, so earlier cancellations go first

	mayBeRounded bool // some bound or amount is beyond 2^53
}

// Until a tree is started, the id of a task under its root is one of these
// marks, or 0 if nothing needs to address it.
const (
	markPart uint64 = iota + 1 // it delivers something, or can be resolved
	markEach                   // its end is reported by Handle.Each
)

func invalid(format string, args ...any) Task {
	return Task{spec: &pb.TaskSpec{}, traits: traits{problem: fmt.Sprintf(format, args...)}}
}

// Named labels the task in results, errors, deliveries and reports.
func (t Task) Named(name string) Task {
	t = t.fork()
	t.spec.Name = name
	return t
}

// At sets where in the frame the task's waits end. Tasks below it inherit
// that. The default is [Update].
func (t Task) At(timing Timing) Task {
	t = t.fork()
	t.spec.Timing = pb.Timing(timing)
	return t
}

// On sets the clock of the task's delays and periods. Tasks below it inherit
// that. The default is [Scaled].
func (t Task) On(clock Clock) Task {
	t = t.fork()
	t.spec.Clock = pb.Clock(clock)
	return t
}

// Timeout stops the task and fails it with [ErrTimeout] after d of [Unscaled]
// time, so it fires in a paused world too.
func (t Task) Timeout(d time.Duration) Task {
	return t.TimeoutOn(Unscaled, d)
}

// TimeoutOn is [Task.Timeout] on another clock.
func (t Task) TimeoutOn(clock Clock, d time.Duration) Task {
	t = t.fork()
	t.spec.Timeout, t.spec.TimeoutClock = durationpb.New(d), pb.Clock(clock)
	return t
}

// InScope puts a root task in a scope of its session, whose tasks are
// cancelled or slowed together: see [CancelScope] and [SetScopeTimeScale].
func (t Task) InScope(scope string) Task {
	t = t.fork()
	t.spec.Scope = scope
	return t
}

// Keyed makes a root task fail with [ErrDuplicate] if its session is running
// another with this key.
func (t Task) Keyed(key string) Task {
	t = t.fork()
	t.spec.Key, t.spec.Replace = key, false
	return t
}

// Replacing is like [Task.Keyed], but cancels the other task with
// [ErrReplaced] and takes its place.
func (t Task) Replacing(key string) Task {
	t = t.Keyed(key)
	t.spec.Replace = true
	return t
}

// fork returns t with a root of its own to write to.
func (t Task) fork() Task {
	t = t.checked()
	s := t.spec
	t.spec = &pb.TaskSpec{
		Name:         s.Name,
		Timing:       s.Timing,
		Clock:        s.Clock,
		Timeout:      s.Timeout,
		TimeoutClock: s.TimeoutClock,
		Scope:        s.Scope,
		Key:          s.Key,
		Replace:      s.Replace,
		Kind:         s.Kind,
	}
	return t
}

// checked turns the zero Task into one that says what is wrong with it.
func (t Task) checked() Task {
	if t.spec == nil {
		return invalid("the zero Task does nothing; build one with a function such as Delay")
	}
	return t
}

// adopt makes child part of t, and returns its spec with the given mark, or
// with the one that its kind needs.
func (t *traits) adopt(child Task, mark uint64) *pb.TaskSpec {
	child = child.checked()
	if mark == 0 && needsID(child.spec) {
		mark = markPart
	}
	if mark != 0 {
		child = child.fork()
		child.spec.Id = mark
	}
	if t.problem == "" {
		t.problem = child.problem
	}
	if t.session == nil {
		t.session = child.session
	} else if child.session != nil && child.session != t.session {
		t.problem = foreignHandle
	}
	if t.hasView && child.hasView {
		t.problem = "the task has several views; start each on its own"
	}
	// Sharing subtrees makes a tree of any size cheap to build.
	t.below = int32(min(int64(t.below)+int64(child.below)+1, math.MaxInt32))
	t.depth = max(t.depth, child.depth+1)
	t.marked = t.marked || child.marked || mark != 0
	t.hasView = t.hasView || child.hasView
	t.settles = t.settles || child.settles
	t.mayBeRounded = t.mayBeRounded || child.mayBeRounded
	return child.spec
}

const foreignHandle = "the task names a Handle of another session; sessions share only variables, calls and signals"

func needsID(spec *pb.TaskSpec) bool {
	switch spec.Kind.(type) {
	case *pb.TaskSpec_Promise, *pb.TaskSpec_Watch, *pb.TaskSpec_LoadChunks, *pb.TaskSpec_View,
		*pb.TaskSpec_LoadAsset, *pb.TaskSpec_LoadScene:
		return true
	case *pb.TaskSpec_Listen:
		return !spec.GetListen().GetOnce()
	case *pb.TaskSpec_Repeat:
		// An id costs an event a round, which is of use only if the caller can
		// tell whose it is.
		return spec.Name != ""
	}
	return false
}

func children(spec *pb.TaskSpec) []*pb.TaskSpec {
	switch kind := spec.Kind.(type) {
	case *pb.TaskSpec_WhenAll:
		return kind.WhenAll.Tasks
	case *pb.TaskSpec_WhenAny:
		return kind.WhenAny.Tasks
	case *pb.TaskSpec_Sequence:
		return kind.Sequence.Tasks
	case *pb.TaskSpec_Fallback:
		return kind.Fallback.Tasks
	case *pb.TaskSpec_Transaction:
		return kind.Transaction.Tasks
	case *pb.TaskSpec_IfElse:
		return present(kind.IfElse.Then, kind.IfElse.Otherwise)
	case *pb.TaskSpec_Repeat:
		return present(kind.Repeat.Task)
	case *pb.TaskSpec_Spawn:
		return present(kind.Spawn.Task)
	}
	return nil
}

func present(specs ...*pb.TaskSpec) []*pb.TaskSpec {
	return slices.DeleteFunc(specs, func(spec *pb.TaskSpec) bool { return spec == nil })
}
