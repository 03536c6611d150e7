package frametide_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func summary(r ft.Result) string {
	words := []string{fmt.Sprint(r.Frame), strings.Replace(r.Timing.String(), "UNSPECIFIED", "-", 1)}
	if reason, ok := errors.AsType[ft.Reason](r.Err); ok {
		words = append(words, string(reason))
	}
	if r.Index >= 0 {
		words = append(words, fmt.Sprint("index=", r.Index))
	}
	if !r.Value.IsZero() {
		words = append(words, "value="+r.Value.String())
	}
	for _, r := range r.Results {
		words = append(words, fmt.Sprintf("[%v %t]", r.Value, r.Err == nil))
	}
	return strings.Join(words, " ")
}

func TestEveryKindOfTask(t *testing.T) {
	second, hp := ft.Delay(time.Second), ft.Var("hp")
	later := func(task ft.Task) ft.Task { return ft.Sequence(ft.DelayFrames(3), task, ft.DelayFrames(99)) }
	for name, tc := range map[string]struct {
		task ft.Task
		want string
	}{
		"Delay":                  {ft.Delay(1500 * time.Millisecond), "90 UPDATE"},
		"DelayFrames":            {ft.DelayFrames(7), "7 UPDATE"},
		"NextTurn":               {ft.Sequence(ft.NextTurn().At(ft.PreUpdate), ft.NextTurn()), "1 UPDATE index=1"},
		"NextFrame":              {ft.Sequence(ft.NextTurn().At(ft.PreUpdate), ft.NextFrame()), "2 UPDATE index=1"},
		"AtFrame":                {ft.Sequence(ft.DelayFrames(3), ft.AtFrame(9)), "9 UPDATE index=1"},
		"AtTime":                 {ft.Sequence(ft.DelayFrames(3), ft.AtTime(time.Second)), "60 UPDATE index=1"},
		"At":                     {ft.WhenAny(ft.NextFrame()).At(ft.EarlyUpdate), "1 EARLY_UPDATE index=0"},
		"On":                     {ft.Sequence(ft.SetTimeScale(0), second.On(ft.Unscaled)), "60 UPDATE index=1"},
		"Timeout":                {ft.HoldTimeScale(0).Timeout(time.Second), "60 LAST_POST_LATE_UPDATE TIMEOUT"},
		"TimeoutOn":              {ft.HoldTimeScale(2).TimeoutOn(ft.Scaled, time.Second), "30 LAST_POST_LATE_UPDATE TIMEOUT"},
		"Yield":                  {ft.Coroutine(ft.Yield().At(ft.PreUpdate), ft.Yield()), "1 UPDATE index=1"},
		"WaitForEndOfFrame":      {ft.WaitForEndOfFrame(), "1 LAST_POST_LATE_UPDATE"},
		"WaitForFixedUpdate":     {ft.WaitForFixedUpdate(), "2 LAST_FIXED_UPDATE"},
		"WaitForSeconds":         {ft.Sequence(ft.SetTimeScale(0.5), ft.WaitForSeconds(0.5)), "60 UPDATE index=1"},
		"WaitForSecondsRealtime": {ft.Sequence(ft.SetTimeScale(0.5), ft.WaitForSecondsRealtime(0.5)), "30 UPDATE index=1"},
		"WhenAll":                {ft.WhenAll(second, ft.Done("a")), "60 UPDATE [<nil> true] [a true]"},
		"WhenAll failing":        {ft.WhenAll(second, ft.Fail("x")), "0 - RAISED index=1"},
		"WhenAllSettled":         {ft.WhenAllSettled(second, ft.Fail("x")), "60 UPDATE [<nil> true] [<nil> false]"},
		"WhenAny":                {ft.WhenAny(second, ft.NextFrame()), "1 UPDATE index=1"},
		"Fallback":               {ft.Fallback(ft.Fail("x"), ft.Done(2), ft.Done(3)), "0 - index=1 value=2"},
		"Repeat":                 {ft.Repeat(3, ft.Sequence(second, ft.Add("n", 2))), "180 UPDATE value=6"},
		"Repeat Forever":         {ft.WhenAny(ft.Repeat(ft.Forever, ft.NextFrame()), second), "60 UPDATE index=1"},
		"Every":                  {ft.Every(time.Second, 2, ft.Add("n", 1)), "120 UPDATE value=2"},
		"Ticker":                 {ft.Ticker(time.Second, 3), "180 UPDATE"},
		"Set and Get":            {ft.Sequence(ft.Set("hp", 5), ft.Get("hp")), "0 - index=1 value=5"},
		"Set nil":                {ft.Sequence(ft.Set("hp", 5), ft.Set("hp", nil), ft.Get("hp")), "0 - index=2"},
		"Hold":                   {ft.WhenAny(ft.Hold("hp", "x"), ft.WaitUntil(hp)), "1 UPDATE index=1 value=x"},
		"WaitWhile":              {ft.Sequence(ft.Set("hp", 1), ft.WhenAny(later(ft.Set("hp", nil)), ft.WaitWhile(hp))), "4 UPDATE index=1"},
		"WaitChanged":            {ft.WhenAny(later(ft.Set("hp", true)), ft.WaitChanged("hp")), "4 UPDATE index=1 value=true"},
		"Equals":                 {ft.Sequence(ft.Set("hp", 5), ft.Check(hp.Equals(5)), ft.Check(hp.Equals("5"))), "0 - CONDITION index=2"},
		"AtLeast":                {ft.Sequence(ft.Set("hp", 5), ft.Check(hp.AtLeast(4)), ft.Check(hp.AtLeast(6))), "0 - CONDITION index=2"},
		"AtMost":                 {ft.Sequence(ft.Set("hp", 5), ft.Check(hp.AtMost(6)), ft.Check(hp.AtMost(4))), "0 - CONDITION index=2"},
		"Not":                    {ft.Sequence(ft.Check(hp.Not()), ft.Check(hp.Not().Not())), "0 - CONDITION index=1"},
		"SetScopeTimeScale":      {ft.Sequence(ft.SetScopeTimeScale("s", 2), second).InScope("s"), "30 UPDATE index=1"},
		"HoldScopeTimeScale":     {ft.WhenAny(ft.HoldScopeTimeScale("s", 4), second).InScope("s"), "15 UPDATE index=1"},
		"LoadChunks":             {ft.LoadChunks(ft.Int3{}, 0), "1 EARLY_UPDATE value=1"},
		"Step":                   {ft.Step(4), "4 -"},
		"StepFor":                {ft.StepFor(time.Second), "60 -"},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := frametidetest.New(t).Run(tc.task)
			if got := summary(result); got != tc.want {
				t.Errorf("got %q (%v), want %q", got, err, tc.want)
			}
		})
	}
}

