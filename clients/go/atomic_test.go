package frametide_test

import (
	"reflect"
	"testing"
	"time"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
)

func TestOneBrickBuildsOneCube(t *testing.T) {
	w := frametidetest.New(t, frametidetest.WithConfig(ft.WorldConfig{Terrain: ft.Empty}))
	build := func(x int32) ft.Task {
		return ft.Transaction(ft.Check(ft.Var("bricks").AtLeast(1)), ft.Edit(ft.FillCube(ft.Int3{X: x}, 5)), ft.Add("bricks", -1))
	}
	result, err := w.Run(ft.Sequence(ft.Set("bricks", 1), ft.WhenAllSettled(build(0), build(1))))
	must(t, err)
	built, refused := result.Results[0], result.Results[1]
	if built.Err != nil || len(built.Results) != 3 || built.Revision != 1 || refused.Index != 0 {
		t.Errorf("got %+v and %+v", built, refused)
	}
	wantErr(t, refused.Err, ft.ErrCondition)
	result, err = w.Run(ft.WhenAll(ft.Get("bricks"), ft.GetCube(ft.Int3{}), ft.GetCube(ft.Int3{X: 1})))
	must(t, err)
	for i, want := range []float64{0, 5, 0} {
		if got := result.Results[i].Value.Any(); got != want {
			t.Errorf("reading %d: got %v, want %v", i, got, want)
		}
	}
}

func TestIfElseEndsAsItsBranch(t *testing.T) {
	w := frametidetest.New(t)
	result, err := w.Run(ft.IfElse(ft.Var("v").Not(), ft.Fail("real"), ft.Done(1)))
	wantErr(t, err, ft.ErrRaised)
	if result.Index != 0 {
		t.Errorf("the first branch has the index %d", result.Index)
	}
	result, err = w.Run(ft.IfElse(ft.Var("v"), ft.Fail("real"), ft.Task{}))
	if err != nil || result.Index != 1 {
		t.Errorf("a branch that is left out: got %+v", result)
	}
	h := w.Start(ft.IfElse(ft.Var("v"), ft.Task{}, ft.Promise()))
	w.Start(ft.Resolve(h, "inside"))
	result, err = w.Await(h)
	if err != nil || result.Value.Text() != "inside" {
		t.Errorf("a promise in a branch: got %+v", result)
	}
}

func TestMissedRounds(t *testing.T) {
	ticker := ft.Every(time.Second, ft.Forever, ft.Add("n", 1)).On(ft.Unscaled)
	// A stall passes five deadlines, and two frames follow.
	for want, task := range map[float64]ft.Task{3: ticker, 1: ticker.Missed(ft.MissedSkip), 5: ticker.Missed(ft.MissedBurst)} {
		w := frametidetest.New(t)
		h := w.Start(task)
		w.Start(ft.Stall(5500 * time.Millisecond))
		w.Step(2)
		h.Cancel()
		result, err := w.Run(ft.Get("n"))
		if err != nil || result.Value.Number() != want {
			t.Errorf("got %v rounds, %v; want %v", result.Value, err, want)
		}
	}
}

func TestEqualObjectsAreEqualValues(t *testing.T) {
	w := frametidetest.New(t)
	same := map[string]any{"Y": []string{"a"}, "Z": 1.0}
	result, err := w.Run(ft.Sequence(ft.Set("v", struct {
		Z int
		Y [1]string
	}{1, [1]string{"a"}}), ft.Check(ft.Var("v").Equals(same)), ft.Get("v")))
	must(t, err)
	if got, want := result.Value.Any(), map[string]any{"Y": []any{"a"}, "Z": 1.0}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
	again, err := w.Run(ft.Done(result.Value))
	if err != nil || again.Value != result.Value {
		t.Errorf("sent again, it is %v, %v", again.Value, err)
	}
}
