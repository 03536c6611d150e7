package kernel_test

import (
	"strings"
	"testing"
	"time"

	k "github.com/frametide/frametide/kernel"
)

func TestAScanVisitsEachLastingTaskOnceWhileOthersComeAndGo(t *testing.T) {
	w, err := k.New(k.Config{})
	if err != nil {
		t.Fatal(err)
	}
	lasting, passing, dropped := w.Join(k.OwnerConfig{}), w.Join(k.OwnerConfig{}), w.Join(k.OwnerConfig{})
	variable := strings.Repeat("long/", 30)
	for range 300 {
		passing.Submit(k.Delay(time.Hour))
		lasting.Submit(k.WhenAll(k.WaitUntil(k.AtLeast(variable, 1e6))).WithTimeout(time.Hour))
	}
	for range k.FreedPerFrame + 1 {
		dropped.Submit(k.Delay(time.Hour))
	}
	dropped.Drop()

	visits, leaves := map[uint64]int{}, 0
	for scan := w.ScanTasks(); scan.Progress() < 1; {
		for task := range scan.Next(100) {
			if task.Owner() == dropped {
				t.Fatal("the scan found a task of an owner that has left")
			}
			if task.Owner() == lasting {
				visits[task.Serial()]++
			}
			if d := task.Describe(); d.Depth == 1 && d.WaitingFor == `"`+variable+`" to be at least 1000000; it has no value` {
				leaves++
			}
		}
		passing.Leave()
		passing = w.Join(k.OwnerConfig{})
		passing.Submit(k.Delay(time.Hour))
	}
	for serial, count := range visits {
		if count != 1 {
			t.Errorf("task %d was visited %d times", serial, count)
		}
	}
	if len(visits) != 600 || leaves != 300 {
		t.Errorf("got %d tasks and %d leaves, want 600 and 300", len(visits), leaves)
	}
}

func TestANumberHasAnExponentOnlyWhereJSONWouldGiveItOne(t *testing.T) {
	for number, want := range map[float64]string{0: "0", 1e6: "1000000", -1234567.5: "-1234567.5", 1e-6: "0.000001", 1e-7: "1e-07", 1e21: "1e+21"} {
		if got := k.Number(number).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
