package kernel_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	k "github.com/frametide/frametide/kernel"
)

func spawn(key string, task k.Task) k.Task { return k.Spawn(task, k.SpawnOptions{Key: key}) }

func (c *client) wantFailure(task k.Task, reason k.Reason, message string) {
	c.t.Helper()
	if got := c.run(task); got.Reason != reason || !strings.HasPrefix(got.Message, message) {
		c.t.Errorf("got %v %q, want %v %q", got.Reason, got.Message, reason, message)
	}
}

func (c *client) wantVariable(name string, want k.Value) {
	c.t.Helper()
	if got := c.run(k.Get(name)).Value; got != want {
		c.t.Errorf("%s is %v, want %v", name, got, want)
	}
}

func TestASpawnThatNeedsAClientIsRefusedWhole(t *testing.T) {
	w, c, d, _ := driven(t)
	for field, task := range map[string]k.Task{
		"promise": k.Promise().WithID(1), "resolve": k.Resolve(1, k.Value{}), "ref": k.Ref(1), "watch": k.Watch("").WithID(1),
		"serve": k.Serve("m").WithID(1), "reply": k.Reply(1, k.Value{}), "listen": k.Listen("t").WithID(1), "inspect": k.Inspect(),
		"inject": k.Inject(k.Fault{Kind: "call"}), "cancel": k.CancelAll(), "set_time_scale.scope": k.SetScopeScale("s", 2),
		"fake": k.Drive(d, fakeRequest{needs: k.IDAlways}).WithID(1), "id": k.NextFrame().WithID(1),
	} {
		c.wantFailure(k.Sequence(k.Add("n", 1), spawn("s", k.WhenAll(k.NextFrame(), task))),
			k.ReasonInvalid, "sequence.tasks[1].spawn.task.when_all.tasks[1]."+field+": may not be in a spawn, since ")
	}
	c.wantFailure(spawn("s", k.Step(1)), k.ReasonInvalid, "spawn.task.step: is allowed only on a root")
	c.wantFailure(k.Spawn(k.NextFrame(), k.SpawnOptions{Replace: true}), k.ReasonInvalid, "spawn.replace: needs a key")
	c.wantVariable("n", k.Value{})

	player := join(t, w, k.OwnerConfig{NotAdmin: true})
	player.wantFailure(spawn("s", k.NextFrame()), k.ReasonDenied, "spawn: only an admin")
	player.wantFailure(k.Transaction(k.CancelSpawned("s")), k.ReasonDenied, "transaction.tasks[0].cancel.spawned: only an admin")
}

func TestASpawnOutlivesItsOwnerAndIsReportedAsTheWorlds(t *testing.T) {
	var failures []string
	w, c := alone(t, k.Config{Spawns: k.SpawnConfig{
		OnFailure: func(key string, c *k.Completion) { failures = append(failures, key+": "+c.Message) },
	}})
	listener := join(t, w, k.OwnerConfig{})
	listener.Submit(k.Listen("done").WithID(1))
	c.Submit(k.Spawn(k.Sequence(k.Delay(time.Second), k.Emit("done", k.Value{}), k.Fail("burnt")), k.SpawnOptions{Key: "bread", Saved: true}))
	c.Leave()
	w.Self().Leave()
	w.Self().Drop()
	w.Self().Submit(k.NextFrame())
	failures = nil

	report := w.Report()
	if own := report.Owners[1]; report.OwnerCount != 1 || report.LiveTasks != 3 || own.ID != 0 || len(own.Tasks) != 1 ||
		own.Tasks[0].Key != "bread" || !own.Tasks[0].Saved || own.Tasks[0].Children[0].Kind != "delay" {
		t.Errorf("the report is %+v", report)
	}
	if idle := w.IdleFrames(1000); idle >= 60 {
		t.Errorf("%d frames are idle, with a spawn due in frame 60", idle)
	}
	runFrames(w, 60)
	listener.want(`60 LAST_POST_LATE_UPDATE #1 signals "done" from 0`)
	wantLines(t, failures, []string{"bread: burnt"})
	if len(w.Owners()) != 1 || w.Self().HeldBytes() > 1024 {
		t.Errorf("with no spawns there are %d owners, and the world holds %d bytes", len(w.Owners()), w.Self().HeldBytes())
	}
}

