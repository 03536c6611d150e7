package kernel_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	k "github.com/frametide/frametide/kernel"
)

// savingWorld is a world on a disk whose commits end only when a test says so.
type savingWorld struct {
	*k.World
	*client
	disk  *disk
	tasks sources
}

func newSavingWorld(t *testing.T, config k.Config) *savingWorld {
	s := &savingWorld{disk: newDisk()}
	s.disk.outcome = func() (done, written bool, err error) { return false, false, nil }
	s.open(t, config, 0)
	return s
}

func (s *savingWorld) open(t tester, config k.Config, closedFor time.Duration) {
	config.Spawns.Decode = s.tasks.decode
	s.World, s.client = alone(t, s.disk.configure(t, config, closedFor))
}

func (s *savingWorld) restart(config k.Config, closedFor time.Duration) {
	s.Close()
	s.disk.flush()
	s.open(s.t, config, closedFor)
}

func (s *savingWorld) wantFlushed(keys string) {
	s.t.Helper()
	if got := strings.Join(s.disk.flush(), " "); got != keys {
		s.t.Errorf("the batch has %q, want %q", got, keys)
	}
}

func hasPrefix(prefix string) func(string) bool {
	return func(name string) bool { return strings.HasPrefix(name, prefix) }
}

func TestABatchHasWhatChangedOfWhatIsSaved(t *testing.T) {
	s := newSavingWorld(t, k.Config{})
	s.disk.journal.SetSaved(hasPrefix("a"))
	s.submit(k.Add("a1", 1), k.Add("a2", 1), k.Add("b", 1), spawn("unsaved", k.WaitChanged("b")))
	s.submit(s.tasks.save("idle", k.Delay(time.Hour)), s.tasks.save("busy", k.Repeat(0, k.NextFrame())))
	s.wantFlushed("h sbusy sidle tbusy tidle va1 va2")

	s.submit(k.Add("a1", 0), k.Add("a3", 1), k.Set("a3", k.Value{}), k.Add("b", 1), s.tasks.save("brief", k.Done(k.Value{})))
	s.submit(k.Transaction(k.Add("a2", 1), k.CancelSpawned("idle"), k.Check(k.Truthy("no"))))
	s.wantFlushed("h")

	s.RunFrame(1)
	s.submit(k.Hold("a1", k.Number(1)), k.Hold("a4", k.Number(1)), k.Hold("a5", k.Number(1)), k.Set("a5", k.Number(1)), k.CancelSpawned("idle"))
	s.wantFlushed("h sbusy -sidle -tidle -va1 va5")

	s.disk.journal.SetSaved(func(name string) bool { return name != "a2" })
	s.wantFlushed("h -va2 vb")
}

func TestOnlyATransactionWaitsForTheDisk(t *testing.T) {
	s := newSavingWorld(t, k.Config{})
	s.disk.journal.SetSaved(hasPrefix("gold"))
	s.submit(s.tasks.save("old", k.Delay(time.Hour)).WithID(1), k.Add("gold", 1).WithID(2), k.Transaction(k.Add("other", 1)).WithID(3))
	s.want("0 - #1 succeeded", "0 - #2 succeeded value=1", "0 - #3 succeeded results=[succeeded value=1]")

	s.disk.begin() // This commit is too early for what follows.
	s.submit(k.Transaction(k.Add("gold", 1)).WithID(4), k.Transaction(k.CancelSpawned("old")).WithID(5))
	s.submit(k.Transaction(s.tasks.save("new", k.Delay(time.Hour))).WithID(6), k.Transaction(k.Add("gold", 1)).WithID(7))
	s.disk.end(true, nil)
	s.Tend()
	s.want()
	if got := s.Report().Owners[0].Tasks[0].WaitingFor; got != "the disk; it has taken effect" || s.IdleFrames(1) != 0 {
		t.Errorf("the transaction waits for %q, and %d frames are idle", got, s.IdleFrames(1))
	}
	s.run(k.Cancel(7))
	s.disk.flush()
	s.Tend()
	s.want("0 - #4 succeeded results=[succeeded value=2]", "0 - #5 succeeded results=[succeeded value=1]",
		"0 - #6 succeeded results=[succeeded]")
	s.restart(k.Config{}, 0)
	s.wantVariable("gold", k.Number(3))
}

func TestWhileSavingFailsNothingSavedChanges(t *testing.T) {
	s := newSavingWorld(t, k.Config{})
	s.disk.journal.SetSaved(hasPrefix("gold"))
	s.run(s.tasks.save("job", k.Sequence(k.Transaction(k.Add("gold", 10)), k.NextFrame(), k.Add("gold", 100))))
	s.Submit(k.Transaction(k.Add("gold", 1)).WithID(1))
	s.disk.begin()
	s.disk.end(false, errDiskFull)
	s.Tend()
	if want := "the transaction is applied but not yet saved, and that will be retried; saving failed: the disk is full"; s.last.Message != want {
		t.Errorf("the transaction ended with %q, want %q", s.last.Message, want)
	}
	for _, task := range []k.Task{k.Add("gold", 1), k.Transaction(k.Set("gold", k.Value{})), s.tasks.save("new", k.NextFrame()), k.CancelSpawned("job")} {
		s.wantFailure(task, k.ReasonStorage, "the change is refused, because earlier ones are not saved; saving failed: the disk is full")
	}
	s.run(k.Add("other", 1))
	s.wantVariable("other", k.Number(1))
	runFrames(s.World, 5)
	s.wantVariable("gold", k.Number(11))
	if got := s.Self().WaitingFor(); got != "the disk, since saving has failed" {
		t.Errorf("the world's own tasks wait for %q", got)
	}

	s.disk.end(true, nil)
	runFrames(s.World, 2)
	s.restart(k.Config{}, 0)
	s.wantVariable("gold", k.Number(111))
}

