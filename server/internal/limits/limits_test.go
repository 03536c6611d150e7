package limits

import (
	"testing"

	"github.com/frametide/frametide/kernel"
)

func TestTheKernelAcceptsEveryLimitAtItsHighest(t *testing.T) {
	l := Default()
	for _, e := range l.Entries() {
		e.set(e.most)
		if _, err := kernel.New(kernel.Config{Limits: l.Kernel}); err != nil || e.Value() != e.most {
			t.Fatalf("%s=%d reads as %d, and gives %v", e.Name, e.most, e.Value(), err)
		}
	}
}

func TestEachNameChangesOneLimit(t *testing.T) {
	defaults := Default().ByName()
	for changed, value := range defaults {
		given := map[string]uint64{"max-response-bytes": 1 << 22}
		for quota := range QuotaCount { // One that is not given follows another limit.
			given[quota.Name()] = defaults[quota.Name()]
		}
		given[changed] = value + 1
		l, err := New(given)
		if err != nil {
			t.Fatal(err)
		}
		for name, got := range l.ByName() {
			if name != "max-response-bytes" && (got != defaults[name]) != (name == changed) {
				t.Errorf("after a change of %s, %s is %d", changed, name, got)
			}
		}
	}
}