func TestModifiersLeaveTheOriginalAlone(t *testing.T) {
	w := frametidetest.New(t)
	base := ft.NextFrame().Named("base")
	changed := base.Named("changed").At(ft.PreUpdate)
	for _, tc := range []struct {
		task   ft.Task
		name   string
		timing ft.Timing
	}{{changed, "changed", ft.PreUpdate}, {base, "base", ft.Update}, {ft.NextFrame(), "", ft.Update}} {
		if r, err := w.Run(tc.task); err != nil || r.Name != tc.name || r.Timing != tc.timing {
			t.Errorf("got %+v, want %q at %v", r, tc.name, tc.timing)
		}
	}
}

func TestOneTaskRunsManyTimesAtOnce(t *testing.T) {
	w := frametidetest.New(t)
	load := ft.LoadChunks(ft.Int3{}, 0)
	twice := ft.WhenAll(load, load)
	for _, h := range []*ft.Handle{w.Start(twice), w.Start(twice)} {
		_, err := w.Await(h)
		must(t, err)
		if chunks, err := collect(h.Chunks(t.Context())); err != nil || len(chunks) != 2 {
			t.Errorf("got %d chunks and %v, want 2", len(chunks), err)
		}
	}
}

func TestValuesRoundTrip(t *testing.T) {
	type level uint8
	w := frametidetest.New(t)
	for _, tc := range []struct{ in, want any }{
		{nil, nil}, {true, true}, {false, false}, {-3, -3.0}, {level(7), 7.0}, {float32(0.5), 0.5},
		{int64(1 << 53), float64(1 << 53)}, {"", ""}, {"né", "né"}, {[]byte{0, 255}, []byte{0, 255}},
	} {
		first, err := w.Run(ft.Done(tc.in))
		must(t, err)
		v := first.Value
		if !reflect.DeepEqual(v.Any(), tc.want) {
			t.Errorf("Done(%#v) gave %#v", tc.in, v.Any())
		}
		flag, _ := tc.want.(bool)
		number, _ := tc.want.(float64)
		text, _ := tc.want.(string)
		data, _ := tc.want.([]byte)
		if v.Bool() != flag || v.Number() != number || v.Text() != text || !slices.Equal(v.Bytes(), data) {
			t.Errorf("the accessors of %#v disagree with Any", tc.want)
		}
		if again, _ := w.Run(ft.Done(v)); again.Value != v {
			t.Errorf("passing %v back gave %v", v, again.Value)
		}
	}
}

