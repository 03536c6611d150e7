package frametidetest

import (
	"fmt"
	"os"
	"strconv"
	"testing"
)

// Seeds looks for races. It runs test as a subtest for each of the seeds 0 to
// count-1, to pass to [WithLockstep], and stops at the first that fails. The
// environment variable FRAMETIDE_SEED makes it run that one seed instead.
func Seeds(t *testing.T, count uint64, test func(t *testing.T, seed uint64)) {
	t.Helper()
	run := func(seed uint64) bool {
		t.Helper()
		passed := t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { test(t, seed) })
		if !passed {
			t.Logf("frametidetest: seed %d fails; to repeat it: FRAMETIDE_SEED=%d go test -run '^%s$'", seed, seed, t.Name())
		}
		return passed
	}
	if text := os.Getenv("FRAMETIDE_SEED"); text != "" {
		seed, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			t.Fatalf("frametidetest: FRAMETIDE_SEED is %q; it must be a whole number, 0 or more", text)
		}
		run(seed)
		return
	}
	if count == 0 {
		t.Fatal("frametidetest: Seeds needs a count of 1 or more")
	}
	for seed := range count {
		if !run(seed) {
			return
		}
	}
}
