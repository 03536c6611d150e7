package kernel_test

import (
	"math"
	"strings"
	"testing"
	"time"

	k "github.com/frametide/frametide/kernel"
)

type commitRequest struct{ fakeRequest }

func (commitRequest) Transactional() {}

// committingDriver is a fakeDriver that takes any request.
type committingDriver struct{ fakeDriver }

func (*committingDriver) Check(*k.Owner, k.Request) *k.Problem { return nil }

func (d *committingDriver) Start(job k.Job, _ k.Request) *k.Problem {
	d.jobs = append(d.jobs, job)
	return nil
}

func TestBadTransactionsBranchesAndRepeatsNameTheirField(t *testing.T) {
	d, add := &committingDriver{}, k.Add("x", 1)
	job := k.Drive(d, commitRequest{})
	for message, task := range map[string]k.Task{
		"transaction.tasks[1].get: may not":            k.Transaction(add, k.Get("x")),
		"transaction.tasks[1].transaction: may not":    k.Transaction(add, k.Transaction()),
		"transaction.tasks[0].fake: may not":           k.Transaction(k.Drive(d, fakeRequest{})),
		"transaction.tasks[2].fake: is the second":     k.Transaction(job, add, job),
		"transaction.tasks[0].id: is not allowed":      k.Transaction(add.WithID(1)),
		"transaction.tasks[0].timeout: is not allowed": k.Transaction(job.WithTimeout(time.Second)),
		"transaction.tasks[0].timing: is not allowed":  k.Transaction(add.At(k.Update)),
		"transaction.tasks[1]: the task has no kind":   k.Transaction(add, k.Task{}),
		"transaction.tasks[0].add.amount":              k.Transaction(k.Add("x", math.NaN())),
		"if_else.condition.variable":                   k.IfElse(k.Truthy(""), add, add),
		"if_else.otherwise.delay":                      k.IfElse(k.Truthy("x"), add, k.Delay(-1)),
		"repeat.missed: needs every":                   k.Repeat(1, add).WithMissed(k.MissedSkip),
		"repeat.missed: is not":                        k.Ticker(1, 1).WithMissed(3),
		"missed: is only":                              add.WithMissed(k.MissedSkip),
	} {
		w, c := alone(t, k.Config{Drivers: []k.Driver{d}})
		if wantFailure(t, c.run(task), k.ReasonInvalid, message); valueOf(w, "x") != (k.Value{}) {
			t.Errorf("%s: something ran", message)
		}
	}
}

func TestAFailedTransactionLeavesNoTrace(t *testing.T) {
	text := func(size int) k.Value { return k.Text(strings.Repeat("x", size)) }
	for message, test := range map[string]struct {
		reason k.Reason
		last   k.Task
	}{
		`expected "item"`:                   {k.ReasonCondition, k.Check(k.Truthy("item"))},
		"add.variable":                      {k.ReasonWrongState, k.Add("held", 1)},
		"the world has too many variables":  {k.ReasonLimit, k.Set("one too many", text(1))},
		"the world's variables have too":    {k.ReasonLimit, k.Set("new", text(90))},
		"transaction: the results have too": {k.ReasonLimit, k.Add("new", 1).WithName(strings.Repeat("n", 200))},
	} {
		w, c := alone(t, k.Config{Manual: true, Limits: k.Limits{Variables: 3, VariableBytes: 100, ResultBytes: 200}})
		other := join(t, w, k.OwnerConfig{})
		other.submit(k.Set("item", k.Number(1)), k.Hold("held", text(1)).WithID(1), k.Watch("").WithID(2), k.Listen("t").WithID(3),
			k.WaitChanged("item"), k.WaitChanged("new"))
		other.events = nil
		trade := k.Transaction(k.Set("item", k.Value{}), k.Add("new", 1), k.Add("newer", 1), k.Set("held", text(10)), k.Emit("t", k.Value{}), test.last)
		wantFailure(t, c.run(trade), test.reason, message)
		c.step(2)
		other.want()
		other.submit(k.Cancel(1))
		if valueOf(w, "item") != k.Number(1) || valueOf(w, "held") != (k.Value{}) {
			t.Errorf("%s: the item is %v, and the hold has left %v", message, valueOf(w, "item"), valueOf(w, "held"))
		}
	}
}

func TestATransactionMayUseTheRoomThatItMakes(t *testing.T) {
	w, c := alone(t, k.Config{Limits: k.Limits{Variables: 1}})
	c.submit(k.Set("a", k.Number(1)))
	got := c.run(k.Transaction(k.Set("b", k.Value{}), k.Set("a", k.Value{}), k.Add("b", 2), k.Add("b", 3)))
	if got.Outcome != k.Succeeded || valueOf(w, "b") != k.Number(5) {
		t.Errorf("got %v %s, and b is %v", &got, got.Message, valueOf(w, "b"))
	}
}