func TestBytesAreCopied(t *testing.T) {
	data := []byte{1}
	task := ft.Done(data)
	data[0] = 2
	if r, _ := frametidetest.New(t).Run(task); !slices.Equal(r.Value.Bytes(), []byte{1}) {
		t.Errorf("got %v, want [1]", r.Value)
	}
}

func TestABadTaskFailsAlone(t *testing.T) {
	w := frametidetest.New(t)
	foreign := w.Join("other").Start(t.Context(), ft.Done(nil))
	bystander := w.Start(ft.NextFrame())
	promises := w.Start(ft.WhenAny(ft.Promise(), ft.Promise(), ft.NextFrame()))
	wide, deep := ft.NextFrame(), ft.NextFrame()
	for range 100 {
		wide = ft.WhenAll(wide, wide)
		deep = ft.Sequence(deep)
	}

	for _, tc := range []struct {
		task   ft.Task
		reason ft.Reason
		says   string
	}{
		{ft.Task{}, ft.ErrInvalid, "zero Task"},
		{ft.WhenAll(ft.NextFrame(), ft.Sequence(ft.Task{})), ft.ErrInvalid, "zero Task"},
		{ft.Delay(-time.Second), ft.ErrInvalid, "delay"},
		{ft.DelayFrames(-1), ft.ErrInvalid, "0 or more"},
		{ft.Step(-1), ft.ErrInvalid, "0 or more"},
		{ft.StepUntil(bystander, -1), ft.ErrInvalid, "0 or more"},
		{ft.LoadChunks(ft.Int3{}, -1), ft.ErrInvalid, "0 or more"},
		{ft.WaitForSeconds(math.NaN()), ft.ErrInvalid, "NaN"},
		{ft.Repeat(0, ft.NextFrame()), ft.ErrInvalid, "Forever"},
		{ft.Set("v", make(chan int)), ft.ErrInvalid, "chan int"},
		{ft.Done(uint64(1<<53 + 1)), ft.ErrInvalid, "rounded"},
		{ft.Check(ft.Var("v").Equals([]float64{math.NaN()})), ft.ErrInvalid, "NaN"},
		{ft.IfElse(ft.Var("v").Equals(1i), ft.Done(1), ft.Done(2)), ft.ErrInvalid, "complex128"},
		{ft.Call("m", map[string]string{"k": "\xff"}), ft.ErrInvalid, "UTF-8"},
		{ft.Call("", nil), ft.ErrInvalid, "method"},
		{ft.Emit("t", func() {}), ft.ErrInvalid, "func()"},
		{ft.Emit("", nil), ft.ErrInvalid, "topic"},
		{ft.Transaction(ft.Set("v", 1), ft.NextFrame()), ft.ErrInvalid, "tasks[1]"},
		{ft.Repeat(2, ft.NextFrame()).Missed(ft.MissedSkip), ft.ErrInvalid, "Every and Ticker"},
		{ft.Done("\xff"), ft.ErrInvalid, "UTF-8"},
		{ft.WhenAll(ft.NextFrame().InScope("s")), ft.ErrInvalid, "scope"},
		{ft.Ref(foreign), ft.ErrInvalid, "another session"},
		{ft.WhenAll(ft.Ref(bystander), ft.Cancel(foreign)), ft.ErrInvalid, "another session"},
		{ft.Resolve(promises, nil), ft.ErrInvalid, "several promises"},
		{wide, ft.ErrLimit, "max-tree-tasks"},
		{ft.Edit(slices.Repeat([]ft.Fill{ft.FillBox(ft.Int3{X: 1}, ft.Int3{X: 2}, 1)}, 22_000)...), ft.ErrLimit, "the first 21844 of its 22000 fills fit"},
		{deep, ft.ErrLimit, "max-tree-depth"},
		{ft.Done(make([]byte, 2<<20)), ft.ErrLimit, "max-request-bytes"},
	} {
		_, err := w.Run(tc.task.Named("bad"))
		taskErr, ok := errors.AsType[*ft.TaskError](err)
		if !ok || taskErr.Reason != tc.reason || taskErr.Name != "bad" || !strings.Contains(taskErr.Message, tc.says) {
			t.Errorf("got %v, want %v with %q", err, tc.reason, tc.says)
		}
	}
	_, err := w.Await(bystander)
	must(t, err)
}

