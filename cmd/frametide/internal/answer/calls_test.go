package answer

import (
	"errors"
	"slices"
	"testing"
)

func TestASlowScriptNeverGetsACallThatWasCancelledInTheQueue(t *testing.T) {
	calls := newOpenCalls()
	calls.add(1, "given")
	calls.add(2, "dropped")
	calls.add(3, "kept")
	calls.lineGiven()
	calls.cancel(1, "1 is cancelled")
	calls.cancel(2, "2 is cancelled")
	if calls.answer(3) == nil {
		t.Error("a call was answered before the script had it")
	}
	var lines []string
	for calls.nextLine() != "" {
		lines = append(lines, calls.nextLine())
		calls.lineGiven()
	}
	if want := []string{"kept", "1 is cancelled"}; !slices.Equal(lines, want) {
		t.Errorf("got %q, want %q", lines, want)
	}
	late, first, second := calls.answer(1), calls.answer(3), calls.answer(3)
	if !errors.Is(late, errTooLate) || first != nil || second == nil || errors.Is(second, errTooLate) || calls.count() != 0 {
		t.Errorf("got %v, %v and %v, with %d calls open", late, first, second, calls.count())
	}
}
