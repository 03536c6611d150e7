package frametide_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/big"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	ft "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/clients/go/frametidetest"
)

func throughJSON[T any](t *testing.T, value T) (read T) {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	must(t, json.Unmarshal(text, &read))
	return read
}

func wantText(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %v, want %q in it", got, want)
	}
}

func TestTasksPrintAsTheContractsJSON(t *testing.T) {
	const want = `{"name":"fuse","sequence":{"tasks":[{"delay":"3s"},{"promise":{}}]}}`
	task := ft.Sequence(ft.Delay(3*time.Second), ft.Promise()).Named("fuse")
	var logged bytes.Buffer
	slog.New(slog.NewJSONHandler(&logged, nil)).Info("", "task", task)
	wantText(t, &logged, `"task":`+want)
	wantText(t, task, want)
	wantText(t, ft.Var("hp").AtMost(0).Not(), `{"variable":"hp","at_most":0,"negate":true}`)
	wantText(t, ft.Step(-1), "invalid: cannot step")
	for range 100 {
		task = ft.WhenAll(task, task)
	}
	wantText(t, task, "more than 65536 tasks")
}

func TestTasksWorkAfterJSON(t *testing.T) {
	w := frametidetest.New(t)
	h := w.Start(throughJSON(t, ft.Sequence(ft.WhenEach(ft.DelayFrames(2), ft.Done(1)), ft.Promise())))
	w.Step(2)
	_, err := w.Run(ft.Resolve(h, nil))
	must(t, err)
	var order []int
	for result, err := range h.Each(t.Context()) {
		must(t, err)
		order = append(order, result.Index)
	}
	wantText(t, order, "[1 0]")

	fill := ft.FillBox(ft.Int3{X: 1}, ft.Int3{X: 2}, 3).Expect(ft.Air)
	if got := throughJSON(t, fill); got != fill {
		t.Errorf("got %v, want %v", got, fill)
	}
	wantText(t, throughJSON(t, ft.Var("hp").Equals("x")), `{"variable":"hp","equal_to":{"text":"x"}}`)
	wantText(t, json.Unmarshal([]byte(ft.WhenAll(ft.Ref(h)).String()), new(ft.Task)), "names a Handle")
	wantText(t, json.Unmarshal([]byte(`{"dely":"1s"}`), new(ft.Task)), `"dely"`)
}

func TestResultsSurviveJSON(t *testing.T) {
	result, err := frametidetest.New(t).Run(ft.WhenAllSettled(ft.Fail("no").Named("a"), ft.Done([]int{1}), ft.GetMaterials()))
	must(t, err)
	result.Results = append(result.Results,
		ft.Result{Err: &ft.SessionError{Reason: ft.ErrKicked, Code: 10, Message: "out"}}, ft.Result{Err: context.Canceled})
	if got := throughJSON(t, result); !reflect.DeepEqual(got, result) {
		t.Errorf("got %+v, want %+v", got, result)
	}
}

func TestASecondTestIsRefused(t *testing.T) {
	w := frametidetest.New(t)
	hp := ft.Var("hp")
	wantText(t, hp.AtLeast(1).AtLeast(2), `{"variable":"hp","at_least":2}`)
	for _, tc := range []struct {
		task ft.Task
		says string
	}{
		{ft.Check(hp.AtLeast(20).AtMost(30)), `Check(Var("hp").AtMost(high))`},
		{ft.Check(hp.AtMost(1).AtMost(2)), "one test"},
		{ft.WaitWhile(hp.Equals(1).Not().Equals(2)), "one test"},
		{ft.IfElse(hp.AtMost(1).AtLeast(0), ft.Done(1), ft.Done(2)), "one test"},
		{ft.Edit(ft.FillCube(ft.Int3{}, 1).Expect(2).Expect(3)), "expects one cube"},
	} {
		_, err := w.Run(tc.task)
		if !errors.Is(err, ft.ErrInvalid) {
			t.Errorf("got %v, want ErrInvalid", err)
		}
		wantText(t, err, tc.says)
	}
}

func TestLargeIntegersAreNeverRoundedSilently(t *testing.T) {
	const id = 76561198000000001
	var logged bytes.Buffer
	s := serve(t, nil).connect(t, ft.WithLogger(slog.New(slog.NewTextHandler(&logged, nil))))
	valueOf := func(value any) ft.Value {
		result, err := s.Run(t.Context(), ft.Done(value))
		must(t, err)
		return result.Value
	}
	_, err := s.Run(t.Context(), ft.Done(big.NewInt(id)))
	wantText(t, err, "as text")
	wantText(t, valueOf(float64(id)).Decode(new(int64)), "as text")
	wantText(t, valueOf([]int64{id}).Decode(new([]ft.Value)), "as text")
	wantText(t, valueOf(1e6), "1000000")

	object := valueOf(map[string]any{"id": int64(id), "more": []int{1}})
	if want := map[string]any{"id": json.Number("76561198000000001"), "more": []any{1.0}}; !reflect.DeepEqual(object.Any(), want) {
		t.Errorf("got %#v, want %#v", object.Any(), want)
	}
	var typed struct {
		ID   int64
		More []any
	}
	must(t, object.Decode(&typed))
	if typed.ID != id || typed.More[0] != 1.0 {
		t.Errorf("got %#v", typed)
	}

	for warnings, task := range []ft.Task{ft.Add("n", 1<<53), ft.Sequence(ft.Check(ft.Var("n").AtMost(id))), ft.Add("n", id)} {
		_, err = s.Run(t.Context(), task)
		must(t, err)
		if got := strings.Count(logged.String(), "ids as text"); got != min(warnings, 1) {
			t.Errorf("%d warnings after %v", got, task)
		}
	}
}

func TestTheHTTPPortGetsAHint(t *testing.T) {
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	_, err := ft.Connect(t.Context(), web.Listener.Addr().String())
	wantText(t, err, "--listen port")
	admin, err := ft.NewAdmin(web.Listener.Addr().String())
	must(t, err)
	defer admin.Close()
	_, err = admin.InspectWorld(t.Context(), "default")
	wantText(t, err, "--listen port")
}