func TestSpawnsAreLimited(t *testing.T) {
	full := false
	_, c := alone(t, k.Config{Limits: k.Limits{Spawns: 2, SpawnBytes: 10_000}, Spawns: k.SpawnConfig{Admit: func(int) *k.Problem {
		if full {
			return &k.Problem{Reason: k.ReasonLimit, Message: "no memory"}
		}
		return nil
	}}})
	hour := k.Delay(time.Hour)
	c.wantFailure(spawn("a", k.Hold("v", k.Text(strings.Repeat("x", 10_000)))), k.ReasonLimit, "spawn: the world's spawned tasks have too many bytes")
	c.wantFailure(k.Transaction(spawn("a", hour), spawn("b", hour), spawn("c", hour)), k.ReasonLimit, "spawn: the world has too many spawned tasks")
	c.submit(spawn("a", hour), spawn("", hour), k.Spawn(hour, k.SpawnOptions{Key: "a", Replace: true}), k.CancelSpawned("#1"))
	c.want("0 - #0 succeeded", "0 - #0 succeeded", "0 - #0 succeeded", "0 - #0 succeeded value=1")
	full = true
	c.wantFailure(spawn("b", hour), k.ReasonLimit, "no memory")
}

func TestTheWorldsOwnTasksGetOneShareOfAFrame(t *testing.T) {
	const spawns = 2000
	w, c := alone(t, k.Config{})
	for range spawns {
		c.run(spawn("", k.Sequence(k.AtFrame(1000), k.Add("n", 1))))
	}
	c.run(spawn("last", k.Sequence(k.AtFrame(1000), k.Set("last", k.Flag(true)))))
	w.SkipFrames(999)
	w.SetFrameBudget(1000)
	c.Submit(k.AtFrame(1000).WithID(1))
	runFrames(w, 1)
	c.want("1000 UPDATE #1 succeeded")
	if n := c.run(k.Get("n")).Value.Number(); n == 0 || n > 200 || w.Self().Ready() {
		t.Errorf("%v spawns ran in a frame of 1,000 units", n)
	}
	// A cancel counts at once, though the task is removed only in its turn.
	c.run(k.CancelSpawned("last"))
	runFrames(w, 100)
	c.wantVariable("n", k.Number(spawns))
	c.wantVariable("last", k.Value{})
}

func TestTheEditOfACancelledSpawnIsNotApplied(t *testing.T) {
	d := newDisk()
	w, c := alone(t, d.configure(t, k.Config{}, 0))
	c.run(spawn("s", k.Drive(d, diskEdit{"n"})))
	w.Self().Pause()
	c.run(k.CancelSpawned("s"))
	runFrames(w, 2)
	if len(d.counts) > 0 {
		t.Errorf("the edits are %v", d.counts)
	}
}

func TestASpawnedEditOutlastsAStoreThatCannotBeRead(t *testing.T) {
	d, failures := newDisk(), 0
	w, c := alone(t, d.configure(t, k.Config{Spawns: k.SpawnConfig{OnFailure: func(string, *k.Completion) { failures++ }}}, 0))
	c.submit(spawn("away", k.Drive(d, diskEdit{"away"})), spawn("damaged", k.Drive(d, diskEdit{"damaged"})))
	d.started[0].Fail(k.ReasonStorage, "no connection")
	d.started[1].FailWith(k.ReasonStorage, "a bad checksum", sized(1))
	runFrames(w, 1)
	if got := w.Report().Owners[1].Tasks[0].WaitingFor; got != "frame 61, to try the store again" {
		t.Errorf("the edit waits for %q", got)
	}
	runFrames(w, 61)
	if got := fmt.Sprint(d.counts); got != "map[away:1]" || failures != 1 {
		t.Errorf("the edits are %s, with %d failures", got, failures)
	}
}

func TestACopyHasTheSpawnsAndSharesNothing(t *testing.T) {
	source, c := alone(t, k.Config{FrameRate: 50})
	referee := join(t, source, k.OwnerConfig{})
	referee.Submit(k.Serve("judge"))
	c.run(spawn("", k.Sequence(k.Delay(2*time.Second).On(k.Real), k.Add("n", 1))))
	c.run(spawn("", k.Sequence(k.Call("judge", k.Value{}), k.Add("n", 10))))
	c.run(spawn("", k.Hold("buff", k.Flag(true)).WithTimeout(2*time.Second)))
	runFrames(source, 50)

	_, copied := alone(t, k.Config{Manual: true, FrameRate: 10, From: source.Snapshot()})
	copied.step(9)
	copied.wantVariable("n", k.Value{})
	copied.wantVariable("buff", k.Flag(true))
	copied.step(1)
	copied.wantVariable("n", k.Number(1))
	copied.wantVariable("buff", k.Value{})
	copied.Submit(k.Serve("judge").WithID(1))
	copied.want("60 - #1 call 2 from 0")
	copied.run(k.Reply(2, k.Value{}))
	copied.wantVariable("n", k.Number(11))
	c.wantVariable("n", k.Value{})
}

func TestASnapshotWhoseSpawnCannotRunIsRefused(t *testing.T) {
	w, c, _, job := driven(t)
	c.run(spawn("s", job))
	_, err := k.New(k.Config{From: w.Snapshot()})
	if want := `spawn "s": this world cannot run it: spawn.task: the task needs a request, and a driver`; err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
