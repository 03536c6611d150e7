package frametidetest

import (
	"testing"

	frametide "github.com/frametide/frametide/clients/go"
)

func TestALeakSaysWhyItsSessionIsPutOff(t *testing.T) {
	got := describeReport(&frametide.Report{Owners: []frametide.OwnerReport{
		{OwnerID: 1, ClientName: "ann", LiveTasks: 1, WaitingFor: "paused"}, {OwnerID: 2, ClientName: "bob", LiveTasks: 1},
	}})
	if want := "still running after frame 0:\n  session \"ann\" (put off: paused)\n  session \"bob\""; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