func TestATransactionTakesEffectWhenItsDriverCommits(t *testing.T) {
	apply := func(job k.Job) {
		committed := job.Commit()
		if committed {
			job.SetRevision(7)
		}
	}
	for name, test := range map[string]struct {
		bricks, left float64
		drive        func(*client, k.Job)
		end          string
		revision     uint64
	}{
		"applied": {1, 0, func(_ *client, j k.Job) { apply(j); apply(j); j.Succeed(k.Value{}, nil) },
			"succeeded results=[succeeded, succeeded, succeeded value=0]", 7},
		"refused by its check":  {0, 0, func(_ *client, j k.Job) { apply(j) }, "failed CONDITION index=0", 0},
		"refused by the driver": {1, 1, func(_ *client, j k.Job) { j.Fail(k.ReasonLimit, "") }, "failed LIMIT index=1", 0},
		"refused by both":       {0, 0, func(_ *client, j k.Job) { j.Fail(k.ReasonLimit, "") }, "failed CONDITION index=0", 0},
		"not committed":         {1, 1, func(_ *client, j k.Job) { j.CanCommit(); j.Succeed(k.Value{}, nil) }, "failed WRONG_STATE index=1", 0},
		"cancelled before":      {1, 1, func(c *client, j k.Job) { c.submit(k.Cancel(1).Forget()); apply(j) }, "cancelled REQUESTED", 0},
		"cancelled after":       {1, 0, func(c *client, j k.Job) { apply(j); c.submit(k.Cancel(1).Forget()) }, "cancelled REQUESTED", 7},
		"left after":            {1, 0, func(c *client, j k.Job) { apply(j); c.Leave() }, "cancelled OWNER_LEFT", 7},
		"not saved":             {1, 0, func(_ *client, j k.Job) { apply(j); j.Fail(k.ReasonStorage, "") }, "failed STORAGE index=1", 7},
		"paused": {1, 0, func(c *client, j k.Job) { c.Pause(); apply(j); j.Succeed(k.Value{}, nil); c.Resume() },
			"succeeded results=[succeeded, succeeded, succeeded value=0]", 7},
	} {
		d := &committingDriver{}
		w, c := alone(t, k.Config{Drivers: []k.Driver{d}})
		c.submit(k.Transaction(k.Check(k.AtLeast("bricks", 1)), k.Drive(d, commitRequest{}), k.Add("bricks", -1)).WithID(1))
		c.submit(k.Set("bricks", k.Number(test.bricks)).Forget())
		test.drive(c, d.jobs[0])
		w.RunFrame(1)
		if left := valueOf(w, "bricks").Number(); c.last.String() != "#1 "+test.end || c.last.Revision != test.revision || left != test.left {
			t.Errorf("%s: got %v with revision %d, and %v bricks", name, &c.last, c.last.Revision, left)
		}
	}
}

func purchase() []k.Task {
	return []k.Task{k.Check(k.AtLeast("gold", 1)), k.Check(k.Truthy("open")), k.Add("gold", 1), k.Add("items", 1)}
}

func openShop(o *k.Owner) { o.Submit(k.Sequence(k.Add("gold", 1), k.Add("open", 1))) }

func TestATransactionAllocatesOnlyItsResults(t *testing.T) {
	o, task := newWorld(t, k.Config{}).Join(k.OwnerConfig{}), k.Transaction(purchase()...)
	openShop(o)
	if got := testing.AllocsPerRun(100, func() { o.Submit(task) }); got != 1 {
		t.Errorf("it makes %v allocations", got)
	}
}

// BenchmarkTransaction runs two checks and two adds. The baseline is the same Sequence.
func BenchmarkTransaction(b *testing.B) {
	const count = 200_000
	w := newBenchWorld(b, k.Config{})
	openShop(w.owner)
	cost := func(task k.Task) (nanoseconds, allocations float64) {
		return costOf(count, func() {
			for range count {
				w.owner.Submit(task)
			}
		})
	}
	var baseline, ours, allocations float64
	for b.Loop() {
		sequence, _ := cost(k.Sequence(purchase()...))
		transaction, allocated := cost(k.Transaction(purchase()...))
		baseline, ours, allocations = baseline+sequence, ours+transaction, allocated
	}
	reportRatio(b, "ns", baseline/float64(b.N), ours/float64(b.N))
	b.ReportMetric(allocations, "kernel-allocs")
}

func TestATransactionWithAJobPaysForItsSignalsAsItStarts(t *testing.T) {
	const textBytes = 60_000
	d := &committingDriver{}
	w, c := alone(t, k.Config{Drivers: []k.Driver{d}})
	w.SetFrameBudget(1000)
	c.submit(k.Transaction(k.Drive(d, commitRequest{}), k.Emit("t", k.Text(strings.Repeat("x", textBytes)))))
	if c.Ready() {
		t.Error("its owner is not paused")
	}
	if got, want := d.jobs[0].CommitTasks(), 1+textBytes/8; got != want {
		t.Errorf("it counts as %d tasks, want %d", got, want)
	}
}