func TestOnlyTheRealClockCountsTheTimeThatAWorldWasClosed(t *testing.T) {
	s := newSavingWorld(t, k.Config{})
	for _, clock := range []k.Clock{k.Scaled, k.Unscaled, k.Real} {
		s.run(s.tasks.save("", k.RepeatEvery(time.Minute, 0, k.Add(clock.String(), 1)).WithMissed(k.MissedBurst).On(clock)))
	}
	s.run(k.SetTimeScale(2))
	runFrames(s.World, 60)
	before := s.Now()
	s.restart(k.Config{}, 12*time.Hour)
	s.restart(k.Config{}, 12*time.Hour+58*time.Second)
	if s.Now() != before {
		t.Errorf("now is %+v, want %+v", s.Now(), before)
	}
	s.RunFrame(1)
	s.wantVariable("real", k.Number(24*60))
	s.wantVariable("scaled", k.Value{})
	s.wantVariable("unscaled", k.Value{})

	// The next round is due in frame 120, which a pacer must not sleep through.
	s.disk.flush()
	s.World, s.client = alone(t, k.Config{From: s.Snapshot()})
	for s.run(k.Get("real")).Value == k.Number(24*60) {
		s.SkipFrames(s.IdleFrames(1000))
		s.RunFrame(1)
	}
	if got := s.Now().Frame; got != 120 {
		t.Errorf("the next round was in frame %d", got)
	}
}

func TestAWorldOpenedAtAnotherRateSavesItsDeadlinesAgain(t *testing.T) {
	s := newSavingWorld(t, k.Config{Manual: true, FrameRate: 50})
	s.run(s.tasks.save("", k.Sequence(k.Delay(time.Second), k.Add("n", 1))))
	s.restart(k.Config{Manual: true, FrameRate: 10}, 0)
	s.restart(k.Config{Manual: true, FrameRate: 10}, 0)
	s.step(9)
	s.wantVariable("n", k.Value{})
	s.step(1)
	s.wantVariable("n", k.Number(1))
}

func TestAWriteThatWakesManySpawnsIsTwoRecords(t *testing.T) {
	const spawns = 3000
	s := newSavingWorld(t, k.Config{})
	for range spawns {
		s.run(s.tasks.save("", k.Sequence(k.WaitChanged("door"), k.Add("n", 1))))
	}
	s.disk.flush()
	s.submit(k.Set("door", k.Flag(true)))
	s.wantFlushed("h vdoor wdoor")
	s.submit(k.Set("door", k.Value{}))
	s.restart(k.Config{}, 0)
	s.RunFrame(1)
	s.wantVariable("n", k.Number(spawns))
}

func TestASavedSpawnsCallsWaitForAReferee(t *testing.T) {
	s := newSavingWorld(t, k.Config{Limits: k.Limits{OwnerCalls: 1}})
	s.run(k.WhenAll(s.tasks.save("a", k.Call("judge", k.Text("a"))), s.tasks.save("b", k.Call("judge", k.Text("b")))))
	s.restart(k.Config{}, 0)
	if got := s.Report().Owners[0].Tasks[0].WaitingFor; got != `somebody to serve "judge"` {
		t.Errorf("the call waits for %q", got)
	}
	for _, first := range []int{3, 7} {
		referee := join(t, s.World, k.OwnerConfig{})
		referee.Submit(k.Serve("judge").WithID(1))
		referee.want(fmt.Sprintf(`0 - #1 call %d from 0 value="a"`, first), fmt.Sprintf(`0 - #1 call %d from 0 value="b"`, first+1))
		referee.Leave()
	}
}

func TestASavedSpawnNeedsASource(t *testing.T) {
	s := newSavingWorld(t, k.Config{})
	s.wantFailure(k.Spawn(k.NextFrame(), k.SpawnOptions{Saved: true}), k.ReasonInvalid, "spawn.saved: needs a Source")
}

func TestNothingIsTakenOfAWorldThatHasPanicked(t *testing.T) {
	journal := k.NewJournal(everything)
	w, err := k.New(k.Config{Journal: journal})
	if err != nil {
		t.Fatal(err)
	}
	owner := w.Join(k.OwnerConfig{OnEvent: func(k.Event) { panic("half-way") }})
	wantPanic(t, "half-way", func() { owner.Submit(k.Sequence(k.Add("from", -1).WithID(1), k.Add("to", 1))) })
	if journal.Take() != nil {
		t.Error("there is a batch with half of a run of actions")
	}
}