func TestPromisesAndRefs(t *testing.T) {
	w := frametidetest.New(t)
	promise := w.Start(ft.Promise())
	race := w.Start(ft.WhenAny(ft.Ref(promise), ft.NextFrame()))
	nested := w.Start(ft.WhenAny(ft.Delay(time.Hour), ft.Promise()))
	w.Step(1)
	if !frametidetest.Ended(race) || frametidetest.Ended(promise) {
		t.Fatal("the race should have ended, and left the promise running")
	}

	w.Start(ft.Resolve(promise, "yes"))
	if r, err := w.Run(ft.Ref(promise)); err != nil || r.Value.Text() != "yes" {
		t.Errorf("the ref gave %v, %v", r.Value, err)
	}
	_, err := w.Run(ft.Resolve(promise, "again"))
	wantErr(t, err, ft.ErrNotFound)

	w.Start(ft.Reject(nested, "no"))
	if _, err := w.Await(nested); !errors.Is(err, ft.ErrRaised) || errors.Is(err, ft.ErrCancelled) || !strings.HasSuffix(err.Error(), ": no") {
		t.Errorf("the rejected promise gave %v", err)
	}
}

func TestCancellingTasks(t *testing.T) {
	w := frametidetest.New(t)
	hour := ft.Delay(time.Hour)
	one, keyed := w.Start(hour), w.Start(hour.Keyed("k"))
	w.Start(hour.InScope("s"))
	w.Start(hour.InScope("s"))
	for range 3 {
		w.Start(hour)
	}
	_, err := w.Run(hour.Keyed("k"))
	wantErr(t, err, ft.ErrDuplicate)
	w.Start(hour.Replacing("k"))
	wantErr(t, waitErr(t, keyed), ft.ErrReplaced, ft.ErrCancelled)

	r, err := w.Run(ft.WhenAll(ft.Cancel(one), ft.CancelKey("k"), ft.CancelScope("s"), ft.CancelAll()))
	if got, want := summary(r), "0 - [1 true] [1 true] [2 true] [3 true]"; got != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
	wantErr(t, waitErr(t, one), ft.ErrRequested, ft.ErrCancelled)
}

func TestStallAndInspect(t *testing.T) {
	w := frametidetest.New(t, frametidetest.WithConfig(ft.WorldConfig{MaxDelta: 100 * time.Millisecond}))
	h := w.Start(ft.WhenAll(ft.Hold("a/x", 1), ft.Set("b", 2)).Named("tree").InScope("s"))
	defer h.Cancel()
	w.Start(ft.Stall(2 * time.Second))
	r, err := w.Run(ft.InspectVariables("a/"))
	must(t, err)

	want := ft.Time{Frame: 1, Scaled: 100 * time.Millisecond, Unscaled: 2 * time.Second, Scale: 1}
	if r.Report.Time != want || w.Session.Now() != want {
		t.Errorf("the report says %+v and the session %+v, want %+v", r.Report.Time, w.Session.Now(), want)
	}
	if v := r.Report.Variables; len(v) != 1 || v["a/x"].Number() != 1 {
		t.Errorf("got variables %v, want only a/x", v)
	}
	tree := r.Report.Owners[0].Tasks[0]
	if tree.Name != "tree" || tree.Scope != "s" || tree.Kind != "when_all" || len(tree.Children) != 1 || tree.Children[0].Kind != "hold" {
		t.Errorf("got %+v", tree)
	}
}

func TestConstantsMatchTheContract(t *testing.T) {
	got := fmt.Sprint(ft.TimeUpdate, ft.FixedUpdate, ft.Update, ft.LastPostLateUpdate, ft.Scaled, ft.Unscaled, ft.Real, ft.Hills, ft.Flat, ft.Empty)
	if want := "TIME_UPDATE FIXED_UPDATE UPDATE LAST_POST_LATE_UPDATE SCALED UNSCALED REAL HILLS FLAT EMPTY"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	reasons := []ft.Reason{
		"UNSPECIFIED", ft.ErrInvalid, ft.ErrNotFound, ft.ErrDuplicate, ft.ErrLimit, ft.ErrDenied, ft.ErrWrongState,
		ft.ErrTimeout, ft.ErrRaised, ft.ErrStorage, ft.ErrCondition, ft.ErrRequested, ft.ErrReplaced, ft.ErrLostRace,
		ft.ErrSiblingFailed, ft.ErrParentEnded, ft.ErrOwnerLeft, ft.ErrWorldClosed, ft.ErrUnavailable,
	}
	for name := range pb.Reason_value {
		if !slices.Contains(reasons, ft.Reason(strings.TrimPrefix(name, "REASON_"))) {
			t.Errorf("%s has no constant", name)
		}
	}
}
