package frametide

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// WhenAll waits for all of the tasks, whose results are then in
// [Result.Results]. The first that does not succeed cancels the others, and
// the group ends as it did.
func WhenAll(tasks ...Task) Task { return whenAll(tasks, false, 0) }

// WhenAllSettled waits for all of the tasks, however they end, and succeeds.
// [Result.Results] says how each ended.
func WhenAllSettled(tasks ...Task) Task { return whenAll(tasks, true, 0) }

// WhenEach is [WhenAllSettled], and also reports each task to [Handle.Each] as
// it ends.
func WhenEach(tasks ...Task) Task { return whenAll(tasks, true, markEach) }

func whenAll(tasks []Task, settle bool, mark uint64) Task {
	t, specs := group(tasks, mark)
	t.spec.Kind = &pb.TaskSpec_WhenAll{WhenAll: &pb.WhenAll{Tasks: specs, Settle: settle}}
	return t
}

// WhenAny ends as the first of the tasks ends, and cancels the others with
// [ErrLostRace]. [Result.Index] says which it was. To keep a loser running,
// start it on its own and race a [Ref] to it.
func WhenAny(tasks ...Task) Task {
	t, specs := group(tasks, 0)
	t.spec.Kind = &pb.TaskSpec_WhenAny{WhenAny: &pb.WhenAny{Tasks: specs}}
	return t
}

// Sequence runs the tasks one after another, until one does not succeed. It
// ends as the last that ran. Nothing else runs between two of its actions, but
// what they did stays if a later one fails: for all or none, use [Transaction].
func Sequence(tasks ...Task) Task {
	t, specs := group(tasks, 0)
	t.spec.Kind = &pb.TaskSpec_Sequence{Sequence: &pb.Sequence{Tasks: specs}}
	return t
}

// Fallback runs the tasks one after another, until one does not fail: try and
// catch. It ends as the last that ran. To choose by a condition, use [IfElse].
func Fallback(tasks ...Task) Task {
	t, specs := group(tasks, 0)
	t.spec.Kind = &pb.TaskSpec_Fallback{Fallback: &pb.Sequence{Tasks: specs}}
	return t
}

func group(tasks []Task, mark uint64) (Task, []*pb.TaskSpec) {
	t := Task{spec: &pb.TaskSpec{}}
	specs := make([]*pb.TaskSpec, len(tasks))
	for i, task := range tasks {
		specs[i] = t.adopt(task, mark)
	}
	return t, specs
}

// Forever is the number of rounds of a repeat that runs until it is cancelled.
const Forever = -1

// Repeat runs task for a number of rounds, at least one or [Forever], and
// stops at the first that does not succeed. If it is a root or is named, it
// reports each round to [Handle.Progress].
func Repeat(rounds int, task Task) Task { return repeat(rounds, nil, &task) }

// Every is [Repeat] with round n starting n periods after the repeat did, so
// that it never drifts.
func Every(period time.Duration, rounds int, task Task) Task {
	return repeat(rounds, durationpb.New(period), &task)
}

// Ticker is [Every] with nothing to run: its rounds only report progress.
func Ticker(period time.Duration, rounds int) Task {
	return repeat(rounds, durationpb.New(period), nil)
}

func repeat(rounds int, every *durationpb.Duration, task *Task) Task {
	// The contract's 0 means no end, which a computed count must not become.
	if rounds < 1 && rounds != Forever {
		return invalid("cannot repeat %d times: rounds must be 1 or more, or Forever", rounds)
	}
	r := &pb.Repeat{Count: uint64(max(rounds, 0)), Every: every}
	t := Task{spec: &pb.TaskSpec{Kind: &pb.TaskSpec_Repeat{Repeat: r}}}
	if task != nil {
		r.Task = t.adopt(*task, 0)
	}
	if t.hasView {
		t.problem = "a view cannot be repeated; open it once and move it"
	}
	return t
}

// Missed says what becomes of the rounds of an [Every] or a [Ticker] whose
// deadlines have passed. By default they are made up, one a frame.
type Missed int32

const (
	// MissedSkip runs one round, and the next at the first deadline still to come.
	MissedSkip Missed = iota + 1
	// MissedBurst makes them up at once, as far as the rounds themselves do not wait.
	MissedBurst
)

// Missed sets what an [Every] or a [Ticker] does when it falls behind.
func (t Task) Missed(missed Missed) Task {
	t = t.fork()
	if r := t.spec.GetRepeat(); r.GetEvery() != nil {
		t.spec.Kind = &pb.TaskSpec_Repeat{Repeat: &pb.Repeat{Task: r.Task, Count: r.Count, Every: r.Every, Missed: pb.Missed(missed)}}
	} else if t.problem == "" {
		t.problem = "Missed is only for Every and Ticker, whose rounds have deadlines"
	}
	return t
}

// Ref ends as the task of h ends, or ended. Cancelling a Ref leaves that task
// running. The kernel remembers a session's latest ended tasks, 4,096 by
// default; a Ref to an older one fails with [ErrNotFound].
func Ref(h *Handle) Task {
	return h.target(&pb.TaskSpec{Kind: &pb.TaskSpec_Ref{Ref: h.id}})
}
