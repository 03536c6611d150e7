package kernel_test

import (
	"fmt"
	"strings"
	"testing"

	k "github.com/frametide/frametide/kernel"
)

// within allows every access to the names that begin with prefix.
func within(prefix string) k.Rules {
	return func(a k.Access) bool { return strings.HasPrefix(a.Name, prefix) }
}

func TestADeniedRootRunsNothing(t *testing.T) {
	w, admin := alone(t, k.Config{})
	c := join(t, w, k.OwnerConfig{Rules: within("own/")})
	got := c.run(k.Sequence(k.Set("own/a", k.Number(1)), k.Fallback(k.Done(k.Value{}), k.Get("secret"))))
	const want = `sequence.tasks[1].fallback.tasks[1].get: the world's rules do not let this player read "secret"`
	if got.Reason != k.ReasonDenied || got.Message != want {
		t.Errorf("got %v: %s", got.Reason, got.Message)
	}
	if value := admin.run(k.Get("own/a")).Value; value.Kind() != k.NoValue {
		t.Errorf("the root wrote %v", value)
	}
}

func TestNewRulesFailTheRootsThatTheyForbid(t *testing.T) {
	w, other := alone(t, k.Config{})
	c := join(t, w, k.OwnerConfig{Rules: within("")})
	c.submit(k.Hold("held", k.Number(1)).WithID(1), k.Ref(1).WithID(2), k.Hold("own/held", k.Number(1)).WithID(3), k.DelayFrames(2).WithID(4),
		k.Fallback(k.Sequence(k.NextFrame(), k.Set("later", k.Number(1))), k.Done(k.Value{})).WithID(5))
	c.SetRules(within("own/"))
	c.want("0 - #1 failed DENIED", "0 - #5 failed DENIED", "0 - #2 failed DENIED")
	runFrames(w, 2)
	c.want("2 UPDATE #4 succeeded")
	for name, want := range map[string]k.ValueKind{"held": k.NoValue, "later": k.NoValue, "own/held": k.NumberValue} {
		if got := other.run(k.Get(name)).Value; got.Kind() != want {
			t.Errorf("%s is %v", name, got)
		}
	}
}

func TestNewRulesReachWhatAPausePutOff(t *testing.T) {
	w, other := alone(t, k.Config{Limits: k.Limits{AtomicWork: 1}})
	c := join(t, w, k.OwnerConfig{Rules: within("")})
	c.submit(k.Promise().WithID(1).WithKey("k"), k.Sequence(k.NextFrame(), k.Set("a", k.Number(1))).WithID(2), k.Ref(1).WithID(4))
	c.Pause()
	c.submit(k.Set("a", k.Number(2)).WithID(3).WithKey("k").Replacing())
	w.RunFrame(1)
	c.want("0 - #1 cancelled REPLACED")
	c.SetRules(within("own/"))
	c.want("1 - #2 failed DENIED", "1 - #3 failed DENIED")
	c.Resume()
	runFrames(w, 2)
	c.want("2 TIME_UPDATE #4 cancelled REPLACED")
	if value := other.run(k.Get("a")).Value; value.Kind() != k.NoValue || !c.Ready() {
		t.Errorf("the variable is %v, and the owner waits for %q", value, c.WaitingFor())
	}
}

func TestAnInspectSearchesABoundedNumberOfHiddenVariables(t *testing.T) {
	w, admin := alone(t, k.Config{Limits: k.Limits{ReportBytes: 4096}})
	for i := range 300 {
		admin.run(k.Set(fmt.Sprint("hidden/", i), k.Number(1)))
	}
	admin.run(k.Set("own/a", k.Number(1)))
	c := join(t, w, k.OwnerConfig{Rules: within("own/")})
	if wide := c.run(k.InspectVariables("")).Detail.(*k.Report); !wide.Truncated || len(wide.Variables) != 0 {
		t.Errorf("a wide inspect gave %+v", wide)
	}
	if narrow := c.run(k.InspectVariables("own/")).Detail.(*k.Report); narrow.Truncated || len(narrow.Variables) != 1 {
		t.Errorf("a narrow inspect gave %+v", narrow)
	}
}

func TestWhatTheHostHoldsIsNeitherCopiedNorSaved(t *testing.T) {
	journal := k.NewJournal(func(string) bool { return true })
	w, c := alone(t, k.Config{Journal: journal})
	c.submit(k.WaitChanged("online/7").WithID(1))
	if problem := w.HoldVariable("online/7", k.Text("here")); problem != nil {
		t.Fatal(problem)
	}
	w.RunFrame(1)
	c.want(`1 UPDATE #1 succeeded value="here"`)
	for v := range newWorld(t, k.Config{From: w.Snapshot()}).Variables("") {
		t.Errorf("the copy has %v", v)
	}
	saved, err := k.ReadSnapshot(journal.Take().Records(), 0)
	if err != nil {
		t.Fatal(err)
	}
	journal.Done(nil)
	for v := range newWorld(t, k.Config{From: saved}).Variables("") {
		t.Errorf("the disk has %v", v)
	}
}
